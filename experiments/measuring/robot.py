"""Measures what matters on a robot: empty scenes, camera faults, grasp points and flicker."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from lmnet_tf import Detector
from lmnet_tf.data import augment
from lmnet_tf.data.pairs import Pair
from lmnet_tf.media.masks import OBJECT_ABOVE
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.parallel import default_threads, ordered_map
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.loop import smoothed
from lmnet_tf.scoring.metrics import Protocol, Scores, Tally, score

_SEED = 2027  # Not one that training uses.

Fault = Callable[[Pixels, Pixels, Generator], augment.Example]


def _wide(rgb: Pixels, mask: Pixels, _: Generator) -> augment.Example:
    """Cuts rows, around the object, until the frame is 16:9."""
    height = min(len(mask), round(mask.shape[1] * 9 / 16))
    middle = int(np.average(np.arange(len(mask)), weights=mask.sum(axis=1) + 1))
    top = min(max(middle - height // 2, 0), len(mask) - height)
    return rgb[top : top + height], mask[top : top + height]


FAULTS: dict[str, Fault] = {
    "none": lambda rgb, mask, _: (rgb, mask),
    "defocus, 0.6% of the long side": lambda rgb, mask, _: (augment.blur(rgb, 0.006), mask),
    "motion blur, 3% of the long side": lambda rgb, mask, _: (augment.shake(rgb, 0.03), mask),
    "15% of the light": lambda rgb, mask, random: (augment.dim(rgb, 0.15, random), mask),
    "noise of 20 levels": lambda rgb, mask, random: (augment.noise(rgb, 20, random), mask),
    "cut to 16:9": _wide,
}


def _read(pair: Pair) -> augment.Example:
    return read_picture(pair.image).rgb, pair.read_mask()


def camera_faults(detector: Detector, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    """maxF and MAE of unstretched maps under each fault."""

    def one(fault: Fault, index: int) -> Scores:
        rgb, mask = fault(*_read(pairs[index]), np.random.default_rng([_SEED, index]))
        return score(detector(rgb).map(), mask, Protocol(stretch=False))

    results = {}
    for name, fault in FAULTS.items():
        tally = Tally()
        for scores in ordered_map(partial(one, fault), range(len(pairs)), default_threads()):
            tally.add(scores)
        results[name] = {key: tally.summary()[key] for key in ("max_f", "mae")}
    return results


def _share(outcomes: Sequence[bool]) -> dict[str, float]:
    return {"share": float(np.mean(outcomes)), "of": len(outcomes)}


def _left_empty(detector: Detector, scenes: Iterable[Pixels]) -> dict[str, float]:
    """How often not one pixel is marked."""
    empty = ordered_map(lambda rgb: not detector(rgb).mask().any(), scenes, default_threads())
    return _share(list(empty))


def empty_crops(detector: Detector, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    random = np.random.default_rng(_SEED)
    crops = (augment.background_crop(_read(pair), random) for pair in pairs)
    scenes = (crop for crop in crops if crop is not None)
    return {"background crops with an empty mask": _left_empty(detector, scenes)}


def empty_blanks(detector: Detector) -> dict[str, float]:
    random = np.random.default_rng(_SEED)
    return _left_empty(detector, (augment.blank_frame((480, 640), random) for _ in range(200)))


def objects_found(detector: Detector, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    """How often there is an object, and, where the truth has one, how often ours is near it."""

    def one(pair: Pair) -> tuple[bool, bool | None]:
        rgb, mask = _read(pair)
        objects = detector(rgb).objects()
        _, _, stats, centroids = cv2.connectedComponentsWithStats(
            (mask > OBJECT_ABOVE).view(np.uint8)
        )
        true = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= 0.001 * mask.size) + 1
        if len(true) != 1:
            return bool(objects), None
        allowed = 0.1 * np.hypot(*stats[true[0], 2:4])
        return bool(objects), bool(
            objects and np.hypot(*(centroids[true[0]] - objects[0].centroid)) <= allowed
        )

    found, near = zip(*ordered_map(one, pairs, default_threads()), strict=True)
    return {
        "pictures with an object": _share(found),
        "first centroid within 10% of the true box's diagonal": _share(
            [n for n in near if n is not None]
        ),
    }


def smoothing(detector: Detector, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    """Flicker on a still, noisy scene, and the frames until the mask follows a cut."""
    random, size, count = np.random.default_rng(_SEED), (400, 300), 12
    scenes = (cv2.resize(read_picture(pair.image).rgb, size) for pair in pairs)
    clips = [[detector(augment.noise(rgb, 8, random)) for _ in range(count)] for rgb in scenes]
    results = {}
    for share in (0, 0.5, 0.7, 0.85):
        flickers, lags = [], []
        state: Detection | None = None
        for clip in clips:
            masks = np.array(
                [(state := smoothed(found, state, share)).mask() for found in clip * 2]
            )
            settled = masks[count:]
            flickers.append((settled[1:] != settled[:-1]).mean())
            overlap = (masks & masks[-1]).sum((1, 2)) / np.maximum(
                (masks | masks[-1]).sum((1, 2)), 1
            )
            lags.append(np.argmax(overlap > 0.9))
        results[str(share)] = {
            "flicker": float(np.mean(flickers)),
            "lag_frames": float(np.median(lags[1:])),
        }
    return results
