"""Objects' shapes as label files give them, and the picture of ids that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as run_lengths

from lmnet_tf.media.orientation import UPRIGHT, swaps_sides, turned
from lmnet_tf.runtime.framing import Size

Ids = NDArray[np.int32]  # 0 is background, and each object has a number from 1.
RunLengths = dict[str, Any]  # As in COCO.


class Patch(NamedTuple):
    """A mask of its own size, with its corner at a pixel of the picture."""

    x: int
    y: int
    mask: RunLengths

    def paint(self, ids: Ids, number: int) -> None:
        x, y, width, height = run_lengths.toBbox(self.mask).astype(int).tolist()
        left, top = max(x, -self.x), max(y, -self.y)
        window = ids[self.y + top :, self.x + left :]
        inside = run_lengths.decode(self.mask)[top : y + height, left : x + width]
        inside = inside[: len(window), : window.shape[1]].view(bool)
        window[: len(inside), : inside.shape[1]][inside] = number


Part = NDArray[np.float64] | RunLengths | Patch  # The first is a polygon's corners.


def _checked(mask: RunLengths, size: Size) -> RunLengths:
    if tuple(mask["size"]) != size:
        raise ValueError(f"a mask is {mask['size'][1]}x{mask['size'][0]}, unlike its picture")
    if isinstance(mask["counts"], str):
        return mask
    if sum(mask["counts"]) != size[0] * size[1] or min(mask["counts"]) < 0:
        raise ValueError("a mask's run lengths do not add up to its picture")
    return dict(run_lengths.frPyObjects(mask, *size))


def _patches(part: Part, size: Size, scale: tuple[int, int]) -> list[Patch]:
    """A polygon is filled within its own box, so that it costs no more on a larger picture."""
    if isinstance(part, Patch):
        return [part]
    if isinstance(part, dict):
        return [Patch(0, 0, _checked(part, size))]
    if not np.isfinite(part).all():
        raise ValueError("a corner is not a number")
    if len(part) < 3:
        return []
    corners = (part * scale).clip(-max(size), 2 * max(size))
    low = corners.min(axis=0).clip(0, size[::-1]).astype(int)
    width, height = (corners.max(axis=0).clip(0, size[::-1]).astype(int) + 1 - low).tolist()
    (mask,) = run_lengths.frPyObjects([(corners - low).ravel().tolist()], height, width)
    return [Patch(int(low[0]), int(low[1]), dict(mask))]


def _area(patches: list[Patch]) -> int:
    return sum(int(run_lengths.area(patch.mask)) for patch in patches)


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
        objects = (
            [patch for part in one for patch in _patches(part, own, scale)] for one in self.objects
        )
        ids = np.zeros(own, np.int32, order="F")  # Run lengths go down the columns.
        for number, patches in enumerate(sorted(filter(None, objects), key=_area, reverse=True), 1):
            for patch in patches:
                patch.paint(ids, number)
        return turned(np.ascontiguousarray(ids), orientation if stored else UPRIGHT)
