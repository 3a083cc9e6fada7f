"""Scores the bundled models and the peer on the test sets, into experiments/results/.

python -m experiments.measuring.scores --data_dir=DIR --peer=u2netp.onnx [--parts=edge,int8,lmnet,robot,peer]
"""

import tempfile
from pathlib import Path

from absl import flags

from experiments import results
from experiments.measuring import robot, runs
from experiments.measuring.outlines import boundary_overlap
from experiments.measuring.peer import U2NetP
from lmnet_tf import cli
from lmnet_tf.data.catalog import load_pairs
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.scoring.evaluation import Method

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_string("peer", "", "rembg's u2netp.onnx.", flag_values=FLAGS)
flags.DEFINE_list("parts", "edge,int8,lmnet,robot,peer", "What to measure.", flag_values=FLAGS)

_EDGE_SETS = "ecssd", "duts", "pascal-s"


def _scores(_: list[str]) -> None:
    store = cli.store(FLAGS)
    if "edge" in FLAGS.parts:
        runs.save_scores(runs.maps("lmnet-edge", "lmnet-edge"), store, *_EDGE_SETS)
    if "lmnet" in FLAGS.parts:
        runs.save_scores(runs.maps("lmnet", "lmnet"), store, "msra-b", "ecssd", "pascal-s")
    if "int8" in FLAGS.parts:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "int8.tflite")
            runs.command("export", store, "--model=lmnet-edge", "--precision=int8", f"--out={out}")
            runs.save_scores(runs.maps("lmnet-edge-int8", out), store, "ecssd")
    if "robot" in FLAGS.parts:
        edge = runs.detector("lmnet-edge")
        sets = {name: load_pairs(name, "test", store) for name in _EDGE_SETS}
        ecssd = sets["ecssd"]
        measured = {
            "shares": {
                name: robot.empty_crops(edge, pairs) | robot.objects_found(edge, pairs)
                for name, pairs in sets.items()
            },
            "blank": robot.empty_blanks(edge),
            "faults": robot.camera_faults(edge, ecssd[::2]),
            "smoothing": robot.smoothing(edge, ecssd[::25]),
            "outlines": boundary_overlap(edge, ecssd),
        }
        results.save("robot", measured)
    if "peer" in FLAGS.parts:
        peer = U2NetP(FLAGS.peer, 1)
        method = Method("u2netp", lambda pair: peer.map(read_picture(pair.image).rgb))
        runs.save_scores(method, store, "ecssd")


if __name__ == "__main__":
    cli.run(_scores, FLAGS, __doc__)
