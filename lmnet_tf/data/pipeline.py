"""The tf.data pipeline. A batch depends on the seed and step alone, so runs resume exactly."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import tensorflow as tf
from numpy.random import Generator
from numpy.typing import NDArray

from lmnet_tf.data import augment
from lmnet_tf.data.examples import Examples, Scene
from lmnet_tf.data.scenes import framed_scene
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
    depth_share: float = 1

    def _pair(self, index: int, framing: Framing, random: Generator) -> tuple[Pixels, ...]:
        example = self.examples[index]
        if random.random() < self.empty_share:
            example = augment.empty_scene(example, random)
        for name in self.augmentations:
            example = augment.AUGMENTATIONS[name](example, random)
        return framing.frame(example[0]), framing.frame(example[1])[..., None]

    def _scene(self, index: int, framing: Framing, random: Generator) -> tuple[Pixels, ...]:
        scene = self.examples.scene(index)
        if random.random() < self.empty_share:
            rgb, ids = augment.empty_scene(scene[:2], random)
            scene = Scene(rgb, ids.astype(np.uint16), None)
        with_depth = random.random() < self.depth_share
        return framed_scene(scene, framing.size, self.augmentations, with_depth, random)

    def _example(self, position: int, framing: Framing) -> tuple[Pixels, ...]:
        """The network's inputs, and then the truth."""
        epoch, place = divmod(position, len(self.examples))
        index = int(_order(len(self.examples), self.seed, epoch)[place])
        make = self._scene if self.examples.apart else self._pair
        return make(index, framing, np.random.default_rng([self.seed, epoch, place, 1]))

    def dataset(
        self, steps: range, framing: Framing, context: tf.distribute.InputContext
    ) -> tf.data.Dataset:
        """For each step and each replica of the worker in `context`: the inputs and the truths."""
        size = context.get_per_replica_batch_size(self.batch_size)
        replicas = context.num_replicas_in_sync // context.num_input_pipelines
        offset = context.input_pipeline_id * replicas * size
        model = self._example(0, framing)

        def load(index: int) -> list[Pixels]:
            step, replica = divmod(int(index), replicas)
            first = step * self.batch_size + offset + replica * size
            examples = (self._example(first + i, framing) for i in range(size))
            return [np.stack(parts) for parts in zip(*examples, strict=True)]

        def batch(index: tf.Tensor) -> tuple[tuple[tf.Tensor, ...], tf.Tensor]:
            parts = tf.numpy_function(load, [index], [x.dtype for x in model], stateful=False)
            *inputs, truths = (
                tf.ensure_shape(part, (size, *like.shape))
                for part, like in zip(parts, model, strict=True)
            )
            return tuple(inputs), truths

        indices = tf.data.Dataset.range(steps.start * replicas, steps.stop * replicas)
        options = tf.data.Options()
        options.autotune.enabled = False  # Its thread can sleep for a minute after the last batch.
        return indices.map(batch, self.loaders).prefetch(4 * replicas).with_options(options)
