"""A network's answer for one frame, in each form that users want."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.drawing import draw
from lmnet_tf.runtime.edges import follow_edges
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels, nearest, resize, shrunk
from lmnet_tf.runtime.instances import separated
from lmnet_tf.runtime.objects import Found, SalientObject, find_objects
from lmnet_tf.runtime.parts import connected
from lmnet_tf.runtime.regions import Region
from lmnet_tf.runtime.tracks import Tracks

_GUIDE_SIDE = 2048
_EDGE_CELLS = 2  # How far a cutout's soft edge reaches beyond the mask, in the network's pixels.
_FAINTEST_ALPHA = 8
_STILL_KEPT = 0.9
MIN_AREA = 0.001


def _check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise LMNetError(f"{name} must lie between 0 and 1, got {value}")


class Detection:
    """What was found in `picture`. Each form is worked out when asked for, at the picture's size.

    Attributes:
        answer: what the network gave for `region`, (height, width, channels).
        coarse: its first channel, the probabilities.
        seen: the picture as the network saw it.
        sharp: whether the map follows the edges of a small picture, as it does on a large one.
        frame: the picture's number in its source.
        seconds: its place in a file, or the Unix time at which it arrived; None for a still.
    """

    def __init__(
        self,
        picture: Frame,
        answer: NDArray[np.float32],
        region: Region | None = None,
        seen: Pixels | None = None,
        sharp: bool = False,
    ) -> None:
        self.answer = np.atleast_3d(answer)
        self.picture, self.coarse = picture, np.ascontiguousarray(self.answer[..., 0])
        self.region = region or Region(0, 0, *picture.size[::-1])
        self.frame, self.seconds = picture.index, picture.seconds
        self._size = self.region.height, self.region.width
        self.seen, self.sharp = seen, sharp
        self._tracks: Tracks | None = None
        self._steadied: Detection | None = None
        self._asked = 0.5, MIN_AREA
        self._found: dict[tuple[float, float], Found] = {}

    def follow(self, previous: "Detection | None") -> None:
        """Makes its objects go on from those last asked of the frame before, if there is one.

        While the picture stands still, they come from a running mean of the answers.
        """
        tracks = previous._find(*previous._asked).tracks if previous else Tracks()
        assert tracks and self.seen is not None
        self._asked = previous._asked if previous else self._asked
        if previous is None or previous._size != self._size:
            self._tracks = Tracks(issued=tracks.issued).seeing(self.seen)
            return
        self._tracks = tracks = tracks.seeing(self.seen)
        if tracks.motion and tracks.motion.still:
            earlier = (previous._steadied or previous).answer
            mean = cv2.addWeighted(earlier, _STILL_KEPT, self.answer, 1 - _STILL_KEPT, 0)
            answer = np.asarray(mean, np.float32)
            self._steadied = Detection(self.picture, answer, self.region, sharp=self.sharp)

    @cached_property
    def _finest(self) -> NDArray[np.float32]:
        """The probabilities in the most detail that we work out, which may follow edges."""
        size = shrunk(self._size, _GUIDE_SIDE)
        if size == self._size and not self.sharp:
            return self.coarse
        whole = self._size == self.picture.size
        seen = self.picture if whole else self.picture.cropped(self.region.window)
        rgb = seen.shown if size == self._size else seen.preview(min(size) * 3 // 4)
        return follow_edges(self.coarse, resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size))

    def _enlarged(self, values: NDArray[np.float32] | Pixels) -> Pixels:
        """At the picture's size, and 0 where that is clear or outside the region."""
        values, alpha, region = resize(values, self._size), self.picture.alpha, self.region
        for allowed in (region.mask, None if alpha is None else alpha[region.window]):
            values = values if allowed is None else cv2.copyTo(values, allowed)
        return region.placed(values, self.picture.size)

    @cached_property
    def saliency(self) -> NDArray[np.float32]:
        """Probabilities, (height, width). Never stretched: an empty scene stays near zero."""
        return self._enlarged(self._finest)

    def map(self) -> Pixels:
        """The saliency as uint8, 0..255."""
        return self._enlarged(cv2.convertScaleAbs(self._finest, alpha=255))

    def mask(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        """Where the saliency is above `threshold`."""
        _check_share("threshold", threshold)
        return self.saliency > threshold

    def cutout(self, threshold: float = 0.5) -> Pixels:
        """RGBA: the mask and its soft edge, with the saliency (times any alpha it had) as alpha.

        Everything else is clear black, so that the background cannot be recovered.
        """
        _check_share("threshold", threshold)
        finest = self._finest
        reach = math.ceil(_EDGE_CELLS * max(finest.shape) / max(self.coarse.shape))
        square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
        near = cv2.dilate((finest > threshold).view(np.uint8), square)
        alpha = self._enlarged(cv2.copyTo(cv2.convertScaleAbs(finest, alpha=255), near))
        rgba = np.zeros((*alpha.shape, 4), np.uint8)
        x, y, width, height = cv2.boundingRect(alpha)
        if width:
            box = np.s_[y : y + height, x : x + width]
            alpha = alpha[box]
            if self.picture.alpha is not None:
                alpha = cv2.multiply(alpha, self.picture.alpha[box], scale=1 / 255)
            colours = cv2.cvtColor(self.picture.rgb[box], cv2.COLOR_RGB2RGBA)
            seen = (alpha >= _FAINTEST_ALPHA).view(np.uint8)
            cv2.copyTo(cv2.insertChannel(alpha, colours, 3), seen, rgba[box])
        return rgba

    def overlay(self, threshold: float = 0.5, min_area: float = MIN_AREA) -> Pixels:
        """RGB: each object in its own colour, with its point. The first has its grasp too."""
        labels, objects = self._numbered(threshold, min_area), self.objects(threshold, min_area)
        return draw(self.picture.shown, labels, objects, self.picture.camera)

    def _find(self, threshold: float, min_area: float) -> Found:
        _check_share("threshold", threshold)
        _check_share("min_area", min_area)
        self._asked = threshold, min_area
        if (threshold, min_area) not in self._found:
            plain = self.picture.alpha is None and self.region.mask is None
            source = self._steadied or self
            levels = source.coarse if plain else source.saliency[self.region.window]
            if self.answer.shape[2] == 1:
                parts = connected(levels, self._size, threshold)
            else:
                parts = separated(source.answer, levels, self._size, threshold)
            self._found[threshold, min_area] = find_objects(
                parts, self.picture, self.region, min_area, self._tracks
            )
        return self._found[threshold, min_area]

    def objects(self, threshold: float = 0.5, min_area: float = MIN_AREA) -> list[SalientObject]:
        """The objects, highest score first, without those below `min_area` of the region."""
        return list(self._find(threshold, min_area).objects)

    def labels(self, threshold: float = 0.5, min_area: float = MIN_AREA) -> NDArray[np.int32]:
        """(height, width): 0 is background, and k is `objects()[k - 1]`."""
        return self._numbered(threshold, min_area).astype(np.int32)

    def _numbered(self, threshold: float, min_area: float) -> Pixels:
        """The labels, in as few bits as OpenCV can work on."""
        found = self._find(threshold, min_area)
        small: Pixels = found.numbers.astype(np.uint8 if len(found.objects) < 256 else np.float32)
        small = small.take(found.parts)
        if small.shape != self._size:
            # The objects grow a little, and the full-size mask then gives their outlines.
            grown = cv2.dilate(small, np.ones((5, 5), np.uint8))
            cv2.copyTo(small, (found.parts > 0).view(np.uint8), grown)
            small = nearest(grown, self._size)
        whole = self.region.placed(small, self.picture.size)
        return cv2.copyTo(whole, (self._steadied or self).mask(threshold).view(np.uint8))
