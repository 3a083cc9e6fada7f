"""Fits a picture to a network's input, and takes the answer back out."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]  # Height, width.
Pixels = NDArray[Any]  # uint8, which OpenCV's type stubs cannot promise.

MODES = ("pad", "stretch")


def resize(array: NDArray[Any], size: Size) -> NDArray[Any]:
    """Bilinear resizing that averages up to 8x8 samples a pixel when it shrinks."""
    height, width = size
    ratio = max(array.shape[0] / height, array.shape[1] / width)
    # OpenCV's area filter is quick at whole ratios only, so get to one first.
    for over in (4, 2, 1) if ratio > 8 else (2, 1) if ratio > 2 else (1,):
        array = cv2.resize(array, (width * over, height * over), interpolation=cv2.INTER_LINEAR)
    return array


def nearest(array: NDArray[Any], size: Size) -> NDArray[Any]:
    """Resizing for values that must not blend."""
    return cv2.resize(array, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def shrunk(size: Size, longest: int) -> Size:
    """`size`, scaled down if need be so that no side is above `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@dataclass(frozen=True)
class Framing:
    """How a picture fills an input of `size`: stretched, or scaled and padded below and right."""

    size: Size
    mode: str

    def content(self, picture_size: Size) -> Size:
        """The height and width that a picture takes up, from the top left corner."""
        if self.mode == "stretch":
            return self.size
        scale = min(self.size[0] / picture_size[0], self.size[1] / picture_size[1])
        return max(1, round(picture_size[0] * scale)), max(1, round(picture_size[1] * scale))

    def frame(self, array: NDArray[Any], picture_size: Size | None = None) -> NDArray[Any]:
        """A picture or a mask at the input's size; for a preview, give the whole picture's size."""
        height, width = self.content(picture_size or array.shape[:2])
        content = resize(array, (height, width))
        if (height, width) == self.size:
            return content
        framed = np.zeros((*self.size, *array.shape[2:]), array.dtype)
        framed[:height, :width] = content
        return framed

    def crop(self, output: NDArray[Any], picture_size: Size) -> NDArray[Any]:
        """The part of the network's output that lies on the picture."""
        height, width = self.content(picture_size)
        return output[:height, :width]
