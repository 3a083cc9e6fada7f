"""Builds, saves and loads whole networks.

A network takes RGB 0..255 of any size. Its outputs are known by their layers' names: `logits`, at
the input's size; perhaps `presence`, one logit for whether the picture has any object; and perhaps
`side_classifier`, coarse logits for training.

One that keeps objects apart also takes `runtime.relief`, at half the size. Its `logits` are at half
the size too, and its `wholes` at a quarter; `runtime.instances` says what they mean.
"""

import pkgutil
import zipfile
from pathlib import Path

import keras

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import replacing
from lmnet_tf.models import transformer  # noqa: F401  Registers its layers, for `load`.
from lmnet_tf.models.layers import Preprocess, ResizeLike, Tensor
from lmnet_tf.zoo import Model

Outputs = dict[str, Tensor]


def build(record: Model, size: tuple[int, int]) -> keras.Model:
    """An untrained network, meant for pictures of that height and width."""
    inputs = [keras.Input((None, None, depth), name=name) for name, depth in record.inputs.items()]
    normalised = Preprocess(size, record.framing, name="preprocess")(inputs[0])
    first, *others = pkgutil.resolve_name(record.builder)(normalised, *inputs[1:])
    if not record.separates:
        first = ResizeLike(name="logits")([first, inputs[0]])
    return keras.Model(inputs if inputs[1:] else inputs[0], [first, *others], name=record.name)


def separates(model: keras.Model) -> bool:
    """Whether it keeps objects apart."""
    return "wholes" in model.output_names


def variables_of(model: keras.Model) -> dict[str, keras.Variable]:
    """Each variable once, as "<layer>/<name>". Where a layer repeats a name, a number follows."""
    named: dict[str, keras.Variable] = {}
    seen = set()
    for layer in model.layers:
        for place, variable in enumerate(layer.variables):
            if id(variable) not in seen:
                seen.add(id(variable))
                name = f"{layer.name}/{variable.name}"
                named[f"{name}#{place}" if name in named else name] = variable
    return named


def answer(outputs: Outputs) -> Tensor:
    """What a network's outputs stand for, each from 0 to 1. The first channel is the saliency."""
    where = keras.ops.sigmoid(outputs["logits"])
    if "wholes" in outputs:
        wholes = keras.ops.image.resize(keras.ops.sigmoid(outputs["wholes"]), where.shape[1:3])
        return keras.ops.concatenate([where, wholes], axis=-1)
    return where * keras.ops.sigmoid(outputs["presence"]) if "presence" in outputs else where


def preprocessing(model: keras.Model) -> Preprocess:
    """The layer that knows the network's input size and framing."""
    layer: Preprocess = model.get_layer("preprocess")
    return layer


def save(model: keras.Model, path: Path) -> None:
    with replacing(path) as draft:
        model.save(draft)


def load(path: Path) -> keras.Model:
    """Loads a .keras file without running any code that it holds."""
    try:
        if not zipfile.is_zipfile(path):
            raise ValueError("not a whole .keras archive")
        model = keras.saving.load_model(path, compile=False, safe_mode=True)
        preprocessing(model)
    except (ValueError, TypeError, KeyError, OSError, AttributeError, zipfile.BadZipFile) as error:
        cause = str(error).strip().partition("\n")[0][:160]
        raise LMNetError(f"{path}: refused ({cause}); give a model that lmnet_tf trained") from None
    return model
