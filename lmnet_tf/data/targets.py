"""What a network that keeps objects apart should answer, worked out from ids and depth."""

import cv2
import numpy as np

from lmnet_tf.runtime.boxes import extents
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, resize
from lmnet_tf.runtime.relief import STRIDE, grid

# The channels, each from 0 to 255. CONTACT is where two objects meet. BOX, HIDDEN and their weights
# are those of the cell's object.
OBJECT, OUTLINE, CONTACT, BOX, HIDDEN, BOX_WEIGHT, HIDDEN_WEIGHT = 0, 1, 2, slice(3, 7), 7, 8, 9
CHANNELS = 10

_LEAST_STEP = 0.02  # How much nearer an object is that hides another, as a share of the depth.
_FULLY_HIDDEN = 0.4  # The share of its outline.
_SMALL_CELLS = 30  # Larger objects weigh less in each cell.


def _hidden(ids: Pixels, metres: Floats, count: int) -> Floats:
    """For each id, the share of its outline along which another object lies in front."""
    outline, behind = np.zeros((2, count))
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        differ = ids[one] != ids[other]
        sides = [(ids[side][differ], metres[side][differ]) for side in (one, other)]
        for (own, depth), (beside, its_depth) in (sides, sides[::-1]):
            covered = (beside > 0) & (its_depth > 0) & (its_depth < (1 - _LEAST_STEP) * depth)
            outline += np.bincount(own, minlength=count)
            behind += np.bincount(own[covered], minlength=count)
    return behind / np.maximum(outline, 1)


def targets(ids: Pixels, metres: Floats | None) -> Pixels:
    """`ids` are uint16, at the network's size. `metres` and the result are at half of that."""
    size, square = grid(ids.shape), np.ones((3, 3), np.uint8)
    highest = cv2.dilate(ids, square)
    lowest_object = cv2.erode(ids - np.uint16(1), square, iterations=2)  # 0 wraps round.
    marks = ids > 0, highest != cv2.erode(ids, square), lowest_object < highest.astype(np.int32) - 1
    found, outline, contact = (resize(mark.view(np.uint8) * np.uint8(255), size) for mark in marks)

    small, count = np.ascontiguousarray(ids[1::STRIDE, 1::STRIDE]), int(ids.max()) + 1
    weights = np.sqrt(_SMALL_CELLS / np.bincount(small.ravel(), minlength=count).clip(_SMALL_CELLS))
    hidden = np.zeros(count) if metres is None else _hidden(small, metres, count) / _FULLY_HIDDEN
    boxes = extents(small, count) / np.tile(size[::-1], 2)
    table = np.c_[
        np.zeros((count, BOX.start)), boxes, hidden, weights, weights * (metres is not None)
    ]
    table[0] = 0
    result: Pixels = np.rint(255 * table.clip(0, 1)).astype(np.uint8).take(small, axis=0)
    result[..., OBJECT], result[..., CONTACT] = found, contact
    result[..., OUTLINE] = cv2.add(outline, outline)
    return result
