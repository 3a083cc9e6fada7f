"""Enlarges a map along the edges of its picture: the fast guided filter (He and Sun, 2015)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels, resize

_WINDOW = (5, 5)
_FAINTEST_EDGE = 8  # In grey levels; fainter ones move the outline little.


def follow_edges(coarse: NDArray[Any], grey: Pixels) -> NDArray[np.float32]:
    """`coarse` at the size of `grey`, and within its own range, so that empty stays empty."""

    def mean(x: NDArray[Any]) -> NDArray[Any]:
        return cv2.blur(x, _WINDOW)

    # In each window, fit a linear function of the brightness to half the logits. A fit to the
    # probabilities would leave a halo.
    odds = np.arctanh((2 * coarse - 1).clip(-0.999, 0.999))
    small = resize(grey, coarse.shape).astype(np.float32)
    level, middle = mean(small), mean(odds)
    variance = mean(small * small) - level * level
    slope = (mean(small * odds) - level * middle) / (variance + _FAINTEST_EDGE**2)
    fine = resize(mean(slope), grey.shape)
    fine *= grey
    fine += resize(mean(middle - slope * level), grey.shape)
    np.tanh(fine, out=fine)
    fine += 1
    fine /= 2
    return fine.clip(coarse.min(), coarse.max(), out=fine)
