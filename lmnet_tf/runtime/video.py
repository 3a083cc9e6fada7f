"""Frames from video files, cameras and streams, and video files that stay playable."""

import shutil
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import replacing
from lmnet_tf.runtime.pictures import Pixels
from lmnet_tf.runtime.plan import Job

_ASSUMED_RATE = 30.0
_STREAM_TIMEOUT_MS = 10_000
# An MP4 file is unplayable until its index is written, so room for that is always kept.
_RESERVE_BYTES = 4_000_000
_INDEX_BYTES_PER_FRAME = 64


@dataclass(frozen=True)
class Frame:
    """`seconds` is the place in a file, or the Unix time at which a live frame arrived."""

    index: int
    seconds: float
    bgr: Pixels


class Video:
    """Gives every frame of a file, or the newest frame of a live source, upright.

    Attributes:
        rate: frames a second.
        count: the frames that a file claims to have, or 0.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        if job.medium == "video":
            self._capture = cv2.VideoCapture(str(Path(job.source).absolute()), cv2.CAP_FFMPEG)
        elif "://" in job.source:
            limits = cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC
            settings = [value for limit in limits for value in (limit, _STREAM_TIMEOUT_MS)]
            # Each further decoding thread would hold back a frame.
            settings += [cv2.CAP_PROP_N_THREADS, 1]
            self._capture = cv2.VideoCapture(job.source, cv2.CAP_FFMPEG, settings)
        else:
            self._capture = cv2.VideoCapture(
                int(job.source) if job.source.isdecimal() else job.source
            )
        if not self._capture.isOpened():
            remedy = (
                "check that it plays"
                if job.medium == "video"
                else "check that it is connected and free"
            )
            raise LMNetError(f"{job.label}: cannot be opened as video; {remedy}")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate <= 1000 else _ASSUMED_RATE
        self.count = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))) * (
            job.medium == "video"
        )

    def _every_frame(self) -> Generator[Frame, None, None]:
        index, seconds = 0, 0.0
        try:
            while (read := self._capture.read())[0]:
                live = self._job.medium == "live"
                seconds = time.time() if live else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                yield Frame(index, seconds, read[1])
                index += 1
        finally:
            self._capture.release()
        if not index:
            raise LMNetError(f"{self._job.label}: gave no frame; check that it plays")
        # Containers estimate the count from the length of their longest track, so allow for that.
        if max(index, seconds * self.rate) < 0.9 * self.count - 2:
            raise LMNetError(
                f"{self._job.label}: breaks off at frame {index} of {self.count}; copy it again"
            )

    def frames(self) -> Generator[Frame, None, None]:
        return _newest(self._every_frame()) if self._job.medium == "live" else self._every_frame()


def _newest(frames: Iterator[Frame]) -> Generator[Frame, None, None]:
    """Drains `frames` on a thread of its own, and gives whichever came last."""
    changed, stopping = threading.Condition(), threading.Event()
    waiting: list[Frame] = []
    ending: list[Exception | None] = []

    def drain() -> None:
        failure = None
        try:
            for frame in frames:
                with changed:
                    waiting[:] = [frame]
                    changed.notify()
                if stopping.is_set():
                    break
        except Exception as error:  # Raised again by the consumer.
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    reader = threading.Thread(target=drain)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                if not waiting:
                    break
                frame = waiting.pop()
            yield frame
    finally:
        stopping.set()
        reader.join()
    if ending[0]:
        raise ending[0]


class Recording:
    """An MP4 file that appears, playable, when it is closed, whatever ended the recording."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, rate
        self._replacing = replacing(path)
        self._writer: cv2.VideoWriter | None = None
        self._frames = 0

    def write(self, pixels: Pixels) -> None:
        """Takes grey, RGB, or RGBA, which is laid on black."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        needed = _RESERVE_BYTES + pixels.nbytes + _INDEX_BYTES_PER_FRAME * self._frames
        if shutil.disk_usage(self._path.parent).free < needed:
            raise OSError(f"the disk is full; {self._path} ends after {self._frames} frames")
        if pixels.ndim == 3 and pixels.shape[2] == 4:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)
        bgr = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR)
        height, width = bgr.shape[:2]
        if height % 2 or width % 2:  # The encoder would cut an odd side.
            bgr = cv2.copyMakeBorder(bgr, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._writer is None:
            draft, codec = (
                str(self._replacing.__enter__().absolute()),
                cv2.VideoWriter.fourcc(*"mp4v"),
            )
            writer = cv2.VideoWriter(draft, cv2.CAP_FFMPEG, codec, self._rate, bgr.shape[1::-1])
            if not writer.isOpened():
                raise LMNetError(
                    f"{self._path}: cannot write {width}x{height} video; try --write=objects"
                )
            self._writer = writer
        self._writer.write(bgr)
        self._frames += 1

    def close(self) -> None:
        if self._writer:
            self._writer.release()
            self._replacing.__exit__(None, None, None)
