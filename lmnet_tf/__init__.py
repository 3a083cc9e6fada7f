"""Salient object detection for robots. Importing this package never imports TensorFlow."""

from typing import TYPE_CHECKING, Any

from lmnet_tf.errors import LMNetError

if TYPE_CHECKING:
    from lmnet_tf.detector import Detector

__all__ = ["Detector", "LMNetError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for NumPy, OpenCV and LiteRT.
    if name == "Detector":
        from lmnet_tf.detector import Detector

        return Detector
    raise AttributeError(f"module 'lmnet_tf' has no attribute {name!r}")
