"""Converts a Keras network to a static, builtin-only .tflite file."""

import contextlib
import functools
import io
import re
import warnings
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.lite.python.convert_phase import ConverterError
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from lmnet_tf.deploy.equalising import equalised
from lmnet_tf.deploy.metadata import describe
from lmnet_tf.errors import LMNetError
from lmnet_tf.models.networks import answer, preprocessing, separates
from lmnet_tf.muting import muted
from lmnet_tf.runtime import relief
from lmnet_tf.runtime.framing import Pixels, Size


class _Sum(keras.layers.Add):
    """Keras adds a pooled vector as a bias of rank 1, which the GPU delegate takes for a batch."""

    def _merge_function(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        return functools.reduce(tf.add, inputs)


def _with_plain_sums(model: keras.Model) -> keras.Model:
    def swap(layer: keras.Operation) -> keras.Operation:
        return _Sum(name=layer.name) if type(layer) is keras.layers.Add else layer

    return keras.models.clone_model(model, clone_function=swap)


def probabilities(model: keras.Model, size: Size) -> tf.types.experimental.ConcreteFunction:
    """The network as a TensorFlow function of one picture's inputs."""

    def run(*inputs: tf.Tensor) -> tf.Tensor:
        packed = keras.tree.pack_sequence_as(model.input, inputs)
        outputs = keras.tree.flatten(model(packed, training=False))
        return answer(dict(zip(model.output_names, outputs, strict=True)))

    signature = [tf.TensorSpec((1, *size, 3), tf.float32, "image")]
    if separates(model):
        signature.append(
            tf.TensorSpec((1, *relief.grid(size), relief.CHANNELS), tf.float32, "relief")
        )
    return tf.function(run, autograph=False).get_concrete_function(*signature)


def convert(
    model: keras.Model,
    precision: str = "float32",
    size: Size | None = None,
    calibration: Sequence[Sequence[Pixels]] = (),
) -> bytes:
    """The file's bytes. int8 takes its ranges from the inputs in `calibration`."""

    def examples() -> Iterator[list[NDArray[np.float32]]]:
        for inputs in calibration:
            example = [values[None].astype(np.float32) for values in inputs]
            for wide, values in zip(example, inputs, strict=True):
                limits = np.iinfo(values.dtype)  # So that an input is quantised without loss.
                wide[0, 0, :2, 0] = limits.min, limits.max
            yield example

    preprocess = preprocessing(model)
    with muted(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = equalised(model, calibration) if precision == "int8" else model
        traced = probabilities(_with_plain_sums(graph), size or preprocess.size)
        function = convert_variables_to_constants_v2(traced)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
        if precision != "float32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if precision == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if precision == "int8":
            converter.representative_dataset = examples
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
        try:
            content = converter.convert()
        except ConverterError as error:
            lacking = sorted(set(re.findall(r"'tf\.(\w+)' op", str(error))))
            cause = f"TFLite lacks {', '.join(lacking)}" if lacking else str(error)[:200]
            raise LMNetError(f"{model.name} cannot be converted: {cause}") from None
    description = {
        "architecture": model.name,
        "framing": preprocess.framing,
        "precision": precision,
        "parameters": model.count_params(),
    }
    return describe(content, description)
