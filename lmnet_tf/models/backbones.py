"""ImageNet encoders. Layers are named `encoder_<stage>_<block>_...`; the stem is stage 0."""

from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.layers import Tensor

# Channels, blocks, stride of the first block.
_V2_STAGES = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
# Channels, stride of the first block, kernel, and each block's expanded and squeezed channels.
_V3_STAGES = (
    (16, 1, 3, ((16, 0),)),
    (24, 2, 3, ((64, 0), (72, 0))),
    (40, 2, 5, ((72, 24), (120, 32), (120, 32))),
    (80, 2, 3, ((240, 0), (200, 0), (184, 0), (184, 0))),
    (112, 1, 3, ((480, 120), (672, 168))),
    (160, 2, 5, ((672, 168), (960, 240))),
)


def mobilenet_v2(x: Tensor) -> dict[int, Tensor]:
    """MobileNetV2 up to its 320-channel block: the last features at each stride.

    Past stride 16, dilation takes the place of striding.
    """
    x = blocks.conv(x, 32, "encoder_0_0_stem", kernel=3, stride=2)
    features, reached, dilation = {}, 2, 1
    for stage, (channels, count, first_stride) in enumerate(_V2_STAGES, start=1):
        for block in range(count):
            wanted = first_stride if block == 0 else 1
            stride = wanted if reached < 16 else 1
            name, expanded = f"encoder_{stage}_{block}", x.shape[-1] * (1 if stage == 1 else 6)
            x = blocks.bottleneck(x, expanded, channels, name, stride=stride, dilation=dilation)
            reached *= stride
            dilation *= wanted // stride
        features[reached] = x
    return features


def mobilenet_v3(x: Tensor, added: dict[int, Tensor] | None = None) -> dict[int, Tensor]:
    """MobileNetV3-Large without its last block and its head: the last features at each stride.

    What is `added` at a stride joins those features on their way into the next stage.
    """
    x = blocks.conv(x, 16, "encoder_0_0_stem", kernel=3, stride=2, activation="hard_silu")
    features, reached = {}, 2
    for stage, (channels, first_stride, kernel, widths) in enumerate(_V3_STAGES, start=1):
        activation = "hard_silu" if stage > 3 else "relu"
        for block, (expanded, squeezed) in enumerate(widths):
            name, stride = f"encoder_{stage}_{block}", first_stride if block == 0 else 1
            x = blocks.bottleneck(
                x, expanded, channels, name, kernel, stride, 1, squeezed, activation
            )
        reached *= first_stride
        features[reached] = x
        if added and reached in added:
            x = layers.Add()([x, added[reached]])
    return features


def resnet50(x: Tensor) -> dict[int, Tensor]:
    """ResNet-50 without its pooling and classifier: the last features at each stride from 4."""
    x = blocks.conv(x, 64, "encoder_0_0_stem", kernel=7, stride=2, activation="relu")
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    features = {}
    for stage, count in enumerate((3, 4, 6, 3), start=1):
        for block in range(count):
            stride = 2 if block == 0 and stage > 1 else 1
            x = blocks.residual(x, 32 * 2**stage, f"encoder_{stage}_{block}", stride)
        features[2 ** (stage + 1)] = x
    return features
