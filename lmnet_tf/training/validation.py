"""Scores a network in training on held-out pairs."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from lmnet_tf.data.examples import Examples
from lmnet_tf.models.networks import Outputs, saliency
from lmnet_tf.runtime.framing import Framing, Pixels, resize
from lmnet_tf.scoring.metrics import Protocol, Tally, score

_SAMPLES = 8
_TILE = (160, 160)


def validate(
    predict: Callable[[Sequence[Pixels]], Outputs],
    examples: Examples,
    framing: Framing,
    batch_size: int,
) -> tuple[dict[str, float], Pixels]:
    """The scores of unstretched maps, and a sheet of the first pictures, masks and maps."""
    tally = Tally()
    columns: list[Pixels] = []
    for first in range(0, len(examples), batch_size):
        batch = [examples[i] for i in range(first, min(first + batch_size, len(examples)))]
        framed = np.zeros((batch_size, *framing.size, 3), np.uint8)
        framed[: len(batch)] = [framing.frame(rgb) for rgb, _ in batch]
        maps = np.asarray(saliency(predict([framed])))[..., 0]
        for (rgb, mask), output in zip(batch, maps, strict=False):
            fitted = resize(framing.crop(output, mask.shape), mask.shape)
            levels = cv2.convertScaleAbs(fitted, alpha=255)
            tally.add(score(levels, mask, Protocol(stretch=False)))
            if len(columns) < _SAMPLES:
                tiles = rgb, np.dstack([mask] * 3), np.dstack([levels] * 3)
                columns.append(np.vstack([resize(tile, _TILE) for tile in tiles]))
    return tally.summary(), np.hstack(columns)
