"""Boxes, as their left, top, right and bottom edges along the last axis."""

import numpy as np

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels


def measured(ids: Pixels, count: int) -> tuple[Pixels, Pixels]:
    """The box and the area of each id below `count`. An absent one has the whole grid's box."""
    height, width = ids.shape
    begins = np.ones(ids.shape, bool)  # Of runs along the rows, which are far fewer than cells.
    np.not_equal(ids[:, 1:], ids[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    owners, lengths = ids.take(starts).astype(np.intp), np.diff(starts, append=ids.size)
    y, x = np.divmod(starts, width)
    margins = np.full((4, count), ids.size)
    for margin, values in zip(margins, (x, y, width - x - lengths, height - 1 - y), strict=True):
        np.minimum.at(margin, owners, values)
    edges = (margins.T % ids.size) * (1, 1, -1, -1) + (0, 0, width, height)
    return edges, np.bincount(owners, lengths, count)


def extents(ids: Pixels, count: int) -> Pixels:
    return measured(ids, count)[0]


def area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def iou(a: Floats, b: Floats) -> Floats:
    sides = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (area(a) + area(b) - shared + 1e-9)
