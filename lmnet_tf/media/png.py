"""Encodes PNG files. OpenCV does that twice as fast as Pillow, but knows no profile or dpi."""

import struct
import zlib

import cv2

from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels

_HEADER_BYTES = 33
_INCHES_PER_METRE = 1 / 0.0254


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encode_png(pixels: Pixels, like: Frame | None = None) -> bytes:
    """Grey, RGB or RGBA pixels, with the resolution of `like`; colours also get its profile."""
    extras = b""
    if like and like.dpi:
        across, down = (round(dots * _INCHES_PER_METRE) for dots in like.dpi)
        extras += chunk(b"pHYs", struct.pack(">IIB", across, down, 1))
    if pixels.ndim == 3:
        if like and like.profile:
            extras += chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(like.profile))
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, order)
    done, plain = cv2.imencode(".png", pixels)
    if not done:
        raise MemoryError
    return b"".join((plain.data[:_HEADER_BYTES], extras, plain.data[_HEADER_BYTES:]))
