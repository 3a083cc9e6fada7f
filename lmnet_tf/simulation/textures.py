"""Square RGB textures: plain, grained, patterned, printed like packaging, or cut from photos."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf.media.pictures import read_picture
from lmnet_tf.runtime.framing import Pixels, Size, resize

SIDE = 128


def _colour(random: Generator, dullness: float = 2) -> list[float]:
    """The higher `dullness`, the nearer to a grey it mostly is."""
    grey, vivid = random.uniform(10, 255), 255 * random.beta(0.6, 0.6, 3)
    return (grey + random.random() ** dullness * (vivid - grey)).tolist()


def _filled(colour: Sequence[float]) -> Pixels:
    return cv2.rectangle(np.empty((SIDE, SIDE, 3), np.uint8), (0, 0), (SIDE, SIDE), colour, -1)


def plain(random: Generator) -> Pixels:
    return _filled(_colour(random))


def _grained(random: Generator) -> Pixels:
    """Blots or streaks, as of stone, cloth and wood."""
    cells = np.exp(random.uniform(1, 4.5, 2)).astype(int)
    grain = cv2.resize(random.normal(1, 0.02 + 0.25 * random.random() ** 2, cells), (SIDE, SIDE))
    return (grain[..., None] * _colour(random)).clip(0, 255).astype(np.uint8)


def _patterned(random: Generator) -> Pixels:
    """Stripes, checks or a grid."""
    y, x = np.indices((SIDE, SIDE)) / random.uniform(6, 50, (2, 1, 1)) % 1 < random.uniform(
        0.1, 0.5
    )
    second = (x, x ^ y, x | y)[random.integers(3)]
    return np.where(second[..., None], plain(random), plain(random))


def any_photo(random: Generator, photos: Sequence[Path], side: int = SIDE) -> Pixels:
    return read_picture(photos[int(random.integers(len(photos)))]).preview(side)


def cut_from(random: Generator, rgb: Pixels, size: Size) -> Pixels:
    """Some part of a picture, at `size`."""
    height, width = np.ceil(np.multiply(rgb.shape[:2], random.uniform(0.3, 1))).astype(int)
    top, left = random.integers(0, (rgb.shape[0] - height + 1, rgb.shape[1] - width + 1))
    return resize(rgb[top : top + height, left : left + width], size)


def _write(rgb: Pixels, random: Generator, colours: Sequence[list[float]]) -> None:
    """A bold name with an outline, or lines of small print."""
    word = bytes(random.integers(65, 123, 24).tolist()).decode()
    (x, y), font = random.integers((0, 16), (SIDE // 2, SIDE)).tolist(), int(random.integers(5))
    ink, rim = (colours[index] for index in random.permutation(len(colours))[:2])
    if random.random() < 0.55:
        word, height = word[: random.integers(3, 8)], random.uniform(0.4, 1.1)
        for colour, shift in ((rim, 2), (ink, 1), (ink, 0)):
            cv2.putText(rgb, word, (x + shift, y + shift), font, height, colour, 2, cv2.LINE_AA)
    else:
        for line in range(random.integers(1, 8)):
            cv2.putText(rgb, word[line:], (x, y + 6 * line), font, 0.2, ink, 1, cv2.LINE_AA)


def _panel(random: Generator, colours: Sequence[list[float]], photo: Pixels | None) -> Pixels:
    """One side of a package, whose main colour is the first."""
    rgb = _filled(colours[0] if random.random() < 0.85 else colours[1])
    if photo is not None and random.random() < 0.2:
        rgb = cut_from(random, photo, (SIDE, SIDE))
    for _ in range(random.integers(1, 6)):
        x, y, width, height = random.integers((0, 0, 6, 6), (SIDE, SIDE, 50, 50)).tolist()
        shape = np.zeros((SIDE, SIDE), np.uint8)
        match random.integers(4):
            case 0:
                cv2.ellipse(shape, (x, y), (width, height), x, 0, 360, (1,), -1)
            case 1:
                shape[max(y - height, 0) : y + height] = 1
            case 2:
                cv2.line(shape, (0, x), (SIDE, y), (1,), height)
            case _:
                shape[y // 2 : y // 2 + 2 * height, x // 2 : x // 2 + 2 * width] = 1
        if photo is not None and random.random() < 0.4:
            cv2.copyTo(cut_from(random, photo, (SIDE, SIDE)), shape, rgb)
        else:
            cv2.copyTo(_filled(colours[int(random.integers(len(colours)))]), shape, rgb)
    for _ in range(random.integers(1, 5)):
        _write(rgb, random, colours)
    return np.rot90(rgb, int(random.integers(4)))


def faces(random: Generator, photos: Sequence[Path], busy: float) -> Pixels:
    """One texture for all sides of a cube, or six. A share of `busy` are printed or photos."""
    if random.random() >= busy:
        return (plain, plain, _grained, _grained, _grained, _patterned)[random.integers(6)](random)[
            None
        ]
    photo = any_photo(random, photos) if photos else None
    if photo is not None and random.random() < 0.25:
        return np.repeat([cut_from(random, photo, (SIDE, SIDE)) for _ in range(3)], 2, axis=0)
    colours = [*(_colour(random, 0.5) for _ in range(3)), [245.0] * 3, [20.0] * 3]
    return np.repeat([_panel(random, colours, photo) for _ in range(3)], 2, axis=0)
