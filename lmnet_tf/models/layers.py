"""Layers without weights that let one saved network run at any input size."""

from typing import Any

import keras
import numpy as np
from keras import ops

Tensor = Any
Shape = tuple[int | None, ...]

_IMAGENET_MEAN = (123.675, 116.28, 103.53)
_IMAGENET_DEVIATION = (58.395, 57.12, 57.375)


@keras.saving.register_keras_serializable("lmnet_tf")
class Preprocess(keras.layers.Layer):
    """Normalises RGB 0..255, and records how pictures are to be framed for this network."""

    def __init__(self, size: tuple[int, int], framing: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = (size[0], size[1])
        self.framing = framing

    def call(self, rgb: Tensor) -> Tensor:
        # One convolution: XNNPACK is slow to broadcast a subtraction and a product over 3 channels.
        scale = 1 / np.array(_IMAGENET_DEVIATION, np.float32)
        return ops.conv(rgb, np.diag(scale)[None, None]) - scale * np.array(_IMAGENET_MEAN, "f4")

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "size": self.size, "framing": self.framing}


@keras.saving.register_keras_serializable("lmnet_tf")
class ResizeLike(keras.layers.Layer):
    """Resizes the first input bilinearly to the height and width of the second."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        x, like = inputs
        return ops.cast(ops.image.resize(x, ops.shape(like)[1:3]), x.dtype)

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[1][:3], shapes[0][3])


@keras.saving.register_keras_serializable("lmnet_tf")
class PoolToBins(keras.layers.Layer):
    """Averages over a grid of at most `bins` x `bins` cells.

    It halves bilinearly, because XNNPACK has no 8-bit average pooling. That is the exact average
    where a side is `bins` times a power of two, and close to it elsewhere.
    """

    def __init__(self, bins: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bins = bins

    def call(self, x: Tensor) -> Tensor:
        if self.bins == 1:
            return ops.mean(x, axis=(1, 2), keepdims=True)
        while max(x.shape[1:3]) > self.bins:
            size = [min(side, max(self.bins, side // 2)) for side in x.shape[1:3]]
            x = ops.cast(ops.image.resize(x, size), x.dtype)
        return x

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, None, shape[3])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "bins": self.bins}


@keras.saving.register_keras_serializable("lmnet_tf")
class ChannelGroup(keras.layers.Layer):
    """One of `groups` equal runs of channels."""

    def __init__(self, index: int, groups: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.index = index
        self.groups = groups

    def call(self, x: Tensor) -> Tensor:
        width = x.shape[-1] // self.groups
        return x[:, :, :, self.index * width : (self.index + 1) * width]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "index": self.index, "groups": self.groups}


@keras.saving.register_keras_serializable("lmnet_tf")
class ChannelShuffle(keras.layers.Layer):
    """Interleaves `groups` equal runs of channels (Zhang et al., 2018)."""

    def __init__(self, groups: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.groups = groups

    def call(self, x: Tensor) -> Tensor:
        _, height, width, channels = x.shape
        grouped = ops.reshape(x, (-1, height * width, self.groups, channels // self.groups))
        return ops.reshape(ops.transpose(grouped, (0, 1, 3, 2)), (-1, height, width, channels))

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "groups": self.groups}


@keras.saving.register_keras_serializable("lmnet_tf")
class PixelShuffle(keras.layers.Layer):
    """Lays each four channels out as 2x2 pixels."""

    def call(self, x: Tensor) -> Tensor:
        return ops.depth_to_space(x, 2)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, None, shape[3] and shape[3] // 4)
