"""Encodes PNG files through ISA-L, which deflates several times as fast as OpenCV's or Pillow's."""

import struct

import numpy as np
from isal import isal_zlib

from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # By channels.
_LESS_THE_ROW_ABOVE = 2
_BAND_BYTES = 1 << 19  # What is filtered at once stays in the cache.
_INCHES_PER_METRE = 1 / 0.0254


def chunk(kind: bytes, body: bytes) -> bytes:
    checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)))


def _deflated(rows: Pixels) -> list[bytes]:
    compressor, step = isal_zlib.compressobj(1), max(1, _BAND_BYTES // rows.shape[1])
    band = np.empty((min(step, len(rows)), 1 + rows.shape[1]), np.uint8)
    band[:, 0], pieces = _LESS_THE_ROW_ABOVE, []
    for top in range(0, len(rows), step):
        some = rows[top : top + step]
        band[0, 1:] = some[0] - rows[top - 1] if top else some[0]
        np.subtract(some[1:], some[:-1], out=band[1 : len(some), 1:])
        pieces.append(compressor.compress(band[: len(some)].data))
    return [*filter(None, pieces), compressor.flush()]


def encode_png(pixels: Pixels, like: Frame | None = None) -> bytes:
    """Grey, RGB or RGBA pixels of 8 or 16 bits, with the resolution and the profile of `like`."""
    height, width, channels = np.atleast_3d(pixels).shape
    header = width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels]
    chunks = [(b"IHDR", struct.pack(">IIBB3x", *header))]
    if like and like.dpi:
        across, down = (round(dots * _INCHES_PER_METRE) for dots in like.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", across, down, 1)))
    if like and like.profile and channels > 1:
        chunks.append((b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(like.profile)))
    rows = np.ascontiguousarray(pixels, f">u{pixels.itemsize}").reshape(height, -1).view(np.uint8)
    chunks += [*((b"IDAT", piece) for piece in _deflated(rows)), (b"IEND", b"")]
    return b"".join([_SIGNATURE, *(chunk(*one) for one in chunks)])
