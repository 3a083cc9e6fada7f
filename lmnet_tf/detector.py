"""The Python interface."""

import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.loading import open_network
from lmnet_tf.media.calibration import calibration
from lmnet_tf.media.depth import read_depth
from lmnet_tf.media.pictures import FilePath, Still, as_frame
from lmnet_tf.media.ros.bags import Choices
from lmnet_tf.media.sources import Source, frames_of
from lmnet_tf.parallel import default_threads
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.loop import check_smoothing, detect, detections


class Detector:
    """Finds the salient objects in pictures. It can be shared between threads.

    Args:
        model: "lmnet-edge" (the default), "lmnet-nano", "lmnet-pick", "lmnet" or a .tflite
            file. With the train extra, also "lmnet-large", whose encoder is fetched and converted
            once, and a run folder or a .keras file, which is converted in memory.
        threads: processor threads for each picture. By default one for each core, up to 4.
        copies: how many pictures can be in the network at once; further callers wait.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "",
        threads: int | None = None,
        copies: int = 1,
    ) -> None:
        threads = default_threads() if threads is None else threads
        if threads < 1 or copies < 1:
            raise LMNetError(f"threads and copies must be 1 or more, got {threads} and {copies}")
        self.network = open_network(model, int(threads), copies)

    def __call__(
        self,
        picture: Still,
        depth: NDArray[Any] | FilePath | None = None,
        camera: ArrayLike | FilePath | None = None,
        region: ArrayLike | None = None,
        depth_scale: float | None = None,
    ) -> Detection:
        """Finds the objects in one picture.

        Args:
            picture: a path, a PIL image, a Frame, or an RGB uint8 array shaped (height, width, 3).
            depth: aligned to the picture, as an array or a file. Integers are millimetres and
                floats are metres; 0, NaN, infinity and 65535 mean unknown.
            camera: fx, fy, cx and cy in pixels, their 3x3 matrix, or ROS's calibration YAML. With
                depth, it gives grasps.
            region: where to look, as x, y, width and height, or as a mask.
            depth_scale: metres per unit of depth, if those are other units.
        """
        values = read_depth(Path(depth)) if isinstance(depth, str | os.PathLike) else depth
        frame = as_frame(picture)
        lens = None if camera is None else calibration(camera).fitting(frame.size)
        return detect(self.network, frame.with_depth(values, lens, depth_scale), region)

    def stream(
        self,
        source: Source,
        smooth: float = 0,
        region: ArrayLike | None = None,
        *,
        topic: str = "",
        depth_topic: str = "",
        camera: ArrayLike | FilePath | None = None,
        depth_scale: float | None = None,
    ) -> Generator[Detection, None, None]:
        """A detection for each frame, read only when it is asked for. Objects keep their ids.

        Args:
            source: a video, a bag, a folder, a camera, a stream's address, or an
                iterable of what a call takes. A camera or stream gives its newest frame, and
                raises LMNetError when it drops.
            smooth: the share of the previous frame's map to keep.
            region: as for a call.
            topic, depth_topic: a bag's, where it has several; "none" for no depth.
            camera, depth_scale: as for a call, for a bag's depth.
        """
        choices = Choices(
            topic, depth_topic, None if camera is None else calibration(camera), depth_scale
        )
        check_smoothing(smooth)

        def seen() -> Generator[Detection, None, None]:
            with closing(frames_of(source, choices)) as frames:
                yield from detections(self.network, frames, region, smooth, workers=1)

        return seen()
