"""Scores a network in training on held-out pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from lmnet_tf.data.examples import Examples
from lmnet_tf.data.labels import union
from lmnet_tf.models.networks import Outputs, answer
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Framing, Pixels, resize
from lmnet_tf.runtime.loop import inputs_of
from lmnet_tf.scoring.metrics import Protocol, Tally, score
from lmnet_tf.scoring.separation import separation, summarise

_SAMPLES = 8
_TILE = (160, 160)


@dataclass(frozen=True)
class _Case:
    picture: Frame
    inputs: Sequence[Pixels]
    mask: Pixels
    ids: Pixels | None = None


def _cases(examples: Examples, framing: Framing) -> Iterator[_Case]:
    """A scene that has depth counts twice: with it and without."""
    for index in range(len(examples)):
        if not examples.apart:
            rgb, mask = examples[index]
            yield _Case(Frame(rgb, copy=False), [framing.frame(rgb)], mask)
            continue
        rgb, ids, depth = examples.scene(index)
        plain = Frame(rgb, copy=False)
        for picture in [plain] if depth is None else [plain.with_depth(depth, None, 0.001), plain]:
            yield _Case(picture, inputs_of(picture, framing, True), union(ids), ids)


def validate(
    predict: Callable[[Sequence[Pixels]], Outputs],
    examples: Examples,
    framing: Framing,
    batch_size: int,
) -> tuple[dict[str, float], Pixels]:
    """The scores of unstretched maps, and a sheet of the first pictures, masks and answers."""
    tally, separations, cases = Tally(), [], _cases(examples, framing)
    columns: list[Pixels] = []
    while batch := list(islice(cases, batch_size)):
        filled = [case.inputs for case in batch] + [batch[0].inputs] * (batch_size - len(batch))
        answers = np.asarray(answer(predict([np.stack(x) for x in zip(*filled, strict=True)])))
        for case, output in zip(batch, answers, strict=False):
            output = framing.crop(output, case.mask.shape)
            levels = cv2.convertScaleAbs(resize(output[..., 0], case.mask.shape), alpha=255)
            tally.add(score(levels, case.mask, Protocol(stretch=False)))
            found = Detection(case.picture, output)
            if case.ids is not None:
                separations.append(separation(found.labels(), case.ids))
            if len(columns) < _SAMPLES:
                shown = np.dstack([levels] * 3) if case.ids is None else found.overlay()
                tiles = case.picture.rgb, np.dstack([case.mask] * 3), shown
                columns.append(np.vstack([resize(tile, _TILE) for tile in tiles]))
    return tally.summary() | (summarise(separations) if separations else {}), np.hstack(columns)
