"""Keras's optimizers, set as the recipes mean them."""

from collections.abc import Sequence

import keras

from lmnet_tf.training.recipe import Recipe


def make_optimizer(recipe: Recipe, weights: Sequence[keras.Variable]) -> keras.Optimizer:
    if recipe.optimizer == "adam":
        optimizer = keras.optimizers.Adam(beta_2=recipe.beta2, epsilon=1e-8)
    else:
        optimizer = keras.optimizers.RMSprop(rho=0.9, momentum=0.9, epsilon=1.0)
    optimizer.build(weights)
    if recipe.optimizer == "rmsprop":
        # As in TensorFlow 1, which the LMNet paper used.
        for _, squares in slots(optimizer):
            squares.assign(keras.ops.ones(squares.shape))
    return optimizer


def slots(optimizer: keras.Optimizer) -> list[tuple[keras.Variable, keras.Variable]]:
    """For each weight, its momentum and its mean of squared gradients."""
    return list(zip(optimizer._momentums, optimizer._velocities, strict=True))
