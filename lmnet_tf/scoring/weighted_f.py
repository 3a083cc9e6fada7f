"""The weighted F-measure (Margolin et al., 2014)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels

_RADIUS = 3  # Of the Gaussian window.
_REACH = 4  # The furthest that the nearest object pixel can be, along one axis, inside a window.
# Nearest first; ties go left, then up, as in the reference implementation's distance transform.
_OFFSETS = np.array(
    sorted(
        (dy * dy + dx * dx, dx, dy)
        for dy in range(-_REACH, _REACH + 1)
        for dx in range(-_REACH, _REACH + 1)
    )
)


def weighted_f(saliency: NDArray[Any], truth: Pixels) -> float:
    """Scores a float32 map in [0, 1] against a mask of 0 and 1 that has an object."""
    objects = cv2.countNonZero(truth)
    background = 1 - truth
    distance = cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    importance = 2 - cv2.exp(distance * np.float32(np.log(0.5) / 5))
    false_alarms = cv2.sumElems(importance * saliency * background)[0]

    # A background pixel takes the error of the nearest object pixel, but only those within one
    # window of the object reach the result. So work on the object's box, and on that band alone.
    x, y, width, height = cv2.boundingRect(truth)
    box = np.s_[
        max(y - _RADIUS, 0) : y + height + _RADIUS, max(x - _RADIUS, 0) : x + width + _RADIUS
    ]
    inside, error = truth[box], 1 - saliency[box]
    window = 2 * _RADIUS + 1
    rows, columns = np.nonzero(cv2.dilate(inside, np.ones((window, window), np.uint8)) > inside)
    padded = np.pad(inside, _REACH)
    starts = (rows + _REACH) * padded.shape[1] + columns + _REACH
    steps = _OFFSETS[:, 2] * padded.shape[1] + _OFFSETS[:, 1]
    nearest = _OFFSETS[padded.ravel().take(starts[:, None] + steps).argmax(axis=1)]
    error[rows, columns] = error[rows + nearest[:, 2], columns + nearest[:, 1]]

    spread = cv2.GaussianBlur(error, (window, window), 5, borderType=cv2.BORDER_CONSTANT)
    hits = objects - cv2.sumElems(np.minimum(error, spread) * inside)[0]
    recall, precision = hits / objects, hits / (hits + false_alarms + np.spacing(1))
    return float(2 * recall * precision / (recall + precision + np.spacing(1)))
