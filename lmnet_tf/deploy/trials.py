"""The inputs on which an exported file is calibrated and checked."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.framing import Framing, Pixels
from lmnet_tf.runtime.loop import inputs_of
from lmnet_tf.runtime.model_files import SAMPLES
from lmnet_tf.runtime.regions import Region

_MOST_PICTURES = 200
_BIN_VIEWS = 32


def _views_of_the_bin(framing: Framing) -> Iterator[list[Pixels]]:
    """Parts of the bundled scene, every other one without its depth."""
    scene, chance = sample_bin(), np.random.default_rng(0)
    for view in range(_BIN_VIEWS):
        size = np.rint(np.multiply(scene.size[::-1], chance.uniform(0.4, 1))).astype(int)
        corner = chance.integers(0, scene.size[::-1] - size, endpoint=True)
        image, relief = inputs_of(scene, framing, True, Region(*corner, *size))
        yield [chance.permutation(image, axis=2), relief * (view % 2)]


def trials(pictures: Sequence[Path], framing: Framing, separates: bool) -> list[list[Pixels]]:
    """From a sample of `pictures`, or from the bundled ones, in a random order."""
    chance, pictures = random.Random(0), pictures or sorted(SAMPLES.glob("*.jpg"))
    chosen = chance.sample(pictures, min(len(pictures), _MOST_PICTURES))
    inputs = [inputs_of(read_picture(path), framing, separates) for path in chosen]
    if separates:
        inputs += _views_of_the_bin(framing)
        chance.shuffle(inputs)
    return inputs
