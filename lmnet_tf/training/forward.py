"""Runs a Keras network's graph on TensorFlow's fastest training kernels.

The Keras model stays the definition, and what is saved. Here, frozen BatchNorm is folded into the
kernel before it, so it never touches the activations; live BatchNorm is one fused operation; and
1x1 convolutions are matrix products.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from lmnet_tf.models.layers import Tensor
from lmnet_tf.models.networks import Outputs
from lmnet_tf.training.kernels import convolve

Weights = Mapping[str, Tensor]  # By "<layer>/<weight>".


def weights_of(model: keras.Model) -> dict[str, Any]:
    return {f"{layer.name}/{w.name}": w for layer in model.layers for w in layer.weights}


def encoder_stage(name: str) -> int | None:
    """The encoder stage that a layer or weight belongs to, if any."""
    found = re.match(r"encoder_(\d+)", name)
    return int(found[1]) if found else None


@dataclass(frozen=True)
class Freezing:
    """How many encoder stages do not learn, and where BatchNorm keeps its statistics."""

    stages: int = 0
    norm: str = "all"

    def learns(self, name: str) -> bool:
        stage = encoder_stage(name)
        return "/moving_" not in name and (stage is None or stage >= self.stages)

    def folds(self, name: str) -> bool:
        in_encoder = encoder_stage(name) is not None
        return (
            self.norm == "all" or not self.learns(name) or (self.norm == "encoder" and in_encoder)
        )


class Forward:
    """The network as a function of its weights. One instance serves all lanes of one step."""

    def __init__(
        self, model: keras.Model, weights: Weights, freezing: Freezing, dtype: Any
    ) -> None:
        self._model, self._weights, self._dtype = model, weights, dtype
        self._layers = {layer.name: layer for layer in model.layers}
        self._convolutions: dict[str, tuple[Tensor, Tensor | None, Any]] = {}
        self._absorbed: set[str] = set()
        self.statistics: dict[str, list[Tensor]] = {}  # Of each lane, by the weight they update.
        for name, layer in self._layers.items():
            if isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D):
                self._prepare(layer, f"{name}_bn" in self._layers and freezing.folds(name))

    def _norm_weights(self, name: str) -> list[Tensor]:
        parts = ("gamma", "beta", "moving_mean", "moving_variance")
        return [self._weights[f"{name}/{part}"] for part in parts]

    def _prepare(self, layer: Any, fold: bool) -> None:
        name, activation = layer.name, layer.activation
        kernel, bias = self._weights[f"{name}/kernel"], self._weights.get(f"{name}/bias")
        if fold:
            gamma, beta, mean, variance = self._norm_weights(f"{name}_bn")
            scale = gamma * tf.math.rsqrt(variance + self._layers[f"{name}_bn"].epsilon)
            kernel = kernel * (
                scale[:, None] if isinstance(layer, layers.DepthwiseConv2D) else scale
            )
            bias = beta - mean * scale
            self._absorbed |= {f"{name}_bn", f"{name}_act"}
            activation = self._layers.get(f"{name}_act", layer).activation
        bias = None if bias is None else tf.cast(bias, self._dtype)
        self._convolutions[name] = tf.cast(kernel, self._dtype), bias, activation

    def _apply(self, layer: Any, x: Any) -> Tensor:
        if layer.name in self._absorbed:
            return x
        if layer.name in self._convolutions:
            return convolve(tf.cast(x, self._dtype), layer, *self._convolutions[layer.name])
        if isinstance(layer, layers.BatchNormalization):
            gamma, beta, *_ = self._norm_weights(layer.name)
            y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
                x, gamma, beta, epsilon=layer.epsilon
            )
            for part, value in (("moving_mean", mean), ("moving_variance", variance)):
                self.statistics.setdefault(f"{layer.name}/{part}", []).append(value)
            return y
        if layer.name == "logits":
            x = [tf.cast(x[0], tf.float32), x[1]]
        return layer.call(x)

    def __call__(self, rgb: Tensor) -> Outputs:
        """The network's outputs, in float32."""
        values = {id(self._model.inputs[0]): tf.cast(rgb, tf.float32)}
        for layer in self._model.layers[1:]:
            inputs = keras.tree.map_structure(lambda tensor: values[id(tensor)], layer.input)
            values[id(layer.output)] = self._apply(layer, inputs)
        outputs = zip(self._model.output_names, self._model.outputs, strict=True)
        return {name: tf.cast(values[id(output)], tf.float32) for name, output in outputs}
