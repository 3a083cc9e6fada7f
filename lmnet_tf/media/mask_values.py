"""Decides what the grey levels of a set of masks mean. One file alone often cannot tell."""

from dataclasses import dataclass, field, fields

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Pixels

_LEVELS = np.arange(256, dtype=np.uint8)
_LARGEST_CLASS = 20  # VOC's last. Graded masks start above it.
_FEWEST_GRADES = 8


@dataclass(frozen=True)
class Meaning:
    text: str
    table: Pixels


MEANINGS = {
    "grades": Meaning("white is object, and grey is partly so", _LEVELS),
    "classes": Meaning("every value but 0 is object", np.uint8(255) * (_LEVELS > 0)),
    "bordered": Meaning(
        "every value but 0 and a border of 255 is object",
        np.uint8(255) * ((_LEVELS > 0) & (_LEVELS < 255)),
    ),
}


def _histogram(levels: Pixels, where: Pixels | None = None) -> NDArray[np.int64]:
    return cv2.calcHist([levels], [0], where, [256], [0, 256]).ravel().astype(np.int64)


def _zeros() -> NDArray[np.int64]:
    return np.zeros(256, np.int64)


@dataclass
class Evidence:
    """Counts over some masks. The arrays count pixels, by their level."""

    pixels: NDArray[np.int64] = field(default_factory=_zeros)
    flat: NDArray[np.int64] = field(default_factory=_zeros)  # Like all their neighbours.
    by_black: NDArray[np.int64] = field(default_factory=_zeros)
    by_white: NDArray[np.int64] = field(default_factory=_zeros)
    white_files: int = 0
    mixed_files: int = 0  # With both white and grey.

    @classmethod
    def of(cls, levels: Pixels) -> "Evidence":
        pixels = _histogram(levels)
        white = int(pixels[255] > 0)
        if not pixels[1:255].any():
            return cls(pixels, white_files=white)
        square = np.ones((3, 3), np.uint8)
        low, high = cv2.erode(levels, square), cv2.dilate(levels, square)
        places = low == high, low == 0, high == 255
        flat, by_black, by_white = (_histogram(levels, place.view(np.uint8)) for place in places)
        return cls(pixels, flat, by_black, by_white, white, white)

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def _evenly_spaced(levels: NDArray[np.intp]) -> bool:
    """As the shares of some number of labellers are."""
    steps = round(255 / np.diff(levels, prepend=0).min())
    shares = levels * steps / 255
    return min(steps, len(levels)) >= _FEWEST_GRADES and abs(shares - shares.round()).max() < 0.1


def meaning_of(seen: Evidence, name: object) -> str:
    """A key of `MEANINGS`. Raises an error where the masks can be read in more than one way."""
    greys = np.flatnonzero(seen.pixels[1:255]) + 1
    if not greys.size:
        return "grades"
    if not seen.pixels[128:].any():
        return "classes"  # As grades, nothing would be object.
    # Soft edges and noise lie against the background; classes in a border lie against the border.
    framed = seen.by_white[greys].sum() > 2 * seen.by_black[greys].sum()
    framed &= seen.by_black[255] > seen.by_black[greys].sum()
    usual = 2 * seen.mixed_files >= seen.white_files
    if framed and usual and seen.pixels[1:128].sum() > seen.pixels[128:255].sum():
        return "bordered"
    areas = np.flatnonzero(4 * seen.flat[1:255] > seen.pixels[1:255]) + 1
    if 2 * seen.pixels[areas].sum() < seen.pixels[greys].sum():
        return "grades"  # The greys are mostly edges.
    if not seen.mixed_files and (areas[0] > 127 or greys[-1] <= _LARGEST_CLASS):
        return "classes"
    if areas[0] > 127 or (seen.white_files and _evenly_spaced(areas)):
        return "grades"
    if greys[-1] <= _LARGEST_CLASS and usual:
        return "bordered"
    shown = ", ".join(map(str, areas[:6])) + (", ..." if areas[6:].size else "")
    raise LMNetError(
        f"{name}: masks have areas of level {shown}{' and 255' if seen.white_files else ''}, which "
        f"may be grades or classes; give --mask_values={', '.join(MEANINGS)}, as fits"
    )
