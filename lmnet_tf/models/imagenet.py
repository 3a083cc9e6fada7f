"""Imports timm's ImageNet weights into an encoder, accounting for every tensor on both sides."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import pooch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from lmnet_tf.errors import LMNetError

Tensors = dict[str, NDArray[Any]]


def _mobilenet_names(stage: int, block: int, part: str) -> tuple[str, str]:
    if stage == 0:
        return "conv_stem", "bn1"
    order = (
        {"expand": "pw", "dw": "dw", "project": "pwl"}
        if stage > 1
        else {"dw": "dw", "project": "pw"}
    )
    prefix = f"blocks.{stage - 1}.{block}"
    if part in ("squeeze", "excite"):
        return f"{prefix}.se.conv_{'reduce' if part == 'squeeze' else 'expand'}", ""
    return f"{prefix}.conv_{order[part]}", f"{prefix}.bn{list(order).index(part) + 1}"


def _resnet_names(stage: int, block: int, part: str) -> tuple[str, str]:
    if stage == 0:
        return "conv1", "bn1"
    prefix = f"layer{stage}.{block}"
    if part == "shortcut":
        return f"{prefix}.downsample.0", f"{prefix}.downsample.1"
    return f"{prefix}.{part}", f"{prefix}.bn{part[-1]}"


@dataclass(frozen=True)
class Origin:
    """Weights on huggingface.co (Apache-2.0).

    `names` gives timm's names for a convolution and its norm; `left_out` lists what we do not use.
    """

    repository: str
    revision: str
    sha256: str
    names: Callable[[int, int, str], tuple[str, str]]
    left_out: tuple[str, ...]


ORIGINS = {
    "MobileNetV2": Origin(
        "timm/mobilenetv2_100.ra_in1k",
        "5afa12513b048c79b9147a5d210e9bdc50035481",
        "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
        _mobilenet_names,
        ("conv_head.", "bn2.", "classifier."),
    ),
    "MobileNetV3-Large": Origin(
        "timm/mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        _mobilenet_names,
        ("blocks.5.2.", "blocks.6.", "conv_head.", "classifier."),
    ),
    "ResNet-50": Origin(
        "timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        _resnet_names,
        ("fc.",),
    ),
}

_PARTS = ("weight", "bias", "running_mean", "running_var")


def _unavailable(origin: Origin, place: object, cause: str) -> LMNetError:
    return LMNetError(
        f"no ImageNet weights from {place} ({cause}); get model.safetensors of "
        f"{origin.repository} and give its path as --imagenet_file"
    )


def _download(origin: Origin) -> Path:
    from huggingface_hub import hf_hub_download

    for afresh in (False, True):  # A bad copy may lie in the hub's cache.
        try:
            path = hf_hub_download(
                origin.repository,
                "model.safetensors",
                revision=origin.revision,
                force_download=afresh,
            )
        except Exception as error:  # It lets through whatever its HTTP library raises.
            raise _unavailable(origin, "huggingface.co", type(error).__name__) from None
        if pooch.file_hash(path) == origin.sha256:
            return Path(path)
    raise _unavailable(origin, "huggingface.co", "the file has the wrong hash")


def read_tensors(origin: Origin, path: Path | None = None) -> Tensors:
    """timm's tensors, from a local model.safetensors or else from the hub."""
    path = path or _download(origin)
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise _unavailable(origin, path, type(error).__name__) from None


def import_encoder(model: keras.Model, origin: Origin, tensors: Tensors) -> None:
    """Fills every encoder layer of `model`."""
    unused = {
        k for k in tensors if not k.startswith(origin.left_out) and not k.endswith("_tracked")
    }
    for layer in model.layers:
        place = re.fullmatch(r"encoder_(\d+)_(\d+)_([a-z0-9]+)(_bn)?", layer.name)
        if not place or not layer.weights:
            continue
        conv, norm = origin.names(int(place[1]), int(place[2]), place[3])
        keys = [f"{norm if place[4] else conv}.{part}" for part in _PARTS[: len(layer.weights)]]
        axes = (2, 3, 0, 1) if isinstance(layer, keras.layers.DepthwiseConv2D) else (2, 3, 1, 0)
        try:
            layer.set_weights(
                [t.transpose(axes) if t.ndim == 4 else t for t in (tensors[k] for k in keys)]
            )
        except (KeyError, ValueError):
            raise LMNetError(
                f"{keys[0]} is absent or misshapen; give {origin.repository}"
            ) from None
        unused -= set(keys)
    if unused:
        raise LMNetError(f"{min(unused)} has no place in the encoder; give {origin.repository}")
