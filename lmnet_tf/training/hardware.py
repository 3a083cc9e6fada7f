"""Chooses devices, threads and the number format."""

import math
import os
from dataclasses import dataclass
from typing import Any

import cv2
import tensorflow as tf

from lmnet_tf.errors import LMNetError
from lmnet_tf.training.recipe import Recipe

LOST_WORKER = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


@dataclass(frozen=True)
class Hardware:
    strategy: Any
    dtype: Any
    lanes: int

    @property
    def is_chief(self) -> bool:
        return bool(self.strategy.extended.should_checkpoint) if "TF_CONFIG" in os.environ else True


def _has_bfloat16(gpus: list[Any]) -> bool:
    if gpus:
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(detail.get("compute_capability", (0,))[0] >= 8 for detail in details)
    import cpuinfo

    flags = cpuinfo.get_cpu_info().get("flags", ())
    return "avx512_bf16" in flags and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"


def choose(recipe: Recipe) -> Hardware:
    """Uses every local GPU, and the machines in TF_CONFIG. Call it before TensorFlow computes."""
    cv2.setNumThreads(1)  # The pipeline is parallel over batches.
    gpus = tf.config.list_physical_devices("GPU")
    lanes = 1 if gpus else math.gcd(recipe.lanes, recipe.batch_size)
    if lanes >= (os.cpu_count() or 1):
        # A core that works through its own lane beats cores that share each small operation.
        tf.config.threading.set_intra_op_parallelism_threads(1)
    if "TF_CONFIG" in os.environ:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    else:
        strategy = (
            tf.distribute.MirroredStrategy() if len(gpus) > 1 else tf.distribute.get_strategy()
        )
    replicas = strategy.num_replicas_in_sync
    if recipe.batch_size % replicas:
        raise LMNetError(f"--batch_size must be a multiple of {replicas}, the number of devices")
    lanes = math.gcd(lanes, recipe.batch_size // replicas)
    narrow = recipe.mixed_precision and _has_bfloat16(gpus)
    return Hardware(strategy, tf.bfloat16 if narrow else tf.float32, lanes)
