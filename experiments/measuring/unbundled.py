"""Trains and scores a model of the papers that is not bundled, into experiments/results/.

python -m experiments.measuring.unbundled --data_dir=DIR --model=lmnet-paper [--run=DIR]

Started again, it goes on with its run.
"""

import json
from pathlib import Path

from absl import flags
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from experiments import results
from experiments.measuring import runs
from lmnet_tf import cli

# The recipe, and the test sets that its paper reports.
_MODELS = {
    "lmnet-paper": ("lmnet_msrab.flags", ("msra-b", "ecssd", "pascal-s")),
    "gma": ("gma_duts_cpu.flags", ("ecssd", "duts", "pascal-s")),
}

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_enum("model", None, list(_MODELS), "What to train.", required=True, flag_values=FLAGS)
flags.DEFINE_string("run", "", "A run to score as it stands, without training.", flag_values=FLAGS)


def _losses(run: Path) -> list[tuple[int, float]]:
    """Steps, and the mean training loss before each."""
    events = EventAccumulator(str(run / "logs"), {"tensors": 0}).Reload().Tensors("loss")
    return sorted({e.step: round(float(make_ndarray(e.tensor_proto)), 4) for e in events}.items())


def _unbundled(_: list[str]) -> None:
    name, store = FLAGS.model, cli.store(FLAGS)
    recipe, datasets = _MODELS[name]
    run = Path(FLAGS.run) if FLAGS.run else runs.train(name, store, recipe)
    history = json.loads((run / "history.json").read_text())
    results.save(f"learning_{name}", {"losses": _losses(run), "validation": history})
    exported = run / f"{name}.tflite"
    runs.command("export", store, "--tflite", f"--model={run}", f"--out={exported}")
    runs.save_scores(runs.maps(name, exported), store, *datasets)


if __name__ == "__main__":
    cli.run(_unbundled, FLAGS, __doc__)
