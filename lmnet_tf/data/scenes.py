"""Makes a training example for a network that keeps objects apart. Ids and depth never blend."""

from collections.abc import Collection

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf.data import augment
from lmnet_tf.data.examples import Scene
from lmnet_tf.data.sensor import lost, sensed
from lmnet_tf.data.targets import targets
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, Size, resize
from lmnet_tf.runtime.relief import Relief, grid, relief, relief_of

_MOVES = ("flip", "crop", "warp")


def _window(changes: Collection[str], random: Generator) -> Floats:
    """A 2x3 matrix from the example to its picture, both running from -1 to 1. It stays inside."""
    scale, turn = np.ones(2), 0.0
    if "crop" in changes:
        scale *= 1 - random.uniform(0, 0.22, 2)
    if "warp" in changes:
        scale *= np.exp(np.minimum(0, random.uniform(-0.25, 0.15) + random.uniform(-0.15, 0.15, 2)))
        turn = random.uniform(-0.2, 0.2) if random.random() < 0.3 else 0
    if "flip" in changes and random.random() < 0.5:
        scale[0] *= -1
    matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
    matrix /= max(1, np.abs(matrix).sum(axis=1).max())
    return np.c_[matrix, random.uniform(-1, 1, 2) * (1 - np.abs(matrix).sum(axis=1))]


def _through(window: Floats, array: Pixels, size: Size, interpolation: int) -> Pixels:
    source, target = np.array(array.shape[1::-1]), np.array(size[::-1])
    linear = window[:, :2] * source[:, None] / target
    shift = (source - 1) / 2 + window[:, 2] * source / 2 - linear @ (target - 1) / 2
    flags, border = interpolation | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    return cv2.warpAffine(array, np.c_[linear, shift], size[::-1], flags=flags, borderMode=border)


def framed_scene(
    scene: Scene, size: Size, changes: Collection[str], with_depth: bool, random: Generator
) -> tuple[Pixels, Relief, Pixels]:
    """The picture, its relief and its targets, after `changes`. Depth gets a sensor's faults."""
    window, rgb = _window(changes, random), scene.rgb
    if rgb.shape[1] > 1.5 * size[1]:
        rgb = resize(rgb, (size[0] * 5 // 4, size[1] * 5 // 4))
    rgb = _through(window, rgb, size, cv2.INTER_LINEAR)
    ids = _through(window, scene.ids, size, cv2.INTER_NEAREST)
    for name in changes:
        if name not in _MOVES:
            rgb = augment.AUGMENTATIONS[name]((rgb, ids), random)[0]
    metres, shapes = None, relief_of(None, size)
    if scene.millimetres is not None:
        metres = _through(window, scene.millimetres, grid(size), cv2.INTER_NEAREST) / np.float32(
            1000
        )
        if with_depth:
            seen = sensed(metres, random, severity=random.uniform(0.3, 0.95) ** 2) / np.float32(
                1000
            )
            shapes = relief(seen * ~lost(metres, ids[1::2, 1::2], random))
    return rgb, shapes, targets(ids, metres)
