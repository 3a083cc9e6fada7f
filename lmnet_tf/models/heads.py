"""Keeps a network without the encoder stages that did not learn, which are fetched again."""

import json
from pathlib import Path

import keras
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from lmnet_tf import zoo
from lmnet_tf.errors import LMNetError
from lmnet_tf.files import write_whole
from lmnet_tf.models import networks, pretrained


def write_head(model: keras.Model, path: Path) -> None:
    """Writes the variables that differ from the pretrained ones, as float16."""
    size = networks.preprocessing(model).size
    start = networks.variables_of(pretrained.start(zoo.record(model.name), size))
    learnt = {
        name: variable.numpy().astype(np.float16)
        for name, variable in networks.variables_of(model).items()
        if not (name.startswith("encoder") and np.array_equal(variable, start[name]))
    }
    write_whole(path, save(learnt, {"network": json.dumps([model.name, size])}))


def load_whole(path: Path, encoder_file: Path | None = None) -> keras.Model:
    """The network of a .keras file, or of a head."""
    if path.suffix == ".keras":
        return networks.load(path)
    try:
        with safe_open(path, "np") as stored:
            name, size = json.loads(stored.metadata()["network"])
        learnt = load_file(path)
    except (SafetensorError, TypeError, KeyError):
        raise LMNetError(f"{path}: refused; give a model that lmnet_tf trained") from None
    model = pretrained.start(zoo.record(name), size, encoder_file)
    variables = networks.variables_of(model)
    for key, values in learnt.items():
        variables[key].assign(values)
    return model
