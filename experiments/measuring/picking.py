"""Scores lmnet-pick, into experiments/results/picking.json.

python -m experiments.measuring.picking --data_dir=DIR

DIR holds OSD/, tote/ and totes/, as datasets/README.md describes them, and DUTS-TR.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags

from experiments import results
from experiments.measuring import runs
from lmnet_tf import Detector, Frame, cli
from lmnet_tf.data import targets
from lmnet_tf.data.labels import Labelled, labelled_pairs
from lmnet_tf.data.pairs import with_depth
from lmnet_tf.data.sensor import sensed
from lmnet_tf.media.depth import read_depth
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.scoring.separation import separation, summarise

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)

Scene = tuple[Frame, Pixels]  # With its true ids.

_FILLED_BY_THE_TOTE = 130, 60, 350, 380
_UNHIDDEN_BELOW = 32  # Of `targets.HIDDEN`: a twentieth of the outline.


def _pairs(folder: Path) -> list[Labelled]:
    return with_depth(labelled_pairs(folder / "rgb", folder / "labels"), folder / "depth", None)


def _without_depth(scenes: Sequence[Scene]) -> list[Scene]:
    return [(Frame(frame.rgb), ids) for frame, ids in scenes]


def _both_ways(scenes: Sequence[Scene]) -> dict[str, Sequence[Scene]]:
    return {"with depth": scenes, "without depth": _without_depth(scenes)}


def _score(detector: Detector, scenes: Sequence[Scene]) -> dict[str, float]:
    separations, on_object = [], []
    for frame, ids in scenes:
        found = detector(frame)
        separations.append(separation(found.labels(), ids))
        if ids.any():
            on_object.append(any(ids[one.inner_point[::-1]] for one in found.objects()[:1]))
    empty = [one["found"] == 0 for one in separations if not one["true"]]
    shares = {
        "first_on_object": float(np.mean(on_object)),
        "left_empty": sum(empty),
        "empty": len(empty),
    }
    return summarise(separations) | shares


def _unhidden(
    detector: Detector, scenes: Sequence[Scene], exact: Sequence[Pixels]
) -> dict[str, float]:
    """The shares of first objects, and of all, that lie free, in scenes that have both kinds."""
    first, every = [], []
    for (frame, ids), millimetres in zip(scenes, exact, strict=True):
        hidden = targets.targets(ids.astype(np.uint16), millimetres[1::2, 1::2] / 1000)[
            ..., targets.HIDDEN
        ]
        points = [one.inner_point for one in detector(frame).objects()]
        free = [bool(ids[y, x] and hidden[y // 2, x // 2] < _UNHIDDEN_BELOW) for x, y in points]
        if any(free) and not all(free):
            first.append(free[0])
            every.append(np.mean(free))
    return {"first": float(np.mean(first)), "all": float(np.mean(every))}


def _in_the_empty_tote(detector: Detector, folder: Path) -> dict[str, int]:
    picture, depth = read_picture(folder / "rgb/empty.png"), read_depth(folder / "depth/empty.png")
    return {
        f"{view}, {way}": len(detector(picture, values, region=region).objects())
        for view, region in (("whole", None), ("filling the frame", _FILLED_BY_THE_TOTE))
        for way, values in (("with depth", depth), ("without depth", None))
    }


def _picking(_: list[str]) -> None:
    store, random = cli.store(FLAGS), np.random.default_rng(0)
    data, pick = store.data_dir, Detector("lmnet-pick")
    learn, test = (
        [(pair.read_frame(), pair.read_ids()) for pair in _pairs(data / "OSD" / part)]
        for part in ("learn", "test")
    )
    totes = labelled_pairs(data / "totes", data / "totes")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "int8.tflite")
        runs.command("export", store, "--model=lmnet-pick", "--precision=int8", f"--out={out}")
        int8, folder = Detector(out), Path(scratch, "scenes")
        runs.command(
            "simulate",
            store,
            f"--out={folder}",
            "--seed=2",
            "--frames=500",
            "--textures=duts:train",
        )
        pairs = _pairs(folder)
        exact = [read_depth(pair.depth) for pair in pairs if pair.depth]
        simulated = [
            (pair.read_frame().with_depth(sensed(depth / 1000, random, 0.5), None), pair.read_ids())
            for pair, depth in zip(pairs, exact, strict=True)
        ]

    def scores(detector: Detector, scenes: Sequence[Scene]) -> dict[str, dict[str, float]]:
        return {way: _score(detector, some) for way, some in _both_ways(scenes).items()}

    measured = {
        "test": {
            "lmnet-pick": scores(pick, test),
            "lmnet-pick-int8": scores(int8, test),
            "lmnet-edge": {"without depth": _score(Detector(), _without_depth(test))},
        },
        "others": {
            "OSD learn": scores(pick, learn),
            "simulated": scores(pick, simulated),
            "totes": {
                "without depth": _score(pick, [(p.read_frame(), p.read_ids()) for p in totes])
            },
        },
        "unhidden": {
            way: _unhidden(pick, some, exact) for way, some in _both_ways(simulated).items()
        },
        "empty_tote": _in_the_empty_tote(pick, data / "tote"),
    }
    results.save("picking", measured)


if __name__ == "__main__":
    cli.run(_picking, FLAGS, __doc__)
