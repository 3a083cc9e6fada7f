"""Losses on a network's outputs, against masks of 0..255. `LOSSES` has one for each `--loss`."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from lmnet_tf.models.networks import Outputs

Loss = Callable[[Outputs, tf.Tensor], tf.Tensor]

_SIDE_WEIGHT = 0.4
_GATE_WEIGHT = 0.25
# The log-odds of an object at which the gate is half open. Few training scenes are empty.
_GATE_ODDS = 1


def _loss(logits: tf.Tensor, masks: tf.Tensor, iou_weights: tf.Tensor | None) -> tf.Tensor:
    """Cross-entropy; given weights, plus one less each picture's soft intersection over union."""
    logits, masks = (tf.reshape(x, (x.shape[0], -1)) for x in (logits, masks))
    entropy = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(masks, logits))
    if iou_weights is None:
        return entropy
    saliency = tf.sigmoid(logits)
    overlap = tf.reduce_sum(saliency * masks, axis=1)
    union = tf.reduce_sum(saliency + masks, axis=1) - overlap
    return entropy + tf.reduce_mean(iou_weights * (1 - (overlap + 1) / (union + 1)))


def _saliency_loss(outputs: Outputs, levels: tf.Tensor, iou: bool) -> tf.Tensor:
    """The loss of the logits, plus shares of those of the coarse logits and the gate."""
    loss, counted, masks = 0.0, 1.0, tf.cast(levels, tf.float32) / 255
    if "presence" in outputs:
        # Empty scenes are the gate's job. Their IoU would also wipe out maps of faint objects.
        counted = tf.cast(tf.reduce_max(masks, axis=(1, 2, 3)) > 0, tf.float32)
        loss += _GATE_WEIGHT * _loss(outputs["presence"] + _GATE_ODDS, counted, None)
    iou_weights = counted if iou else None
    if "side_classifier" in outputs:
        small = tf.nn.avg_pool2d(masks, 4, 4, "VALID")
        side = tf.image.resize(outputs["side_classifier"], small.shape[1:3])
        loss += _SIDE_WEIGHT * _loss(side, small, iou_weights)
    return loss + _loss(outputs["logits"], masks, iou_weights)


LOSSES: dict[str, Loss] = {
    "cross_entropy": partial(_saliency_loss, iou=False),
    "iou": partial(_saliency_loss, iou=True),
}
