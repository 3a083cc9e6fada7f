"""The one way from frames to detections."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial

import numpy as np

from lmnet_tf.errors import LMNetError
from lmnet_tf.parallel import ordered_map
from lmnet_tf.runtime.clear import with_shapes
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.network import Network


def detect(network: Network, picture: Frame) -> Detection:
    framing, framed = network.framing, picture.framed(network.framing)
    coarse = framing.crop(network(framed), picture.size)
    if picture.alpha is not None:
        coarse = with_shapes(coarse, framing.crop(framed, picture.size), picture.alpha)
    return Detection(picture, coarse)


def check_smoothing(share: float) -> None:
    if not 0 <= share < 1:
        raise LMNetError(f"smooth must be 0 or more and below 1, got {share}")


def smoothed(found: Detection, previous: Detection | None, share: float) -> Detection:
    """Keeps a share of the previous frame's map."""
    if not share or previous is None or previous.picture.size != found.picture.size:
        return found
    return Detection(
        found.picture, found.coarse + np.float32(share) * (previous.coarse - found.coarse)
    )


def detections(
    network: Network, frames: Iterable[Frame], smooth: float, workers: int
) -> Generator[Detection, None, None]:
    """One for each frame, in order. Several workers read ahead, which delays a live source."""
    found = None
    with closing(ordered_map(partial(detect, network), frames, workers)) as seen:
        for latest in seen:
            yield (found := smoothed(latest, found, smooth))
