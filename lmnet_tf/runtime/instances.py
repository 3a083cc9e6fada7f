"""Tells objects apart in the answer of a network such as lmnet-pick.

For each cell, the answer's channels are: whether it is object; whether it is on an outline; how far
left, up, right and down its object reaches, as shares of the picture; and how hidden that object is.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.framing import Pixels, nearest, resize, shrunk
from lmnet_tf.runtime.parts import Parts

OBJECT, OUTLINE, REACH, HIDDEN = 0, 1, slice(2, 6), 6

_CORE_BELOW = 0.2
_JUMP = 9
_ALIKE = 0.6
_LEAST_CORE = 4
_GROWTH = 3
_LEAST_FIT = 0.3
_LEAST_CONFIDENCE = 0.0
_SMALL = 40
_SMALL_ALIKE = 0.3


def extents(ids: Pixels, count: int) -> NDArray[np.intp]:
    """The left, top, right and bottom edges of each id below `count`."""
    edges = np.zeros((count, 4), np.intp)
    for axis, places in enumerate(np.ogrid[: ids.shape[0], : ids.shape[1]][::-1]):
        seen = np.zeros((count, places.size), bool)
        seen[ids, places] = True
        edges[:, axis], edges[:, axis + 2] = seen.argmax(1), places.size - seen[:, ::-1].argmax(1)
    return edges


def _iou(a, b):
    sides = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0)
    shared, ours, theirs = (
        s[..., 0] * s[..., 1] for s in (sides, a[..., 2:] - a[..., :2], b[..., 2:] - b[..., :2])
    )
    return shared / (ours + theirs - shared + 1e-9)


def _nearest(cores):
    inner = cores > 0
    d, near = cv2.distanceTransformWithLabels(
        (~inner).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return d, np.append(0, cores[inner]).astype(np.int32).take(near, mode="clip")


def separated(answer, levels, size, threshold):
    h, w = answer.shape[:2]
    obj, outline, l, t, r, b, hidden = cv2.split(answer)
    x, y = np.arange(w, dtype="f4") + 0.5, np.arange(h, dtype="f4")[:, None] + 0.5
    votes = [x - l * w, y - t * h, x + r * w, y + b * h]
    k = np.ones((3, 3), np.uint8)
    g = [cv2.morphologyEx(v, cv2.MORPH_GRADIENT, k) for v in votes]
    jump = (g[0] + g[2]) / (votes[2] - votes[0] + 4) + (g[1] + g[3]) / (votes[3] - votes[1] + 4)
    found = obj > threshold
    inner = found & (outline < _CORE_BELOW) & (jump < _JUMP)
    n, cores, stats, _ = cv2.connectedComponentsWithStats(inner.view(np.uint8), connectivity=4)
    cores *= (stats[:, 4] >= _LEAST_CORE)[cores]
    d, _ = _nearest(cores)
    m, extra = cv2.connectedComponents(
        (found & (d > _GROWTH) & (outline < _EXTRA)).view(np.uint8), connectivity=4
    )
    cores = np.where(extra > 0, extra + n - 1, cores)
    n += m - 1
    at = np.flatnonzero(cores)
    own = cores.take(at)
    areas = np.bincount(own, minlength=n)
    sums = np.array([np.bincount(own, v.take(at), n) for v in (*votes, hidden, obj)]).T
    boxes = sums[:, :4] / np.maximum(areas, 1)[:, None]
    iou = _iou(boxes[:, None], boxes)
    leaders, to = [], np.zeros(n, np.int32)
    for i in np.argsort(-areas)[: np.count_nonzero(areas)].tolist():
        best = int(iou[i, leaders].argmax()) if leaders else -1
        if leaders and iou[i, leaders[best]] > (_ALIKE if areas[i] > _SMALL else _SMALL_ALIKE):
            to[i] = best + 1
        else:
            leaders.append(i)
            to[i] = len(leaders)
    c = len(leaders) + 1
    means = (
        np.array([np.bincount(to, s, c) for s in sums.T]).T
        / np.maximum(np.bincount(to, areas, c), 1)[:, None]
    )
    cores = to[cores]
    for _ in range(2):
        d, ids = _nearest(cores)
        ids *= d <= _REACH
        ext = extents(ids * found, c)
        fit = _iou(ext, means[:, :4])
        bad = (fit < _LEAST_FIT) | (means[:, 5] < _LEAST_CONFIDENCE)
        bad[0] = False
        cores = cores * ~bad[cores]
    grid = shrunk(size, 320)
    sal = resize(levels, grid)
    bounds = (extents(ids, c) * np.tile(np.divide(grid, (h, w))[::-1], 2)).round().astype(int)
    big = nearest(ids.astype(np.uint8), grid)
    return Parts(big * (sal > threshold), sal, bounds, fit * (1 - means[:, 4]), True)


_EXTRA = 1.1
_REACH = 8
