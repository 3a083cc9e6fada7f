"""A part's geometry, in the cells of its grid."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.parts import Parts

_ABOUT_AS_DEEP = 0.9


class Shape(NamedTuple):
    """Places are x and y on a window of the grid, except for `corner` and `box`.

    Attributes:
        corner: the window's left and top.
        box: the part's left, top, right and bottom edges.
        inside: each cell's distance from the part's edge, and 0 outside it.
        radius: the largest of those.
        contours: the outline of each of its pieces.
        inner: the cell to grasp.
    """

    part: int
    corner: tuple[int, int]
    box: tuple[int, int, int, int]
    inside: Floats
    radius: float
    contours: Sequence[Pixels]
    moments: dict[str, float]
    centre: tuple[float, float]
    confidence: float
    inner: tuple[int, int]

    @property
    def window(self) -> tuple[slice, slice]:
        (x, y), (height, width) = self.corner, self.inside.shape
        return np.s_[y : y + height, x : x + width]

    @property
    def contour(self) -> Pixels:
        """Of the piece that holds `inner`."""
        if len(self.contours) == 1:
            return self.contours[0]
        return max(self.contours, key=lambda piece: cv2.pointPolygonTest(piece, self.inner, False))


def nearest_deep(inside: Floats, least: float, place: Sequence[float]) -> tuple[int, int]:
    """Of the cells that lie at least so far inside, the nearest to `place`."""
    x, y = round(place[0]), round(place[1])
    if not (0 <= y < inside.shape[0] and 0 <= x < inside.shape[1] and inside[y, x] >= least):
        deep = cv2.findNonZero((inside >= least).view(np.uint8)).reshape(-1, 2)
        x, y = deep[np.hypot(*(deep - place).T).argmin()].tolist()
    return x, y


def _shape(parts: Parts, part: int, least_cells: float) -> Shape | None:
    left, top, right, bottom = parts.bounds[part].tolist()
    own = (parts.ids[top:bottom, left:right] == part).view(np.uint8)
    moments = cv2.moments(own)
    if moments["m00"] < max(least_cells, 1):
        return None
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    bordered = cv2.copyMakeBorder(own, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    inside: Pixels = cv2.distanceTransform(bordered, cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius, (x, y, width, height) = cv2.minMaxLoc(inside)[1], cv2.boundingRect(own)
    return Shape(
        part,
        (left, top),
        (left + x, top + y, left + x + width, top + y + height),
        inside,
        radius,
        cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0],
        moments,
        centre,
        cv2.mean(parts.saliency[top:bottom, left:right], own)[0],
        nearest_deep(inside, _ABOUT_AS_DEEP * radius, centre),
    )


def shapes_of(parts: Parts, min_area: float) -> list[Shape]:
    """Of the parts that cover that share of the grid, or more."""
    least, sides = min_area * parts.ids.size, parts.bounds[1:, 2:] - parts.bounds[1:, :2]
    large = np.flatnonzero(sides.prod(axis=1) >= max(least, 1)) + 1
    return [shape for part in large.tolist() if (shape := _shape(parts, part, least))]
