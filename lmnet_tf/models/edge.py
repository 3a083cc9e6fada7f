"""lmnet-edge: MobileNetV3 at stride 32 under a thin top-down decoder."""

from functools import partial

from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.backbones import mobilenet_v3
from lmnet_tf.models.layers import PixelShuffle, PoolToBins, ResizeLike, Tensor


def _merge(x: Tensor, skip: Tensor, name: str) -> Tensor:
    """Enlarges `x` to the size of `skip`, and adds the two."""
    skip = blocks.conv(skip, x.shape[-1], f"{name}_skip")
    return layers.Add()([ResizeLike()([x, skip]), skip])


def edge(x: Tensor, gate: bool = True) -> list[Tensor]:
    """Logits at stride 2, and at stride 16 for training; with `gate`, the presence logit too."""
    features = mobilenet_v3(x)
    x = blocks.conv(features[32], 128, "top")
    context = layers.Conv2D(128, 1, activation="relu6", name="context")(PoolToBins(1)(x))
    x = blocks.separable(layers.Add()([x, context]), 96, "decoder_32", kernel=5)

    x = trunk = blocks.bottleneck(_merge(x, features[16], "decoder_16"), 192, 96, "decoder_16a")
    x = side = blocks.separable(x, 48, "decoder_16b")

    x = blocks.separable(_merge(x, features[8], "decoder_8"), 48, "decoder_8a")
    x = blocks.separable(x, 32, "decoder_8b")

    x = blocks.separable(_merge(x, features[4], "decoder_4"), 16, "decoder_4a")
    x = blocks.separable(x, 16, "decoder_4b")
    logits = PixelShuffle()(layers.Conv2D(4, 1, name="classifier")(x))
    outputs = [logits, blocks.classify(side, "side_classifier")]
    return [*outputs, blocks.presence(trunk, context)] if gate else outputs


ungated = partial(edge, gate=False)
