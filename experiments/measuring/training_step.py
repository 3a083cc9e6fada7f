"""For training_speed.py: prints the images a second of "ours" or of "fit"."""

import os
import sys
from collections.abc import Callable
from statistics import median

import numpy as np

from lmnet_tf.extras import start_tensorflow
from lmnet_tf.parallel import cores
from lmnet_tf.runtime.timing import milliseconds
from lmnet_tf.train import FLAGS, recipe_of_flags
from lmnet_tf.training.recipe import Recipe

_STEPS = 10


def _step(way: str, recipe: Recipe) -> Callable[[], object]:
    import keras
    import tensorflow as tf

    from lmnet_tf.training import hardware, learner, losses, sources
    from lmnet_tf.training.freezing import Freezing, encoder_stage

    if way == "ours":  # Before TensorFlow computes anything.
        chosen = hardware.choose(recipe, cores())
    model, stages = sources.starting_model(recipe, None), int(recipe.frozen_stages[-1])
    shape = recipe.batch_size, *model.get_layer("preprocess").size
    random, rate = np.random.default_rng(0), tf.constant(1e-5)
    rgb, masks = (tf.constant(random.integers(0, 256, (*shape, n), np.uint8)) for n in (3, 1))
    if way == "ours":
        step = learner.Learner(model, recipe, chosen, losses.LOSSES[recipe.loss]).stepper(stages)
        return lambda: float(step(((rgb,), masks), rate))

    freezing = Freezing(stages, recipe.frozen_norm)
    for layer in model.layers:
        layer.trainable = freezing.learns(encoder_stage(layer.name))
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
    recipe = recipe_of_flags()
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    start_tensorflow("training")
    print(1000 * recipe.batch_size / median(milliseconds(_step(way, recipe), _STEPS)))


if __name__ == "__main__":
    main()
