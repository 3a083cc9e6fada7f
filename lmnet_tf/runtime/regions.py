"""The part of a picture in which to look."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Pixels, Size


@dataclass(frozen=True)
class Region:
    """A box and, if not all of that counts, a mask of the box's size."""

    x: int
    y: int
    width: int
    height: int
    mask: Pixels | None = None

    @classmethod
    def checked(cls, given: ArrayLike, size: Size) -> "Region":
        """From left, top, width and height, or from a mask of the picture's `size`."""
        values = np.asarray(given)
        if values.dtype.kind not in "buif" or values.shape not in ((4,), size):
            raise LMNetError(
                f"region takes x, y, width and height, or a mask of {size[1]}x{size[0]} like the "
                f"picture; got {values.dtype} shaped {values.shape}"
            )
        if values.shape == size:
            mask = (values > 0).view(np.uint8)
            x, y, width, height = cv2.boundingRect(mask)
            if not width:
                raise LMNetError("the region's mask is empty; mark where to look")
            return cls(x, y, width, height, mask[y : y + height, x : x + width])
        box = values.astype(float).round()
        if not (box[:2].min() >= 0 and box[2:].min() >= 1 and all(box[:2] + box[2:] <= size[::-1])):
            raise LMNetError(
                f"region {values.tolist()} does not lie in the {size[1]}x{size[0]} picture; "
                "give x, y, width and height"
            )
        return cls(*box.astype(int).tolist())

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.y : self.y + self.height, self.x : self.x + self.width]

    def placed(self, values: NDArray[Any], size: Size) -> NDArray[Any]:
        """`values`, which cover the box, on zeros of the picture's `size`."""
        if values.shape[:2] == size:
            return values
        whole = np.zeros(size, values.dtype)
        whole[self.window] = values
        return whole
