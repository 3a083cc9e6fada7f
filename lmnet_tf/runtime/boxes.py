"""Boxes, as their left, top, right and bottom edges along the last axis."""

import numpy as np

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels


def extents(ids: Pixels, count: int) -> Pixels:
    """The box of each id below `count`."""
    edges = np.zeros((count, 4), np.intp)
    for axis, places in enumerate((np.arange(ids.shape[1]), np.arange(ids.shape[0])[:, None])):
        seen = np.zeros((count, places.size), bool)
        seen.ravel()[ids * np.intp(places.size) + places] = True
        edges[:, axis], edges[:, axis + 2] = seen.argmax(1), places.size - seen[:, ::-1].argmax(1)
    return edges


def area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def iou(a: Floats, b: Floats) -> Floats:
    sides = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (area(a) + area(b) - shared + 1e-9)
