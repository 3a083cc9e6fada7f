"""Cameras and streams. They give their newest frame, and their end is a failure."""

import atexit
import threading
import time
from contextlib import closing

from lmnet_tf.errors import LMNetError
from lmnet_tf.media import cameras
from lmnet_tf.media.addresses import is_camera, is_pipeline, label
from lmnet_tf.media.cameras import Frames
from lmnet_tf.runtime.frame import Frame


def _stamped(frames: Frames, source: str) -> Frames:
    count = 0
    with closing(frames):
        for count, frame in enumerate(frames, start=1):
            frame.index, frame.seconds = count - 1, time.time()
            yield frame
    raise LMNetError(f"{label(source)}: dropped after {count} frames; check its connection")


def _newest(frames: Frames) -> Frames:
    """Drains `frames` on a thread of its own, and gives whichever came last."""
    changed, stopping = threading.Condition(), threading.Event()
    waiting: list[Frame] = []
    failures: list[Exception] = []

    def drain() -> None:
        try:
            with closing(frames):
                while not stopping.is_set():
                    frame = next(frames)
                    with changed:
                        waiting[:] = [frame]
                        changed.notify()
        except Exception as error:  # Raised again by the consumer.
            with changed:
                failures.append(error)
                changed.notify()

    def stop() -> None:
        stopping.set()
        reader.join()

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    atexit.register(stop)  # For a program that ends without closing this.
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or failures)
                if not waiting:
                    raise failures[0]
                frame = waiting.pop()
            yield frame
    finally:
        atexit.unregister(stop)
        stop()


def live_frames(source: str) -> Frames:
    """An address that names its length is a file, and gives every frame."""
    for applies, camera in (
        (is_pipeline(source), cameras.pipeline),
        (is_camera(source), cameras.numbered_camera),
        (source.startswith(cameras.PICAMERA), cameras.picamera),
    ):
        if applies:
            yield from _newest(_stamped(camera(source), source))
            return
    from lmnet_tf.media.video import Video

    video = Video(source)
    yield from _newest(_stamped(video.frames(), source)) if video.endless else video.frames()
