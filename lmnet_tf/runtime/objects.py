"""Measures objects. docs/predict.md draws the conventions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.grasps import Grasp, find_grasps, half_turn
from lmnet_tf.runtime.parts import Parts
from lmnet_tf.runtime.regions import Region
from lmnet_tf.runtime.shapes import Shape, shapes_of
from lmnet_tf.runtime.tracks import Tracks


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
        id: in a video or stream, the same from frame to frame; otherwise None.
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
    id: int | None

    def as_dict(self) -> dict[str, object]:
        """Its fields, ready for JSON."""
        return vars(self) | {"grasp": self.grasp and vars(self.grasp)}


@dataclass(frozen=True)
class Found:
    """For each of the `parts` on a small grid, `numbers` has its place in `objects`, or 0."""

    objects: list[SalientObject]
    parts: Pixels
    numbers: NDArray[np.int32]
    tracks: Tracks | None


def _object(
    shape: Shape,
    region: Region,
    scale: tuple[float, float],
    score: float,
    grasp: Grasp | None,
    id: int | None,
) -> SalientObject:
    """`scale` is the width and the height of a cell."""
    moments, (sx, sy) = shape.moments, scale
    x, y = (
        region.x + (shape.corner[0] + 0.5) * sx - 0.5,
        region.y + (shape.corner[1] + 0.5) * sy - 0.5,
    )
    left, top, right, bottom = (
        round(edge * side) for edge, side in zip(shape.box, 2 * scale, strict=True)
    )
    count, spread = moments["m00"], moments["mu20"] * sx * sx - moments["mu02"] * sy * sy
    corners = cv2.approxPolyDP(shape.contour, 0.7, True)[:, 0]
    return SalientObject(
        box=(region.x + left, region.y + top, right - left, bottom - top),
        centroid=(
            round(x + shape.centre[0] * sx, 2),
            round(y + shape.centre[1] * sy, 2),
        ),
        inner_point=(round(x + shape.inner[0] * sx), round(y + shape.inner[1] * sy)),
        area=round(count * sx * sy),
        angle=half_turn(math.atan2(2 * moments["mu11"] * sx * sy, spread) / 2),
        outline=np.rint(corners * scale + (x, y)).astype(int).tolist(),
        confidence=round(shape.confidence, 4),
        score=round(score, 4),
        grasp=grasp,
        id=id,
    )


def _nearness(shapes: list[Shape], depth: Floats) -> Floats:
    """The least mean depth over each one's own. One that has no depth counts as the furthest."""
    means = np.zeros(len(shapes))
    for index, shape in enumerate(shapes):
        own = depth[shape.window]
        means[index] = cv2.mean(own, (own * shape.inside > 0).view(np.uint8))[0]
    means[means == 0] = means.max() or 1
    return means.min() / means


def find_objects(
    parts: Parts, picture: Frame, region: Region, min_area: float, tracks: Tracks | None
) -> Found:
    """The objects among `parts`, which cover `region`: by score, unless `tracks` keep one first."""
    size, shapes = (parts.ids.shape[0], parts.ids.shape[1]), shapes_of(parts, min_area)
    scale = region.width / size[1], region.height / size[0]
    scores = np.array([shape.confidence * parts.merits[shape.part] for shape in shapes])
    depth = picture.depth.sampled(size, region.window) if shapes and picture.depth else None
    if depth is not None and parts.by_nearness:
        scores *= _nearness(shapes, depth)
    order = np.argsort(-scores, kind="stable")
    shapes, scores = [shapes[index] for index in order], scores[order]
    ids: Sequence[int | None] = [None] * len(shapes)
    if tracks:
        tracks, order, shapes = tracks.followed(shapes, scores, size)
        scores, ids = scores[order], tracks.ids[: len(shapes)].tolist()

    grasps: list[Grasp | None] = [None] * len(shapes)
    if depth is not None and picture.camera:
        focal, centre = np.reshape(picture.camera, (2, 2))
        centre = (centre - (region.x, region.y) + 0.5) / scale - 0.5
        grasps = find_grasps(shapes, parts.ids, depth, Camera(*focal / scale, *centre))
    measured = zip(shapes, scores.tolist(), grasps, ids, strict=True)
    numbers = np.zeros(len(parts.merits), np.int32)
    numbers[[shape.part for shape in shapes]] = range(1, len(shapes) + 1)
    return Found(
        [_object(shape, region, scale, score, grasp, id) for shape, score, grasp, id in measured],
        parts.ids,
        numbers,
        tracks,
    )
