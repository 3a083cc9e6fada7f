"""Works out two-finger grasps from depth. Objects are sampled alike, and fitted all at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.framing import Pixels

_FEWEST_PIXELS = 12
_FITTED = np.linspace(0, 1, 128, endpoint=False)  # Which of the pixels around a point are taken.
_TRACED = np.linspace(0, 1, 96, endpoint=False)  # And which of an outline's.
# Both are in radii of the largest disc that the object holds.
_SURFACE_REACH = 0.6
_FINGER_REACH = 2.2
_LEAST_SLANT = 0.5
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


class Patch(NamedTuple):
    """An object on a window of a grid, in whose cells `contour` and `inner` are given.

    Attributes:
        corner: the window's left and top.
        inside: each cell's distance from the object's edge, and 0 outside it.
        radius: the largest of those.
    """

    corner: tuple[int, int]
    inside: Floats
    radius: float
    contour: Pixels
    inner: tuple[int, int]

    @property
    def window(self) -> tuple[slice, slice]:
        (x, y), (height, width) = self.corner, self.inside.shape
        return np.s_[y : y + height, x : x + width]


class _Samples(NamedTuple):
    """Of one object or, stacked, of several. Places are x and y, from the inner point.

    Sensors fail at edges. So each place on the `outline` has the nearest one that is `known`.
    """

    around: Pixels
    depths: Floats
    reach: Floats
    outline: Pixels
    known: Pixels
    known_depths: Floats


def _sample(patch: Patch, depth: Floats) -> _Samples | None:
    depth = depth[patch.window] * (patch.inside > min(2, patch.radius / 2))
    unknown = (depth == 0).view(np.uint8)
    if unknown.size - cv2.countNonZero(unknown) < _FEWEST_PIXELS:
        return None
    cells = cv2.findNonZero(depth).reshape(-1, 2)
    places = cells - np.array(patch.inner, np.float32)
    distances = np.abs(places.astype(np.float32).view(np.complex64)[:, 0])
    nearest = np.partition(distances, _FEWEST_PIXELS - 1)[:_FEWEST_PIXELS].tolist()
    reach = max(_SURFACE_REACH * patch.radius, 3, 1.5 * min(nearest), nearest[-1])  # Past a hole.
    near = (distances <= reach).nonzero()[0]
    near = near[(_FITTED * len(near)).astype(int)]

    outline = patch.contour - patch.inner
    within = (np.hypot(*outline.T) <= _FINGER_REACH / _LEAST_SLANT * patch.radius).nonzero()[0]
    within = within if len(within) else np.arange(len(outline))
    within = within[(_TRACED * len(within)).astype(int)]
    _, labels = cv2.distanceTransformWithLabels(
        unknown, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    x, y = patch.contour[within].T
    known = labels[y, x] - 1
    x, y = cells[known].T
    means = cv2.blur(depth, (5, 5))[y, x] / cv2.boxFilter(1 - unknown, cv2.CV_32F, (5, 5))[y, x]
    x, y = cells[near].T
    return _Samples(
        places[near], depth[y, x], np.array([reach]), outline[within], places[known], means
    )


def _median(values: Floats) -> Floats:
    return np.sort(values)[:, values.shape[1] // 2, None]


def _surfaces(samples: _Samples, rays: Floats, camera: Camera) -> tuple[Floats, Floats]:
    """The points and normals behind `rays`. Inverse depth is fitted: on a plane it is linear."""
    (x, y), inverse = samples.around.transpose(2, 0, 1) / samples.reach, 1 / samples.depths
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    stiffness = np.diag([0, 1e-6, 1e-6, 1e-3, 1e-3, 1e-3]) * x.shape[1]
    errors, floor = np.abs(inverse - _median(inverse)), 0.002 * inverse.min(axis=1, keepdims=True)
    for _ in range(2):  # Stray depths, as from the background, are left out.
        kept = errors <= 4 * _median(errors) + floor
        used = terms * kept[:, None]
        fit = np.linalg.solve(used @ terms.swapaxes(1, 2) + stiffness, used @ inverse[..., None])[
            ..., 0
        ]
        errors = np.abs((fit[:, None] @ terms)[:, 0] - inverse)
    lowest, highest = np.where(kept, inverse, np.inf).min(axis=1), (kept * inverse).max(axis=1)
    at_point = fit[:, 0].clip(0.8 * lowest, 1.25 * highest)[:, None]
    slopes = fit[:, 1:3] / samples.reach * (camera.fx, camera.fy)
    away = np.hstack([slopes, at_point - _dot(slopes, rays[:, :2])[:, None]])
    return rays / at_point, -_unit(away)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i", a, b)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(_dot(vectors, vectors))[..., None]


def _planes(normals: Floats) -> Floats:
    """For each normal, two unit vectors across it, as columns (Duff et al., 2017)."""
    x, y, z = normals.T
    sign = np.copysign(1, z)
    a = -1 / (sign + z)
    return np.array(
        [[1 + sign * x * x * a, sign * x * y * a, -sign * x], [x * y * a, sign + y * y * a, -y]]
    ).T


def _rims(outline: Floats, known: Floats, normals: Floats, planes: Floats, views: Floats) -> Floats:
    """The objects' edges as seen along their normals, from points relative to the grasp's.

    A side that faces the camera is the edge, however far inside the outline we are.
    """
    outline, drops, known = outline @ planes, known @ normals[..., None], known @ planes
    outwards = outline - known
    facing = _dot(outwards, views[:, None] @ planes) > _LEAST_FACING * np.sqrt(
        _dot(outwards, outwards)
    )
    return np.where(facing[..., None] & (drops < -_LEAST_DROP_METRES), known, outline)


def _narrow_way(points: Floats) -> tuple[float, float]:
    """The narrow side of the smallest rectangle around points, and its direction in radians."""
    _, (along, across), degrees = cv2.minAreaRect(points)
    return min(along, across), math.radians(degrees + 90 * (across < along))


def _fitted(patches: Sequence[Patch], samples: _Samples, camera: Camera) -> list[Grasp]:
    inner = np.array([(p.corner, p.inner) for p in patches]).sum(axis=1)
    points, normals = _surfaces(samples, camera.rays(*inner.T), camera)
    planes, views = _planes(normals), -_unit(points)
    places = np.stack([samples.outline, samples.known]) + inner[:, None]
    outline, known = (
        camera.rays(places[..., 0], places[..., 1]) * samples.known_depths[..., None]
        - points[:, None]
    )
    rims = _rims(outline, known, normals, planes, views)

    cells = points[:, 2] / math.sqrt(camera.fx * camera.fy)
    slants, distances = np.maximum(_LEAST_SLANT, _dot(normals, views)), np.sqrt(_dot(rims, rims))
    reaches = _FINGER_REACH * cells / slants * [patch.radius for patch in patches]
    held = distances <= np.maximum(reaches, 2 * distances.min(axis=1))[:, None]
    millimetres = (1000 * rims).astype(np.float32)
    widths, turns = np.array(
        [_narrow_way(rim[at]) for rim, at in zip(millimetres, held, strict=True)]
    ).T
    closing = _dot(planes, np.stack([np.cos(turns), np.sin(turns)], axis=1)[:, None])
    x, y = ((closing[:, :2] - points[:, :2] / points[:, 2:] * closing[:, 2:]) * camera[:2]).T
    rows = np.c_[np.c_[points, normals, widths / 1000].round(4), np.arctan2(y, x)].tolist()
    return [Grasp(tuple(row[:3]), tuple(row[3:6]), row[6], half_turn(row[7])) for row in rows]


def find_grasps(patches: Sequence[Patch], depth: Floats, camera: Camera) -> list[Grasp | None]:
    """None where too little of an object has a depth.

    `depth` is the whole grid's, in metres and 0 where unknown, and `camera` is in its cells.
    """
    sampled = {i: one for i, patch in enumerate(patches) if (one := _sample(patch, depth))}
    if not sampled:
        return [None] * len(patches)
    stacked = _Samples(*(np.array(part) for part in zip(*sampled.values(), strict=True)))
    grasps = iter(_fitted([patches[index] for index in sampled], stacked, camera))
    return [next(grasps) if index in sampled else None for index in range(len(patches))]
