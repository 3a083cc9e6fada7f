"""Keras's optimizers, set as the recipes mean them, and Muon for convolutions."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from lmnet_tf.training.recipe import Recipe

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM = 0.95
_NARROWEST = 16  # Of the kernels that Muon takes.
_ADAM_RMS = 0.2  # Of Adam's usual step, so that both take one rate (Liu et al., 2025).


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """With the same singular vectors, and singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return tf.transpose(orthogonalised(tf.transpose(matrix)))
    x, (a, b, c) = matrix / (tf.norm(matrix) + 1e-12), _NEWTON_SCHULZ
    # Each step multiplies by a polynomial in the small square x x', so only that is followed.
    square = tf.matmul(x, x, transpose_b=True)
    product = unit = tf.eye(x.shape[0])
    for _ in range(_NEWTON_SCHULZ_STEPS):
        factor = a * unit + b * square + c * square @ square
        product, square = factor @ product, factor @ square @ factor
    return product @ x


class Muon(keras.optimizers.Adam):
    """Kernels step along their orthogonalised momentum (Jordan et al., 2024); the rest as in Adam.

    Keras's own Muon leaves every convolution to Adam.
    """

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, rate: tf.Tensor) -> None:
        if len(variable.shape) < 2 or min(variable.shape[-2:]) < _NARROWEST:
            super().update_step(gradient, variable, rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, _MOMENTUM * momentum + gradient)
        ahead = tf.reshape(gradient + _MOMENTUM * momentum, (-1, variable.shape[-1]))
        step = orthogonalised(ahead) * (rate * _ADAM_RMS * max(ahead.shape) ** 0.5)
        self.assign_sub(variable, tf.reshape(step, variable.shape))


def make_optimizer(recipe: Recipe, weights: Sequence[keras.Variable]) -> keras.Optimizer:
    if recipe.optimizer == "rmsprop":
        optimizer = keras.optimizers.RMSprop(rho=0.9, momentum=0.9, epsilon=1.0)
    else:
        kind = Muon if recipe.optimizer == "muon" else keras.optimizers.Adam
        optimizer = kind(beta_2=recipe.beta2, epsilon=1e-8)
    optimizer.build(weights)
    if recipe.optimizer == "rmsprop":
        # As in TensorFlow 1, which the LMNet paper used.
        for _, squares in slots(optimizer):
            squares.assign(keras.ops.ones(squares.shape))
    return optimizer


def slots(optimizer: keras.Optimizer) -> list[tuple[keras.Variable, keras.Variable]]:
    """For each weight, its momentum and its mean of squared gradients."""
    return list(zip(optimizer._momentums, optimizer._velocities, strict=True))
