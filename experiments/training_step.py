"""For training_speed.py: prints one way's images a second, for each line on standard input."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from lmnet_tf.extras import start_tensorflow
from lmnet_tf.train import FLAGS
from lmnet_tf.training.recipe import Recipe

_TURN_SECONDS = 1.5


def _step(way: str, recipe: Recipe) -> Callable[[], object]:
    import keras
    import tensorflow as tf

    # By name, because 0.3.0 has other functions in them.
    hardware, learner, losses, sources = (
        import_module(f"lmnet_tf.training.{name}")
        for name in ("hardware", "learner", "losses", "sources")
    )
    if way != "fit":  # Before TensorFlow computes anything.
        chosen = (
            hardware.choose(recipe) if way == "0.3.0" else hardware.choose(recipe, os.cpu_count())
        )
    model, stages = sources.starting_model(recipe, None), int(recipe.frozen_stages[-1])
    shape = recipe.batch_size, *model.get_layer("preprocess").size
    random, rate = np.random.default_rng(0), tf.constant(1e-5)
    rgb, masks = (tf.constant(random.integers(0, 256, (*shape, n), np.uint8)) for n in (3, 1))
    if way == "0.3.0":
        freezing = learner.Freezing(stages, recipe.frozen_norm)
        learn = learner.Learner(model, recipe, chosen, learner.fresh_state(model, recipe))
        step = learn.stepper(freezing)
        return lambda: float(step((rgb, masks), rate))
    if way == "ours":
        step = learner.Learner(model, recipe, chosen, losses.LOSSES[recipe.loss]).stepper(stages)
        return lambda: float(step(((rgb,), masks), rate))

    freezing = learner.Freezing(stages, recipe.frozen_norm)
    for layer in model.layers:
        layer.trainable = freezing.learns(learner.encoder_stage(layer.name))
    plain = keras.Model(model.input, model.outputs[0])

    def fit() -> None:
        with freezing.statistics_kept(plain):
            plain.fit(batches, verbose=0, shuffle=False)

    batches = tf.data.Dataset.from_tensors((tf.cast(rgb, "float32"), masks / 255))
    with freezing.statistics_kept(plain):
        plain.compile(recipe.optimizer, keras.losses.BinaryCrossentropy(from_logits=True))
    return fit


def main() -> None:
    way = FLAGS(sys.argv)[1]
    values: dict[str, Any] = {field.name: FLAGS[field.name].value for field in fields(Recipe)}
    values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
    if values["architecture"]:
        values["init"] = ""
    recipe = Recipe(**values)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    start_tensorflow("training")
    step = _step(way, recipe)
    for _ in range(2):
        step()
    print(flush=True)
    for _ in sys.stdin:
        start, steps = time.perf_counter(), 0
        while (seconds := time.perf_counter() - start) < _TURN_SECONDS:
            step()
            steps += 1
        print(steps * recipe.batch_size / seconds, flush=True)


if __name__ == "__main__":
    main()
