"""Builds, saves and loads whole networks.

A network takes RGB 0..255 of any size. Its outputs are known by their layers' names: `logits`, at
the input's size; perhaps `presence`, one logit for whether the picture has any object; and perhaps
`side_classifier`, coarse logits for training.
"""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import replacing
from lmnet_tf.models import blocks, imagenet
from lmnet_tf.models.edge import edge
from lmnet_tf.models.gma import gma_network
from lmnet_tf.models.layers import Preprocess, ResizeLike, Tensor
from lmnet_tf.models.lmnet import lmnet

Outputs = dict[str, Tensor]


@dataclass(frozen=True)
class Architecture:
    body: Callable[[Tensor], list[Tensor]]
    framing: str = "pad"
    encoder: imagenet.Origin = imagenet.MOBILENET_V2


ARCHITECTURES = {
    "lmnet": Architecture(lmnet),
    "lmnet-bs": Architecture(partial(lmnet, contrast=None, refine=None)),
    "lmnet-msc": Architecture(partial(lmnet, refine=None)),
    "lmnet-1x1": Architecture(partial(lmnet, contrast=blocks.conv)),
    "lmnet-1x1-refine": Architecture(partial(lmnet, refine=blocks.conv)),
    "lmnet-gma": Architecture(partial(lmnet, gma=True)),
    "lmnet-edge": Architecture(edge, "stretch", imagenet.MOBILENET_V3),
    "lmnet-edge-ungated": Architecture(partial(edge, gate=False), "stretch", imagenet.MOBILENET_V3),
    "gma": Architecture(gma_network, "stretch", imagenet.RESNET50),
}


def build(architecture: str, size: int) -> keras.Model:
    """An untrained network, meant for inputs of `size` x `size`."""
    if architecture not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise LMNetError(f"no architecture is named {architecture!r}; choose from {known}")
    chosen = ARCHITECTURES[architecture]
    rgb = keras.Input((None, None, 3), name="image")
    logits, *others = chosen.body(Preprocess((size, size), chosen.framing, name="preprocess")(rgb))
    return keras.Model(rgb, [ResizeLike(name="logits")([logits, rgb]), *others], name=architecture)


def saliency(outputs: Outputs) -> Tensor:
    """The probabilities that a network's outputs stand for."""
    where = keras.ops.sigmoid(outputs["logits"])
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
