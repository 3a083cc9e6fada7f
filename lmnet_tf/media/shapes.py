"""Objects' shapes as label files give them, and the picture of ids that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as run_lengths

from lmnet_tf.media.orientation import UPRIGHT, swaps_sides, turned
from lmnet_tf.runtime.framing import Size

Ids = NDArray[np.int32]  # 0 is background, and each object has a number from 1.
Part = NDArray[np.float64] | dict[str, Any]  # A polygon's corners, or COCO's run lengths.


def _encoded(part: Part, size: Size, scale: tuple[int, int]) -> list[Any]:
    if isinstance(part, dict):
        if tuple(part["size"]) != size:
            raise ValueError(f"a mask is {part['size'][1]}x{part['size'][0]}, unlike its picture")
        if isinstance(part["counts"], str):
            return [part]
        if sum(part["counts"]) != size[0] * size[1] or min(part["counts"]) < 0:
            raise ValueError("a mask's run lengths do not add up to its picture")
        return [run_lengths.frPyObjects(part, *size)]
    if not np.isfinite(part).all():
        raise ValueError("a corner is not a number")
    corners = (part * scale).clip(-max(size), 2 * max(size))
    return list(run_lengths.frPyObjects([corners.ravel().tolist()], *size)) if part[2:].size else []


@dataclass(frozen=True)
class Drawing:
    """The parts of each object of one picture.

    Attributes:
        size: of the picture that they were drawn on, where the file says.
        relative: whether corners are shares of the picture's sides, and not pixels.
    """

    objects: Sequence[Sequence[Part]]
    size: Size | None = None
    relative: bool = False

    def ids(self, size: Size, orientation: int) -> Ids:
        """For a picture that is shown at `size`. Where objects overlap, the smaller one is seen."""
        own = self.size or size
        stored = own != size and own == size[::-1] and swaps_sides(orientation)
        if own != size and not stored:
            raise ValueError(f"drawn on {own[1]}x{own[0]}, but the picture is {size[1]}x{size[0]}")
        scale = (own[1], own[0]) if self.relative else (1, 1)
        pieces = ([x for part in one for x in _encoded(part, own, scale)] for one in self.objects)
        masks = [run_lengths.merge(some) if some[1:] else some[0] for some in pieces if some]
        ids = np.zeros(own[::-1], np.int32)  # Run lengths go down the columns.
        for number, mask in enumerate(sorted(masks, key=run_lengths.area, reverse=True), start=1):
            x, y, width, height = run_lengths.toBbox(mask).astype(int)
            box = np.s_[x : x + width, y : y + height]
            ids[box][run_lengths.decode(mask).T[box].view(bool)] = number
        return turned(np.ascontiguousarray(ids.T), orientation if stored else UPRIGHT)
