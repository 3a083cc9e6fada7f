"""The one way from frames to detections."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lmnet_tf.errors import LMNetError
from lmnet_tf.parallel import ordered_map
from lmnet_tf.runtime.clear import with_shapes
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.regions import Region


def detect(network: Network, picture: Frame, region: ArrayLike | None = None) -> Detection:
    """The network sees only the box around `region`."""
    checked = None if region is None else Region.checked(region, picture.size)
    seen = picture.cropped(checked.window) if checked else picture
    framing, framed = network.framing, seen.framed(network.framing)
    coarse = framing.crop(network(framed), seen.size)
    if seen.alpha is not None:
        coarse = with_shapes(coarse, framing.crop(framed, seen.size), seen.alpha)
    return Detection(picture, coarse, checked)


def check_smoothing(share: float) -> None:
    if not 0 <= share < 1:
        raise LMNetError(f"smooth must be 0 or more and below 1, got {share}")


def smoothed(found: Detection, previous: Detection | None, share: float) -> Detection:
    """Keeps a share of the previous frame's map."""
    if not share or previous is None or previous.picture.size != found.picture.size:
        return found
    coarse = found.coarse + np.float32(share) * (previous.coarse - found.coarse)
    return Detection(found.picture, coarse, found.region)


def detections(
    network: Network, frames: Iterable[Frame], region: ArrayLike | None, smooth: float, workers: int
) -> Generator[Detection, None, None]:
    """One for each frame, in order. Several workers read ahead, which delays a live source."""
    found = None
    with closing(ordered_map(partial(detect, network, region=region), frames, workers)) as seen:
        for latest in seen:
            yield (found := smoothed(latest, found, smooth))
