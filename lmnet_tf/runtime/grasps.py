"""Works out a two-finger grasp from an object's depth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.framing import Pixels

_FEWEST_PIXELS = 12
_MOST_FITTED = 400
# Both are in radii of the largest disc that the object holds.
_SURFACE_REACH = 0.6
_FINGER_REACH = 2.2
_LEAST_FACING = 0.1
_LEAST_DROP_METRES = 0.003

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Grasp:
    """In metres, in the camera's optical frame: x right, y down, z forward.

    Attributes:
        point: on the surface, behind the object's inner point.
        normal: the unit vector off the surface there, towards the camera.
        width: between two fingers that close across the object's narrow way.
        angle: of that closing direction in the picture, as `SalientObject.angle` is given.
    """

    point: Vector
    normal: Vector
    width: float
    angle: float


def half_turn(radians: float) -> float:
    """The direction of a line, in degrees in (-90, 90]."""
    return round(90 - (90 - round(math.degrees(radians), 2)) % 180, 2)


def _surface(
    depth: Floats, usable: NDArray[np.bool_], camera: Camera, inner: tuple[int, int], reach: float
) -> tuple[Floats, Floats]:
    """The point and the normal at `inner`, from the known depth around it.

    Inverse depth is fitted, because on a plane it is linear in the pixels.
    """
    rows, columns = np.nonzero(usable)
    x, y = columns - inner[0], rows - inner[1]
    distances = np.hypot(x, y)
    reach = max(reach, 3, 1.5 * distances.min())  # Beyond a hole, if there is one.
    reach = max(reach, np.partition(distances, _FEWEST_PIXELS - 1)[_FEWEST_PIXELS - 1])
    near = np.flatnonzero(distances <= reach)
    near = near[:: len(near) // _MOST_FITTED + 1]
    x, y, inverse = x[near] / reach, y[near] / reach, 1 / depth[rows[near], columns[near]]
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    stiffness = np.diag([0, 1e-6, 1e-6, 1e-3, 1e-3, 1e-3]) * len(x)
    errors = np.abs(inverse - np.median(inverse))
    for _ in range(2):  # Stray depths, as from the background, are left out.
        kept = errors <= 4 * np.median(errors) + 0.002 * inverse.min()
        fit = np.linalg.solve(
            terms[kept].T @ terms[kept] + stiffness, terms[kept].T @ inverse[kept]
        )
        errors = np.abs(terms @ fit - inverse)
    at_point = np.clip(fit[0], 0.8 * inverse[kept].min(), 1.25 * inverse[kept].max())
    ray, slopes = camera.rays(*inner), fit[1:3] / reach * (camera.fx, camera.fy)
    away = np.append(slopes, at_point - slopes @ ray[:2])
    return ray / at_point, -away / np.linalg.norm(away)


def _rim(
    depth: Floats, usable: NDArray[np.bool_], camera: Camera, contour: Pixels
) -> tuple[Floats, Floats]:
    """Sensors fail at edges. So for each pixel of the outline, this gives the nearest point that
    has a depth, and the outline's own point at that depth.
    """
    weights, (rows, columns) = usable.astype(np.float32), np.nonzero(usable)
    _, labels = cv2.distanceTransformWithLabels(
        (~usable).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest: Pixels = labels[contour[:, 1], contour[:, 0]] - 1
    y, x = rows[nearest], columns[nearest]
    means: Pixels = cv2.blur(depth * weights, (5, 5))[y, x] / cv2.blur(weights, (5, 5))[y, x]
    return camera.rays(x, y) * means[:, None], camera.rays(*contour.T) * means[:, None]


def _narrow_way(points: Floats) -> tuple[float, Floats]:
    """The least width of points in a plane, and its direction."""
    hull = cv2.convexHull(points.astype(np.float32))[:, 0]
    sides = (hull - np.roll(hull, 1, axis=0))[:, ::-1] * (1, -1)
    across = sides / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-12)
    widths = np.ptp(across @ hull.T, axis=1)
    return float(widths.min()), across[widths.argmin()]


def find_grasp(
    inside: Floats, contour: Pixels, depth: Floats, camera: Camera, inner: tuple[int, int]
) -> Grasp | None:
    """None where too little of the object has a depth. All is in the pixels of one small grid.

    Args:
        inside: each pixel's distance from the object's edge, and 0 outside it.
        contour: the pixels of its outline, (count, 2).
        depth: in metres, and 0 where it is unknown.
    """
    radius = float(inside.max())
    usable = (depth > 0) & (inside > min(2, radius / 2))
    if np.count_nonzero(usable) < _FEWEST_PIXELS:
        return None
    point, normal = _surface(depth, usable, camera, inner, _SURFACE_REACH * radius)
    first = np.cross(normal, (0, 1, 0) if abs(normal[1]) < 0.9 else (1, 0, 0))
    first /= np.linalg.norm(first)
    plane = np.stack([first, np.cross(normal, first)])

    # Seen along the normal, a side that faces the camera is the outline, however far in we are.
    known, outline = (points - point for points in _rim(depth, usable, camera, contour))
    outwards, view = (outline - known) @ plane.T, -point / np.linalg.norm(point)
    facing = outwards @ plane @ view > _LEAST_FACING * np.linalg.norm(outwards, axis=1)
    on_side = facing & (known @ normal < -_LEAST_DROP_METRES)
    rim = np.where(on_side[:, None], known, outline) @ plane.T
    pixel, slant = point[2] / math.sqrt(camera.fx * camera.fy), max(0.5, normal @ view)
    distances = np.linalg.norm(rim, axis=1)
    reach = max(_FINGER_REACH * radius * pixel / slant, 2 * distances.min())
    width, direction = _narrow_way(rim[distances <= reach])
    closing = direction @ plane
    x, y = (closing[:2] - point[:2] / point[2] * closing[2]) * (camera.fx, camera.fy)
    return Grasp(
        tuple(point.round(4).tolist()),
        tuple(normal.round(4).tolist()),
        round(width, 4),
        half_turn(math.atan2(y, x)),
    )
