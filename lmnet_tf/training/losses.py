"""Losses on logits, against masks in [0, 1]."""

import tensorflow as tf

from lmnet_tf.models.layers import Tensor

_SIDE_WEIGHT = 0.4


def _boundary_weights(masks: Tensor) -> Tensor:
    """From 1 in flat regions to 6 on thin parts (Wei et al., 2020)."""
    height, width = masks.shape[1:3]
    cell = max(1, height // 32)
    local = tf.nn.avg_pool2d(tf.nn.avg_pool2d(masks, cell, cell, "VALID"), 3, 1, "SAME")
    return 1 + 5 * tf.abs(tf.image.resize(local, (height, width)) - masks)


def _loss(kind: str, logits: Tensor, masks: Tensor) -> Tensor:
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(masks, logits)
    if kind == "cross_entropy":
        return tf.reduce_mean(entropy)
    weights = _boundary_weights(masks) if kind == "structure" else tf.ones_like(masks)

    def total(x: Tensor) -> Tensor:
        return tf.reduce_sum(tf.reshape(x, (x.shape[0], -1)), axis=1)

    weighted = weights * tf.sigmoid(logits)
    overlap = total(weighted * masks)
    union = total(weighted) + total(weights * masks) - overlap
    return tf.reduce_mean(
        total(weights * entropy) / total(weights) + 1 - (overlap + 1) / (union + 1)
    )


def total_loss(kind: str, outputs: list[Tensor], masks: Tensor) -> Tensor:
    """The loss of the first output, plus a share of that of each coarse output."""
    loss = _loss(kind, outputs[0], masks)
    for side in outputs[1:]:
        side = tf.image.resize(side, (masks.shape[1] // 4, masks.shape[2] // 4))
        loss += _SIDE_WEIGHT * _loss(kind, side, tf.nn.avg_pool2d(masks, 4, 4, "VALID"))
    return loss
