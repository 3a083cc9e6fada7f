"""lmnet-large: DINOv2-small under a light head, with a thin branch on the picture for outlines."""

from keras import layers

from lmnet_tf.models import blocks, transformer
from lmnet_tf.models.layers import PixelShuffle, PoolToBins, Tensor

_READ_BLOCKS = (3, 6, 9, 12)


def _doubled(x: Tensor, channels: int, name: str) -> Tensor:
    return PixelShuffle()(blocks.conv(x, 4 * channels, f"{name}_spread"))


def large(x: Tensor) -> list[Tensor]:
    """Logits at stride 1, and at stride 16 for training, and the presence logit."""
    fine = blocks.conv(x, 16, "picture_2", kernel=3, stride=2)
    coarse = blocks.conv(fine, 32, "picture_4", kernel=3, stride=2)

    patches, features = transformer.dinov2_small(transformer.FitPatches()(x))
    read = [transformer.normalise(features[k - 1], f"read_{k}") for k in _READ_BLOCKS]
    tokens = layers.Dense(192, name="top")(layers.Concatenate()(read))
    tokens = transformer.block(tokens, 3, "decoder_16", expansion=2)
    x = transformer.GridLike()([transformer.normalise(tokens, "decoder_16_norm"), patches])
    x = side = blocks.conv(x, 96, "decoder_16", kernel=3)
    context = PoolToBins(1)(x)

    x = blocks.bottleneck(_doubled(x, 48, "decoder_8"), 96, 48, "decoder_8")
    x = layers.Add()([_doubled(x, 32, "decoder_4"), coarse])
    x = blocks.separable(blocks.conv(x, 32, "decoder_4a", kernel=3), 32, "decoder_4b")
    x = layers.Add()([_doubled(x, 16, "decoder_2"), fine])
    x = blocks.conv(x, 16, "decoder_2", kernel=3)
    logits = PixelShuffle()(layers.Conv2D(4, 1, name="classifier")(x))
    return [logits, blocks.classify(side, "side_classifier"), blocks.presence(side, context)]
