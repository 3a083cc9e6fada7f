"""Pictures with clear pixels: what the network sees of them, and the shapes that they hold."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels, resize

_DARK_GROUND, _LIGHT_GROUND = 40, 215
_SMOOTH_LEVELS = 8  # The most that neighbours differ by in a flat or shaded area.
_DRAWN_SHARE = 0.9  # Of a drawing's pixels, at least this share is smooth.
_NOTICED_SHARE = 0.05


def on_ground(rgb: Pixels, alpha: Pixels) -> Pixels:
    """The picture on a grey that its visible colours stand out from."""
    visible = np.mean(cv2.mean(rgb, (alpha > alpha.max() // 2).view(np.uint8))[:3])
    ground = _DARK_GROUND if visible > 127 else _LIGHT_GROUND
    opacity = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    own = cv2.multiply(rgb, opacity, scale=1 / 255)
    return cv2.addWeighted(own, 1, opacity, -ground / 255, ground, dst=own)


def with_shapes(coarse: NDArray[np.float32], rgb: Pixels, alpha: Pixels) -> NDArray[np.float32]:
    """`coarse`, with the shapes that lie on a clear ground marked whole. `rgb` is at its size.

    The network knows photos, and often passes over a drawing. So only in an island that is a photo,
    and in which it found something, does its answer stand.
    """
    rim = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
    if not alpha.any() or np.mean(rim > alpha.max() // 16) >= 0.5:
        return coarse
    opacity = resize(alpha, coarse.shape) / np.float32(alpha.max())
    solid, square = (opacity > 0.5).view(np.uint8), np.ones((3, 3), np.uint8)
    count, islands = cv2.connectedComponents(solid)

    def pixels(chosen: NDArray[np.generic]) -> NDArray[np.int64]:
        return np.bincount(islands[chosen.astype(bool)], minlength=count)

    inner = cv2.erode(solid, square, iterations=3) > 0
    smooth = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, square).max(axis=2) <= _SMOOTH_LEVELS
    drawn = pixels(inner & smooth) >= _DRAWN_SHARE * pixels(inner)
    whole = drawn | (pixels(solid & (coarse > 0.5)) < _NOTICED_SHARE * pixels(solid))
    whole[0] = False
    near = cv2.dilate(whole[islands].view(np.uint8), square).view(bool)
    return np.where(near, opacity, coarse * (opacity > 0))
