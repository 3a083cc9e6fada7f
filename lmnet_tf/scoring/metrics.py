"""Saliency metrics. Maps have 256 levels, so most are exact sums over histograms."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.media.masks import OBJECT_ABOVE
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.scoring.weighted_f import weighted_f

Floats = NDArray[Any]
Scores = dict[str, float | Floats]

BETA_SQUARED = 0.3
_EPSILON = np.spacing(1)


@dataclass(frozen=True)
class Protocol:
    """Whether each map is min-max stretched, and the level above which a mask is object."""

    stretch: bool = True
    mask_above: int = OBJECT_ABOVE


def f_measure(precision: Any, recall: Any) -> Any:
    """The F-measure that favours precision (Achanta et al., 2009)."""
    denominator = np.maximum(BETA_SQUARED * precision + recall, _EPSILON)
    return (1 + BETA_SQUARED) * precision * recall / denominator


def _histograms(levels: Pixels, truth: Pixels) -> Floats:
    """How often each level occurs, (2, 256): on the background and on the object."""
    if not levels.size:
        return np.zeros((2, 256))
    return cv2.calcHist([truth, levels], [0, 1], None, [2, 256], [0, 2, 0, 256]).astype(np.float64)


def _e_measure(hits: Floats, false_alarms: Floats, objects: float, area: float) -> Floats:
    """Enhanced alignment (Fan et al., 2018), for each threshold."""
    marked = hits + false_alarms
    if objects in (0, area):
        return (marked if objects else area - marked) / (area - 1 + _EPSILON)
    total = np.zeros_like(hits)
    cells = (hits, 1, 1), (false_alarms, 1, 0), (objects - hits, 0, 1)
    for count, said, true in (*cells, (area - objects - false_alarms, 0, 0)):
        a, b = said - marked / area, true - objects / area
        total += count * (2 * a * b / (a * a + b * b + _EPSILON) + 1) ** 2 / 4
    return total / (area - 1 + _EPSILON)


def _object_similarity(counts: Floats, values: Floats) -> float:
    mean = counts @ values / counts.sum()
    deviation = np.sqrt(counts @ (values - mean) ** 2 / max(counts.sum() - 1, 1))
    return float(2 * mean / (mean**2 + 1 + deviation + _EPSILON))


def _region_similarity(counts: Floats, values: Floats) -> float:
    area, objects = counts.sum(), counts[1].sum()
    x, y = counts.sum(axis=0) / area @ values, objects / area
    scatter = counts.sum(axis=0) @ (values - x) ** 2 + objects * (1 - y)
    covariance = ((1 - y) * counts[1] - y * counts[0]) @ (values - x)
    alpha = 4 * x * y * covariance / (area - 1 + _EPSILON)
    beta = (x * x + y * y) * scatter / (area - 1 + _EPSILON)
    return float(alpha / (beta + _EPSILON) if alpha else beta == 0)


def _s_measure(levels: Pixels, truth: Pixels, counts: Floats, values: Floats) -> float:
    """Structure measure (Fan et al., 2017)."""
    share = counts[1].sum() / truth.size
    if share in (0, 1):
        mean = float(counts.sum(axis=0) @ values / truth.size)
        return mean if share else 1 - mean
    objects = share * _object_similarity(counts[1], values)
    objects += (1 - share) * _object_similarity(counts[0], 1 - values)
    moments = cv2.moments(truth, binaryImage=True)
    x, y = (round(moments[m] / moments["m00"]) + 1 for m in ("m10", "m01"))
    quarters = np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]
    regions = sum(
        truth[q].size * _region_similarity(_histograms(levels[q], truth[q]), values)
        for q in quarters
        if truth[q].size
    )
    return max(0.0, float(objects + regions / truth.size) / 2)


def score(levels: Pixels, mask: Pixels, protocol: Protocol) -> Scores:
    """Scores one 8-bit map. Curves have an entry for each threshold, 0 to 255.

    An empty scene has no F, and says instead whether the map leaves it empty.
    """
    truth = (mask > protocol.mask_above).view(np.uint8)
    counts = _histograms(levels, truth)
    objects, area = counts[1].sum(), truth.size
    values = np.arange(256) / 255
    low, high = values[np.flatnonzero(counts.sum(axis=0))[[0, -1]]]
    if protocol.stretch and objects and high > low:
        values = np.clip((values - low) / (high - low), 0, 1)

    bins = (values * 255).astype(np.uint8)
    false_alarms, hits = (np.bincount(bins, c, 256)[::-1].cumsum()[::-1] for c in counts)
    scores: Scores = {
        "e": _e_measure(hits, false_alarms, objects, area),
        "s_measure": _s_measure(levels, truth, counts, values),
        "mae": (counts[0] @ values + counts[1] @ (1 - values)) / area,
    }
    if not objects:
        return {**scores, "left_empty": float(high < 0.5)}

    precision, recall = hits / np.maximum(hits + false_alarms, 1), hits / objects
    adaptive = values >= min(2 * (counts.sum(axis=0) / area @ values), 1)
    wrong, right = counts[:, adaptive].sum(axis=1)
    return {
        **scores,
        "precision": precision,
        "recall": recall,
        "f": f_measure(precision, recall),
        "adaptive_f": f_measure(right / max(right + wrong, 1), right / objects),
        "weighted_f": weighted_f(cv2.LUT(levels, values.astype(np.float32)), truth),
    }


class Tally:
    """Running means of the scores of a set's pictures, each over the pictures that have it."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._sums: Scores = {}

    def add(self, scores: Scores) -> None:
        self.counts.update(scores.keys())
        self._sums |= {name: self._sums.get(name, 0) + value for name, value in scores.items()}

    def mean(self, name: str) -> Floats:
        return np.asarray(self._sums.get(name, 0)) / max(self.counts[name], 1)

    def summary(self) -> dict[str, float]:
        """The set's figures. `left_empty` is there if it has empty scenes."""
        empty = self.counts["left_empty"]
        return {
            "images": self.counts["mae"],
            "max_f": float(f_measure(self.mean("precision"), self.mean("recall")).max()),
            "max_f_per_image": float(self.mean("f").max()),
            **{name: float(self.mean(name)) for name in ("adaptive_f", "weighted_f", "s_measure")},
            "e_measure": float(self.mean("e").mean()),
            "max_e_measure": float(self.mean("e").max()),
            "mae": float(self.mean("mae")),
            "empty_scenes": empty,
            **({"left_empty": float(self.mean("left_empty"))} if empty else {}),
        }
