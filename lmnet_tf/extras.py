"""The way into the parts of the package that need an extra."""

import logging
import os
from importlib.util import find_spec

from lmnet_tf.errors import LMNetError
from lmnet_tf.muting import muted


def require(module: str, job: str, extra: str = "train") -> None:
    """Refuses `job` if `module`, a part of that extra, is not installed."""
    if find_spec(module) is None:
        version = " (with Python 3.14)" if extra == "train" else ""
        raise LMNetError(
            f'{job} needs {module}; in the lmnet_tf folder, run pip install ".[{extra}]"{version}'
        )


def start_tensorflow(job: str) -> None:
    """Imports TensorFlow without its start-up messages."""
    require("tensorflow", job)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with muted():
        import tensorflow as tf

        tf.config.list_physical_devices()
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
