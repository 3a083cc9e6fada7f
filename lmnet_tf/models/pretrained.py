"""Fills an encoder with published weights, accounting for every tensor on both sides."""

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
from lmnet_tf.files import user_cache
from lmnet_tf.models import networks, tensor_names
from lmnet_tf.zoo import Model

Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Origin:
    """Weights on huggingface.co (Apache-2.0). `left_out` lists the tensors that we do not use."""

    repository: str
    revision: str
    sha256: str
    weights_of: Callable[[keras.Layer, tensor_names.Take], list[NDArray[Any]]]
    left_out: tuple[str, ...]

    @property
    def by_hand(self) -> Path:
        """Where a user without a connection puts the file."""
        return user_cache() / self.repository.partition("/")[2] / "model.safetensors"


ORIGINS = {
    "MobileNetV2": Origin(
        "timm/mobilenetv2_100.ra_in1k",
        "5afa12513b048c79b9147a5d210e9bdc50035481",
        "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
        tensor_names.mobilenet,
        ("conv_head.", "bn2.", "classifier."),
    ),
    "MobileNetV3-Large": Origin(
        "timm/mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        tensor_names.mobilenet,
        ("blocks.5.2.", "blocks.6.", "conv_head.", "classifier."),
    ),
    "ResNet-50": Origin(
        "timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        tensor_names.resnet,
        ("fc.",),
    ),
    "DINOv2-small": Origin(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        tensor_names.dinov2,
        ("embeddings.mask_token", "layernorm."),
    ),
}


def _unavailable(origin: Origin, place: object, cause: str) -> LMNetError:
    return LMNetError(
        f"no pretrained weights from {place} ({cause}); get https://huggingface.co/"
        f"{origin.repository}/resolve/{origin.revision}/model.safetensors and save it as "
        f"{origin.by_hand}"
    )


def fetch(origin: Origin) -> Path:
    if origin.by_hand.is_file():
        if pooch.file_hash(origin.by_hand) != origin.sha256:
            raise _unavailable(origin, origin.by_hand, "the file has the wrong hash")
        return origin.by_hand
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
    """The tensors, from a local model.safetensors or else from the hub."""
    path = path or fetch(origin)
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise _unavailable(origin, path, type(error).__name__) from None


def import_encoder(model: keras.Model, origin: Origin, tensors: Tensors) -> None:
    """Fills every encoder layer of `model`."""
    unused = {
        k for k in tensors if not k.startswith(origin.left_out) and not k.endswith("_tracked")
    }

    def take(key: str) -> NDArray[Any]:
        unused.discard(key)
        return tensors[key]

    for layer in model.layers:
        if layer.name.startswith("encoder_") and layer.weights:
            try:
                layer.set_weights(origin.weights_of(layer, take))
            except (KeyError, ValueError):
                raise LMNetError(
                    f"the weights of {layer.name} are absent or misshapen; give {origin.repository}"
                ) from None
    if unused:
        raise LMNetError(f"{min(unused)} has no place in the encoder; give {origin.repository}")


def start(record: Model, size: tuple[int, int], path: Path | None = None) -> keras.Model:
    """A network in which only the encoder is trained."""
    origin = ORIGINS[record.encoder]
    tensors, model = read_tensors(origin, path), networks.build(record, size)
    import_encoder(model, origin, tensors)
    return model
