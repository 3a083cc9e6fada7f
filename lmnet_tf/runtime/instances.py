"""Tells objects apart in the answer of a network such as lmnet-pick.

For each cell, the answer's channels are: whether it is object; whether it is on an outline; how far
left, up, right and down its object reaches, as shares of the picture; and how hidden that is.

Outlines cut the mask into pieces. Pieces that vote for one box are joined, and then grow back.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lmnet_tf.runtime.boxes import area, extents, iou
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, Size, nearest, resize, shrunk
from lmnet_tf.runtime.parts import Parts

_WORKING_SIDE = 320
_MOST_PIECES = 250
_CUT_ABOVE = 0.25  # Of the outline's probability.
_THIN_CELLS = 4  # A part of the mask that lies further from every piece is one itself.
_GROWTH_CELLS = 8
_SMALL_CELLS = 60
_ALIKE, _SMALL_ALIKE = 0.5, 0.25  # The IoU of two pieces' votes at which they are joined.
_LEAST_FIT = 0.35  # The IoU of an object's box with its votes.
_LEAST_MARGIN = 0.4  # Of its mean saliency, on the way from the threshold to 1.
_PARTLY_HIDDEN = 0.15
_IN_LINE = 0.7  # The overlap of two boxes, seen along a row or a column.
_HANDY_SHARE = 0.004  # Of the picture. Smaller objects are picked later.
_SQUARE = np.ones((3, 3), np.uint8)


def _votes(reach: list[Floats]) -> list[Floats]:
    """The edges of each cell's box, in cells."""
    height, width = reach[0].shape
    x, y = np.arange(0.5, width, dtype="f4"), np.arange(0.5, height, dtype="f4")[:, None]
    return [
        x - width * reach[0],
        y - height * reach[1],
        x + width * reach[2],
        y + height * reach[3],
    ]


def _pieces(found: Pixels, outline: Floats) -> tuple[int, Pixels]:
    inner = (found & (outline < _CUT_ABOVE)).view(np.uint8)
    thin = found & (cv2.dilate(inner, _SQUARE, iterations=_THIN_CELLS) == 0)
    return cv2.connectedComponentsWithAlgorithm(inner | thin, 4, cv2.CV_32S, cv2.CCL_WU)


def _joined(boxes: Floats, areas: Pixels) -> Pixels:
    """Each piece's object, from 1. The largest pieces lead; past the most, the smallest get 0."""
    order = np.argsort(-areas, kind="stable")[: min(np.count_nonzero(areas), _MOST_PIECES)]
    alike = iou(boxes[order, None], boxes[order])
    alike *= alike > np.where(areas[order] > _SMALL_CELLS, _ALIKE, _SMALL_ALIKE)[:, None]
    leaders: list[int] = []
    objects = np.zeros(len(areas), np.uint8)
    for rank, (piece, row) in enumerate(zip(order.tolist(), alike.tolist(), strict=True)):
        leader = max(leaders, key=row.__getitem__, default=rank)
        if leader == rank or not row[leader]:
            leaders.append(leader := rank)
        objects[piece] = leaders.index(leader) + 1
    return objects


def _grown(seeds: Pixels) -> Pixels:
    """Each cell takes the number of the nearest seed, unless that is far."""
    distances, places = cv2.distanceTransformWithLabels(
        (seeds == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    numbers = np.append(np.uint8(0), seeds[seeds > 0])
    return numbers.take(places, mode="clip") * (distances <= _GROWTH_CELLS)


def _bridged(ids: Pixels, boxes: Pixels, hiding: Floats) -> Pixels:
    """Each object's number, once two hidden ones that lie in line behind a third are one."""
    numbers, partly = np.arange(len(boxes), dtype=np.uint8), np.flatnonzero(hiding > _PARTLY_HIDDEN)
    for along, across in ((0, 1), (1, 0)):
        start, low, end, high = boxes[partly][:, [along, across, along + 2, across + 2]].T
        shared = np.minimum.outer(high, high) - np.maximum.outer(low, low)
        both, gap = np.maximum.outer(high, high) - np.minimum.outer(low, low), start - end[:, None]
        for i, j in np.argwhere((shared > _IN_LINE * both) & (gap > 0) & (gap < shared)).tolist():
            middle = (low[i] + high[i]) // 2, (end[i] + start[j]) // 2
            between, pair = ids[middle[along], middle[across]], partly[[i, j]]
            if between and hiding[between] < hiding[pair].min():
                numbers[numbers == numbers[pair[1]]] = numbers[pair[0]]
    return numbers


def separated(answer: Floats, levels: Floats, size: Size, threshold: float) -> Parts:
    """The parts of a region of `size` pixels. `levels` is the saliency that counts."""
    channels: Sequence[Pixels] = cv2.split(answer)
    _, outline, *reach, hidden = channels
    saliency, votes = resize(levels, outline.shape), _votes(reach)
    found = saliency > threshold
    count, pieces = _pieces(found, outline)

    cells = np.flatnonzero(pieces > 0)
    owners = pieces.take(cells).astype(np.intp)
    areas = np.bincount(owners, minlength=count)
    sums = np.array(
        [np.bincount(owners, x.take(cells), count) for x in (*votes, hidden, saliency)]
    ).T
    objects = _joined(sums[:, :4] / np.maximum(areas, 1)[:, None], areas)
    members = objects == np.arange(int(objects.max()) + 1)[:, None]
    means = members @ sums / np.maximum(members @ areas, 1)[:, None]
    voted, hiding, confidence = means[:, :4], means[:, 4], means[:, 5]

    ids = _grown(objects.take(pieces))
    boxes = extents(ids * found, len(means))
    fit = iou(boxes, voted)
    kept = (fit >= _LEAST_FIT) & (confidence >= threshold + (1 - threshold) * _LEAST_MARGIN)
    kept[0] = False
    if not kept[1:].all():
        ids = _grown((objects * kept[objects]).take(pieces))
        boxes = extents(ids * found, len(means))

    numbers = _bridged(ids, boxes, hiding * kept)
    if not (apart := numbers == range(len(numbers))).all():
        ids, kept = numbers.take(ids), kept & apart
        boxes = extents(ids * found, len(means))

    grid = shrunk(size, _WORKING_SIDE)
    fine, scale = resize(levels, grid), np.divide(grid, ids.shape)[[1, 0, 1, 0]]
    bounds = np.rint((boxes + np.array([-1, -1, 1, 1])) * scale).clip(0, (*grid[::-1], *grid[::-1]))
    whole = (boxes[:, :2] > 0).all(axis=1) & (boxes[:, 2:] < ids.shape[::-1]).all(axis=1)
    handy = np.minimum(area(boxes) / (_HANDY_SHARE * ids.size), 1)
    merits = fit * (1 - hiding) * handy * np.where(whole, 1, 0.7)
    parts = cv2.copyTo(nearest(ids, grid), (fine > threshold).view(np.uint8))
    return Parts(parts, fine, bounds.astype(int) * kept[:, None], merits, by_nearness=True)
