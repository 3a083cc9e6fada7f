"""Convolutions and activations, put so that oneDNN runs them and their gradients on fast paths."""

from collections.abc import Callable
from typing import TypeAlias

import keras
import tensorflow as tf
from keras import layers

Convolution: TypeAlias = layers.Conv2D | layers.DepthwiseConv2D
Activation = Callable[[tf.Tensor], tf.Tensor]
_Gradients = Callable[[tf.Tensor], tf.Tensor | tuple[tf.Tensor, ...]]


def covers(layer: keras.Layer) -> bool:
    """Whether `convolve` does all that `layer` does. A subclass may do anything, so it does not."""
    if type(layer) not in (layers.Conv2D, layers.DepthwiseConv2D):
        return False
    if layer.data_format != "channels_last" or layer.activity_regularizer:
        return False
    if isinstance(layer, layers.Conv2D):
        return layer.groups == 1 and layer.dilation_rate == (1, 1)
    square = all(len(set(p)) == 1 for p in (layer.kernel_size, layer.strides, layer.dilation_rate))
    centred = layer.padding == "same" and layer.strides == (1, 1) and layer.kernel_size[0] % 2 == 1
    strided = layer.padding == "valid" and layer.strides != (1, 1)
    return square and layer.depth_multiplier == 1 and (centred or strided)


def _kernel_gradient(
    x: tf.Tensor, dy: tf.Tensor, shape: tf.TensorShape, strides: tuple[int, ...], padding: str
) -> tf.Tensor:
    """Of a depthwise convolution. oneDNN is fast up to 3 columns, so 5 are done as two parts."""
    if shape[1] != 5:
        return tf.nn.depthwise_conv2d_backprop_filter(x, shape, dy, strides, padding)
    if padding == "SAME":
        x = tf.pad(x, ((0, 0), (2, 2), (2, 2), (0, 0)))
    left, right = (
        tf.nn.depthwise_conv2d_backprop_filter(part, (5, 3, *shape[2:]), dy, strides, "VALID")
        for part in (x[:, :, :-2], x[:, :, 2:])
    )
    return tf.concat([left, right[:, 1:]], axis=1)


def _depthwise(x: tf.Tensor, kernel: tf.Tensor, layer: layers.DepthwiseConv2D) -> tf.Tensor:
    strides, padding = (1, *layer.strides, 1), layer.padding.upper()
    rate = layer.dilation_rate[0]
    if rate > 1:
        # A dilated convolution is an ordinary one on each of the interleaved grids.
        pads, crops = tf.required_space_to_batch_paddings(x.shape[1:3], (rate, rate))
        pads, crops = tf.get_static_value(pads), tf.get_static_value(crops)
        x = tf.space_to_batch(x, (rate, rate), pads)

    @tf.custom_gradient
    def slide(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, _Gradients]:
        def gradients(dy: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            d_kernel = _kernel_gradient(x, dy, kernel.shape, strides, padding)
            # oneDNN's own input gradient is ten times slower in bfloat16 than either of these.
            if layer.strides == (1, 1):
                return tf.nn.depthwise_conv2d(dy, kernel[::-1, ::-1], strides, padding), d_kernel
            wide = tf.cast(kernel, tf.float32), tf.cast(dy, tf.float32)
            dx = tf.nn.depthwise_conv2d_backprop_input(x.shape, *wide, strides, padding)
            return tf.cast(dx, x.dtype), d_kernel

        return tf.nn.depthwise_conv2d(x, kernel, strides, padding), gradients

    y = slide(x, kernel)
    return tf.batch_to_space(y, (rate, rate), crops) if rate > 1 else y


# XLA is slow at convolutions on a CPU, but makes one pass of what would be several.
@tf.function(jit_compile=True, autograph=False)
def _hard_swish_value(x: tf.Tensor) -> tf.Tensor:
    wide = tf.cast(x, tf.float32)
    return tf.cast(wide * tf.nn.relu6(wide + 3) * (1 / 6), x.dtype)


@tf.function(jit_compile=True, autograph=False)
def _hard_swish_gradient(x: tf.Tensor, dy: tf.Tensor) -> tf.Tensor:
    wide = tf.cast(x, tf.float32)
    slope = tf.where(wide < -3, 0.0, tf.where(wide > 3, 1.0, wide * (1 / 3) + 0.5))
    return tf.cast(tf.cast(dy, tf.float32) * slope, x.dtype)


@tf.custom_gradient
def _hard_swish(x: tf.Tensor) -> tuple[tf.Tensor, _Gradients]:
    return _hard_swish_value(tf.stop_gradient(x)), lambda dy: _hard_swish_gradient(x, dy)


def activate(x: tf.Tensor, activation: Activation) -> tf.Tensor:
    return _hard_swish(x) if activation is keras.activations.hard_silu else activation(x)


def convolve(
    x: tf.Tensor,
    layer: Convolution,
    kernel: tf.Tensor,
    bias: tf.Tensor | None,
    activation: Activation,
) -> tf.Tensor:
    """What `layer` does, with these weights and this activation, in the precision of `x`."""
    kernel, shape = tf.cast(kernel, x.dtype), None
    if isinstance(layer, layers.DepthwiseConv2D):
        y = _depthwise(x, kernel, layer)
    elif layer.kernel_size == layer.strides == (1, 1):
        shape = (*x.shape[:3], layer.filters)
        y = tf.matmul(tf.reshape(x, (-1, x.shape[3])), tf.reshape(kernel, kernel.shape[2:]))
    else:
        y = tf.nn.conv2d(x, kernel, layer.strides, layer.padding.upper())
    # Bias and activation come before the reshape, so that they fuse with the product.
    y = activate(y if bias is None else tf.nn.bias_add(y, tf.cast(bias, x.dtype)), activation)
    return tf.reshape(y, shape) if shape else y
