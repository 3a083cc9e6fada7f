"""Reads masks, in the forms that people save them, as one form: 0 is background, 255 object."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lmnet_tf.media.mask_values import MEANINGS, Evidence, meaning_of
from lmnet_tf.media.orientation import UPRIGHT, exif_orientation, turned
from lmnet_tf.media.pictures import opened
from lmnet_tf.runtime.framing import Pixels

OBJECT_ABOVE = 127  # One half.

_BORDER_INDEX = 255
_BORDER_COLOUR = (224, 224, 192)
_NOISE = 32


def read_levels(path: Path, orientation: int = UPRIGHT) -> tuple[Pixels, bool]:
    """The file as uint8 (height, width), and whether it is for its set to say what that means.

    `orientation` turns a mask that has none of its own.
    """
    with opened(path) as image:
        image.load()
        own = exif_orientation(image)
        levels, open_to_doubt = _levels(image)
        return turned(levels, orientation if own == UPRIGHT else own), open_to_doubt


def read_mask(path: Path, meaning: str | None = None, orientation: int = UPRIGHT) -> Pixels:
    """The mask, its levels taken as one of `MEANINGS`; by default, as in a set of one."""
    levels, open_to_doubt = read_levels(path, orientation)
    if not open_to_doubt:
        return levels
    return cv2.LUT(levels, MEANINGS[meaning or meaning_of(Evidence.of(levels), path)].table)


def _levels(image: Image.Image) -> tuple[Pixels, bool]:
    if image.has_transparency_data and image.mode != "P":
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if alpha.min() < 255:
            return alpha, True
    if image.mode == "P":
        return _from_palette(image), True
    if image.mode == "L" or image.mode.startswith(("I", "F")):
        return _from_grey(np.asarray(image)), True
    rgb = np.asarray(image.convert("RGB"))
    if (rgb.max(axis=2) - rgb.min(axis=2)).max() <= _NOISE:
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), True
    return _from_colours(rgb), False


def _from_grey(values: NDArray[Any]) -> Pixels:
    if values.dtype == np.uint8:
        return values
    top = values.max()
    if not 0 <= values.min() <= top <= 65535:
        raise ValueError("mask values must lie in 0..65535")
    if values.dtype.kind == "f" and top <= 1:
        return np.rint(values * 255).astype(np.uint8)
    return np.ceil(values / (257 if top > 255 else 1)).astype(np.uint8)  # No class becomes 0.


def _from_palette(image: Image.Image) -> Pixels:
    """A palette of colours gives class 1, and 255 for the index that may be a border."""
    indices = np.asarray(image)
    swatch = image.crop((0, 0, 256, 1))
    swatch.frombytes(bytes(range(256)))
    table = np.asarray(swatch.convert("RGBA"))[0]
    used = np.unique(indices)
    if (np.ptp(table[used, :3], axis=1) <= _NOISE // 2).all():
        return table[:, 3 if table[used, 3].min() < 255 else 1][indices]
    background = (table[:, :3].max(axis=1) == 0) | (table[:, 3] == 0)
    if not background[used].any():
        background[0] = True
    background[_BORDER_INDEX] |= tuple(table[_BORDER_INDEX, :3]) == _BORDER_COLOUR
    classes = np.where(np.arange(256) == _BORDER_INDEX, 255, 1) * ~background
    return classes.astype(np.uint8)[indices]


def _from_colours(rgb: Pixels) -> Pixels:
    peak = rgb.max(axis=2)
    peak[(rgb == _BORDER_COLOUR).all(axis=2)] = 0
    # The darkest colour that fills an area means "object"; what is darker still is a soft edge.
    flat = cv2.morphologyEx(peak, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    full = peak[flat & (peak > _NOISE)].min(initial=max(peak.max(), 1))
    return cv2.convertScaleAbs(peak, alpha=255 / int(full))
