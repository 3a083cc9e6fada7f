"""The variables of a run, and the step that changes them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from lmnet_tf.models.layers import Tensor
from lmnet_tf.models.networks import saliency
from lmnet_tf.training import optimizers
from lmnet_tf.training.forward import Forward, Freezing, encoder_stage, weights_of
from lmnet_tf.training.hardware import Hardware
from lmnet_tf.training.losses import total_loss
from lmnet_tf.training.recipe import Recipe

State = dict[str, NDArray[Any]]


def fresh_state(model: keras.Model, recipe: Recipe) -> State:
    """The weights, the optimizer's slots and the step count, before the first step."""
    state = {name: weight.numpy() for name, weight in weights_of(model).items()}
    slots = {
        f"{name}/slot{index}": np.full_like(value, start)
        for name, value in state.items()
        if Freezing().learns(name)
        for index, start in enumerate(optimizers.SLOT_STARTS[recipe.optimizer])
    }
    return {**state, **slots, "step": np.zeros((), np.int64)}


def _assign(variable: Any, value: Tensor) -> None:
    """Sets this replica's copy alone: every replica computes the same value."""
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)


class Learner:
    """Trains a copy of `model`'s weights. On several machines, the chief's `state` is used."""

    def __init__(
        self, model: keras.Model, recipe: Recipe, hardware: Hardware, state: State
    ) -> None:
        self._model, self._recipe, self._hardware = model, recipe, hardware
        with hardware.strategy.scope():
            self._variables = {
                name: tf.Variable(state[name], trainable=False) for name in sorted(state)
            }
        self.predict = tf.function(self._predict, autograph=False)

    @property
    def step(self) -> int:
        return int(self._variables["step"].numpy())

    def state(self) -> State:
        return {name: variable.numpy() for name, variable in self._variables.items()}

    def trained_model(self) -> keras.Model:
        for name, weight in weights_of(self._model).items():
            weight.assign(self._variables[name].numpy())
        return self._model

    def _read(self) -> dict[str, Tensor]:
        return {name: tf.identity(self._variables[name]) for name in weights_of(self._model)}

    def _predict(self, rgb: Tensor) -> Tensor:
        forward = Forward(self._model, self._read(), Freezing(), self._hardware.dtype)
        lanes = tf.split(rgb, self._hardware.lanes)
        return tf.concat([saliency(forward(lane)) for lane in lanes], axis=0)[..., 0]

    def stepper(self, freezing: Freezing) -> Callable[[Any, Tensor], Tensor]:
        """A function that takes a batch and a learning rate, learns, and gives the loss."""
        strategy = self._hardware.strategy

        def step(batch: Any, rate: Tensor) -> Tensor:
            loss = strategy.run(partial(self._replica_step, freezing), (*batch, rate))
            return strategy.experimental_local_results(loss)[0]

        traced: Callable[[Any, Tensor], Tensor] = tf.function(step, autograph=False)
        return traced

    def _replica_step(self, freezing: Freezing, rgb: Tensor, masks: Tensor, rate: Tensor) -> Tensor:
        recipe, variables, lanes = self._recipe, self._variables, self._hardware.lanes
        weights = self._read()
        learning = {name: value for name, value in weights.items() if freezing.learns(name)}
        with tf.GradientTape() as tape:
            tape.watch(learning)
            forward = Forward(self._model, weights, freezing, self._hardware.dtype)
            losses = [
                total_loss(recipe.loss, forward(pictures), tf.cast(truths, tf.float32) / 255)
                for pictures, truths in zip(
                    tf.split(rgb, lanes), tf.split(masks, lanes), strict=True
                )
            ]
            loss = tf.add_n(losses) / lanes
        gradients = tape.gradient(loss, learning)
        statistics = {name: tf.add_n(values) / lanes for name, values in forward.statistics.items()}
        if self._hardware.strategy.num_replicas_in_sync > 1:
            context = tf.distribute.get_replica_context()
            loss, gradients, statistics = context.all_reduce("mean", (loss, gradients, statistics))

        step = variables["step"] + 1
        _assign(variables["step"], step)
        count, encoder_rate = tf.cast(step, tf.float32), rate * recipe.encoder_rate_scale
        for name, gradient in gradients.items():
            if recipe.weight_decay and name.endswith("/kernel"):
                gradient += recipe.weight_decay * weights[name]
            slots = [variables[f"{name}/slot{index}"] for index in range(2)]
            own_rate = rate if encoder_stage(name) is None else encoder_rate
            optimizers.update(recipe, variables[name], slots, gradient, own_rate, count)
        for name, value in statistics.items():
            momentum = self._model.get_layer(name.partition("/")[0]).momentum
            _assign(variables[name], momentum * weights[name] + (1 - momentum) * value)
        return loss
