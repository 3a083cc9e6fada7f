"""Measures objects. docs/predict.md draws the conventions."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.grasps import Grasp, Patch, find_grasps, half_turn
from lmnet_tf.runtime.parts import Parts
from lmnet_tf.runtime.regions import Region

_ABOUT_AS_DEEP = 0.9


@dataclass(frozen=True)
class SalientObject:
    """One object, in the picture's pixels: x to the right, y down.

    Attributes:
        box: left, top, width and height.
        centroid: the mean position, which can fall in a hole.
        inner_point: of the pixels that lie about as deep inside as any, the nearest to that.
        area: in pixels, without holes.
        angle: of the long axis, in degrees from +x towards +y, in (-90, 90].
        outline: the corners of the outer boundary, of the piece that holds `inner_point`.
        confidence: the mean saliency.
        score: the confidence, times the area as a share of the largest object's; or, from a model
            that keeps objects apart, times how good it is to pick.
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
class Found:
    """For each of the `parts` on a small grid, `numbers` has its place in `objects`, or 0."""

    objects: list[SalientObject]
    parts: Pixels
    numbers: NDArray[np.int32]


class _Shape(NamedTuple):
    """A part, in the cells of its grid."""

    patch: Patch
    box: tuple[int, int, int, int]  # Its four edges.
    moments: dict[str, float]
    confidence: float


def _shape(parts: Parts, part: int, least_cells: float) -> _Shape | None:
    left, top, right, bottom = parts.bounds[part].tolist()
    own = (parts.ids[top:bottom, left:right] == part).view(np.uint8)
    moments = cv2.moments(own, binaryImage=True)
    if moments["m00"] < max(least_cells, 1):
        return None
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    bordered = cv2.copyMakeBorder(own, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    inside: Pixels = cv2.distanceTransform(bordered, cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius = cv2.minMaxLoc(inside)[1]
    deep = cv2.findNonZero((inside >= _ABOUT_AS_DEEP * radius).view(np.uint8)).reshape(-1, 2)
    x, y = deep[np.hypot(*(deep - centre).T).argmin()].tolist()
    contours = cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contour = max(contours, key=lambda piece: cv2.pointPolygonTest(piece, (x, y), False))
    first, upper, width, height = cv2.boundingRect(own)
    return _Shape(
        Patch((left, top), inside, radius, contour[:, 0], (x, y)),
        (left + first, top + upper, left + first + width, top + upper + height),
        moments,
        cv2.mean(parts.saliency[top:bottom, left:right], own)[0],
    )


def _object(
    shape: _Shape, region: Region, scale: tuple[float, float], merit: float, grasp: Grasp | None
) -> SalientObject:
    """`scale` is the width and the height of a cell."""
    patch, moments, (sx, sy) = shape.patch, shape.moments, scale
    x, y = (
        region.x + (patch.corner[0] + 0.5) * sx - 0.5,
        region.y + (patch.corner[1] + 0.5) * sy - 0.5,
    )
    left, top, right, bottom = (
        round(edge * side) for edge, side in zip(shape.box, 2 * scale, strict=True)
    )
    count, spread = moments["m00"], moments["mu20"] * sx * sx - moments["mu02"] * sy * sy
    corners = cv2.approxPolyDP(patch.contour, 0.7, True)[:, 0]
    return SalientObject(
        box=(region.x + left, region.y + top, right - left, bottom - top),
        centroid=(
            round(x + moments["m10"] / count * sx, 2),
            round(y + moments["m01"] / count * sy, 2),
        ),
        inner_point=(round(x + patch.inner[0] * sx), round(y + patch.inner[1] * sy)),
        area=round(count * sx * sy),
        angle=half_turn(math.atan2(2 * moments["mu11"] * sx * sy, spread) / 2),
        outline=np.rint(corners * scale + (x, y)).astype(int).tolist(),
        confidence=round(shape.confidence, 4),
        score=round(shape.confidence * merit, 4),
        grasp=grasp,
    )


def _nearness(patches: list[Patch], depth: Floats) -> Floats:
    """The least mean depth over each one's own. One that has no depth counts as the furthest."""
    means = np.zeros(len(patches))
    for index, patch in enumerate(patches):
        own = depth[patch.window]
        means[index] = cv2.mean(own, (own * patch.inside > 0).view(np.uint8))[0]
    means[means == 0] = means.max() or 1
    return means.min() / means


def find_objects(parts: Parts, picture: Frame, region: Region, min_area: float) -> Found:
    """The objects among `parts`, which cover `region`, highest score first."""
    rows, columns = parts.ids.shape
    scale, least = (region.width / columns, region.height / rows), min_area * rows * columns
    large = np.prod(parts.bounds[1:, 2:] - parts.bounds[1:, :2], axis=1) >= least
    shapes = {
        part: shape
        for part in (np.flatnonzero(large) + 1).tolist()
        if (shape := _shape(parts, part, least))
    }
    patches, merits = [shape.patch for shape in shapes.values()], parts.merits[list(shapes)]
    grasps: list[Grasp | None] = [None] * len(shapes)
    if shapes and picture.depth:
        depth = picture.depth.sampled((rows, columns), region.window)
        if parts.by_nearness:
            merits = merits * _nearness(patches, depth)
        if picture.camera:
            focal, centre = np.reshape(picture.camera, (2, 2))
            centre = (centre - (region.x, region.y) + 0.5) / scale - 0.5
            grasps = find_grasps(patches, depth, Camera(*focal / scale, *centre))
    measured = {
        part: _object(shapes[part], region, scale, merit, grasp)
        for part, merit, grasp in zip(shapes, merits.tolist(), grasps, strict=True)
    }
    order = sorted(measured, key=lambda part: -measured[part].score)
    numbers = np.zeros(len(parts.merits), np.int32)
    numbers[order] = range(1, len(order) + 1)
    return Found([measured[part] for part in order], parts.ids, numbers)
