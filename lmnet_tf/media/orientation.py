"""Turns stored pixels as EXIF's orientation, or a video's display matrix, says."""

import cv2
from PIL import ExifTags, Image

from lmnet_tf.runtime.framing import Pixels

UPRIGHT = 1
# Whether to swap the axes, and then OpenCV's code for the flip.
_TURNS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def exif_orientation(image: Image.Image) -> int:
    """Viewers ignore EXIF data that they cannot read, and so do we."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, TypeError):
        return UPRIGHT
    return int(orientation) if orientation is not None and orientation in _TURNS else UPRIGHT


def matrix_orientation(a: float, b: float, c: float, d: float) -> int:
    """The nearest to a matrix that shows (x, y) at (a x + c y, b x + d y)."""
    if abs(a) >= abs(b):
        return ((1, 4), (2, 3))[a < 0][d < 0]
    return ((5, 8), (6, 7))[c < 0][b < 0]


def swaps_sides(orientation: int) -> bool:
    return orientation > 4


def turned(pixels: Pixels, orientation: int) -> Pixels:
    swap, flip = _TURNS.get(orientation, (False, None))
    if swap:
        pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip)
