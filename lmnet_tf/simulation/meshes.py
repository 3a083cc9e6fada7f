"""Triangle meshes, in metres: turned ones of our own making, and a user's parts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import walk
from lmnet_tf.media.pictures import check_regular, decoding

_SEGMENTS = 24
_MOST_FACES = 800
_SMALLEST_METRES, _LARGEST_METRES = 0.01, 0.6


@dataclass(frozen=True)
class Mesh:
    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]
    uv: NDArray[np.float64] | None = None  # Each vertex's place on a flat texture.


def turned(profile: ArrayLike, half: ArrayLike, squareness: float = 2) -> Mesh:
    """A closed surface around z, through rings of (share of `half`, height).

    A ring is an ellipse at a `squareness` of 2, and nearly a rectangle at 10.
    """
    turns = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    circle = np.stack([np.cos(turns), np.sin(turns)], axis=1)
    ring = circle / np.linalg.norm(circle, squareness, axis=1, keepdims=True) * half
    rings = [
        np.c_[ring * max(share, 1e-3), np.full(_SEGMENTS, z)] for share, z in np.asarray(profile)
    ]
    here = np.arange((len(rings) - 1) * _SEGMENTS)
    beside = here - here % _SEGMENTS + (here + 1) % _SEGMENTS
    faces = np.r_[
        np.c_[here, beside, beside + _SEGMENTS], np.c_[here, beside + _SEGMENTS, here + _SEGMENTS]
    ]
    return Mesh(np.concatenate(rings), faces)


def _read(path: Path) -> Mesh:
    import trimesh

    with decoding(path):
        check_regular(path)
        loaded = trimesh.load_mesh(path, skip_materials=True)
        mesh = trimesh.Trimesh(loaded.vertices, loaded.faces)  # Joined across textures' seams.
        if len(mesh.faces) < 4 or mesh.extents.min() <= 0:
            raise LMNetError(f"{path}: holds no solid; give a mesh, not points or a flat sheet")
        if len(mesh.faces) > _MOST_FACES:
            mesh = mesh.simplify_quadric_decimation(face_count=_MOST_FACES)
        return Mesh(np.array(mesh.vertices - mesh.bounds.mean(axis=0)), np.array(mesh.faces))


def read_parts(folder: Path, scale: float | None) -> list[Mesh]:
    """The OBJ, STL and PLY files below `folder`. `scale` is metres per unit, or is worked out."""
    paths, parts, problems = walk(folder, {".obj", ".stl", ".ply"}), [], []
    for path in paths:
        try:
            parts.append(_read(path))
        except LMNetError as error:
            problems.append(str(error))
    refuse(problems if paths else [f"{folder}: holds no OBJ, STL or PLY file; check the path"])
    lengths = np.array([np.ptp(part.vertices, axis=0).max() for part in parts])
    usual = float(np.median(lengths))
    for unit in (1, 0.001) if scale is None else (scale,):
        if _SMALLEST_METRES <= usual * unit <= _LARGEST_METRES:
            shortest, longest = 1000 * unit * lengths.min(), 1000 * unit * lengths.max()
            print(
                f"{len(parts)} parts, {shortest:.0f} to {longest:.0f} mm long (--mesh_scale={unit})"
            )
            return [Mesh(part.vertices * unit, part.faces) for part in parts]
    raise LMNetError(
        f"the parts in {folder} are about {usual:.3g} units long; give --mesh_scale, in metres per "
        f"unit, to make them {_SMALLEST_METRES} to {_LARGEST_METRES} m"
    )
