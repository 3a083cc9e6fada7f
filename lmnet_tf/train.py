"""Trains a model. Started again, a run goes on from its last checkpoint.

python -m lmnet_tf.train --images=DIR (--masks=DIR | --labels=PATH [--depth=DIR] | --teacher=M)
python -m lmnet_tf.train --flagfile=experiments/lmnet_msrab.flags [--run=DIR] [--data_dir=DIR]
"""

import os
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from absl import flags

from lmnet_tf import cli
from lmnet_tf.extras import start_tensorflow
from lmnet_tf.parallel import cores
from lmnet_tf.training.recipe import Recipe

FLAGS = flags.FlagValues()
flags.DEFINE_string(
    "run", None, "Run folder. Default: runs/<name>-<recipe's hash>.", flag_values=FLAGS
)
cli.define_store(FLAGS)
cli.define_threads(FLAGS, limit="")
flags.DEFINE_string(
    "imagenet_file",
    None,
    "Local copy of the pretrained encoder's model.safetensors.",
    flag_values=FLAGS,
)
flags.DEFINE_float("checkpoint_seconds", 120, "Time between checkpoints.", flag_values=FLAGS)

_DEFINE: dict[type, Callable[..., object]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
    tuple: flags.DEFINE_list,
}
for _field in fields(Recipe):
    _choices = ", ".join(_field.metadata["choices"])
    _meaning = _field.metadata["help"] + (f" From: {_choices}." if _choices else "")
    _default = list(_field.default) if isinstance(_field.default, tuple) else _field.default
    _DEFINE[type(_field.default)](_field.name, _default, _meaning, flag_values=FLAGS)


def recipe_of_flags() -> Recipe:
    values: dict[str, Any] = {field.name: FLAGS[field.name].value for field in fields(Recipe)}
    values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
    return Recipe(**values)


def _train(_: list[str]) -> None:
    recipe = recipe_of_flags()
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    start_tensorflow("training")
    from lmnet_tf.training.hardware import LOST_WORKER
    from lmnet_tf.training.run import Places, Run

    places = Places(
        run=FLAGS.run and Path(FLAGS.run),
        store=cli.store(FLAGS),
        imagenet_file=FLAGS.imagenet_file and Path(FLAGS.imagenet_file),
        checkpoint_seconds=FLAGS.checkpoint_seconds,
        threads=FLAGS.threads or cores(),
    )
    try:
        Run(recipe, places).train()
    except LOST_WORKER:
        if "TF_CONFIG" not in os.environ:
            raise
        # A TensorFlow cluster cannot take a worker back, so each survivor starts afresh and waits.
        print("lost a worker; waiting for it, to go on from the last checkpoint", flush=True)
        os.execv(sys.executable, sys.orig_argv)


def main() -> None:
    cli.run(_train, FLAGS, __doc__)


if __name__ == "__main__":
    main()
