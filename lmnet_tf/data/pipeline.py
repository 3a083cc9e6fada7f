"""The tf.data pipeline. A batch depends on the seed and step alone, so runs resume exactly."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from lmnet_tf.data import augment
from lmnet_tf.data.examples import Examples
from lmnet_tf.runtime.framing import Framing, Pixels


@lru_cache(maxsize=4)
def _order(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


@dataclass(frozen=True)
class Stream:
    """An endless, shuffled and augmented run of examples, cut into batches."""

    examples: Examples
    batch_size: int
    seed: int = 0
    augmentations: tuple[str, ...] = ()
    empty_share: float = 0
    loaders: int = 1

    def _example(self, position: int, framing: Framing) -> augment.Example:
        epoch, place = divmod(position, len(self.examples))
        example = self.examples[int(_order(len(self.examples), self.seed, epoch)[place])]
        random = np.random.default_rng([self.seed, epoch, place, 1])
        if random.random() < self.empty_share:
            example = augment.empty_scene(example, random)
        for name in self.augmentations:
            example = augment.AUGMENTATIONS[name](example, random)
        return framing.frame(example[0]), framing.frame(example[1])

    def dataset(
        self, steps: range, framing: Framing, context: tf.distribute.InputContext
    ) -> tf.data.Dataset:
        """For each step and each replica of the worker in `context`: the inputs and the masks."""
        size = context.get_per_replica_batch_size(self.batch_size)
        replicas = context.num_replicas_in_sync // context.num_input_pipelines
        offset = context.input_pipeline_id * replicas * size

        def load(index: int) -> tuple[Pixels, Pixels]:
            step, replica = divmod(int(index), replicas)
            first = step * self.batch_size + offset + replica * size
            rgb, masks = zip(*(self._example(first + i, framing) for i in range(size)), strict=True)
            return np.stack(rgb), np.stack(masks)[..., None]

        def batch(index: tf.Tensor) -> tuple[tuple[tf.Tensor], tf.Tensor]:
            rgb, masks = tf.numpy_function(load, [index], (tf.uint8, tf.uint8), stateful=False)
            shape = (size, *framing.size)
            return (tf.ensure_shape(rgb, (*shape, 3)),), tf.ensure_shape(masks, (*shape, 1))

        indices = tf.data.Dataset.range(steps.start * replicas, steps.stop * replicas)
        options = tf.data.Options()
        options.autotune.enabled = False  # Its thread can sleep for a minute after the last batch.
        return indices.map(batch, self.loaders).prefetch(4 * replicas).with_options(options)
