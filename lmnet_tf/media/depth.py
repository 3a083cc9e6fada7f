"""Reads depth files: 16-bit or floating-point pictures, and NumPy arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.media.orientation import exif_orientation, turned
from lmnet_tf.media.pictures import check_regular, decoding, open_image

DEPTH_SUFFIXES = frozenset((".png", ".tif", ".tiff", ".pgm", ".npy"))


def read_depth(path: Path) -> NDArray[Any]:
    """The values as they are stored."""
    with decoding(path):
        check_regular(path)
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        with path.open("rb") as file:
            image = open_image(file, path)
            return turned(np.asarray(image), exif_orientation(image))
