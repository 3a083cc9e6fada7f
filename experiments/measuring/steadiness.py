"""Measures how steady and how prompt a stream's first object is, into results/steadiness.json.

python -m experiments.measuring.steadiness --data_dir=DIR [--tuning]

DIR holds DAVIS (Perazzi et al., 2016). Its first five videos are for tuning; the rest are scored.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from absl import flags
from numpy.random import Generator

from experiments import results
from experiments.measuring.turns import in_turns
from lmnet_tf import Detector, Frame, cli
from lmnet_tf.data import augment
from lmnet_tf.data.sensor import sensed
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.loop import inputs_of
from lmnet_tf.runtime.objects import SalientObject
from lmnet_tf.simulation import rendering
from lmnet_tf.simulation.scenes import clearing
from lmnet_tf.simulation.workshop import Stock

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_boolean("tuning", False, "Print the figures for the tuning scenes.", flag_values=FLAGS)

_NOISE_LEVELS = 8
_STEADY_SHARE = 0.01  # Of the width.
_SPEED = 6  # Pixels a frame.
_REPEATS = 8

Firsts = Sequence[SalientObject | None]


def _noisy(rgb: Pixels, millimetres: Pixels | None, random: Generator) -> Frame:
    depth = None if millimetres is None else sensed(millimetres / 1000, random, 0.3)
    return Frame(augment.noise(rgb, _NOISE_LEVELS, random)).with_depth(depth, None)


def _first(found: Detection) -> SalientObject | None:
    return next(iter(found.objects()), None)


def _both_ways(detector: Detector, frames: Iterable[Frame]) -> dict[str, Firsts]:
    """The first objects of a stream, and those of its frames taken one by one."""
    seen = [(_first(f), _first(Detection(f.picture, f.answer))) for f in detector.stream(frames)]
    return dict(zip(("stream", "single"), zip(*seen, strict=True), strict=True))


def _steady(firsts: Firsts, width: int) -> Iterator[bool]:
    """For each pair of frames of which the earlier has an object."""
    for old, new in pairwise(firsts):
        if old:
            near = new and math.dist(new.inner_point, old.inner_point) <= _STEADY_SHARE * width
            yield bool(new and near and new.id == old.id)


def _still(detector: Detector, takes: Iterable[Sequence[Sequence[Frame]]]) -> dict[str, float]:
    """A take is one stream, of runs of frames in which nothing moves."""
    pairs: dict[str, list[bool]] = {"stream": [], "single": []}
    for runs in takes:
        for way, firsts in _both_ways(detector, (frame for run in runs for frame in run)).items():
            for start in range(0, len(firsts), _REPEATS):
                pairs[way] += _steady(firsts[start : start + _REPEATS], runs[0][0].size[1])
    return {way: float(np.mean(some)) for way, some in pairs.items()} | {
        "pairs": len(pairs["stream"])
    }


def _lag(detector: Detector, pictures: Iterable[Pixels], random: Generator) -> float:
    """The median number of frames by which the point trails a picture that starts to slide."""
    lags, shifts = [], _SPEED * np.r_[0, 0, 0:9]
    for rgb in pictures:
        slid = (np.pad(rgb, ((0, 0), (x, 0), (0, 0)), "edge")[:, : rgb.shape[1]] for x in shifts)
        firsts = [_first(found) for found in detector.stream(_noisy(x, None, random) for x in slid)]
        if start := firsts[2]:
            lags += [
                (start.inner_point[0] + shift - one.inner_point[0]) / _SPEED
                for one, shift in zip(firsts[3:], shifts[3:], strict=True)
                if one and one.id == start.id
            ]
    return float(np.median(lags))


def _kept(detector: Detector, videos: Iterable[Iterable[Frame]]) -> float:
    """The share of pairs of frames, each with an object, in which the first keeps its id."""
    pairs = (pairwise(map(_first, detector.stream(frames))) for frames in videos)
    return float(np.mean([a.id == b.id for some in pairs for a, b in some if a and b]))


def _cost(detector: Detector, scene: Frame) -> float:
    """What following adds to `objects()`, as a share of the network's time."""
    network, previous = detector.network, next(detector.stream([scene]))

    def objects(following: bool) -> None:
        found = Detection(scene, previous.answer, seen=previous.seen)
        if following:
            found.follow(previous)
        found.objects()

    inputs = inputs_of(scene, network.framing, network.separates)
    works = {str(way): (partial(objects, way), 100) for way in (True, False)}
    times = in_turns(works | {"network": (partial(network, *inputs), 30)})
    return (times["True"] - times["False"]) / times["network"]


def _steadiness(_: list[str]) -> None:
    cv2.setNumThreads(1)
    videos = sorted((cli.store(FLAGS).data_dir / "DAVIS/JPEGImages/480p").iterdir())
    videos, seed = (videos[:5], 3) if FLAGS.tuning else (videos[5:], 4)
    files = [sorted(video.glob("*.jpg")) for video in videos]
    stills = [read_picture(path).rgb for paths in files for path in paths[::20]]
    cleared: list[list[rendering.View]] = [
        list(clearing(np.random.default_rng([seed, scene]), Stock(), (480, 640)))
        for scene in range(6 if FLAGS.tuning else 12)
    ]
    measured = {}
    for name in ("lmnet-edge", "lmnet-pick"):
        detector, random = Detector(name, threads=1), np.random.default_rng(seed)
        davis = ([[_noisy(rgb, None, random) for _ in range(_REPEATS)]] for rgb in stills)
        picking = (
            [[_noisy(view.rgb, view.depth, random) for _ in range(_REPEATS)] for view in views]
            for views in cleared
        )
        measured[name] = {
            "DAVIS": _still(detector, davis) | {"lag": _lag(detector, stills, random)},
            "picking": _still(detector, picking)
            | {
                "lag": _lag(
                    detector, (view.rgb for views in cleared for view in views[::4]), random
                )
            },
            "kept": _kept(detector, (map(read_picture, paths) for paths in files)),
            "cost": _cost(detector, sample_bin()),
        }
        print(name, measured[name], flush=True)
    if not FLAGS.tuning:
        results.save("steadiness", measured)


if __name__ == "__main__":
    cli.run(_steadiness, FLAGS, __doc__)
