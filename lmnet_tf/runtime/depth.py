"""Depth that is aligned to a picture, and the camera that took both."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Size, nearest

Floats = NDArray[np.floating[Any]]

_SATURATED = 65535
_NEAREST_METRES, _FURTHEST_METRES = 0.02, 30


class Camera(NamedTuple):
    """A pinhole camera's focal lengths and principal point, in the picture's pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def checked(cls, values: ArrayLike, size: Size | None = None) -> "Camera":
        """From fx, fy, cx and cy, or from a 3x3 matrix, for a picture of `size`."""
        try:
            numbers = np.asarray(values, float).ravel()
        except (TypeError, ValueError):
            numbers = np.zeros(0)
        numbers = numbers[[0, 4, 2, 5]] if numbers.size == 9 else numbers
        if numbers.size != 4 or not np.isfinite(numbers).all() or numbers[:2].min() < 10:
            raise LMNetError(f"camera takes fx, fy, cx and cy, in pixels; got {values!r}")
        camera = cls(*numbers.tolist())
        if size and not (0 <= camera.cx < size[1] - 1 and 0 <= camera.cy < size[0] - 1):
            raise LMNetError(
                f"the camera's centre ({camera.cx:g}, {camera.cy:g}) lies outside the "
                f"{size[1]}x{size[0]} picture; give its calibration for this size"
            )
        return camera

    def rays(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The points at a depth of 1 m behind these pixels, (..., 3)."""
        across, down = np.subtract(x, self.cx) / self.fx, np.subtract(y, self.cy) / self.fy
        rays = np.ones((*across.shape, 3))
        rays[..., 0], rays[..., 1] = across, down
        return rays


class Depth:
    """A copy of `values`: integers are millimetres and floats are metres, unless `scale` says."""

    def __init__(self, values: NDArray[Any], size: Size, scale: float | None = None) -> None:
        values = np.asarray(values)
        values = values[..., 0] if values.shape == (*size, 1) else values
        if (
            values.ndim != 2
            or values.dtype.kind not in "uif"
            or (values.itemsize < 2 and not scale)
        ):
            raise LMNetError(
                f"depth must be one channel of 16 bits or more, not {values.dtype} shaped "
                f"{values.shape}; give the sensor's values, not a picture of them"
            )
        if values.shape != size:
            raise LMNetError(
                f"depth is {values.shape[1]}x{values.shape[0]}, but the picture is "
                f"{size[1]}x{size[0]}; have the camera align its depth to the colour picture"
            )
        if scale is not None and not 0 < scale < np.inf:
            raise LMNetError(f"depth_scale is metres per unit, above 0; got {scale}")
        floating = values.dtype.kind == "f"
        self.values = values.astype(np.uint16 if values.dtype == np.uint16 else np.float32, "C")
        self._scale = scale or (1 if floating else 0.001)
        sample = self.sampled((32, 32))
        known = np.sort(sample[sample > 0])
        usual = float(known[len(known) // 2]) if len(known) else 1
        if scale is None and not _NEAREST_METRES <= usual <= _FURTHEST_METRES:
            unit = "floats are taken as metres" if floating else "integers are taken as millimetres"
            raise LMNetError(
                f"the scene would be {usual:.3g} m away, since {unit}; give depth_scale, "
                "in metres per unit"
            )

    def sampled(self, size: Size, window: Any = np.s_[:]) -> NDArray[np.float32]:
        """In metres, at the middles of a grid of `size` cells over `window`. Unknown is 0."""
        values = nearest(self.values[window], size)
        metres: NDArray[np.float32] = values * np.float32(self._scale)
        known = (values > 0) & (values != _SATURATED) & (metres < np.inf)
        metres[~known] = 0
        return metres
