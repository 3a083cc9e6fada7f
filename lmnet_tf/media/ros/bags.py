"""Frames from ROS 1 bags, and from ROS 2 bags in sqlite3 or MCAP."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmnet_tf.errors import LMNetError
from lmnet_tf.extras import require
from lmnet_tf.media.calibration import Calibration
from lmnet_tf.media.ros import topics
from lmnet_tf.media.ros.images import Message
from lmnet_tf.media.ros.pairing import Pairing, Shot, stamp_of
from lmnet_tf.runtime.frame import Frame

_IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_INFO = "sensor_msgs/msg/CameraInfo"
_PATIENCE = 30


@dataclass(frozen=True)
class Choices:
    """What a user says of a bag. Empty topics are found in it, and so is the camera."""

    topic: str = ""
    depth_topic: str = ""
    camera: Calibration | None = None
    depth_scale: float | None = None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except LMNetError as error:
        raise LMNetError(f"{path}: {error}") from None
    except Exception as error:  # Each of its storages raises errors of its own.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise LMNetError(
            f"{path}: cannot be read as a bag ({cause}); reindex it, or copy it again"
        ) from None


def _messages(reader: Any, names: set[str | None]) -> Generator[tuple[str, Message], None, None]:
    """A message that has no stamp gets the time at which it was recorded."""
    connections = [one for one in reader.connections if one.topic in names]
    for connection, nanoseconds, content in reader.messages(connections):
        message = reader.deserialize(content, connection.msgtype)
        if not stamp_of(message):
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        yield connection.topic, message


def _firsts(reader: Any, kinds: tuple[str, ...]) -> dict[str, Message]:
    firsts = {}
    for name in sorted({c.topic for c in reader.connections if c.msgtype in kinds and c.msgcount}):
        with closing(_messages(reader, {name})) as messages:
            firsts[name] = next(messages)[1]
    return firsts


def _shots(
    reader: Any, colour: str, depth: str | None, info: str | None, pairing: Pairing
) -> Iterator[Shot]:
    for name, message in _messages(reader, {colour, depth, info}):
        if name == info:
            pairing.info = message
        else:
            (pairing.add_colour if name == colour else pairing.add_depth)(message)
        yield from pairing.shots()
    yield from pairing.shots(last=True)


def _frames(reader: Any, choices: Choices) -> Iterator[Frame]:
    firsts, infos = _firsts(reader, _IMAGES), _firsts(reader, (_INFO,))
    if not firsts:
        raise LMNetError(f"has no images, only {', '.join(reader.topics) or 'an empty list'}")
    colour = topics.colour_topic(firsts, choices.topic)
    depth = topics.depth_topic(firsts, colour, choices.depth_topic)
    info, pairing = (
        topics.info_topic(infos, colour, firsts[colour]),
        Pairing(_PATIENCE if depth else 0),
    )
    pairing.info = infos[info] if info else None
    start, count, bad, paired, ranged = stamp_of(firsts[colour]), 0, [], False, False
    for count, shot in enumerate(_shots(reader, colour, depth, info, pairing), start=1):
        try:
            frame = shot.frame(colour, choices.camera, choices.depth_scale)
        except LMNetError as error:
            bad.append(f"frame {count - 1}: {error}")
            if len(bad) == count == _PATIENCE:
                break
            continue
        frame.index, frame.seconds = count - 1, stamp_of(shot.colour) - start
        paired, ranged = paired or bool(frame.depth), ranged or bool(frame.camera)
        yield frame
    if bad:
        raise LMNetError(f"{len(bad)} of {count} frames cannot be used; {bad[0]}")
    if depth and not ranged:
        cause = f"{colour} has no calibrated camera_info; give --camera"
        cause = cause if paired else f"the stamps of {depth} are never near those of {colour}"
        warnings.warn(f"no grasps: {cause}", stacklevel=2)


def bag_frames(path: Path, choices: Choices) -> Generator[Frame, None, None]:
    """Times start at 0. Frames that cannot be decoded are passed over, and then raise an error."""
    require("rosbags", "reading a bag", extra="bags")
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    # Bags from before Iron do not define their messages.
    with (
        _reading(path),
        AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader,
    ):
        yield from _frames(reader, choices)
