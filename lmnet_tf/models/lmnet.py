"""LMNet (Huang, Li, Li and Lin) and the variants of its ablation study.

docs/architecture.md lists what we chose where the paper is silent or inconsistent.
"""

from collections.abc import Callable
from functools import partial

from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.backbones import mobilenet_v2
from lmnet_tf.models.gma import group_attention
from lmnet_tf.models.layers import PoolToBins, ResizeLike, Tensor

Reduction = Callable[[Tensor, int, str], Tensor]


def _contrast(x: Tensor, reduce: Reduction) -> Tensor:
    """The multi-scale contrast module."""
    *coarse, finest = (
        reduce(PoolToBins(bins)(x), x.shape[-1] // 3, f"contrast_{bins}") for bins in (1, 4, 16)
    )
    levels = layers.Concatenate()([*(ResizeLike()([level, finest]) for level in coarse), finest])
    prior = blocks.conv(blocks.conv(levels, 320, "contrast_fuse"), 128, "contrast_prior")
    return layers.Concatenate()([x, ResizeLike()([prior, x])])


def _refine(x: Tensor, low_level: Tensor, reduce: Reduction) -> Tensor:
    """The refinement module."""
    x = blocks.separable(blocks.depthwise(x, "refine_deep"), 32, "refine_reduce")
    x = layers.Concatenate()([ResizeLike()([x, low_level]), low_level])  # stride 4, 56 channels
    return reduce(reduce(x, 32, "refine_1"), 16, "refine_2")


def lmnet(
    x: Tensor,
    contrast: Reduction | None = blocks.separable,
    refine: Reduction | None = blocks.separable,
    gma: bool = False,
) -> list[Tensor]:
    """Logits at stride 4, or at stride 16 without `refine`.

    `contrast` and `refine` are the blocks that reduce channels in those modules, if they are there.
    """
    features = mobilenet_v2(x)
    x = features[16]  # 320 channels
    if contrast:
        x = _contrast(x, contrast)  # 448 channels
    if gma:
        x = group_attention(x, "gma")
    if refine:
        x = _refine(x, features[4], refine)
    return [blocks.classify(x, "classifier")]


baseline = partial(lmnet, contrast=None, refine=None)
with_contrast = partial(lmnet, refine=None)
pointwise_contrast = partial(lmnet, contrast=blocks.conv)
pointwise_refinement = partial(lmnet, refine=blocks.conv)
with_gma = partial(lmnet, gma=True)
