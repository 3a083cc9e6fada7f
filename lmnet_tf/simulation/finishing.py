"""Adds what a photo has and MuJoCo's picture lacks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.simulation.rendering import View
from lmnet_tf.simulation.textures import any_photo, cut_from


def _soft_shadows(depth: Pixels, random: Generator) -> Pixels:
    """The light that is left in creases, and beside nearer things."""
    nearness, shade = 1000 / depth.astype(np.float32), np.zeros(depth.shape, np.float32)
    for share, drop in ((0.015, 0.005), (0.06, 0.02)):
        side = 2 * round(share * max(depth.shape) / 2) + 1
        behind = cv2.blur(cv2.blur(nearness, (side, side)), (side, side)) / nearness - 1
        shade += max(0, random.uniform(-0.15, 0.25)) * np.tanh(np.maximum(behind, 0) / drop)
    return 1 - shade


def finished(view: View, random: Generator, photos: Sequence[Path]) -> View:
    """With soft shadows, uneven light, a camera's exposure, and perhaps a photo for a room."""
    size = view.depth.shape[0], view.depth.shape[1]
    uneven = random.normal(1, 0.08, random.integers(2, 7, 2)).astype(np.float32)
    light = _soft_shadows(view.depth, random) * cv2.resize(uneven, size[::-1])
    rgb = cv2.multiply(view.rgb, cv2.merge([light] * 3), dtype=cv2.CV_32F)
    usual, bright = np.percentile(rgb[::8, ::8], (50, 97)) + 1
    rgb = cv2.convertScaleAbs(rgb, alpha=min(random.uniform(90, 200) / usual, 260 / bright, 3))
    if photos and view.room.any() and random.random() < 0.5:
        photo = cut_from(random, any_photo(random, photos, max(size)), size)
        cv2.copyTo(photo, view.room.view(np.uint8), rgb)
    return replace(view, rgb=cv2.GaussianBlur(rgb, (3, 3), 0.5))  # For anti-aliasing.
