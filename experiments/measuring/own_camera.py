"""Teaches the small models on frames that have no masks, into experiments/results/own_camera.json.

python -m experiments.measuring.own_camera --data_dir=DIR

DIR holds DAVIS (Perazzi et al., 2016). The first halves of its first five videos stand for a user's
frames. Their second halves are scored, against true masks.
"""

import shutil
import tempfile
from pathlib import Path

from absl import flags

from experiments import results
from experiments.measuring import runs
from lmnet_tf import cli
from lmnet_tf.data.catalog import Store
from lmnet_tf.data.pairs import Pair
from lmnet_tf.parallel import default_threads
from lmnet_tf.scoring.evaluation import evaluate
from lmnet_tf.scoring.metrics import Protocol

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)


def _own_camera(_: list[str]) -> None:
    davis, later = cli.store(FLAGS).data_dir / "DAVIS", []
    with tempfile.TemporaryDirectory() as folder:
        frames, run = Path(folder, "frames"), Path(folder, "run")
        frames.mkdir()
        for video in sorted((davis / "JPEGImages/480p").iterdir())[:5]:
            paths, masks = sorted(video.glob("*.jpg")), davis / "Annotations/480p" / video.name
            for path in paths[: len(paths) // 2]:
                shutil.copy(path, frames / f"{video.name}-{path.name}")
            later += [Pair(str(p), p, masks / f"{p.stem}.png") for p in paths[len(paths) // 2 :]]
        options = f"--images={frames}", "--teacher=lmnet-large", "--init=lmnet-nano", f"--run={run}"
        runs.command("train", Store(davis, Path(folder)), *options)
        models = {"lmnet-nano": "lmnet-nano", "taught": str(run), "lmnet-large": "lmnet-large"}
        scores = {
            name: evaluate(
                runs.maps(name, model), "davis", later, Protocol(stretch=False), default_threads()
            ).tally.summary()
            for name, model in models.items()
        }
        results.save("own_camera", {"frames": len(list(frames.iterdir())), "scores": scores})


if __name__ == "__main__":
    cli.run(_own_camera, FLAGS, __doc__)
