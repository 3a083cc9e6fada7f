"""Depth as a network sees it: the shape of the surface, whatever its distance and units."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Depth, Floats
from lmnet_tf.runtime.framing import Pixels, Size

STRIDE = 2  # Against the network's picture.
CHANNELS = 5

Relief = NDArray[np.int8]

_FOCAL_WIDTHS = 0.875  # A usual camera's; training varies it.
# The side of a window in cells, and a clear rise over its mean as a share of the depth.
_BUMPS = ((5, 0.008), (31, 0.06))


def grid(size: Size) -> Size:
    """The size of the relief that goes with a network's picture."""
    return size[0] // STRIDE, size[1] // STRIDE


def relief(metres: Floats) -> Relief:
    """The normal's x and y, the rise over near and over wide surroundings, and whether it is known.

    Where depth is unknown, which is 0 in `metres`, all five are 0.
    """
    known = (metres > 0).astype(np.float32)
    inverse: Pixels = known / np.maximum(metres, np.float32(1e-6))  # It is linear on a plane.
    means: list[Pixels] = [
        cv2.blur(inverse, (side, side)) / (cv2.blur(known, (side, side)) + 1e-6)
        for side, _ in _BUMPS
    ]
    filled = np.where(metres > 0, inverse, means[0])
    scale = _FOCAL_WIDTHS * metres.shape[1] / 8
    x, y = (metres * cv2.Sobel(filled, -1, *way, scale=scale) for way in ((1, 0), (0, 1)))
    length = np.sqrt(1 + x * x + y * y)
    rises = [
        np.tanh((known - mean * metres) / clear)
        for mean, (_, clear) in zip(means, _BUMPS, strict=True)
    ]
    channels = [x / length, y / length, *rises, known]
    return np.asarray(cv2.merge([(127 * channel).astype(np.int8) for channel in channels]))


def relief_of(depth: Depth | None, size: Size, window: object = np.s_[:]) -> Relief:
    """Of a frame's `window`, for a network whose picture has `size`."""
    if depth is None:
        return np.zeros((*grid(size), CHANNELS), np.int8)
    return relief(depth.sampled(grid(size), window))
