"""Turns a saliency map into objects. docs/predict.md draws the conventions."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels, Size, resize, shrunk

_WORKING_SIDE = 512  # The network's map holds no finer detail.


@dataclass(frozen=True)
class SalientObject:
    """One connected region, in the picture's pixels: x to the right, y down.

    Attributes:
        box: left, top, width and height.
        centroid: the mean position, which can fall in a hole.
        inner_point: the pixel furthest from the background and from the picture's edge.
        area: in pixels, without holes.
        angle: of the long axis, in degrees from +x towards +y, in (-90, 90].
        outline: the corners of the outer boundary.
        confidence: the mean saliency.
        score: the confidence, times the area as a share of the largest object's.
    """

    box: tuple[int, int, int, int]
    centroid: tuple[float, float]
    inner_point: tuple[int, int]
    area: int
    angle: float
    outline: list[list[int]]
    confidence: float
    score: float


def _measure(
    region: Pixels, saliency: NDArray[Any], corner: Any, scale: Any, largest: int
) -> SalientObject:
    """`region` is cut to its box, which starts at `corner`; `scale` gives picture pixels."""

    def to_picture(points: Any) -> Any:
        return (np.add(points, corner) + 0.5) * scale - 0.5

    moments = cv2.moments(region, binaryImage=True)
    count, (sx, sy) = moments["m00"], scale
    spread = moments["mu20"] * sx * sx - moments["mu02"] * sy * sy
    angle = round(math.degrees(math.atan2(2 * moments["mu11"] * sx * sy, spread) / 2), 2)
    x, y = to_picture((moments["m10"] / count, moments["m01"] / count)).round(2).tolist()
    bordered = cv2.copyMakeBorder(region, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    depth = cv2.distanceTransform(bordered, cv2.DIST_L2, 3)[1:-1, 1:-1]
    inner_x, inner_y = to_picture(cv2.minMaxLoc(depth)[3]).round().astype(int).tolist()
    contour = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    left, top = (corner * scale).round().astype(int).tolist()
    right, bottom = ((corner + region.shape[::-1]) * scale).round().astype(int).tolist()
    confidence = cv2.mean(saliency, region)[0]
    return SalientObject(
        box=(left, top, right - left, bottom - top),
        centroid=(x, y),
        inner_point=(inner_x, inner_y),
        area=round(count * sx * sy),
        angle=90.0 if angle == -90 else angle,
        outline=to_picture(cv2.approxPolyDP(contour, 0.7, True)[:, 0]).round().astype(int).tolist(),
        confidence=round(confidence, 4),
        score=round(confidence * count / largest, 4),
    )


def find_objects(
    coarse: NDArray[Any], size: Size, threshold: float, min_area: float
) -> list[SalientObject]:
    """The objects in a map that covers a picture of `size`, most salient first."""
    saliency = resize(coarse, shrunk(size, _WORKING_SIDE))
    scale = np.divide(size, saliency.shape)[::-1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats((saliency > threshold).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    found = []
    for label in np.flatnonzero(areas >= min_area * saliency.size) + 1:
        x, y, width, height = stats[label, :4]
        box = np.s_[y : y + height, x : x + width]
        region = (labels[box] == int(label)).view(np.uint8)
        found.append(_measure(region, saliency[box], stats[label, :2], scale, int(areas.max())))
    return sorted(found, key=lambda one: -one.score)
