"""Scores a model, or a folder of saved maps, against masks."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lmnet_tf.data.pairs import Pair, by_name, size_mismatch
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.media.masks import read_levels
from lmnet_tf.parallel import ordered_map
from lmnet_tf.progress import progress
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels, resize
from lmnet_tf.scoring.metrics import BETA_SQUARED, Protocol, Scores, Tally, f_measure, score

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Method:
    """What gives a map for each pair. `saved` maps of another size are resized to the mask's."""

    name: str
    map_of: Callable[[Pair], Pixels]
    saved: bool = False


def model_maps(name: str, detector: Callable[[Path], Detection]) -> Method:
    return Method(name, lambda pair: detector(pair.image).map())


def saved_maps(root: Path, dataset: str) -> Method:
    """The maps in `root / dataset`, matched by name."""
    folder = root / dataset
    files = by_name(folder)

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
    """One method on one set. `errors` holds each pair's MAE."""

    method: Method
    dataset: str
    pairs: Sequence[Pair]
    protocol: Protocol
    tally: Tally
    errors: Sequence[float]

    def record(self) -> dict[str, Any]:
        """The figures, as they are written to JSON."""
        precision, recall = self.tally.mean("precision"), self.tally.mean("recall")
        curves = {"precision": precision, "recall": recall, "f": f_measure(precision, recall)}
        return {
            "format_version": FORMAT_VERSION,
            "model": self.method.name,
            "dataset": self.dataset,
            **self.tally.summary(),
            "protocol": {**asdict(self.protocol), "beta_squared": BETA_SQUARED, "size": "mask"},
            "curves": {name: curve.round(4).tolist() for name, curve in curves.items()},
        }


def evaluate(
    method: Method, dataset: str, pairs: Sequence[Pair], protocol: Protocol, threads: int
) -> Evaluation:
    """Scores every pair, or raises one report of all that cannot be scored."""

    def one(pair: Pair) -> Scores | str:
        try:
            levels, mask = method.map_of(pair), pair.read_mask()
        except LMNetError as error:
            return str(error)
        if levels.shape != mask.shape:
            if not (method.saved or pair.public):
                return size_mismatch(pair, levels.shape, mask.shape)
            levels = resize(levels, mask.shape)
        return score(levels, mask, protocol)

    tally, errors, problems = Tally(), [], []
    for result in progress(ordered_map(one, pairs, threads), len(pairs), "pictures"):
        if isinstance(result, str):
            problems.append(result)
        else:
            tally.add(result)
            errors.append(float(result["mae"]))
    refuse(problems)
    if not tally.counts["recall"]:
        raise LMNetError(
            f"no mask of {dataset} is above {protocol.mask_above} of 255; draw objects in white"
        )
    return Evaluation(method, dataset, pairs, protocol, tally, errors)
