"""Works out two-finger grasps from depth, for all of a frame's objects at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.probes import Places, Probe, Surfaces
from lmnet_tf.runtime.shapes import Shape

_FINGER_REACH = 2.2  # In radii of the largest disc that the object holds.
_LEAST_SLANT = 0.5
_MEASURED_SHARE = 0.7  # Of a rim. Above it, the places that have no depth are left out.
_LEAST_FACING = 0.1
_LEAST_DROP_METRES = 0.002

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

    def orientation(self, camera: ArrayLike) -> tuple[float, ...]:
        """A quaternion, x, y, z and w, that turns x along the closing and z into the object."""
        fx, fy, *_ = Camera.checked(camera)
        turn, approach = math.radians(self.angle), -_unit(np.array(self.normal))
        seen = math.cos(turn) / fx, math.sin(turn) / fy, 0
        closing = _unit(np.cross(np.cross(self.point, seen), approach))
        # The shortest turn from z to the approach, after a turn about z.
        x, y, w = _unit(np.array([-approach[1], approach[0], 1 + approach[2]]))
        across = closing[:2] - approach[:2] * closing[2] / (1 + approach[2])
        half = math.atan2(across[1], across[0]) / 2
        cos, sin = math.cos(half), math.sin(half)
        return tuple(map(float, (x * cos + y * sin, y * cos - x * sin, w * sin, w * cos)))


def half_turn(radians: float) -> float:
    """The direction of a line, in degrees in (-90, 90]."""
    return round(90 - (90 - round(math.degrees(radians), 2)) % 180, 2)


def _rays(camera: Camera, places: Places) -> Floats:
    return camera.rays(places.real, places.imag)


def _median(values: Floats) -> Floats:
    return np.sort(values)[:, values.shape[1] // 2, None]


def _fit(samples: Surfaces, inner: Places, camera: Camera) -> tuple[Floats, Floats]:
    """The points and normals behind `inner`. Inverse depth is fitted: on a plane it is linear."""
    offsets, rays = (samples.places - inner[:, None]) / samples.reach, _rays(camera, inner)
    x, y = offsets.real, offsets.imag
    inverse = 1 / np.where(samples.enough[:, None], samples.depths, 1)
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    stiffness = np.diag([0, 1e-6, 1e-6, 1e-3, 1e-3, 1e-3]) * x.shape[1]
    errors, floor = np.abs(inverse - _median(inverse)), 0.002 * inverse.min(axis=1, keepdims=True)
    for _ in range(2):  # Stray depths, as from the background, are left out.
        kept = errors <= 4 * _median(errors) + floor
        used = terms * kept[:, None]
        system = used @ terms.swapaxes(1, 2) + stiffness
        fit = np.linalg.solve(system, used @ inverse[..., None])[..., 0]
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


def find_grasps(
    shapes: Sequence[Shape], ids: Pixels, depth: Floats, camera: Camera
) -> list[Grasp | None]:
    """None where too little of an object has a depth. `camera` is in the cells of `ids`."""
    probe = Probe(shapes, ids, depth)
    surfaces, edges = probe.surfaces(), probe.outlines(_FINGER_REACH / _LEAST_SLANT)
    points, normals = _fit(surfaces, probe.inner, camera)
    planes, views = _planes(normals), -_unit(points)
    depths = np.where(edges.depths > 0, edges.depths, points[:, 2:])[..., None]
    outline, known = (
        _rays(camera, np.array([edges.places, edges.inside])) * depths - points[:, None]
    )
    rims = _rims(outline, known, normals, planes, views)

    cells = points[:, 2] / math.sqrt(camera.fx * camera.fy)
    slants, distances = np.maximum(_LEAST_SLANT, _dot(normals, views)), np.sqrt(_dot(rims, rims))
    reaches = _FINGER_REACH * cells / slants * probe.radii
    held = distances <= np.maximum(reaches, 2 * distances.min(axis=1))[:, None]
    measured = held & (edges.depths > 0)
    held = np.where(
        measured.sum(axis=1, keepdims=True) > _MEASURED_SHARE * held.sum(axis=1, keepdims=True),
        measured,
        held,
    )
    millimetres = (1000 * rims).astype(np.float32)
    widths, turns = np.array(
        [_narrow_way(rim[at]) for rim, at in zip(millimetres, held, strict=True)]
    ).T
    closing = _dot(planes, np.array([np.cos(turns), np.sin(turns)]).T[:, None])
    x, y = ((closing[:, :2] - points[:, :2] / points[:, 2:] * closing[:, 2:]) * camera[:2]).T
    rows = np.column_stack([points, normals, widths / 1000]).round(4).tolist()
    return [
        Grasp(tuple(row[:3]), tuple(row[3:6]), row[6], half_turn(turn)) if enough else None
        for row, turn, enough in zip(rows, np.arctan2(y, x).tolist(), surfaces.enough, strict=True)
    ]
