"""Random changes to training pairs, the faults of a robot's camera, and scenes with no object."""

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf.runtime.framing import Pixels

Example = tuple[Pixels, Pixels]  # A picture and its mask.


def blur(rgb: Pixels, share: float) -> Pixels:
    """Defocus, with a deviation of `share` of the long side."""
    return cv2.GaussianBlur(rgb, (0, 0), share * max(rgb.shape))


def shake(rgb: Pixels, share: float, vertical: bool = False) -> Pixels:
    """Motion blur over `share` of the long side."""
    length = round(share * max(rgb.shape) / 2) * 2 + 1
    return cv2.blur(rgb, (1, length) if vertical else (length, 1))


def noise(rgb: Pixels, deviation: float, random: Generator) -> Pixels:
    """Sensor noise, in grey levels."""
    grain = random.standard_normal(rgb.shape, np.float32)
    return cv2.addWeighted(rgb, 1, grain, deviation, 0, dtype=cv2.CV_8U)


def dim(rgb: Pixels, gain: float, random: Generator) -> Pixels:
    """Low light: a dark picture, over a noise floor."""
    return noise(cv2.convertScaleAbs(rgb, alpha=gain), 2, random)


def flip(example: Example, random: Generator) -> Example:
    if random.random() < 0.5:
        return example
    return cv2.flip(example[0], 1), cv2.flip(example[1], 1)


def crop(example: Example, random: Generator) -> Example:
    """Cuts up to 11% from each side."""
    height, width = example[1].shape
    top, bottom, left, right = (random.uniform(0, 0.11, 4) * (height, height, width, width)).astype(
        int
    )
    window = np.s_[top : height - bottom, left : width - right]
    return example[0][window], example[1][window]


def warp(example: Example, random: Generator) -> Example:
    """Zooms in or out, shifts, squeezes and tilts. What falls outside is mirrored in."""
    height, width = example[1].shape
    angle = random.uniform(-15, 15) if random.random() < 0.3 else 0
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    zoom = np.exp(random.uniform(-0.15, 0.3) + random.uniform(-0.12, 0.12, 2))
    centre = np.array([width, height]) / 2
    matrix *= zoom[:, None]
    matrix[:, 2] += centre * (1 - zoom + random.uniform(-1, 1, 2) * (abs(zoom - 1) + 0.08))
    rgb, mask = (
        cv2.warpAffine(part, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        for part in example
    )
    return rgb, mask


def colour(example: Example, random: Generator) -> Example:
    """Changes saturation, contrast, exposure and white balance."""
    if random.random() < 0.3:
        return example
    saturation = 0 if random.random() < 0.07 else random.uniform(0.6, 1.4)
    contrast = random.uniform(0.7, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    gains = random.uniform(0.75, 1.25) * random.uniform(0.92, 1.08, (3, 1))
    matrix = gains * np.hstack([contrast * mix, np.full((3, 1), 115 * (1 - contrast))])
    return cv2.transform(example[0], matrix), example[1]


def camera(example: Example, random: Generator) -> Example:
    """Gives one picture in four a camera fault."""
    rgb, mask = example
    match random.integers(20):
        case 0 | 1:
            rgb = blur(rgb, random.uniform(0.001, 0.007))
        case 2:
            rgb = shake(rgb, random.uniform(0.01, 0.04), vertical=random.random() < 0.3)
        case 3:
            rgb = dim(rgb, random.uniform(0.1, 0.4), random)
        case 4:
            rgb = noise(rgb, random.uniform(5, 25), random)
    return rgb, mask


def hues(example: Example, random: Generator) -> Example:
    """Swaps the colour channels of one picture in two."""
    if random.random() < 0.5:
        return example
    return cv2.transform(example[0], random.permutation(np.eye(3))), example[1]


def sharpen(example: Example, random: Generator) -> Example:
    """Sharpens edges and bends the tone curve, as a camera's processor does."""
    amount, soft = random.uniform(0, 1.5), cv2.GaussianBlur(example[0], (3, 3), 0)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.uniform(-0.35, 0.35))
    sharp = cv2.addWeighted(example[0], 1 + amount, soft, -amount, 0)
    return cv2.LUT(sharp, curve.round().astype(np.uint8)), example[1]


AUGMENTATIONS = {
    change.__name__: change for change in (flip, crop, warp, colour, camera, hues, sharpen)
}


def background_crop(example: Example, random: Generator) -> Pixels | None:
    """A part of the picture, at least 30% of each side, that holds none of the object."""
    rgb, mask = example
    sizes = np.ceil(random.uniform(0.3, 0.7, (300, 2)) * mask.shape).astype(int)
    starts = random.integers(0, mask.shape - sizes, endpoint=True)
    (top, left), (bottom, right) = starts.T, (starts + sizes).T
    sums = cv2.integral((mask > 0).view(np.uint8))
    free = sums[bottom, right] + sums[top, left] == sums[top, right] + sums[bottom, left]
    first = free.argmax()
    return rgb[top[first] : bottom[first], left[first] : right[first]] if free[first] else None


def blank_frame(size: tuple[int, ...], random: Generator) -> Pixels:
    """A flat, shaded, dark or noisy frame."""
    level = random.uniform(0, 30 if random.random() < 0.3 else 255)
    tint = random.normal(0, level * random.uniform(0, 0.3), 3)
    shading = random.normal(0, level * random.choice([0, 0.1]), (3, 3, 1))
    corners = np.clip(level + tint + shading, 0, 255).astype(np.uint8)
    rgb = cv2.resize(corners, size[::-1], interpolation=cv2.INTER_CUBIC)
    return noise(rgb, float(random.choice([0, 2, 8, 25, 70])), random)


def empty_scene(example: Example, random: Generator) -> Example:
    """Mostly a crop of the example's background; the example itself if it has no room for one."""
    height, width = example[1].shape
    if random.random() < 0.08:
        rgb = blank_frame((height, width), random)
    elif (background := background_crop(example, random)) is None:
        return example
    elif random.random() < 0.3:
        # Mirrored to the picture's size, or the network would learn that blurred means empty.
        margins = height - background.shape[0], width - background.shape[1]
        rgb = cv2.copyMakeBorder(background, 0, margins[0], 0, margins[1], cv2.BORDER_REFLECT)
    else:
        rgb = background
    return rgb, np.zeros(rgb.shape[:2], np.uint8)
