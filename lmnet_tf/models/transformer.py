"""DINOv2-small (Oquab et al., 2024), and the transformer block that it is made of.

It departs from the original in three ways that change no result: query, key and value are one
product, each LayerScale is folded into the product before it, and there is no mask token.
"""

from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from lmnet_tf.models.layers import Shape, Tensor

PATCH = 14
STRIDE = 16
# The blocks in each encoder stage after the stem. By default, the last stage alone learns.
STAGES = (3, 3, 5, 1)
_WIDTH, _HEADS = 384, 6
_POSITIONS = 37  # Along each side of the learnt grid.


@keras.saving.register_keras_serializable("lmnet_tf")
class FitPatches(keras.layers.Layer):
    """Shrinks a picture so that one patch stands for `STRIDE` of its pixels."""

    def call(self, x: Tensor) -> Tensor:
        return ops.image.resize(x, [side // STRIDE * PATCH for side in x.shape[1:3]])

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, None, shape[3])


@keras.saving.register_keras_serializable("lmnet_tf")
class Tokens(keras.layers.Layer):
    """Adds each patch's position, and lays the grid out in a row behind the class token."""

    def build(self, shape: Shape) -> None:
        self.first = self.add_weight((1, 1, shape[3]), "zeros", name="first")
        self.positions = self.add_weight((_POSITIONS**2, shape[3]), "zeros", name="positions")

    def call(self, x: Tensor) -> Tensor:
        # OpenCV's cubic weights are PyTorch's; those of Keras are not.
        unit = np.eye(_POSITIONS, dtype=np.float32)
        rows, columns = (
            cv2.resize(unit, (_POSITIONS, side), interpolation=cv2.INTER_CUBIC)
            for side in x.shape[1:3]
        )
        grid = ops.matmul(rows, ops.reshape(self.positions, (_POSITIONS, -1)))
        grid = ops.matmul(columns, ops.reshape(grid, (len(rows), _POSITIONS, -1)))
        patches = ops.reshape(x + grid, (-1, len(rows) * len(columns), x.shape[3]))
        return ops.concatenate([ops.tile(self.first, (ops.shape(x)[0], 1, 1)), patches], axis=1)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, shape[3])


@keras.saving.register_keras_serializable("lmnet_tf")
class GridLike(keras.layers.Layer):
    """Drops the class token of the first input, and lays the rest out as the second is."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        tokens, like = inputs
        return ops.reshape(tokens[:, 1:], (-1, *like.shape[1:3], tokens.shape[2]))

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[1][:3], shapes[0][2])


@keras.saving.register_keras_serializable("lmnet_tf")
class Attend(keras.layers.Layer):
    """Attention, on tokens that hold their queries, keys and values side by side."""

    def __init__(self, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def call(self, x: Tensor) -> Tensor:
        count, width = x.shape[1], x.shape[2] // 3
        depth = width // self.heads
        apart = ops.transpose(ops.reshape(x, (-1, count, 3 * self.heads, depth)), (0, 2, 1, 3))
        queries, keys, values = ops.split(apart, 3, axis=1)  # (batch, heads, count, depth)
        weights = ops.softmax(ops.matmul(queries * depth**-0.5, ops.swapaxes(keys, 2, 3)))
        return ops.reshape(ops.swapaxes(ops.matmul(weights, values), 1, 2), (-1, count, width))

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:2], shape[2] and shape[2] // 3)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heads": self.heads}


def normalise(x: Tensor, name: str) -> Tensor:
    return layers.LayerNormalization(epsilon=1e-6, name=name)(x)


def block(x: Tensor, heads: int, name: str, expansion: int = 4) -> Tensor:
    """Attention and then a perceptron, each on normalised tokens and added to them."""
    width = x.shape[-1]
    y = layers.Dense(3 * width, name=f"{name}_qkv")(normalise(x, f"{name}_norm1"))
    x = layers.Add()([x, layers.Dense(width, name=f"{name}_attended")(Attend(heads)(y))])
    y = layers.Dense(expansion * width, "gelu", name=f"{name}_fc1")(normalise(x, f"{name}_norm2"))
    return layers.Add()([x, layers.Dense(width, name=f"{name}_fc2")(y)])


def dinov2_small(x: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The grid of patches, and the tokens after each block."""
    patches = layers.Conv2D(_WIDTH, PATCH, PATCH, name="encoder_0_0_patches")(x)
    x, features = Tokens(name="encoder_0_0_tokens")(patches), []
    for stage, count in enumerate(STAGES, start=1):
        for index in range(count):
            features.append(x := block(x, _HEADS, f"encoder_{stage}_{index}"))
    return patches, features
