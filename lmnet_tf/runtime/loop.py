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
from lmnet_tf.runtime.framing import Framing, Pixels
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.regions import Region
from lmnet_tf.runtime.relief import relief_of


def inputs_of(
    picture: Frame, framing: Framing, separates: bool, region: Region | None = None
) -> list[Pixels]:
    """What a network takes. It sees only the box around `region`."""
    framed = (picture.cropped(region.window) if region else picture).framed(framing)
    if not separates:
        return [framed]
    return [framed, relief_of(picture.depth, framing.size, region.window if region else np.s_[:])]


def detect(network: Network, picture: Frame, region: ArrayLike | None = None) -> Detection:
    checked = None if region is None else Region.checked(region, picture.size)
    framing = network.framing
    inputs = inputs_of(picture, framing, network.separates, checked)
    size = (checked.height, checked.width) if checked else picture.size
    answer, seen = framing.crop(network(*inputs), size), framing.crop(inputs[0], size)
    if picture.alpha is not None and not network.separates:
        alpha = picture.alpha[checked.window] if checked else picture.alpha
        if alpha.min() < 255:
            answer = with_shapes(answer[..., 0], seen, alpha)
    return Detection(picture, answer, checked, seen, network.sharp)


def check_smoothing(share: float) -> None:
    if not 0 <= share < 1:
        raise LMNetError(f"smooth must be 0 or more and below 1, got {share}")


def smoothed(found: Detection, previous: Detection | None, share: float) -> Detection:
    """Keeps a share of the previous frame's map."""
    if not share or previous is None or previous.picture.size != found.picture.size:
        return found
    answer = found.answer + np.float32(share) * (previous.answer - found.answer)
    return Detection(found.picture, answer, found.region, found.seen, found.sharp)


def detections(
    network: Network,
    frames: Iterable[Frame],
    region: ArrayLike | None,
    smooth: float,
    workers: int,
    following: bool = True,
) -> Generator[Detection, None, None]:
    """One for each frame, in order. Several workers read ahead, which delays a live source.

    Without `following`, objects have no ids, and are worked out only where they are asked for.
    """
    found = None
    with closing(ordered_map(partial(detect, network, region=region), frames, workers)) as seen:
        for latest in seen:
            previous, found = found, smoothed(latest, found, smooth)
            if following:
                found.follow(previous)
            yield found
