"""Decodes RVL, a lossless code for depth (Wilson, 2017), as compressedDepth stores it."""

import struct

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError

_MOST_PIXELS = 50_000_000
_MOST_NIBBLES = 11  # Of a 32-bit number.


def _numbers(words: memoryview) -> NDArray[np.int64]:
    """A nibble holds three bits of a number, the low ones first, and whether more follow."""
    octets = np.frombuffer(words, "<u4", len(words) // 4).astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths, numbers = np.diff(ends, prepend=-1), nibbles[ends].astype(np.int64)
    longer = np.arange(len(ends))
    for back in range(1, _MOST_NIBBLES):
        longer = longer[lengths[longer] > back]
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers


def decode_rvl(content: memoryview) -> NDArray[np.uint16]:
    """From the width and the height, and then runs of zeros and of differences in turn."""
    width, height = struct.unpack_from("<II", content)
    if not 0 < width * height <= _MOST_PIXELS:
        raise LMNetError(f"RVL depth claims to be {width}x{height}")
    numbers, left = _numbers(content[8:]), width * height
    runs, place, is_step = [], 0, np.zeros(len(numbers), bool)
    while left > 0 and place + 2 <= len(numbers):
        zeros, known = numbers[place : place + 2].tolist()
        is_step[place + 2 : place + 2 + known] = True
        runs += [zeros, known]
        place, left = place + 2 + known, left - zeros - known
    if left or place > len(numbers):
        raise LMNetError("RVL depth is damaged or cut short")
    steps, values = numbers[is_step], np.zeros(width * height, np.uint16)
    values[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum(steps >> 1 ^ -(steps & 1))
    return values.reshape(height, width)
