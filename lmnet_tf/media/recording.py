"""Writes H.264 in MP4, each frame at its own time. What is on disk plays, whatever ends it."""

import errno
import os
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Pixels, resize

_TICKS = 90_000  # In a second.
_ASSUMED_SECONDS = 1 / 30
_FRAGMENT_SECONDS = 1
_LONGEST_GAP_SECONDS = 3600
_LARGEST_SIDE = 16384
# Fragments play as they are written; on closing, the file becomes an ordinary MP4.
_MUXING = {
    "movflags": "hybrid_fragmented+frag_keyframe+empty_moov+default_base_moof",
    "frag_duration": str(_FRAGMENT_SECONDS * 10**6),
    "flush_packets": "1",
}
_ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}
_BT_601, _LIMITED_RANGE = 6, 1  # OpenCV's conversion, in FFmpeg's numbers.
# Room is always kept for the last fragment and the index.
_RESERVE_BYTES = 4_000_000
_INDEX_BYTES_PER_FRAME = 64


def _rgb(pixels: Pixels) -> Pixels:
    """With even sides, which the encoder needs."""
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    elif pixels.shape[2] == 4:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)
    below, right = pixels.shape[0] % 2, pixels.shape[1] % 2
    if below or right:
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return pixels


class Recording:
    """The first frame creates the file. A `durable` one is flushed to the disk every second."""

    def __init__(self, path: Path, durable: bool = False) -> None:
        self._path, self._durable = path, durable
        self._container: OutputContainer | None = None
        self._frames, self._tick, self._flushed = 0, -1, 0.0
        self._start = self._latest = 0.0

    def _open(self, first: Pixels, duration: float) -> OutputContainer:
        height, width = first.shape[:2]
        if max(height, width) > _LARGEST_SIDE:
            raise LMNetError(f"H.264 cannot hold {width}x{height} video; use --write=objects")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        container = av.open(f"file:{self._path.absolute()}", "w", "mp4", container_options=_MUXING)
        rate = Fraction(min(max(1 / duration, 1), 240)).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, _ENCODING)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = height, width, "yuv420p"
        stream.time_base = encoder.time_base = Fraction(1, _TICKS)
        encoder.gop_size = round(2 * rate)
        encoder.colorspace, encoder.color_range = _BT_601, _LIMITED_RANGE
        return container

    def write(self, pixels: Pixels, seconds: float, duration: float | None = None) -> None:
        """Takes grey, RGB, or RGBA, which is laid on black. All get the first frame's size."""
        rgb, duration = _rgb(pixels), duration or _ASSUMED_SECONDS
        if self._container is None:
            self._container, self._start = self._open(rgb, duration), seconds
        elif not 0 <= seconds - self._latest < _LONGEST_GAP_SECONDS:  # The clock was set.
            self._start += seconds - self._latest - duration
        self._latest = seconds
        needed = _RESERVE_BYTES + 2 * rgb.nbytes + _INDEX_BYTES_PER_FRAME * self._frames
        if shutil.disk_usage(self._path.parent).free < needed:
            raise OSError(errno.ENOSPC, f"the disk is full after {self._frames} frames")
        stream = self._container.streams.video[0]
        size = stream.codec_context.height, stream.codec_context.width
        if rgb.shape[:2] != size:
            rgb = resize(rgb, size)
        planes: Pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = self._tick = max(self._tick + 1, round((seconds - self._start) * _TICKS))
        frame.time_base = Fraction(1, _TICKS)
        for packet in stream.encode(frame):  # The encoder holds nothing back.
            packet.duration = max(1, round(duration * _TICKS))
            self._container.mux(packet)
        self._frames += 1
        if self._durable and abs(seconds - self._flushed) > _FRAGMENT_SECONDS:
            self._flushed = seconds
            with self._path.open("ab") as file:
                os.fsync(file.fileno())

    def close(self) -> None:
        if self._container:
            self._container.close()
