"""Where a stream's picture has changed by more than its noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, resize

_SIZE = 72, 72
_LEAST_LEVELS, _MOST_LEVELS = 5, 20  # The bounds of what counts as noise.
_NOISE_MEANS = 5  # Noise is what stays below so many times the usual difference.
_STRAY_PIXELS = 2


@dataclass(frozen=True)
class Motion:
    """A pixel's `reference` is its colour when it last changed, so slow motion shows in the end.

    Attributes:
        sums: the integral image of red, green, blue and whether a pixel has changed.
    """

    reference: Pixels
    sums: Pixels

    @classmethod
    def of(cls, rgb: Pixels, before: "Motion | None") -> "Motion":
        small = cv2.blur(resize(rgb, _SIZE), (3, 3))
        reference = small if before is None else before.reference
        red, green, blue = cv2.split(cv2.absdiff(small, reference))
        difference = cv2.max(cv2.max(red, green), blue)
        means = np.sort(
            cv2.resize(difference.astype(np.float32), (6, 6), interpolation=cv2.INTER_AREA), None
        )
        noise = min(max(_NOISE_MEANS * means[len(means) // 2], _LEAST_LEVELS), _MOST_LEVELS)
        changed = (difference > noise).view(np.uint8)
        reference = cv2.copyTo(
            small, cv2.dilate(changed, np.ones((5, 5), np.uint8)), reference.copy()
        )
        return cls(reference, cv2.integral(cv2.merge([small, changed])))

    @property
    def still(self) -> bool:
        return bool(self.sums[-1, -1, 3] <= _STRAY_PIXELS)

    def within(self, boxes: Floats) -> tuple[Floats, Floats]:
        """Of boxes in shares of the picture: their mean colours, and the shares that changed."""
        edges = boxes * _SIZE[0]
        (left, top), (right, bottom) = (
            edges[:, :2].astype(int).T,
            np.ceil(edges[:, 2:]).astype(int).T,
        )
        sums = (
            self.sums[bottom, right]
            - self.sums[top, right]
            - self.sums[bottom, left]
            + self.sums[top, left]
        )
        means = sums / ((right - left) * (bottom - top))[:, None]
        return means[:, :3], means[:, 3]
