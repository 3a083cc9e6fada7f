"""Converts a model, checks the result, and only then writes it."""

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from lmnet_tf.deploy.agreement import Agreement
from lmnet_tf.deploy.conversion import convert, probabilities
from lmnet_tf.deploy.delegates import gpu_refusals, xnnpack_refusal
from lmnet_tf.deploy.trials import trials
from lmnet_tf.errors import LMNetError
from lmnet_tf.files import write_whole
from lmnet_tf.models import networks
from lmnet_tf.muting import muted
from lmnet_tf.parallel import default_threads
from lmnet_tf.runtime.framing import Framing, Size
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.timing import milliseconds

_FEWEST_PICTURES = 8
_CHECKED_ONE_IN = 4


def export(
    model: keras.Model, out: Path, precision: str, size: Size | None, pictures: Sequence[Path]
) -> None:
    """Writes `out`. A quarter of `pictures` check the file; for int8, the rest calibrate it."""
    separates = networks.separates(model)
    if precision == "int8" and len(pictures) < _FEWEST_PICTURES and not separates:
        raise LMNetError(
            f"int8 needs {_FEWEST_PICTURES} or more --calibration pictures; 200 is better"
        )
    preprocess = networks.preprocessing(model)
    framing = Framing(size or preprocess.size, preprocess.framing)
    frames = trials(pictures, framing, separates)
    count = max(2, len(frames) // _CHECKED_ONE_IN)
    checked, calibration = frames[:count], frames[count:]

    content = convert(model, precision, framing.size, calibration)
    with muted():
        slow, refused = xnnpack_refusal(content), gpu_refusals(content)
        network = Network(content, out, default_threads())
        reference = probabilities(model, framing.size)
        wanted = [
            reference(*(tf.constant(x[None], tf.float32) for x in inputs)).numpy()[0]
            for inputs in checked
        ]
    agreement = Agreement.measure([network(*inputs) for inputs in checked], wanted)
    agreement.check(precision)
    write_whole(out, content)

    height, width = framing.size
    latency = np.median(milliseconds(lambda: network(*checked[0]), 20))
    print(f"wrote {out}: {precision}, {height}x{width}, {len(content) / 1e6:.2f} MB")
    print(f"network: {latency:.1f} ms on {default_threads()} threads")
    print(f"against Keras, on {len(checked)} pictures not used for calibration: {agreement}")
    print(f"XNNPACK: {slow or 'takes the graph as one partition'}")
    verdict = f"will not take {'; '.join(refused)}" if refused else "every operator is fit for it"
    print(f"GPU delegate: {verdict}")
