"""A network's answer for one frame, in each form that users want."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.edges import follow_edges
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels, resize, shrunk
from lmnet_tf.runtime.objects import SalientObject, find_objects

_GUIDE_SIDE = 2048
_EDGE_CELLS = 2  # How far a cutout's soft edge reaches beyond the mask, in the network's pixels.
_FAINTEST_ALPHA = 8
_TINT = np.hstack([0.55 * np.eye(3), 0.45 * np.array([[0], [255], [120]])])


def _check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise LMNetError(f"{name} must lie between 0 and 1, got {value}")


class Detection:
    """What was found in `picture`. Each form is worked out when asked for, at the picture's size.

    Attributes:
        coarse: the probabilities over the picture, at the network's resolution.
        frame: the picture's number in its source.
        seconds: its place in a file, or the Unix time at which it arrived; None for a still.
    """

    def __init__(self, picture: Frame, coarse: NDArray[np.float32]) -> None:
        self.picture, self.coarse = picture, coarse
        self.frame, self.seconds = picture.index, picture.seconds

    @cached_property
    def _finest(self) -> NDArray[np.float32]:
        """The probabilities in the most detail that we work out: on large photos, along edges."""
        size = shrunk(self.picture.size, _GUIDE_SIDE)
        if size == self.picture.size:
            return self.coarse
        grey = cv2.cvtColor(self.picture.preview(min(size) * 3 // 4), cv2.COLOR_RGB2GRAY)
        return follow_edges(self.coarse, resize(grey, size))

    def _enlarged(self, values: NDArray[np.float32] | Pixels) -> Pixels:
        """At the picture's size, and 0 where that is clear."""
        values, alpha = resize(values, self.picture.size), self.picture.alpha
        return values if alpha is None else cv2.copyTo(values, alpha)

    @cached_property
    def saliency(self) -> NDArray[np.float32]:
        """Probabilities, (height, width). Never stretched: an empty scene stays near zero."""
        return self._enlarged(self._finest)

    def map(self) -> Pixels:
        """The saliency as uint8, 0..255."""
        return self._enlarged(cv2.convertScaleAbs(self._finest, alpha=255))

    def mask(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        """Where the saliency is above `threshold`."""
        _check_share("threshold", threshold)
        return self.saliency > threshold

    def cutout(self, threshold: float = 0.5) -> Pixels:
        """RGBA: the mask and its soft edge, with the saliency (times any alpha it had) as alpha.

        Everything else is clear black, so that the background cannot be recovered.
        """
        _check_share("threshold", threshold)
        finest = self._finest
        reach = math.ceil(_EDGE_CELLS * max(finest.shape) / max(self.coarse.shape))
        square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
        near = cv2.dilate((finest > threshold).view(np.uint8), square)
        alpha = self._enlarged(cv2.copyTo(cv2.convertScaleAbs(finest, alpha=255), near))
        if self.picture.alpha is not None:
            alpha = cv2.multiply(alpha, self.picture.alpha, scale=1 / 255)
        alpha = cv2.threshold(alpha, _FAINTEST_ALPHA - 1, 0, cv2.THRESH_TOZERO)[1]
        rgba = cv2.cvtColor(cv2.copyTo(self.picture.rgb, alpha), cv2.COLOR_RGB2RGBA)
        return cv2.insertChannel(alpha, rgba, 3)

    def overlay(self, threshold: float = 0.5) -> Pixels:
        """RGB: the picture, tinted green on the mask."""
        rgb, mask = self.picture.shown.copy(), self.mask(threshold).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        if width:
            box = np.s_[y : y + height, x : x + width]
            cv2.copyTo(cv2.transform(rgb[box], _TINT), mask[box], rgb[box])
        return rgb

    def objects(self, threshold: float = 0.5, min_area: float = 0.001) -> list[SalientObject]:
        """The objects, most salient first, without those below `min_area` of the picture."""
        _check_share("threshold", threshold)
        _check_share("min_area", min_area)
        saliency = self.coarse if self.picture.alpha is None else self.saliency
        return find_objects(saliency, self.picture.size, threshold, min_area)
