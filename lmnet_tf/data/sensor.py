"""Gives true depth the faults of a depth camera."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, Size

_FURTHEST_METRES = 8


def _field(size: Size, grain: float, random: Generator) -> Pixels:
    """Noise with a deviation of about 1, in blots of `grain` pixels."""
    cells = [int(side / grain) + 2 for side in size]
    noise = random.standard_normal(cells, np.float32)
    return cv2.resize(noise, size[::-1], interpolation=cv2.INTER_CUBIC)


def sensed(depth: Floats, random: Generator, severity: float = 1) -> NDArray[np.uint16]:
    """Millimetres, from metres; 0 is unknown.

    At a `severity` of 1, edges wander by about a pixel against the colour picture, and inverse
    depth gets noise and steps, 1 to 3 mm each at one metre. There are holes on edges and in blobs.
    """
    size = depth.shape[0], depth.shape[1]
    y, x = np.indices(size, np.float32)
    for axis in (x, y):
        axis += severity**0.5 * (
            random.normal(0, 0.5) + random.uniform(0.3, 0.8) * _field(size, 4, random)
        )
    inverse: Pixels = cv2.remap(
        1 / np.where(depth > 0, depth, 2 * _FURTHEST_METRES).astype(np.float32),
        x,
        y,
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    jumps = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / inverse
    holes = (jumps > 0.02 / severity) & (_field(size, 6, random) > random.uniform(-1, 1))
    holes |= (
        _field(size, max(size) / random.uniform(20, 80), random)
        > random.uniform(0.7, 2.5) / severity**0.5
    )
    noise, step = severity * random.uniform(0.001, 0.003, 2)
    inverse = np.round((inverse + noise * _field(size, 3, random)) / step) * step
    known = ~holes & (inverse > 1 / _FURTHEST_METRES)
    return (known * np.rint(1000 / np.maximum(inverse, 1 / _FURTHEST_METRES))).astype(np.uint16)


def lost(depth: Floats, ids: Pixels, random: Generator) -> NDArray[np.bool_]:
    """Where depth is missing: in a projector's shadow, out of range, and on dark things."""
    size, way = (depth.shape[0], depth.shape[1]), random.choice([-1, 1])
    disparity = random.uniform(0, 0.09) * size[1] / np.maximum(depth[:, ::way], 0.1)
    projected = np.arange(size[1], dtype=np.float32) + disparity
    missing = (np.maximum.accumulate(projected, axis=1) > projected + 0.5)[:, ::way]
    if random.random() < 0.35:
        missing |= depth > depth[ids > 0].max(initial=np.median(depth)) * random.uniform(1, 1.6)
    dark = np.append(False, random.random(ids.max()) < 0.06)
    missing |= dark[ids] & (_field(size, 12, random) > random.uniform(-2, 0.5))
    return missing
