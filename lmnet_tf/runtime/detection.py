"""A network's answer for one picture, in each form that users want."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.edges import follow_edges
from lmnet_tf.runtime.framing import resize, shrunk
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.objects import SalientObject, find_objects
from lmnet_tf.runtime.pictures import Picture, Pixels

_GUIDE_SIDE = 2048
_TINT = np.hstack([0.55 * np.eye(3), 0.45 * np.array([[0], [255], [120]])])


def _check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise LMNetError(f"{name} must lie between 0 and 1, got {value}")


class Detection:
    """What was found in `picture`. Each form is worked out when asked for, at the picture's size.

    Attributes:
        coarse: the probabilities over the picture, at the network's resolution.
    """

    def __init__(self, picture: Picture, coarse: NDArray[np.float32]) -> None:
        self.picture = picture
        self.coarse = coarse

    @cached_property
    def _finest(self) -> NDArray[np.float32]:
        """The probabilities in the most detail that we work out: on large photos, along edges."""
        size = shrunk(self.picture.size, _GUIDE_SIDE)
        if size == self.picture.size:
            return self.coarse
        grey = cv2.cvtColor(self.picture.preview(min(size) * 3 // 4), cv2.COLOR_RGB2GRAY)
        return follow_edges(self.coarse, resize(grey, size))

    @cached_property
    def saliency(self) -> NDArray[np.float32]:
        """Probabilities, (height, width). Never stretched: an empty scene stays near zero."""
        return resize(self._finest, self.picture.size)

    def map(self) -> Pixels:
        """The saliency as uint8, 0..255."""
        return resize(cv2.convertScaleAbs(self._finest, alpha=255), self.picture.size)

    def mask(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        """Where the saliency is above `threshold`."""
        _check_share("threshold", threshold)
        return self.saliency > threshold

    def cutout(self) -> Pixels:
        """RGBA: the picture's own colours, with the saliency (times any alpha it had) as alpha."""
        alpha = self.map()
        if self.picture.alpha is not None:
            alpha = cv2.multiply(alpha, self.picture.alpha, scale=1 / 255)
        rgba = cv2.cvtColor(self.picture.rgb, cv2.COLOR_RGB2RGBA)
        rgba[..., 3] = alpha
        return rgba

    def overlay(self, threshold: float = 0.5) -> Pixels:
        """RGB: the picture, tinted green on the mask."""
        rgb, mask = self.picture.rgb.copy(), self.mask(threshold).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        if width:
            box = np.s_[y : y + height, x : x + width]
            cv2.copyTo(cv2.transform(rgb[box], _TINT), mask[box], rgb[box])
        return rgb

    def objects(self, threshold: float = 0.5, min_area: float = 0.001) -> list[SalientObject]:
        """The objects, most salient first, without those below `min_area` of the picture."""
        _check_share("threshold", threshold)
        _check_share("min_area", min_area)
        return find_objects(self.coarse, self.picture.size, threshold, min_area)


def detect(network: Network, picture: Picture) -> Detection:
    output = network(picture.framed(network.framing))
    return Detection(picture, network.framing.crop(output, picture.size))
