"""lmnet-pick: lmnet-edge's encoder, a branch for depth, and a decoder that keeps objects apart."""

import keras
from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.backbones import mobilenet_v3
from lmnet_tf.models.layers import PixelShuffle, PoolToBins, ResizeLike, Tensor


def _shapes(relief: Tensor) -> dict[int, Tensor]:
    """Features by stride. BatchNorm's statistics would mix frames with and without depth."""
    x, features = layers.Rescaling(1 / 48)(relief), {}
    for stride, channels in ((4, 24), (8, 40)):
        x = layers.Conv2D(channels, 3, 2, "same", activation="relu6", name=f"relief_{stride}")(x)
        features[stride] = x
    return features


def _merge(x: Tensor, skips: list[Tensor], name: str) -> Tensor:
    skip = layers.Concatenate()(skips) if skips[1:] else skips[0]
    skip = blocks.conv(skip, x.shape[-1], f"{name}_skip")
    return layers.Add()([ResizeLike()([x, skip]), skip])


def pick(x: Tensor, relief: Tensor) -> list[Tensor]:
    """The logits of `runtime.instances`: object and outline at stride 2, the rest at stride 4."""
    shapes = _shapes(relief)
    joining = layers.Conv2D(40, 3, padding="same", name="relief_joining")(shapes[8])
    features = mobilenet_v3(x, added={8: joining})
    x = blocks.conv(features[32], 128, "top")
    context = layers.Conv2D(128, 1, activation="relu6", name="context")(PoolToBins(1)(x))
    x = blocks.separable(layers.Add()([x, context]), 96, "decoder_32", kernel=5)

    x = blocks.bottleneck(_merge(x, [features[16]], "decoder_16"), 192, 96, "decoder_16a", kernel=5)
    x = blocks.separable(x, 64, "decoder_16b", kernel=5)

    x = blocks.bottleneck(_merge(x, [features[8], shapes[8]], "decoder_8"), 128, 64, "decoder_8a")
    x = blocks.separable(x, 32, "decoder_8b")

    x = blocks.separable(_merge(x, [features[4], shapes[4]], "decoder_4"), 32, "decoder_4a")
    x = blocks.separable(x, 32, "decoder_4b")
    rare = keras.initializers.Constant(-2)
    logits = layers.Conv2D(8, 1, bias_initializer=rare, name="classifier")(x)
    wholes = layers.Conv2D(5, 1, kernel_initializer="zeros", bias_initializer=rare, name="wholes")
    return [PixelShuffle(name="logits")(logits), wholes(x)]
