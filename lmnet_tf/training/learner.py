"""A Keras model with its optimizers, and the step that trains it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from lmnet_tf.models.networks import Outputs, variables_of
from lmnet_tf.training.freezing import Freezing, encoder_stage
from lmnet_tf.training.hardware import Hardware
from lmnet_tf.training.losses import Loss
from lmnet_tf.training.optimizers import make_optimizer, slots
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.schedule import Schedule
from lmnet_tf.training.swapping import faster

# The model's variables by name, two slots of the optimizer for each that learns, and "step".
State = dict[str, NDArray[np.generic]]
Inputs = Sequence[tf.Tensor]  # One for each of the model's.
Batch = tuple[Inputs, tf.Tensor]


class Learner:
    """Trains `model`, a copy of `start` on the hardware's devices.

    Each encoder stage has its own optimizer, so that one that is unfrozen late counts from there.
    """

    def __init__(self, start: keras.Model, recipe: Recipe, hardware: Hardware, loss: Loss) -> None:
        self._recipe, self._hardware, self._loss = recipe, hardware, loss
        self._weights: dict[int | None, dict[str, keras.Variable]] = defaultdict(dict)
        with hardware.strategy.scope():
            self.model = keras.models.clone_model(start, recursive=True)
            self._variables = variables_of(self.model)
            for name, variable in variables_of(start).items():
                self._variables[name].assign(variable.numpy())
                if variable.trainable:
                    self._weights[encoder_stage(name)][name] = self._variables[name]
            self._optimizers = {
                stage: make_optimizer(recipe, list(weights.values()))
                for stage, weights in self._weights.items()
            }
            self._variables["step"] = keras.Variable(0, dtype="int64", trainable=False)
        for stage, optimizer in self._optimizers.items():
            for name, pair in zip(self._weights[stage], slots(optimizer), strict=True):
                self._variables |= {f"{name}/slot{index}": slot for index, slot in enumerate(pair)}
        self._fast = faster(self.model, hardware.precision)
        self.predict: Callable[[Inputs], Outputs] = tf.function(self._predict, autograph=False)

    @property
    def step(self) -> int:
        return int(self._variables["step"].numpy())

    def state(self) -> State:
        return {name: np.asarray(variable.numpy()) for name, variable in self._variables.items()}

    def restore(self, state: State, schedule: Schedule) -> None:
        """Takes up `state`, which may be empty. On several machines, the chief's is used."""
        for name, variable in self._variables.items():
            variable.assign(self._hardware.from_chief(state.get(name, variable.numpy())))
        phases = schedule.phases(stop=self.step)
        for stage, optimizer in self._optimizers.items():
            learnt = (p for p in phases if self.freezing(p.frozen_stages).learns(stage))
            optimizer.iterations.assign(sum(len(phase.steps) for phase in learnt))

    def freezing(self, stages: int) -> Freezing:
        return Freezing(stages, self._recipe.frozen_norm)

    def _lanes(self, tensors: Inputs) -> list[Inputs]:
        return list(zip(*(tf.split(x, self._hardware.lanes) for x in tensors), strict=True))

    def _forward(self, inputs: Inputs, training: bool) -> Outputs:
        wide = keras.tree.pack_sequence_as(
            self.model.input, [tf.cast(x, tf.float32) for x in inputs]
        )
        outputs = keras.tree.flatten(self._fast(wide, training=training))
        names = self.model.output_names
        return {name: tf.cast(y, tf.float32) for name, y in zip(names, outputs, strict=True)}

    def _predict(self, inputs: Inputs) -> Outputs:
        lanes = [self._forward(lane, training=False) for lane in self._lanes(inputs)]
        return {name: tf.concat([lane[name] for lane in lanes], axis=0) for name in lanes[0]}

    def stepper(self, frozen_stages: int) -> Callable[[Batch, tf.Tensor], tf.Tensor]:
        """A function that takes a batch and a learning rate, learns, and gives the loss."""
        strategy, freezing = self._hardware.strategy, self.freezing(frozen_stages)

        def step(batch: Batch, rate: tf.Tensor) -> tf.Tensor:
            for stage, optimizer in self._optimizers.items():
                scale = 1 if stage is None else self._recipe.encoder_rate_scale
                optimizer.learning_rate = rate * scale
            self._variables["step"].assign_add(1)
            with freezing.statistics_kept(self.model):
                loss = strategy.run(partial(self._replica_step, freezing), batch)
            return strategy.reduce("sum", loss, axis=None)

        return tf.function(step, autograph=False)

    def _replica_step(self, freezing: Freezing, inputs: Inputs, truths: tf.Tensor) -> tf.Tensor:
        learning = {s: weights for s, weights in self._weights.items() if freezing.learns(s)}
        watched = {name: w.value for weights in learning.values() for name, w in weights.items()}
        replicas = self._hardware.strategy.num_replicas_in_sync
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(watched)
            losses = [
                self._loss(self._forward(lane, training=True), truth) + sum(self._fast.losses)
                for *lane, truth in self._lanes([*inputs, truths])
            ]
            # Keras adds up the replicas' gradients.
            loss = tf.add_n(losses) / (len(losses) * replicas)
        gradients = tape.gradient(loss, watched, unconnected_gradients="zero")
        if decay := self._recipe.weight_decay / replicas:
            for name in watched:
                if name.partition("#")[0].endswith("/kernel"):
                    gradients[name] += decay * watched[name]
        for stage, weights in learning.items():
            self._optimizers[stage].apply([gradients[name] for name in weights])
        if replicas > 1:
            self._share_statistics()
        return loss

    def _share_statistics(self) -> None:
        """Keras leaves each replica with the statistics of its own examples."""
        moving = [v for name, v in variables_of(self.model).items() if "/moving_" in name]
        own = [tf.identity(variable.value) for variable in moving]
        means = tf.distribute.get_replica_context().all_reduce("mean", own)
        for variable, mean in zip(moving, means, strict=True):
            variable.assign(mean)
