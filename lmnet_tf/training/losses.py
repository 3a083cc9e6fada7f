"""Losses on a network's outputs, against masks or `data.targets` of 0..255."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from lmnet_tf.data import targets
from lmnet_tf.models.networks import Outputs

Loss = Callable[[Outputs, tf.Tensor], tf.Tensor]

_SIDE_WEIGHT = 0.4
_GATE_WEIGHT = 0.25
# The log-odds of an object at which the gate is half open. Few training scenes are empty.
_GATE_ODDS = 1
_BOX_WEIGHT = 1.0
_HIDDEN_WEIGHT = 0.3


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


def _dice(logits: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    """Over the whole batch, so that an empty scene's faint marks do not count as a failure."""
    found = tf.sigmoid(logits)
    return 1 - (2 * tf.reduce_sum(found * truth) + 1) / (tf.reduce_sum(found + truth) + 1)


def _weighted(losses: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(losses * weights) / (tf.reduce_sum(weights) + 1)


def _box_loss(reach: list[tf.Tensor], box: list[tf.Tensor]) -> tf.Tensor:
    """Minus the log of the IoU of each cell's box with its object's (Yu et al., 2016)."""
    height, width = box[0].shape[1:]
    x, y = (
        (tf.range(width, dtype="float32") + 0.5) / width,
        (tf.range(height, dtype="float32")[:, None] + 0.5) / height,
    )
    true = [tf.maximum(side, 0.002) for side in (x - box[0], y - box[1], box[2] - x, box[3] - y)]
    shared = list(map(tf.minimum, reach, true))
    ours, theirs, both = ((s[0] + s[2]) * (s[1] + s[3]) for s in (reach, true, shared))
    return -tf.math.log((both + 1e-6) / (ours + theirs - both + 1e-6))


def separation_loss(outputs: Outputs, levels: tf.Tensor) -> tf.Tensor:
    """For a network that keeps objects apart. Outlines weigh more, and most between two objects."""
    entropy = tf.nn.sigmoid_cross_entropy_with_logits
    fine, coarse = (
        [tf.cast(channel, tf.float32) / 255 for channel in tf.unstack(part, axis=3)]
        for part in (levels[..., : targets.BOX.start], levels[:, ::2, ::2])
    )
    found, outline = tf.unstack(outputs["logits"], axis=3)
    weights = 1 + 2 * fine[targets.OUTLINE] + 4 * fine[targets.CONTACT]
    loss = tf.reduce_mean(
        entropy(fine[targets.OBJECT], found) * 2
        + entropy(fine[targets.OUTLINE], outline) * weights * 2
    )
    loss += _dice(found, fine[targets.OBJECT]) + _dice(outline, fine[targets.OUTLINE])

    *reach, hidden = tf.unstack(outputs["wholes"], axis=3)
    inner = 1 - 0.8 * coarse[targets.OUTLINE]
    boxes = _box_loss([tf.sigmoid(side) for side in reach], coarse[targets.BOX])
    loss += _BOX_WEIGHT * _weighted(boxes, inner * coarse[targets.BOX_WEIGHT])
    hiding = entropy(coarse[targets.HIDDEN], hidden)
    return loss + _HIDDEN_WEIGHT * _weighted(hiding, inner * coarse[targets.HIDDEN_WEIGHT])


# A saliency network's, by `--loss`.
LOSSES: dict[str, Loss] = {
    "cross_entropy": partial(_saliency_loss, iou=False),
    "iou": partial(_saliency_loss, iou=True),
}
