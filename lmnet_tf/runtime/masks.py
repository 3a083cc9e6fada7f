"""Reads masks, in the forms that people save them, as one form: 0 is background, 255 object."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lmnet_tf.runtime.pictures import Pixels, decoding, open_image, read_encoded, upright

OBJECT_ABOVE = 127  # One half.

_BORDER_INDEX = 255
_BORDER_COLOUR = (224, 224, 192)
_LARGEST_LABEL = 20  # VOC's last class. Graded masks start above it.
_NOISE = 32


def read_mask(path: Path) -> Pixels:
    """The mask as uint8 (height, width). Soft edges and grades are kept."""
    with decoding(path):
        image = upright(open_image(read_encoded(path), path))
        if image.has_transparency_data and image.mode != "P":
            alpha = np.asarray(image.convert("RGBA").getchannel("A"))
            if alpha.min() < 255:
                return _from_grey(alpha)
        if image.mode == "P":
            return _from_palette(image)
        if image.mode == "L" or image.mode.startswith(("I", "F")):
            return _from_grey(np.asarray(image))
        return _from_colours(np.asarray(image.convert("RGB")))


def _binary(chosen: NDArray[np.bool_]) -> Pixels:
    return chosen.astype(np.uint8) * np.uint8(255)


def _from_grey(values: NDArray[Any]) -> Pixels:
    if values.dtype != np.uint8:
        top = values.max()
        if not 0 <= values.min() <= top <= 65535:
            raise ValueError("mask values must lie in 0..65535")
        scale = 255 if values.dtype.kind == "f" and top <= 1 else 1 / 257 if top > 255 else 1
        values = np.rint(values * scale).astype(np.uint8)
    counts = cv2.calcHist([values], [0], None, [256], [0, 256]).ravel()
    labelled = counts[1 : _LARGEST_LABEL + 1].sum()
    # Class numbers, perhaps inside a border of 255; not stray dark pixels by a white object.
    if not counts[_LARGEST_LABEL + 1 : 255].any() and labelled > counts[255] / 4:
        return _binary((values > 0) & (values != _BORDER_INDEX))
    return values


def _from_palette(image: Image.Image) -> Pixels:
    indices = np.asarray(image)
    swatch = image.crop((0, 0, 256, 1))
    swatch.frombytes(bytes(range(256)))
    table = np.asarray(swatch.convert("RGBA"))[0]
    used = np.unique(indices)
    colours = table[used, :3]
    if (np.ptp(colours, axis=1) <= _NOISE // 2).all():
        clear = table[used, 3].min() < 255
        return _from_grey(table[:, 3 if clear else 1][indices])
    background = (table[:, :3].max(axis=1) == 0) | (table[:, 3] == 0)
    if not background[used].any():
        background[0] = True
    if len(used) > 2 or tuple(table[_BORDER_INDEX, :3]) == _BORDER_COLOUR:
        background[_BORDER_INDEX] = True
    return _binary(~background[indices])


def _from_colours(rgb: Pixels) -> Pixels:
    peak = rgb.max(axis=2)
    if (peak - rgb.min(axis=2)).max() <= _NOISE:
        return _from_grey(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    peak[(rgb == _BORDER_COLOUR).all(axis=2)] = 0
    # The darkest colour that fills an area means "object"; what is darker still is a soft edge.
    flat = cv2.morphologyEx(peak, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    full = peak[flat & (peak > _NOISE)].min(initial=max(peak.max(), 1))
    return cv2.convertScaleAbs(peak, alpha=255 / int(full))
