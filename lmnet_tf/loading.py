"""Turns any model that a user can name into a network that runs."""

import hashlib
import os
from pathlib import Path

from lmnet_tf.extras import start_tensorflow
from lmnet_tf.files import user_cache, write_whole
from lmnet_tf.runtime.model_files import HEAD_SUFFIX, model_path
from lmnet_tf.runtime.network import Network


def _converted(path: Path, precision: str) -> bytes:
    start_tensorflow(f"running {path.stem if path.suffix == HEAD_SUFFIX else 'a Keras model'}")
    from lmnet_tf.deploy.conversion import convert
    from lmnet_tf.models.heads import load_whole

    return convert(load_whole(path), precision)


def _kept(head: Path) -> Path:
    """The .tflite file of a head with its encoder, which is made once."""
    path = user_cache() / f"{head.stem}-{hashlib.sha256(head.read_bytes()).hexdigest():.12}.tflite"
    if not path.is_file():
        write_whole(path, _converted(head, "dynamic"))
    return path


def open_network(model: str | os.PathLike[str], threads: int, copies: int) -> Network:
    path = model_path(model if isinstance(model, str) else Path(model), ".tflite")
    if path.suffix == HEAD_SUFFIX:
        path = _kept(path)
    content = _converted(path, "float32") if path.suffix == ".keras" else path.read_bytes()
    return Network(content, path, threads, copies)
