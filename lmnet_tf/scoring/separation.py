"""How well objects are kept apart, by the measures of Xie et al. (2021)."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from lap import lapjv
from numpy.typing import NDArray

from lmnet_tf.media.shapes import Ids
from lmnet_tf.runtime.boxes import extents
from lmnet_tf.runtime.framing import Pixels

_TOLERANCE = 0.003  # Of the picture's diagonal: how far a boundary may lie from the true one.
_GOOD_F = 0.75
_FOUND_IOU = 0.5

Separation = dict[str, float]


def _f(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _boundaries(ids: Ids) -> Pixels:
    """The ids on each object's outermost pixels."""
    padded = np.pad(ids, 1)
    beside = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return ids * np.logical_or.reduce([other != ids for other in beside])


def _boundary_f(found: Ids, truth: Ids, matches: NDArray[np.intp]) -> float:
    reach = math.ceil(_TOLERANCE * math.hypot(*truth.shape))
    disc = (np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach).view(np.uint8)
    edges, hits = (_boundaries(found), _boundaries(truth)), np.zeros(2)
    boxes = [extents(side, int(side.max()) + 1)[matches[:, i]] for i, side in enumerate(edges)]
    lows, highs = np.maximum(*boxes)[:, :2] - reach, np.minimum(*boxes)[:, 2:] + reach
    for pair, (left, top), (right, bottom) in zip(matches, lows.clip(0), highs, strict=True):
        if left >= right or top >= bottom:  # No pixel of one is within reach of the other.
            continue
        ours, theirs = (
            (side[top:bottom, left:right] == number).view(np.uint8)
            for side, number in zip(edges, pair, strict=True)
        )
        hits += (ours & cv2.dilate(theirs, disc)).sum(), (theirs & cv2.dilate(ours, disc)).sum()
    return _f(*hits / [np.count_nonzero(side) for side in edges])


def separation(found: Ids, truth: Ids) -> Separation:
    """One picture's scores, after the one-to-one matching with the highest sum of F."""
    columns = int(truth.max()) + 1
    rows = int(found.max()) + 1
    cells = np.bincount(found.ravel() * np.intp(columns) + truth.ravel(), minlength=rows * columns)
    shared = cells.reshape(rows, columns)
    ours, theirs = (np.flatnonzero(shared.sum(axis)[1:]) + 1 for axis in (1, 0))
    counts = {"found": len(ours), "true": len(theirs)}
    if not (len(ours) and len(theirs)):
        level = float(len(ours) == len(theirs))
        scores = dict.fromkeys(("overlap_f", "boundary_f", "share_above_75"), level)
        return {**scores, **counts, "matched": 0}

    areas, true_areas = shared.sum(axis=1)[ours], shared.sum(axis=0)[theirs]
    shared, sizes = shared[np.ix_(ours, theirs)], areas[:, None] + true_areas
    f = 2 * shared / sizes
    partners = lapjv(-f, extend_cost=True)[1]
    pairs = np.flatnonzero(partners >= 0), partners[partners >= 0]
    overlap = shared[pairs].sum()
    matches = np.stack([ours[pairs[0]], theirs[pairs[1]]], axis=1)
    return {
        "overlap_f": _f(overlap / areas.sum(), overlap / true_areas.sum()),
        "boundary_f": _boundary_f(found, truth, matches),
        "share_above_75": float(np.sum(f[pairs] > _GOOD_F)) / len(theirs),
        "matched": int(np.sum((shared / (sizes - shared))[pairs] >= _FOUND_IOU)),
        **counts,
    }


def summarise(pictures: Sequence[Separation]) -> Separation:
    """Means over pictures; recall and precision count the whole set's objects."""
    total = {name: float(sum(one[name] for one in pictures)) for name in pictures[0]}
    return {
        **{n: total[n] / len(pictures) for n in ("overlap_f", "boundary_f", "share_above_75")},
        "object_recall": total["matched"] / max(total["true"], 1),
        "object_precision": total["matched"] / max(total["found"], 1),
    }
