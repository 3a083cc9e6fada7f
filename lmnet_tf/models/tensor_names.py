"""Finds the weights of an encoder's layer among the tensors of a PyTorch model."""

import re
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.models.transformer import STAGES

Take = Callable[[str], NDArray[Any]]  # Gives the tensor of a name.
Names = Callable[[int, int, str], tuple[str, str]]  # Of a convolution and its norm.

CONV_PARTS = ("weight", "bias", "running_mean", "running_var")


def _place(layer: keras.Layer) -> tuple[int, int, str]:
    stage, block, part = re.findall(r"encoder_(\d+)_(\d+)_([a-z0-9]+)", layer.name)[0]
    return int(stage), int(block), part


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


def _timm(names: Names, layer: keras.Layer, take: Take) -> list[NDArray[Any]]:
    prefix = names(*_place(layer))[layer.name.endswith("_bn")]
    axes = (2, 3, 0, 1) if isinstance(layer, keras.layers.DepthwiseConv2D) else (2, 3, 1, 0)
    tensors = (take(f"{prefix}.{part}") for part in CONV_PARTS[: len(layer.weights)])
    return [tensor.transpose(axes) if tensor.ndim == 4 else tensor for tensor in tensors]


def mobilenet(layer: keras.Layer, take: Take) -> list[NDArray[Any]]:
    return _timm(_mobilenet_names, layer, take)


def resnet(layer: keras.Layer, take: Take) -> list[NDArray[Any]]:
    return _timm(_resnet_names, layer, take)


def dinov2(layer: keras.Layer, take: Take) -> list[NDArray[Any]]:
    stage, block, part = _place(layer)
    if part == "patches":
        return _timm(lambda *_: ("embeddings.patch_embeddings.projection", ""), layer, take)
    if part == "tokens":
        positions = take("embeddings.position_embeddings")
        return [take("embeddings.cls_token") + positions[:, :1], positions[0, 1:]]
    prefix = f"encoder.layer.{sum(STAGES[: stage - 1]) + block}"
    names, scale = {
        "qkv": ([f"attention.attention.{x}" for x in ("query", "key", "value")], ""),
        "attended": (["attention.output.dense"], "layer_scale1"),
        "fc1": (["mlp.fc1"], ""),
        "fc2": (["mlp.fc2"], "layer_scale2"),
    }.get(part, ([part], ""))
    factor = take(f"{prefix}.{scale}.lambda1") if scale else 1
    return [
        factor * np.concatenate([take(f"{prefix}.{name}.{kind}") for name in names]).T
        for kind in ("weight", "bias")
    ]
