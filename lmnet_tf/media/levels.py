"""Brings pixels of more than 8 bits to the 8 that a person would see."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels

_SENSOR_BITS = (8, 10, 12, 14, 16)


def eight_bits(pixels: NDArray[Any], top: int = 0) -> Pixels:
    """Grey, RGB or RGBA as uint8. `top` is the highest value that earlier frames had."""
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        return np.dstack([eight_bits(pixels[..., :3], top), eight_bits(pixels[..., 3])])
    floating = pixels.dtype.kind == "f"
    if floating:
        pixels = np.nan_to_num(pixels, nan=0, posinf=0, neginf=0)
    black, white = float(pixels.min()), max(top, float(pixels.max()))
    if floating and black >= -0.5 and np.percentile(pixels, 95) <= 1.25:
        black, white = 0, 1  # Filters and highlights overshoot a little.
    elif black >= 0 and white <= 65535 and not (floating and (pixels % 1).any()):
        # Sensors store their few bits at the low end of 16, and no header says how many.
        bits = next(bits for bits in _SENSOR_BITS if white < 1 << bits)
        return (pixels.astype(np.uint16, copy=False) >> bits - 8).astype(np.uint8)
    scale, values = 255 / max(white - black, 1e-6), pixels.astype(np.float32)
    return cv2.addWeighted(values, scale, values, 0, -black * scale, dtype=cv2.CV_8U)
