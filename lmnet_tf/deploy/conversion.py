"""Converts a Keras network to a static, builtin-only .tflite file."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from lmnet_tf.deploy.equalising import equalised
from lmnet_tf.deploy.metadata import describe
from lmnet_tf.extras import muted
from lmnet_tf.models.networks import preprocessing, saliency
from lmnet_tf.runtime.framing import Size
from lmnet_tf.runtime.pictures import Pixels


def probabilities(model: keras.Model, size: Size) -> Any:
    """The network as a TensorFlow function of one framed picture."""

    def run(image: Any) -> Any:
        outputs = keras.tree.flatten(model(image, training=False))
        return saliency(dict(zip(model.output_names, outputs, strict=True)))

    signature = tf.TensorSpec((1, *size, 3), tf.float32, "image")
    return tf.function(run, autograph=False).get_concrete_function(signature)


def convert(
    model: keras.Model,
    precision: str = "float32",
    size: Size | None = None,
    calibration: Sequence[Pixels] = (),
) -> bytes:
    """The file's bytes. int8 takes its ranges from the framed pictures in `calibration`."""

    def examples() -> Iterator[list[Any]]:
        for framed in calibration:
            example = framed[None].astype(np.float32)
            example[0, 0, :2, 0] = 0, 255  # So that the input is quantised to RGB 0..255 exactly.
            yield [example]

    preprocess = preprocessing(model)
    with muted(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = equalised(model, calibration) if precision == "int8" else model
        function = convert_variables_to_constants_v2(probabilities(graph, size or preprocess.size))
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
        if precision != "float32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if precision == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if precision == "int8":
            converter.representative_dataset = examples
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
        content = converter.convert()
    description = {
        "architecture": model.name,
        "framing": preprocess.framing,
        "precision": precision,
        "parameters": model.count_params(),
    }
    return describe(content, description)
