"""Scores a model, or a folder of saved maps, against masks."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lmnet_tf.data.labels import Labelled, union
from lmnet_tf.data.pairs import Pair, size_mismatch
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import by_name
from lmnet_tf.media.masks import read_levels
from lmnet_tf.media.pictures import SUFFIXES
from lmnet_tf.parallel import ordered_map
from lmnet_tf.progress import progress
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels, resize
from lmnet_tf.scoring.metrics import BETA_SQUARED, Protocol, Scores, Tally, f_measure, score
from lmnet_tf.scoring.separation import Separation, separation, summarise

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Method:
    """What gives each pair's map: a model's detection, or a saved one, which may be resized."""

    name: str
    answer: Callable[[Pair], Detection | Pixels]
    saved: bool = False

    def map_of(self, pair: Pair) -> Pixels:
        return _map(self.answer(pair))


def _map(answer: Detection | Pixels) -> Pixels:
    return answer.map() if isinstance(answer, Detection) else answer


def model_maps(name: str, detector: Callable[[Frame], Detection]) -> Method:
    return Method(name, lambda pair: detector(pair.read_frame()))


def saved_maps(root: Path, dataset: str) -> Method:
    """The maps in `root / dataset`, matched by name."""
    folder = root / dataset
    files = by_name(folder, SUFFIXES)

    def map_of(pair: Pair) -> Pixels:
        paths = files.get(pair.name, [])
        if len(paths) != 1:
            raise LMNetError(
                f"{pair.mask}: needs one map of that name in {folder}, which has {len(paths)}"
            )
        return read_levels(paths[0])[0]

    return Method(str(root), map_of, saved=True)


@dataclass(frozen=True)
class Evaluation:
    """One method on one set. `errors` holds each pair's MAE; `separations` need labels."""

    method: Method
    dataset: str
    pairs: Sequence[Pair]
    protocol: Protocol
    tally: Tally
    errors: Sequence[float]
    separations: Sequence[Separation]

    def record(self) -> dict[str, Any]:
        """The figures, as they are written to JSON."""
        precision, recall = self.tally.mean("precision"), self.tally.mean("recall")
        curves = {"precision": precision, "recall": recall, "f": f_measure(precision, recall)}
        return {
            "format_version": FORMAT_VERSION,
            "model": self.method.name,
            "dataset": self.dataset,
            **self.tally.summary(),
            **(summarise(self.separations) if self.separations else {}),
            "protocol": {**asdict(self.protocol), "beta_squared": BETA_SQUARED, "size": "mask"},
            "curves": {name: curve.round(4).tolist() for name, curve in curves.items()},
        }


def evaluate(
    method: Method, dataset: str, pairs: Sequence[Pair], protocol: Protocol, threads: int
) -> Evaluation:
    """Scores every pair, or raises one report of all that cannot be scored."""

    def one(pair: Pair) -> tuple[Scores, Separation | None] | str:
        try:
            answer = method.answer(pair)
            ids = pair.read_ids() if isinstance(pair, Labelled) else None
            levels, mask = _map(answer), pair.read_mask() if ids is None else union(ids)
        except LMNetError as error:
            return str(error)
        if levels.shape != mask.shape:
            if not (method.saved or pair.any_size):
                return size_mismatch(pair, levels.shape, mask.shape)
            levels = resize(levels, mask.shape)
        if ids is None or not isinstance(answer, Detection):
            return score(levels, mask, protocol), None
        return score(levels, mask, protocol), separation(answer.labels(), ids)

    tally, errors, separations, problems = Tally(), [], [], []
    for result in progress(ordered_map(one, pairs, threads), len(pairs), "pictures"):
        if isinstance(result, str):
            problems.append(result)
            continue
        scores, apart = result
        tally.add(scores)
        errors.append(float(scores["mae"]))
        separations += [apart] if apart else []
    refuse(problems)
    if not tally.counts["recall"]:
        raise LMNetError(
            f"no mask of {dataset} is above {protocol.mask_above} of 255; draw objects in white"
        )
    return Evaluation(method, dataset, pairs, protocol, tally, errors, separations)
