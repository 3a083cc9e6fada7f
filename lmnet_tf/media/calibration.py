"""A camera from ROS's calibration: a YAML file, or a CameraInfo message."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.pictures import check_regular, decoding
from lmnet_tf.runtime.depth import Camera
from lmnet_tf.runtime.framing import Size

_LARGEST_BYTES = 100_000


@dataclass(frozen=True)
class Calibration:
    """`size` is that of the pictures that it was made for, if that is known."""

    camera: Camera
    size: Size | None = None

    def fitting(self, size: Size) -> Camera:
        if self.size and self.size != size:
            raise LMNetError(
                f"the camera is calibrated for {self.size[1]}x{self.size[0]}, but the picture is "
                f"{size[1]}x{size[0]}; give its calibration for this size"
            )
        return self.camera


@lru_cache(maxsize=8)  # A detector may be given the file with each frame.
def _parsed(content: bytes, path: Path) -> Calibration:
    import yaml

    plain = re.sub(rb"^(\xef\xbb\xbf)?%YAML:.*", b"", content)  # Without OpenCV's header.
    try:
        document = next(yaml.load_all(plain, yaml.BaseLoader))
        fields = {name.lower(): value for name, value in document.items()}
        matrix = fields["camera_matrix"]["data"] if "camera_matrix" in fields else fields["k"]
        numbers = [float(number) for number in matrix]
        height, width = (
            int(fields.get(f"image_{n}", fields.get(n, 0))) for n in ("height", "width")
        )
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, StopIteration):
        raise LMNetError(f"{path}: has no camera_matrix; give ROS's calibration YAML") from None
    return Calibration(Camera.checked(numbers), (height, width) if height and width else None)


def _read_yaml(path: Path) -> Calibration:
    with decoding(path):
        check_regular(path)
        if path.stat().st_size > _LARGEST_BYTES:
            raise LMNetError(f"{path}: over {_LARGEST_BYTES:,} bytes, so no camera's calibration")
        return _parsed(path.read_bytes(), path)


def calibration(given: Any) -> Calibration:
    """From a file, from "fx,fy,cx,cy", or from those numbers or their matrix."""
    if not isinstance(given, str | Path):
        return Calibration(Camera.checked(given))
    if Path(given).exists() or Path(given).suffix.lower() in (".yaml", ".yml"):
        return _read_yaml(Path(given))
    return Calibration(Camera.checked(str(given).split(",")))


def from_camera_info(info: Any, rectified: bool) -> Calibration | None:
    """For the pictures as they are published, after any binning and crop. None if uncalibrated."""
    k, p = (info.k, info.p) if hasattr(info, "k") else (info.K, info.P)
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
    if not fx:
        return None
    across, down, roi = max(info.binning_x, 1), max(info.binning_y, 1), info.roi
    camera = fx / across, fy / down, (cx - roi.x_offset) / across, (cy - roi.y_offset) / down
    size = (roi.height or info.height) // down, (roi.width or info.width) // across
    return Calibration(Camera.checked(camera), size if all(size) else None)
