"""Measures how well a mask's outline lies on the true one."""

from collections.abc import Sequence

import cv2
import numpy as np

from lmnet_tf import Detector
from lmnet_tf.data.pairs import Pair
from lmnet_tf.media.masks import OBJECT_ABOVE
from lmnet_tf.parallel import default_threads, ordered_map
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels


def _rim(mask: Pixels) -> Pixels:
    """The mask's outermost two pixels."""
    return np.asarray(mask > cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8)))


def boundary_iou(mask: Pixels, pair: Pair) -> float:
    """With the pair's true mask (Cheng et al., 2021)."""
    rim, true = _rim(mask), _rim(pair.read_mask() > OBJECT_ABOVE)
    return int((rim & true).sum()) / max(int((rim | true).sum()), 1)


def both_enlargings(detector: Detector, pairs: Sequence[Pair]) -> dict[str, float]:
    """Mean boundary IoU, at the pictures' own size."""

    def one(pair: Pair) -> list[float]:
        found = detector(pair.image)
        ways = (Detection(found.picture, found.coarse, sharp=sharp) for sharp in (False, True))
        return [boundary_iou(way.mask(), pair) for way in ways]

    means = np.mean(list(ordered_map(one, pairs, default_threads())), axis=0)
    return dict(zip(("bilinear", "edge-aware"), means.tolist(), strict=True))
