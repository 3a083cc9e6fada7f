"""Turns a saliency map into objects. docs/predict.md draws the conventions."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels, resize, shrunk
from lmnet_tf.runtime.grasps import Grasp, find_grasp, half_turn
from lmnet_tf.runtime.regions import Region

_WORKING_SIDE = 512  # The network's map holds no finer detail.
_ABOUT_AS_DEEP = 0.9


@dataclass(frozen=True)
class SalientObject:
    """One connected region, in the picture's pixels: x to the right, y down.

    Attributes:
        box: left, top, width and height.
        centroid: the mean position, which can fall in a hole.
        inner_point: of the pixels that lie about as deep inside as any, the nearest to that.
        area: in pixels, without holes.
        angle: of the long axis, in degrees from +x towards +y, in (-90, 90].
        outline: the corners of the outer boundary.
        confidence: the mean saliency.
        score: the confidence, times the area as a share of the largest object's.
        grasp: None without depth and camera, or where the object has no depth.
    """

    box: tuple[int, int, int, int]
    centroid: tuple[float, float]
    inner_point: tuple[int, int]
    area: int
    angle: float
    outline: list[list[int]]
    confidence: float
    score: float
    grasp: Grasp | None


@dataclass(frozen=True)
class _Grid:
    """Where a small array lies on the picture: its corner's place, and its pixels' size."""

    corner: Floats
    scale: Floats

    def centres(self, points: ArrayLike) -> Floats:
        return self.corner + np.add(points, 0.5) * self.scale - 0.5

    def pixels(self, points: ArrayLike) -> Any:
        return self.centres(points).round().astype(int).tolist()


def _grasp(
    picture: Frame, grid: _Grid, inside: Floats, contour: Pixels, inner: tuple[int, int]
) -> Grasp | None:
    if picture.depth is None or picture.camera is None:
        return None
    x, y = grid.centres(np.arange(max(inside.shape))[:, None]).round().astype(int).T
    depth = picture.depth.metres(np.ix_(y[: inside.shape[0]], x[: inside.shape[1]]))
    focal, centre = np.reshape(picture.camera, (2, 2))
    camera = Camera(*focal / grid.scale, *(centre - grid.centres(0)) / grid.scale)
    return find_grasp(inside, contour, depth, camera, inner)


def _measure(
    region: Pixels, saliency: Floats, grid: _Grid, picture: Frame, largest: int
) -> SalientObject:
    """`region` is cut to its box."""
    moments = cv2.moments(region, binaryImage=True)
    count, (sx, sy) = moments["m00"], grid.scale
    spread = moments["mu20"] * sx * sx - moments["mu02"] * sy * sy
    centre = moments["m10"] / count, moments["m01"] / count
    bordered = cv2.copyMakeBorder(region, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    inside: Pixels = cv2.distanceTransform(bordered, cv2.DIST_L2, 3)[1:-1, 1:-1]
    deep = cv2.findNonZero((inside >= _ABOUT_AS_DEEP * inside.max()).view(np.uint8)).reshape(-1, 2)
    inner = tuple(deep[np.square(deep - centre).sum(axis=1).argmin()].tolist())
    contour = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0]
    left, top = grid.corner.round().astype(int).tolist()
    right, bottom = (grid.corner + region.shape[::-1] * grid.scale).round().astype(int).tolist()
    confidence = cv2.mean(saliency, region)[0]
    return SalientObject(
        box=(left, top, right - left, bottom - top),
        centroid=tuple(grid.centres(centre).round(2).tolist()),
        inner_point=tuple(grid.pixels(inner)),
        area=round(count * sx * sy),
        angle=half_turn(math.atan2(2 * moments["mu11"] * sx * sy, spread) / 2),
        outline=grid.pixels(cv2.approxPolyDP(contour, 0.7, True)[:, 0]),
        confidence=round(confidence, 4),
        score=round(confidence * count / largest, 4),
        grasp=_grasp(picture, grid, inside, contour[:, 0], inner),
    )


@dataclass(frozen=True)
class Found:
    """For each of the `parts` on a small grid, `numbers` has its place in `objects`, or 0."""

    objects: list[SalientObject]
    parts: Pixels
    numbers: NDArray[np.int32]


def find_objects(
    levels: Floats, picture: Frame, region: Region, threshold: float, min_area: float
) -> Found:
    """The objects in a map that covers `region`, most salient first."""
    size = region.height, region.width
    saliency = resize(levels, shrunk(size, _WORKING_SIDE))
    scale = np.divide(size, saliency.shape)[::-1]
    count, parts, stats, _ = cv2.connectedComponentsWithStats((saliency > threshold).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    measured = {}
    for part in (np.flatnonzero(areas >= min_area * saliency.size) + 1).tolist():
        x, y, width, height = stats[part, :4]
        box = np.s_[y : y + height, x : x + width]
        grid = _Grid((region.x, region.y) + stats[part, :2] * scale, scale)
        own = (parts[box] == part).view(np.uint8)
        measured[part] = _measure(own, saliency[box], grid, picture, int(areas.max()))
    order, numbers = sorted(measured, key=lambda part: -measured[part].score), np.zeros(count, "i4")
    numbers[order] = range(1, len(order) + 1)
    return Found([measured[part] for part in order], parts, numbers)
