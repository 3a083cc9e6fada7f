"""Scores the bundled models and the peer on the test sets, into experiments/results/.

python -m experiments.scores --data_dir=DIR --peer=u2netp.onnx [--parts=edge,int8,lmnet,robot,peer]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from absl import flags

from experiments import results, robot
from experiments.peer import U2NetP
from lmnet_tf import Detector, cli
from lmnet_tf.data.catalog import Store, load_pairs
from lmnet_tf.parallel import default_threads
from lmnet_tf.runtime.pictures import Picture
from lmnet_tf.scoring.evaluation import Method, evaluate, model_maps
from lmnet_tf.scoring.metrics import Protocol

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_string("peer", "", "rembg's u2netp.onnx.", flag_values=FLAGS)
flags.DEFINE_list("parts", "edge,int8,lmnet,robot,peer", "What to measure.", flag_values=FLAGS)


def _scores(_: list[str]) -> None:
    store, threads = Store(Path(FLAGS.data_dir), Path(FLAGS.cache_dir)), default_threads()
    edge = Detector(threads=1, copies=threads)

    def measure(method: Method, *names: str) -> None:
        for name in names:
            evaluation = evaluate(
                method, name, load_pairs(name, "test", store), Protocol(), threads
            )
            results.save(f"score_{method.name}_{name}", evaluation.record())

    if "edge" in FLAGS.parts:
        measure(model_maps("lmnet-edge", edge), "ecssd", "duts", "pascal-s")
    if "lmnet" in FLAGS.parts:
        measure(model_maps("lmnet", Detector("lmnet", 1, threads)), "msra-b", "ecssd", "pascal-s")
    if "int8" in FLAGS.parts:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "int8.tflite")
            options = "--model=lmnet-edge", "--precision=int8", f"--out={out}"
            places = f"--data_dir={store.data_dir}", f"--cache_dir={store.cache_dir}"
            subprocess.run([sys.executable, "-m", "lmnet_tf.export", *options, *places], check=True)
            measure(model_maps("lmnet-edge-int8", Detector(out, 1, threads)), "ecssd")
    if "robot" in FLAGS.parts:
        ecssd = load_pairs("ecssd", "test", store)
        measured = {
            "shares": robot.empty_scenes(edge, ecssd) | robot.objects_found(edge, ecssd),
            "faults": robot.camera_faults(edge, ecssd[::2]),
            "smoothing": robot.smoothing(edge, ecssd[::25]),
        }
        results.save("robot", measured)
    if "peer" in FLAGS.parts:
        peer = U2NetP(FLAGS.peer, 1)
        measure(Method("u2netp", lambda pair: peer.map(Picture(pair.image).rgb)), "ecssd")


if __name__ == "__main__":
    cli.run(_scores, FLAGS, __doc__)
