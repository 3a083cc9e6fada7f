"""Measures grasps on solids of known size, into experiments/results/grasps.json.

python -m experiments.measuring.grasps

Boxes, lying cans and balls stand on a table, 0.5 to 1 m from a camera that looks up to 35 degrees
off the vertical. Depth has the simulator's sensor faults. Masks are the true ones, so this measures
the geometry and not a network.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from experiments import results
from lmnet_tf.data.sensor import sensed
from lmnet_tf.runtime.depth import Camera, Floats
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame

KINDS = ("box", "can", "ball")

_SIZE = 480, 640
_CAMERA = Camera(525, 525, 319.5, 239.5)


@dataclass(frozen=True)
class _Solid:
    """Centred on the origin, with its length along x, on a table at z = -half[2]."""

    kind: str
    half: Floats

    def hit(self, eye: Floats, rays: Floats) -> tuple[Floats, Floats]:
        """How many times each ray's length reaches the solid, or NaN; and the normal there."""
        ends = (np.array([-1, 1])[:, None, None] * self.half - eye) / rays
        enter, leave = ends.min(axis=0), ends.max(axis=0)
        axis = enter.argmax(axis=1)
        near, far, normals = enter.max(axis=1), leave.min(axis=1), -np.eye(3)[axis] * np.sign(rays)
        if self.kind != "box":
            round_ = np.array([self.kind == "ball", 1, 1])
            a, b = (round_ * rays * rays).sum(axis=1), (round_ * rays) @ eye
            with np.errstate(invalid="ignore"):
                root = np.sqrt(b * b - a * ((round_ * eye) @ eye - self.half[1] ** 2))
            curved = (-b - root) / a >= near
            near, far = np.maximum(near, (-b - root) / a), np.minimum(far, (-b + root) / a)
            normals[curved] = (round_ * (eye + near[:, None] * rays))[curved] / self.half[1]
        return np.where(near <= far, near, np.nan), normals


def trial(kind: str, random: Generator) -> tuple[float, float, float]:
    """The errors of point (mm), normal (degrees) and width (mm)."""
    width = random.uniform(0.03, 0.09)
    length = width if kind == "ball" else width * random.uniform(1.3, 3)
    height = random.uniform(0.02, 0.06) if kind == "box" else width
    solid = _Solid(kind, np.array([length, width, height]) / 2)
    turns = random.uniform(0, 360), 180 + random.uniform(0, 35), random.uniform(0, 360)
    to_table = Rotation.from_euler("ZXZ", turns, degrees=True).as_matrix()
    eye = -to_table @ np.append(random.uniform(-0.12, 0.12, 2), 1) * random.uniform(0.5, 1)

    rays = _CAMERA.rays(*np.indices(_SIZE)[::-1]).reshape(-1, 3) @ to_table.T
    distance, normals = solid.hit(eye, rays)
    mask = np.isfinite(distance)
    depth = np.where(mask, distance, (-height / 2 - eye[2]) / rays[:, 2]).reshape(_SIZE)
    frame = Frame(np.zeros(_SIZE, np.uint8)).with_depth(sensed(depth, random), _CAMERA)
    (one,) = Detection(frame, mask.reshape(_SIZE).astype(np.float32)).objects(min_area=0)
    if one.grasp is None:
        return np.inf, np.inf, np.inf
    at = np.ravel_multi_index(one.inner_point[::-1], _SIZE)
    point, normal = distance[at] * rays[at] @ to_table, normals[at] @ to_table
    return (
        1000 * float(np.linalg.norm(one.grasp.point - point)),
        float(np.degrees(np.arccos(min(1, normal @ one.grasp.normal)))),
        1000 * abs(one.grasp.width - width),
    )


def errors(kind: str, trials: int, seed: int) -> dict[str, list[float]]:
    """Of each quantity, the median and the 90th percentile."""
    random = np.random.default_rng(seed)
    found = np.percentile(
        [trial(kind, random) for _ in range(trials)], (50, 90), 0, method="higher"
    )
    return dict(zip(("point", "normal", "width"), found.T.round(1).tolist(), strict=True))


if __name__ == "__main__":
    results.save("grasps", {kind: errors(kind, 100, seed=2027) for kind in KINDS})
