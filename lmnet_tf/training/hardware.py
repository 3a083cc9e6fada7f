"""Chooses devices, threads and the number format."""

import math
import os
import shutil
from dataclasses import dataclass

import cv2
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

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
    strategy: tf.distribute.Strategy
    precision: str
    lanes: int
    threads: int = 1
    gpus: tuple[str, ...] = ()

    @property
    def _in_cluster(self) -> bool:
        return isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    @property
    def is_chief(self) -> bool:
        return not self._in_cluster or bool(self.strategy.extended.should_checkpoint)

    def from_chief(self, value: NDArray[np.generic]) -> NDArray[np.generic]:
        """The chief's `value`. Every machine must ask, in the same order."""
        if not self._in_cluster:
            return value
        with self.strategy.scope():
            return tf.Variable(value).numpy()

    def __str__(self) -> str:
        device = ", ".join(self.gpus) or f"CPU, threads: {self.threads}"
        if not self.gpus and shutil.which("nvidia-smi"):
            device += ' (TensorFlow sees no GPU; for an NVIDIA one, run pip install ".[cuda]")'
        return f"device: {device}; precision: {self.precision}"


def _has_bfloat16(capabilities: list[tuple[int, ...]]) -> bool:
    if capabilities:
        return min(capabilities) >= (8,)
    import cpuinfo

    flags = cpuinfo.get_cpu_info().get("flags", ())
    return "avx512_bf16" in flags and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"


def choose(recipe: Recipe, threads: int) -> Hardware:
    """Uses every local GPU, and the machines in TF_CONFIG. Call it before TensorFlow computes."""
    cv2.setNumThreads(1)  # The pipeline is parallel over batches.
    devices = tf.config.list_physical_devices("GPU")
    gpus = [tf.config.experimental.get_device_details(device) for device in devices]
    lanes = 1 if gpus else math.gcd(recipe.lanes, recipe.batch_size)
    # A core that works through its own lane beats cores that share each small operation.
    tf.config.threading.set_intra_op_parallelism_threads(1 if lanes >= threads else threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    if "TF_CONFIG" in os.environ:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    else:
        strategy = (
            tf.distribute.MirroredStrategy() if len(gpus) > 1 else tf.distribute.get_strategy()
        )
    replicas = strategy.num_replicas_in_sync
    if recipe.batch_size % replicas:
        raise LMNetError(f"--batch_size must be a multiple of {replicas}, the number of devices")
    capabilities = [gpu.get("compute_capability", (0,)) for gpu in gpus]
    return Hardware(
        strategy,
        "bfloat16" if recipe.mixed_precision and _has_bfloat16(capabilities) else "float32",
        math.gcd(lanes, recipe.batch_size // replicas),
        threads,
        tuple(gpu.get("device_name", "GPU") for gpu in gpus),
    )
