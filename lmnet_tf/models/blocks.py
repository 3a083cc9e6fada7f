"""The convolutional blocks from which every network is built.

The BatchNormalization and the activation after a convolution called `name` are called `name_bn`
and `name_act`. Weight import and int8 export rely on that.
"""

from keras import layers

from lmnet_tf.models.layers import PoolToBins, Tensor


def _pad(x: Tensor, kernel: int, stride: int, name: str) -> tuple[Tensor, str]:
    """Pads as ImageNet weights expect: alike on both sides, which "same" is not at stride 2."""
    if stride == 1 or kernel == 1:
        return x, "same"
    return layers.ZeroPadding2D(kernel // 2, name=f"{name}_pad")(x), "valid"


def _normalise(x: Tensor, name: str, activation: str | None) -> Tensor:
    x = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=f"{name}_bn")(x)
    return layers.Activation(activation, name=f"{name}_act")(x) if activation else x


def conv(
    x: Tensor,
    channels: int,
    name: str,
    kernel: int = 1,
    stride: int = 1,
    activation: str | None = "relu6",
) -> Tensor:
    """Convolution, BatchNorm, activation."""
    x, padding = _pad(x, kernel, stride, name)
    x = layers.Conv2D(channels, kernel, stride, padding, use_bias=False, name=name)(x)
    return _normalise(x, name, activation)


def depthwise(
    x: Tensor,
    name: str,
    kernel: int = 3,
    stride: int = 1,
    dilation: int = 1,
    activation: str | None = "relu6",
) -> Tensor:
    """Depthwise convolution, BatchNorm, activation."""
    x, padding = _pad(x, kernel, stride, name)
    x = layers.DepthwiseConv2D(
        kernel, stride, padding, dilation_rate=dilation, use_bias=False, name=name
    )(x)
    return _normalise(x, name, activation)


def separable(x: Tensor, channels: int, name: str, kernel: int = 3, stride: int = 1) -> Tensor:
    """A depthwise convolution, then a pointwise one."""
    return conv(depthwise(x, f"{name}_dw", kernel, stride), channels, f"{name}_pw")


def _squeeze_excite(x: Tensor, width: int, name: str) -> Tensor:
    gate = layers.Conv2D(width, 1, activation="relu", name=f"{name}_squeeze")(PoolToBins(1)(x))
    gate = layers.Conv2D(x.shape[-1], 1, activation="hard_sigmoid", name=f"{name}_excite")(gate)
    return layers.Multiply()([x, gate])


def bottleneck(
    x: Tensor,
    expanded: int,
    channels: int,
    name: str,
    kernel: int = 3,
    stride: int = 1,
    dilation: int = 1,
    squeezed: int = 0,
    activation: str = "relu6",
) -> Tensor:
    """The inverted residual with a linear output (Sandler et al., 2018).

    With `squeezed` channels, it has MobileNetV3's gate (Howard et al., 2019).
    """
    y = x if expanded == x.shape[-1] else conv(x, expanded, f"{name}_expand", activation=activation)
    y = depthwise(y, f"{name}_dw", kernel, stride, dilation, activation)
    if squeezed:
        y = _squeeze_excite(y, squeezed, name)
    y = conv(y, channels, f"{name}_project", activation=None)
    if stride == 1 and x.shape[-1] == channels:
        return layers.Add(name=f"{name}_add")([x, y])
    return y


def residual(x: Tensor, width: int, name: str, stride: int) -> Tensor:
    """ResNet's bottleneck, with the stride on its 3x3 convolution."""
    y = conv(x, width, f"{name}_conv1", activation="relu")
    y = conv(y, width, f"{name}_conv2", kernel=3, stride=stride, activation="relu")
    y = conv(y, 4 * width, f"{name}_conv3", activation=None)
    if x.shape[-1] != 4 * width:
        x = conv(x, 4 * width, f"{name}_shortcut", stride=stride, activation=None)
    return layers.Activation("relu")(layers.Add()([x, y]))


def classify(x: Tensor, name: str) -> Tensor:
    """One saliency logit for each position."""
    return layers.Conv2D(1, 1, name=name)(x)


def presence(x: Tensor, context: Tensor) -> Tensor:
    """The gate: one logit, for whether the picture has an object at all."""
    evidence = PoolToBins(1)(conv(x, 32, "presence_evidence"))
    hidden = layers.Conv2D(32, 1, activation="relu6", name="presence_hidden")
    return classify(hidden(layers.Concatenate()([evidence, context])), "presence")
