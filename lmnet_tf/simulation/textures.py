"""Square RGB textures: plain, grained, patterned, printed like packaging, or cut from photos."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf.media.pictures import read_picture
from lmnet_tf.runtime.framing import Pixels, resize

SIDE = 128


def _colour(random: Generator) -> list[float]:
    """Mostly dull, as things are."""
    grey = random.uniform(15, 245)
    return (grey + random.random() ** 1.5 * (random.uniform(0, 255, 3) - grey)).tolist()


def plain(random: Generator) -> Pixels:
    return np.full((SIDE, SIDE, 3), _colour(random), np.uint8)


def _grained(random: Generator) -> Pixels:
    """Blots or streaks, as of stone, cloth and wood."""
    cells = np.exp(random.uniform(1, 4.5, 2)).astype(int)
    grain = cv2.resize(random.normal(1, random.uniform(0.03, 0.25), cells), (SIDE, SIDE))
    return (grain[..., None] * _colour(random)).clip(0, 255).astype(np.uint8)


def _patterned(random: Generator) -> Pixels:
    """Stripes, checks or a grid."""
    y, x = np.indices((SIDE, SIDE)) / random.uniform(6, 50, (2, 1, 1)) % 1 < random.uniform(
        0.1, 0.5
    )
    second = (x, x ^ y, x | y)[random.integers(3)]
    return np.where(second[..., None], plain(random), plain(random))


def _photo(random: Generator, photos: Sequence[Path]) -> Pixels:
    rgb = read_picture(photos[int(random.integers(len(photos)))]).preview(SIDE)
    side = max(1, round(min(rgb.shape[:2]) * random.uniform(0.3, 1)))
    top, left = (random.integers(length - side + 1) for length in rgb.shape[:2])
    return resize(rgb[top : top + side, left : left + side], (SIDE, SIDE))


def _printed(random: Generator, photos: Sequence[Path]) -> Pixels:
    rgb = plain(random)
    for _ in range(random.integers(1, 7)):
        x, y = random.integers(0, SIDE - 16, 2).tolist()
        width, height = random.integers(12, SIDE, 2).tolist()
        if random.random() < 0.3:
            cv2.ellipse(rgb, (x, y), (width // 3, height // 3), 0, 0, 360, _colour(random), -1)
        else:
            panel = rgb[y : y + height, x : x + width]
            inset = _photo(random, photos) if photos and random.random() < 0.4 else plain(random)
            panel[:] = resize(inset, panel.shape[:2])
    for _ in range(random.integers(1, 8)):
        word = bytes(random.integers(48, 123, random.integers(3, 14)).tolist()).decode()
        place, height = random.integers(0, SIDE, 2).tolist(), 0.2 + random.random() ** 3
        cv2.putText(rgb, word, place, cv2.FONT_HERSHEY_SIMPLEX, height, _colour(random))
    return rgb


def texture(random: Generator, photos: Sequence[Path], busy: float) -> Pixels:
    """A share of `busy` are printed or photos."""
    if random.random() < busy:
        return (
            _photo(random, photos) if photos and random.random() < 0.5 else _printed(random, photos)
        )
    return (plain, plain, _grained, _grained, _patterned)[random.integers(5)](random)
