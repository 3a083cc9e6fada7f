"""The group-wise attention network (Ngo, Hossain and Huh).

docs/architecture.md lists what we chose where the paper is silent.
"""

from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.backbones import resnet50
from lmnet_tf.models.layers import ChannelGroup, ChannelShuffle, PoolToBins, ResizeLike, Tensor

_DILATIONS = (1, 3, 5, 7)


def group_attention(x: Tensor, name: str) -> Tensor:
    """Group-wise Multi-scale Attention. A group is gated by its own weights and its partner's."""
    groups = [ChannelGroup(j, len(_DILATIONS))(x) for j in range(len(_DILATIONS))]
    gates = [
        layers.Activation("sigmoid")(
            layers.DepthwiseConv2D(3, padding="same", dilation_rate=rate, name=f"{name}_{rate}")(
                group
            )
        )
        for group, rate in zip(groups, _DILATIONS, strict=True)
    ]
    near, far = layers.Add()(gates[:2]), layers.Add()(gates[2:])
    gated = [layers.Multiply()([near if j < 2 else far, group]) for j, group in enumerate(groups)]
    return ChannelShuffle(len(groups))(layers.Concatenate()(gated))


def _channel_attention(x: Tensor, name: str) -> Tensor:
    channels = x.shape[-1]
    squeezed = layers.Conv2D(channels // 16, 1, activation="relu", name=f"{name}_squeeze")
    gate = blocks.conv(squeezed(PoolToBins(1)(x)), channels, name, activation="sigmoid")
    return layers.Multiply()([x, gate])


def gma_network(x: Tensor) -> list[Tensor]:
    """Logits at stride 4."""
    features = resnet50(x)
    x = group_attention(blocks.conv(features[32], 512, "deep_32", activation="relu"), "gma_32")
    skip = group_attention(blocks.conv(features[16], 512, "deep_16", activation="relu"), "gma_16")
    x = layers.Concatenate()([ResizeLike()([x, skip]), skip])
    x = blocks.conv(x, 384, "fuse_16", kernel=3, activation="relu")  # stride 16
    for stride, channels in ((8, 128), (4, 64)):
        skip = _channel_attention(features[stride], f"attention_{stride}")
        skip = blocks.conv(skip, channels, f"shallow_{stride}", activation="relu")
        x = blocks.conv(x, channels, f"reduce_{stride}", activation="relu")
        x = layers.Concatenate()([ResizeLike()([x, skip]), skip])
        x = blocks.conv(x, channels, f"fuse_{stride}", kernel=3, activation="relu")
    return [blocks.classify(x, "classifier")]
