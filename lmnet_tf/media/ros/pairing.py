"""Joins colour images with their depth and camera, by their stamps."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from lmnet_tf.media.calibration import Calibration, from_camera_info
from lmnet_tf.media.ros import images
from lmnet_tf.media.ros.images import Message
from lmnet_tf.runtime.frame import Frame

# Two stamps may be half of the depth's period apart, within these bounds in seconds.
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.017, 0.05


def stamp_of(message: Message) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


@dataclass(frozen=True)
class Shot:
    """Messages of one moment, not yet decoded."""

    colour: Message
    depth: Message | None
    info: Message | None

    def frame(self, topic: str, camera: Calibration | None, depth_scale: float | None) -> Frame:
        """`topic` is the colour's. `camera` takes the place of the one in `info`."""
        frame = Frame(images.colour(self.colour), copy=False)
        frame.stamp = stamp_of(self.colour)
        if self.depth is None:
            return frame
        if camera is None and self.info is not None:
            camera = from_camera_info(self.info, rectified="rect" in topic.rpartition("/image")[2])
        values = images.depth(self.depth)
        return frame.with_depth(values, camera.fitting(frame.size) if camera else None, depth_scale)


class Pairing:
    """A colour image waits for its depth until `patience` more have come; then it goes without."""

    def __init__(self, patience: int) -> None:
        self.info: Message | None = None
        self._patience = patience
        self._colours: deque[Message] = deque()
        self._depths: deque[Message] = deque(maxlen=2 * patience + 2)

    def add_colour(self, message: Message) -> None:
        self._colours.append(message)

    def add_depth(self, message: Message) -> None:
        if (
            self._depths and stamp_of(message) < stamp_of(self._depths[-1]) - 1
        ):  # The clock was set.
            self._depths.clear()
        self._depths.append(message)

    def _depth_at(self, stamp: float) -> Message | None:
        stamps = [stamp_of(depth) for depth in self._depths]
        period = min((b - a for a, b in pairwise(stamps) if b > a), default=1)
        tolerance = min(max(period / 2, _LEAST_TOLERANCE), _MOST_TOLERANCE)
        nearest = min(reversed(self._depths), key=lambda d: abs(stamp_of(d) - stamp), default=None)
        return nearest if nearest and abs(stamp_of(nearest) - stamp) <= tolerance else None

    def shots(self, last: bool = False) -> Iterator[Shot]:
        """Those that no later depth could suit better. After the `last` message, all."""
        while self._colours:
            stamp = stamp_of(self._colours[0])
            passed = self._depths and stamp_of(self._depths[-1]) >= stamp
            if not (last or passed or len(self._colours) > self._patience):
                return
            yield Shot(self._colours.popleft(), self._depth_at(stamp), self.info)
