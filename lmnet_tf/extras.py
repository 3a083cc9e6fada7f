"""The way into the half of the package that needs TensorFlow."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from lmnet_tf.errors import LMNetError


def require(module: str, job: str, extra: str = "train") -> None:
    """Refuses `job` if `module`, a part of that extra, is not installed."""
    if find_spec(module) is None:
        version = " (Python 3.11 or later)" if extra == "train" else ""
        raise LMNetError(
            f'{job} needs {module}; in the lmnet_tf folder, run pip install ".[{extra}]"{version}'
        )


@contextmanager
def muted() -> Iterator[None]:
    """Drops what native code writes to standard error; it ignores every logging setting."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def start_tensorflow(job: str) -> None:
    """Imports TensorFlow without its start-up messages."""
    require("tensorflow", job)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with muted():
        import tensorflow as tf

        tf.config.list_physical_devices()
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
