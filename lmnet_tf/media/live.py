"""Cameras and streams. They give their newest frame, and their end is a failure."""

import atexit
import threading
import time
from collections.abc import Generator
from contextlib import closing

import cv2

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.addresses import is_camera, label
from lmnet_tf.runtime.frame import Frame

Frames = Generator[Frame, None, None]


def _camera(source: str) -> Frames:
    capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    try:
        if not capture.isOpened():
            raise LMNetError(f"{source}: cannot be opened; check that it is connected and free")
        while (read := capture.read())[0]:
            yield Frame(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), copy=False)
    finally:
        capture.release()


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
    if is_camera(source):
        yield from _newest(_stamped(_camera(source), source))
        return
    from lmnet_tf.media.video import Video

    video = Video(source)
    yield from _newest(_stamped(video.frames(), source)) if video.endless else video.frames()
