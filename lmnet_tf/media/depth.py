"""Reads depth files: 16-bit or floating-point pictures, and NumPy arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.media.orientation import exif_orientation, turned
from lmnet_tf.media.pictures import check_regular, decoding, opened

DEPTH_SUFFIXES = frozenset((".png", ".tif", ".tiff", ".pgm", ".npy"))


def read_depth(path: Path) -> NDArray[Any]:
    """The values as they are stored."""
    if path.suffix.lower() == ".npy":
        with decoding(path):
            check_regular(path)
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    with opened(path) as image:
        return turned(np.asarray(image), exif_orientation(image))
