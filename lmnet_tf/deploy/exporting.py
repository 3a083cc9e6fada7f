"""Converts a model, checks the result, and only then writes it."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from lmnet_tf.deploy.agreement import Agreement
from lmnet_tf.deploy.conversion import convert, probabilities
from lmnet_tf.deploy.delegates import gpu_refusals, xnnpack_refusal
from lmnet_tf.errors import LMNetError
from lmnet_tf.extras import muted
from lmnet_tf.files import write_whole
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.models import networks
from lmnet_tf.parallel import default_threads
from lmnet_tf.runtime.framing import Framing, Pixels, Size
from lmnet_tf.runtime.model_files import SAMPLES
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.timing import milliseconds

_MOST_PICTURES = 200
_FEWEST_PICTURES = 8
_CHECKED_ONE_IN = 4


def _frames(pictures: Sequence[Path], framing: Framing) -> list[Pixels]:
    """A sample of the pictures, framed."""
    chosen = random.Random(0).sample(pictures, min(len(pictures), _MOST_PICTURES))
    return [read_picture(path).framed(framing) for path in chosen]


def export(
    source: Path, out: Path, precision: str, size: Size | None, pictures: Sequence[Path]
) -> None:
    """Writes `out`. A quarter of `pictures` check the file; for int8, the rest calibrate it."""
    if precision == "int8" and len(pictures) < _FEWEST_PICTURES:
        raise LMNetError(
            f"int8 needs {_FEWEST_PICTURES} or more --calibration pictures; 200 is better"
        )
    model = networks.load(source)
    preprocess = networks.preprocessing(model)
    framing = Framing(size or preprocess.size, preprocess.framing)
    frames = _frames(pictures or sorted(SAMPLES.glob("*.jpg")), framing)
    count = max(2, len(frames) // _CHECKED_ONE_IN)
    checked, calibration = frames[:count], frames[count:]

    content = convert(model, precision, framing.size, calibration)
    with muted():
        slow, refused = xnnpack_refusal(content), gpu_refusals(content)
        network = Network(content, out, default_threads())
        reference = probabilities(model, framing.size)
        wanted = [reference(tf.constant(f[None], tf.float32)).numpy()[0, :, :, 0] for f in checked]
    agreement = Agreement.measure([network(framed) for framed in checked], wanted)
    agreement.check(precision)
    write_whole(out, content)

    height, width = framing.size
    latency = np.median(milliseconds(lambda: network(checked[0]), 20))
    print(f"wrote {out}: {precision}, {height}x{width}, {len(content) / 1e6:.2f} MB")
    print(f"network: {latency:.1f} ms on {default_threads()} threads")
    print(f"against Keras, on {len(checked)} pictures not used for calibration: {agreement}")
    print(f"XNNPACK: {slow or 'takes the graph as one partition'}")
    verdict = f"will not take {'; '.join(refused)}" if refused else "every operator is fit for it"
    print(f"GPU delegate: {verdict}")
