"""Rewrites a network's hard-swish layers so that they survive 8 bits, with the same float result.

An 8-bit tensor has one range for all its channels, and those of a hard-swish differ so much that
the small ones vanish. So each is scaled to one range, and the next convolution scales it back
(after Nagel et al., 2019). The activation is spelled out: XNNPACK has no 8-bit HARD_SWISH.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

from lmnet_tf.models.layers import PoolToBins, Tensor
from lmnet_tf.runtime.framing import Pixels

_LEAST_RANGE = 0.25  # So that a channel that calibration never wakes keeps some room.
_LINEAR = (layers.ZeroPadding2D, PoolToBins, layers.Multiply)


def _ranges(model: keras.Model, calibration: Sequence[Sequence[Pixels]]) -> dict[str, NDArray[Any]]:
    """The largest magnitude of each channel before each hard-swish, by its convolution's name."""
    norms = {x.name for x in model.layers if isinstance(x, layers.BatchNormalization)}
    inputs = {
        layer.name.removesuffix("_act"): layer.input
        for layer in model.layers
        if isinstance(layer, layers.Activation)
        and layer.activation is keras.activations.hard_silu
        and f"{layer.name.removesuffix('_act')}_bn" in norms
    }
    if not inputs:
        return {}
    peaks = {name: keras.ops.max(keras.ops.abs(x), axis=(0, 1, 2)) for name, x in inputs.items()}
    probe = tf.function(keras.Model(model.input, peaks), autograph=False)
    batches = ([tf.constant(x[None], tf.float32) for x in inputs] for inputs in calibration)
    seen = [probe(keras.tree.pack_sequence_as(model.input, batch)) for batch in batches]
    return {name: np.max([one[name] for one in seen], axis=0).clip(_LEAST_RANGE) for name in inputs}


def _per_channel(x: Tensor, factors: NDArray[Any], bias: float, activation: str | None) -> Tensor:
    layer = layers.DepthwiseConv2D(1, activation=activation)
    y = layer(x)
    layer.set_weights([factors.reshape(1, 1, -1, 1), np.full_like(factors, bias)])
    return y


def equalised(model: keras.Model, calibration: Sequence[Sequence[Pixels]]) -> keras.Model:
    ranges = _ranges(model, calibration)
    owed: dict[int, NDArray[Any]] = {}  # By tensor: the factors that restore its channels.

    def restored(x: Tensor) -> Tensor:
        return _per_channel(x, owed[id(x)], 0, None) if id(x) in owed else x

    def call(layer: keras.Operation, x: Tensor, *more: Tensor, **options: Tensor) -> Tensor:
        more, options = keras.tree.map_structure(restored, (more, options))
        if not isinstance(layer, keras.Layer):
            return layer(keras.tree.map_structure(restored, x), *more, **options)
        weights = model.get_layer(layer.name).get_weights()
        name, _, part = layer.name.rpartition("_")
        first = x[0] if isinstance(x, list) else x
        if name in ranges and part == "act":
            y = layers.Multiply(name=layer.name)([x, _per_channel(x, ranges[name], 3, "relu6")])
            owed[id(y)] = ranges[name] / 6
            return y
        if name in ranges and part == "bn":
            weights[:2] = (values / ranges[name] for values in weights[:2])
        elif isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D) and id(x) in owed:
            weights[0] = weights[0] * owed[id(x)][:, None]
        elif not isinstance(layer, _LINEAR):
            x = keras.tree.map_structure(restored, x)
        y = layer(x, *more, **options)
        layer.set_weights(weights)
        if isinstance(layer, _LINEAR) and id(first) in owed:
            owed[id(y)] = owed[id(first)]
        return y

    return keras.models.clone_model(model, call_function=call) if ranges else model
