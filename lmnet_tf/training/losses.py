"""Losses on logits, against masks in [0, 1]."""

import tensorflow as tf

from lmnet_tf.models.layers import Tensor

_SIDE_WEIGHT = 0.4


def _loss(kind: str, logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy; for "iou", plus one less each picture's soft intersection over union."""
    logits, masks = (tf.reshape(x, (x.shape[0], -1)) for x in (logits, masks))
    entropy = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(masks, logits))
    if kind == "cross_entropy":
        return entropy
    saliency = tf.sigmoid(logits)
    overlap = tf.reduce_sum(saliency * masks, axis=1)
    union = tf.reduce_sum(saliency + masks, axis=1) - overlap
    return entropy + 1 - tf.reduce_mean((overlap + 1) / (union + 1))


def total_loss(kind: str, outputs: list[Tensor], masks: Tensor) -> Tensor:
    """The loss of the first output, plus a share of that of each coarse output."""
    loss = _loss(kind, outputs[0], masks)
    for side in outputs[1:]:
        side = tf.image.resize(side, (masks.shape[1] // 4, masks.shape[2] // 4))
        loss += _SIDE_WEIGHT * _loss(kind, side, tf.nn.avg_pool2d(masks, 4, 4, "VALID"))
    return loss
