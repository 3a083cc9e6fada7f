"""Faster stand-ins for Keras's layers, on those layers' variables."""

import keras
import tensorflow as tf
from keras import layers

from lmnet_tf.training.kernels import Activation, Convolution, activate, convolve


def _read(variable: keras.Variable | tf.Tensor) -> tf.Tensor:
    return tf.convert_to_tensor(variable)


class FusedConvolution(keras.Layer):
    """A convolution, its BatchNorm and its activation as one layer.

    Where BatchNorm's statistics are known beforehand, it is folded into the kernel, and so never
    touches the activations.
    """

    def __init__(
        self,
        convolution: Convolution,
        norm: layers.BatchNormalization | None,
        activation: Activation,
        precision: str,
    ) -> None:
        super().__init__(name=convolution.name, dtype="float32", autocast=False)
        self.convolution, self.norm = convolution, norm
        self._activation, self._precision = activation, precision
        self.built = True

    def compute_output_spec(
        self, x: keras.KerasTensor, training: bool = False
    ) -> keras.KerasTensor:
        return keras.KerasTensor(self.convolution.compute_output_shape(x.shape), self._precision)

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        layer, norm, x = self.convolution, self.norm, tf.cast(x, self._precision)
        kernel, bias = _read(layer.kernel), _read(layer.bias) if layer.use_bias else None
        if norm is None:
            return convolve(x, layer, kernel, bias, self._activation)

        gamma, beta = _read(norm.gamma), _read(norm.beta)
        if not (training and norm.trainable):
            mean, variance = _read(norm.moving_mean), _read(norm.moving_variance)
            scale = gamma * tf.math.rsqrt(variance + norm.epsilon)
            kernel *= scale[:, None] if isinstance(layer, layers.DepthwiseConv2D) else scale
            bias = beta - (mean if bias is None else mean - bias) * scale
            return convolve(x, layer, kernel, bias, self._activation)

        y = convolve(x, layer, kernel, bias, keras.activations.linear)
        y, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(y, gamma, beta, epsilon=norm.epsilon)
        variance = unbiased * (1 - 1 / y.shape[:3].num_elements())
        for moving, value in ((norm.moving_mean, mean), (norm.moving_variance, variance)):
            moving.assign(_read(moving) * norm.momentum + value * (1 - norm.momentum))
        return activate(y, self._activation)


class FusedDense(keras.Layer):
    """One matrix product, with which oneDNN fuses the bias and the activation."""

    def __init__(self, dense: layers.Dense, precision: str) -> None:
        super().__init__(name=dense.name, dtype="float32", autocast=False)
        self.dense, self._precision, self.built = dense, precision, True

    def compute_output_spec(self, x: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor(self.dense.compute_output_shape(x.shape), self._precision)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        rows, kernel, bias = (
            tf.cast(_read(part), self._precision)
            for part in (tf.reshape(x, (-1, x.shape[-1])), self.dense.kernel, self.dense.bias)
        )
        y = self.dense.activation(tf.nn.bias_add(rows @ kernel, bias))
        return tf.reshape(y, (*x.shape[:-1], -1))
