"""Scores the bundled saliency models and the peer on the test sets, into experiments/results/.

python -m experiments.measuring.scores --data_dir=DIR --peer=u2netp.onnx [--models=lmnet-nano,...]
"""

import tempfile
from pathlib import Path

from absl import flags

from experiments import results
from experiments.measuring import outlines, robot, runs
from experiments.measuring.peer import U2NetP
from lmnet_tf import cli
from lmnet_tf.data.catalog import Store, load_pairs
from lmnet_tf.data.pairs import Pair
from lmnet_tf.media.masks import OBJECT_ABOVE
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.scoring.evaluation import Method

_USUAL = "ecssd", "duts", "pascal-s"
# The sets that each is scored on, and those on which it is tried as a robot would use it.
_MODELS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "lmnet-edge": (_USUAL, _USUAL),
    "lmnet-nano": (_USUAL, _USUAL),
    "lmnet-large": (_USUAL, ("ecssd",)),
    "lmnet": (("msra-b", "ecssd", "pascal-s"), ()),
}
_IN_INT8 = "lmnet-edge", "lmnet-nano"

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_string("peer", "", "rembg's u2netp.onnx.", flag_values=FLAGS)
flags.DEFINE_list("models", [*_MODELS, "u2netp"], "What to score.", flag_values=FLAGS)


def _on_a_robot(name: str, store: Store, datasets: tuple[str, ...]) -> None:
    detector = runs.detector(name)
    sets = {dataset: load_pairs(dataset, "test", store) for dataset in datasets}
    measured = {
        "shares": {
            dataset: robot.empty_crops(detector, pairs) | robot.objects_found(detector, pairs)
            for dataset, pairs in sets.items()
        },
        "blank": robot.empty_blanks(detector),
        "outlines": outlines.both_enlargings(detector, sets["ecssd"]),
    }
    if name in _IN_INT8:
        measured["faults"] = robot.camera_faults(detector, sets["ecssd"][::2])
    if name == "lmnet-edge":
        measured["smoothing"] = robot.smoothing(detector, sets["ecssd"][::25])
    results.save(f"robot_{name}", measured)


def _ours(name: str, store: Store) -> None:
    scored, tried = _MODELS[name]
    runs.save_scores(runs.maps(name, name), store, *scored)
    if name in _IN_INT8:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "int8.tflite")
            runs.command("export", store, f"--model={name}", "--precision=int8", f"--out={out}")
            runs.save_scores(runs.maps(f"{name}-int8", out), store, "ecssd")
    if tried:
        _on_a_robot(name, store, tried)


def _peer(store: Store) -> None:
    peer, overlaps = U2NetP(FLAGS.peer, 1), {}

    def map_of(pair: Pair) -> Pixels:
        levels = peer.map(read_picture(pair.image).rgb)
        overlaps[pair.name] = outlines.boundary_iou(levels > OBJECT_ABOVE, pair)
        return levels

    runs.save_scores(Method("u2netp", map_of), store, "ecssd")
    results.save("outlines_u2netp", sum(overlaps.values()) / len(overlaps))


def _scores(_: list[str]) -> None:
    store = cli.store(FLAGS)
    for name in FLAGS.models:
        _peer(store) if name == "u2netp" else _ours(name, store)


if __name__ == "__main__":
    cli.run(_scores, FLAGS, __doc__)
