"""A region cut into parts, each of which may become an object."""

from dataclasses import dataclass

import cv2
import numpy as np

from lmnet_tf.runtime.boxes import measured
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, Size, resize, shrunk

_WORKING_SIDE = 512  # A saliency map holds no finer detail.


@dataclass(frozen=True)
class Parts:
    """On a grid of about square cells. Part 0 is the background.

    Attributes:
        ids: each cell's part.
        saliency: each cell's probability.
        bounds: for each part, a left, top, right and bottom edge that it stays within.
        merits: for each part, from 0 to 1; times its confidence, that is its score.
        by_nearness: whether depth lowers the scores of those that lie further away.
    """

    ids: Pixels
    saliency: Floats
    bounds: Pixels
    merits: Floats
    by_nearness: bool = False


def connected(levels: Floats, size: Size, threshold: float) -> Parts:
    """Those of a saliency map over `size` pixels. The largest has the most merit."""
    saliency = resize(levels, shrunk(size, _WORKING_SIDE))
    count, ids = cv2.connectedComponents((saliency > threshold).view(np.uint8))
    bounds, areas = measured(ids, count)
    return Parts(ids, saliency, bounds, areas / areas[1:].max(initial=1))
