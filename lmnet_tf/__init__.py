"""Salient object detection for robots. Importing this package imports no TensorFlow or PyAV."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lmnet_tf.errors import LMNetError

if TYPE_CHECKING:
    from lmnet_tf.detector import Detector
    from lmnet_tf.runtime.frame import Frame

__all__ = ["Detector", "Frame", "LMNetError"]

# Imported on first use, so that `--help` does not wait for NumPy, OpenCV and LiteRT.
_HOMES = {"Detector": "lmnet_tf.detector", "Frame": "lmnet_tf.runtime.frame"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lmnet_tf' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
