"""What every source gives. Nothing after it knows whether that was a file, a camera or an array."""

import copy as copying
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.clear import on_ground
from lmnet_tf.runtime.depth import Camera, Depth
from lmnet_tf.runtime.framing import Framing, Pixels, Size

MAX_PIXELS = 500_000_000
MAX_SIDE = 1_000_000  # The most that libpng writes.


def check_size(size: Size, name: object) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise LMNetError(f"{name}: over {MAX_PIXELS // 10**6} megapixels; scale it down")
    if max(size) > MAX_SIDE:
        raise LMNetError(f"{name}: a side is over {MAX_SIDE:,} pixels; scale it down")


class Frame:
    """A picture as a viewer shows it.

    Args:
        pixels: uint8 grey, RGB or RGBA, shaped (height, width, channels).
        seconds: its time, on any clock.
        copy: False promises that nobody changes `pixels` afterwards.

    Attributes:
        size: height and width.
        alpha: the opacity, (height, width), unless the picture is opaque.
        depth, camera: see `with_depth`.
        index: its number in its source.
        stamp: of a ROS message, in seconds.
        duration: for how many seconds it is shown, where that is known.
        profile: the ICC profile that describes `rgb`, if any.
        dpi: its resolution in print, across and down, if it has one.
    """

    size: Size
    alpha: Pixels | None = None
    depth: Depth | None = None
    camera: Camera | None = None
    index: int = 0
    seconds: float | None = None
    stamp: float | None = None
    duration: float | None = None
    profile: bytes | None = None
    dpi: tuple[float, float] | None = None

    def __init__(
        self, pixels: NDArray[Any], seconds: float | None = None, copy: bool = True
    ) -> None:
        if pixels.dtype != np.uint8:
            raise LMNetError(
                f"expected an array of uint8 (0..255), got {pixels.dtype}; "
                "scale and convert it first"
            )
        if pixels.ndim == 2:
            pixels = pixels[..., None]
        if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
            raise LMNetError(f"expected an RGB array shaped (height, width, 3), got {pixels.shape}")
        self.size, self.seconds = (pixels.shape[0], pixels.shape[1]), seconds
        check_size(self.size, "the array")
        if pixels.shape[2] == 3:
            self._rgb = pixels.copy() if copy else np.ascontiguousarray(pixels)
        elif pixels.shape[2] == 1:
            self._rgb = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        else:
            self._rgb, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), pixels[..., 3].copy()
            self.alpha = alpha if alpha.min() < 255 else None

    def with_depth(
        self, depth: NDArray[Any] | None, camera: ArrayLike | None, depth_scale: float | None = None
    ) -> "Frame":
        """This frame with depth that is aligned to it, and its camera's fx, fy, cx and cy."""
        frame = copying.copy(self)
        frame.depth = self.depth if depth is None else Depth(depth, self.size, depth_scale)
        frame.camera = self.camera if camera is None else Camera.checked(camera, self.size)
        return frame

    def cropped(self, window: tuple[slice, slice]) -> "Frame":
        """Its colours and alpha in `window`."""
        rgb = self.rgb[window]
        return Frame(
            rgb if self.alpha is None else np.dstack([rgb, self.alpha[window]]), copy=False
        )

    @property
    def rgb(self) -> Pixels:
        """The stored colours, (height, width, 3), those under clear pixels included."""
        return self._rgb

    @cached_property
    def shown(self) -> Pixels:
        """The colours that can be seen: where the picture is clear, those of a plain ground."""
        return self.rgb if self.alpha is None else on_ground(self.rgb, self.alpha)

    def preview(self, side: int) -> Pixels:
        """`shown`, at whatever scale is quickest, with no side reduced below `side`."""
        return self.shown

    def framed(self, framing: Framing) -> Pixels:
        """`shown`, fitted to a network's input."""
        return framing.frame(self.preview(2 * max(framing.size)), self.size)
