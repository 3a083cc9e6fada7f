"""Frames from video files and streams: upright, in square pixels, and with their times."""

import os
import struct
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.addresses import label
from lmnet_tf.media.levels import eight_bits
from lmnet_tf.media.orientation import UPRIGHT, matrix_orientation, turned
from lmnet_tf.runtime.frame import Frame, check_size
from lmnet_tf.runtime.framing import Pixels

_ASSUMED_RATE = 25
_SILENT_SECONDS = 10.0
_STREAM_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000"}
# Python 3.10's PyAV refuses tags that are not UTF-8 unless told otherwise.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if sys.version_info < (3, 11) else {}
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def _open(source: str | Path) -> InputContainer:
    if isinstance(source, str):
        return av.open(source, options=_STREAM_OPTIONS, timeout=_SILENT_SECONDS, **_LENIENT)
    # A file's name is never taken for a protocol, nor its content for a list of addresses.
    return av.open(f"file:{source.absolute()}", options={"protocol_whitelist": "file"}, **_LENIENT)


def _moving_pictures(container: InputContainer) -> av.VideoStream | None:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        return None
    return None if stream.disposition & av.stream.Disposition.attached_pic else stream


def holds_video(path: Path) -> bool:
    try:
        with _open(path) as container:
            stream = _moving_pictures(container)
            return bool(
                stream
                and stream.codec_context.width
                and container.format.name not in ("tty", "bin")
            )
    except (av.FFmpegError, ValueError):
        return False


def _declared_bytes(path: Path) -> int:
    """The least length that an AVI or Matroska header promises. FFmpeg does not tell."""
    with path.open("rb") as file:
        head = file.read(128)
    if head[:4] == b"RIFF" and head[4:8] != b"\xff" * 4:
        return 8 + int.from_bytes(head[4:8], "little")
    start = head.find(_MATROSKA_SEGMENT) + 4
    if head[:4] != b"\x1a\x45\xdf\xa3" or not 4 <= start < len(head):
        return 0
    width = 9 - head[start].bit_length()  # The number's leading zeros give its width.
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width], "big") & unknown
    return 0 if length == unknown else start + width + length


class Video:
    """A file (a Path) or a stream (its address).

    Attributes:
        count: the frames that a file claims to have, or 0.
        endless: whether it is a stream that names no length.
    """

    def __init__(self, source: str | Path) -> None:
        self._source, self._label = source, label(os.fspath(source))
        try:
            self._container = _open(source)
        except (av.FFmpegError, ValueError) as error:
            # The error's own text holds the whole address.
            cause = getattr(error, "strerror", None) or type(error).__name__
            remedy = "it plays" if isinstance(source, Path) else "it is up, and its address"
            raise LMNetError(
                f"{self._label}: cannot be opened as video ({cause}); check that {remedy}"
            ) from None
        stream = _moving_pictures(self._container)
        if stream is None:
            self._container.close()
            raise LMNetError(f"{self._label}: holds no video that can be decoded")
        decoder = stream.codec_context
        check_size((decoder.height, decoder.width), self._label)
        self._stream, self.count = stream, stream.frames
        self.endless = isinstance(source, str) and not self._container.duration
        if not self.endless:  # Each further decoding thread would hold back a live frame.
            decoder.thread_type = "AUTO"
        self._reformatter, self._top, self._fault = VideoReformatter(), 0, ""

    def _is_cut(self) -> bool:
        size, index = self._container.size or 0, self._stream.index_entries
        declared = _declared_bytes(self._source) if isinstance(self._source, Path) else 0
        return 0 < size < max([declared, *(entry.pos + entry.size for entry in index)])

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be had. A recording may start in mid-picture; later faults count."""
        started = False
        # Joined transport streams have gaps in their packets' numbers, and play well.
        trusted = self._container.format.name != "mpegts"
        try:
            for packet in self._container.demux():
                if packet.is_corrupt and trusted:
                    self._fault = "a packet is incomplete"
                try:
                    for frame in packet.decode() if packet.stream is self._stream else ():
                        assert isinstance(frame, av.VideoFrame)
                        if frame.is_corrupt and started:
                            self._fault = "a frame is damaged"
                        started = True
                        yield frame
                except av.InvalidDataError:
                    self._fault = "a frame is damaged" if started else self._fault
        except av.FFmpegError as error:
            self._fault = error.strerror or "it cannot be read on"

    def _pixels(self, frame: av.VideoFrame) -> Pixels:
        width = max(1, round(frame.width * (self._stream.sample_aspect_ratio or 1)))
        check_size((frame.height, width), self._label)
        parts = frame.format.components
        sensor = frame.format.name.startswith(("gray16", "rgb48", "gbrp16"))
        clear = len(parts) in (2, 4) or frame.format.has_palette
        layout = "rgb48le" if sensor else "rgba" if clear else "rgb24"
        pixels: Pixels = self._reformatter.reformat(frame, width, format=layout).to_ndarray()
        if sensor:
            self._top = max(self._top, int(np.max(pixels)))
            pixels = eight_bits(pixels, self._top)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        numbers = struct.unpack("9i", bytes(matrix)) if matrix else ()
        return turned(
            pixels, matrix_orientation(*numbers[:2], *numbers[3:5]) if numbers else UPRIGHT
        )

    def frames(self) -> Generator[Frame, None, None]:
        """Times start at 0. After the last frame, a file that is cut or damaged raises an error."""
        usual = 1 / float(self._stream.guessed_rate or _ASSUMED_RATE)
        tick = float(self._stream.time_base or usual)
        count, seconds, duration, last = 0, 0.0, 0.0, None
        with self._container:
            for decoded in self._decoded():
                # Bare streams have no times, and those of joined ones start again.
                step = 0 if last is None or decoded.pts is None else (decoded.pts - last) * tick
                seconds += step if step > 0 else duration
                last, duration = decoded.pts, max(0, decoded.duration or 0) * tick or usual
                frame = Frame(self._pixels(decoded), seconds, copy=False)
                frame.index, frame.duration, count = count, duration, count + 1
                yield frame
            fault = "the file is cut short" if self._is_cut() else self._fault
        if not count:
            raise LMNetError(f"{self._label}: gave no frame; check that it plays")
        if fault and not self.endless:
            raise LMNetError(
                f"{self._label}: breaks off or is damaged, with {count} frames read ({fault}); "
                "copy it again"
            )
