"""Trains, scores and times LMNet's variants, into experiments/results/ablations.json.

python -m experiments.measuring.ablations --data_dir=DIR

Started again, it goes on with its runs. The times need an idle machine.
"""

from functools import partial

import numpy as np
from absl import flags

from experiments import results
from experiments.measuring import runs
from experiments.measuring.turns import in_turns
from lmnet_tf import cli
from lmnet_tf.extras import start_tensorflow
from lmnet_tf.runtime.model_files import keras_path
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.timing import multiply_adds

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)

_ROWS = (
    ("lmnet-bs", 0),
    ("lmnet-msc", 0),
    ("lmnet", 0),
    ("lmnet", 1),
    ("lmnet-1x1", 0),
    ("lmnet-1x1-refine", 0),
    ("lmnet-gma", 0),
)
_PAPER_SIZE = (512, 512)


def _ablations(_: list[str]) -> None:
    start_tensorflow("training")
    from lmnet_tf.deploy.conversion import convert
    from lmnet_tf.models.networks import load

    store, rows, works = cli.store(FLAGS), {}, {}
    for architecture, seed in _ROWS:
        name = f"{architecture}, seed {seed}"
        options = f"--architecture={architecture}", f"--seed={seed}"
        run = runs.train(f"ablation-{architecture}-{seed}", store, "ablation.flags", *options)
        network = Network(convert(load(keras_path(str(run))), size=_PAPER_SIZE), name, 2)
        works[name] = partial(network, np.zeros((*_PAPER_SIZE, 3), np.uint8)), 15
        rows[name] = {
            **runs.on_test_split(runs.maps(name, run), "msra-b", store).tally.summary(),
            "parameters": network.description["parameters"],
            "multiply_adds": multiply_adds(network.content),
        }
    for name, time in in_turns(works).items():
        rows[name]["milliseconds"] = time
    results.save("ablations", rows)


if __name__ == "__main__":
    cli.run(_ablations, FLAGS, __doc__)
