"""Swaps the layers that we know for faster equals on the same variables. The rest stay Keras's."""

from collections import Counter

import keras
from keras import layers

from lmnet_tf.models import layers as ours
from lmnet_tf.models import transformer
from lmnet_tf.training import kernels
from lmnet_tf.training.fused import FusedConvolution, FusedDense

# They have no variables, and lose nothing in bfloat16.
_NARROW = (
    layers.Activation,
    layers.Add,
    layers.Concatenate,
    layers.MaxPooling2D,
    layers.Multiply,
    layers.ZeroPadding2D,
    ours.ChannelGroup,
    ours.ChannelShuffle,
    ours.PixelShuffle,
    ours.PoolToBins,
    ours.ResizeLike,
    transformer.Attend,
    transformer.GridLike,
)


def _followers(model: keras.Model) -> dict[str, keras.Layer]:
    """By a layer's name, the layer that alone reads its output, where neither is shared."""
    nodes = [node for level in model._nodes_by_depth.values() for node in level]
    calls = Counter(node.operation.name for node in nodes)
    readers = Counter(id(x) for node in nodes for x in node.input_tensors)
    readers.update(map(id, model.outputs))
    makers = {id(x): node.operation.name for node in nodes for x in node.output_tensors}
    return {
        makers[id(x)]: node.operation
        for node in nodes
        for x in node.input_tensors
        if readers[id(x)] == calls[makers[id(x)]] == calls[node.operation.name] == 1
    }


def _is_plain_norm(layer: keras.Layer) -> bool:
    return (
        type(layer) is layers.BatchNormalization
        and layer.axis in (-1, 3)
        and layer.epsilon >= 1e-5  # The least that the fused operation takes.
        and layer.center
        and layer.scale
        and not (layer.renorm or layer.synchronized or layer.activity_regularizer)
    )


def faster(model: keras.Model, precision: str) -> keras.Model:
    """A model that computes what `model` does, from its variables, mostly in `precision`."""
    followers = _followers(model)
    swapped: dict[str, keras.Layer | None] = {}  # None: a part of the layer before it.
    for layer in model.layers:
        if kernels.covers(layer):
            last, norm, activation = layer, None, layer.activation
            if activation is keras.activations.linear:
                if _is_plain_norm(followers.get(layer.name, layer)):
                    last = norm = followers[layer.name]
                    swapped[norm.name] = None
                after = followers.get(last.name, layer)
                if type(after) is layers.Activation and not after.activity_regularizer:
                    activation, swapped[after.name] = after.activation, None
            swapped[layer.name] = FusedConvolution(layer, norm, activation, precision)
        elif type(layer) is layers.Dense and layer.use_bias and not layer.activity_regularizer:
            swapped[layer.name] = FusedDense(layer, precision)
        elif type(layer) in _NARROW and layer.name not in (*swapped, *model.output_names):
            swapped[layer.name] = layer.from_config(layer.get_config() | {"dtype": precision})

    def call(layer: keras.Operation, *inputs: ours.Tensor, **options: object) -> ours.Tensor:
        stand_in = swapped.get(layer.name, layer)
        return inputs[0] if stand_in is None else stand_in(*inputs, **options)

    return keras.models.clone_model(model, clone_function=lambda same: same, call_function=call)
