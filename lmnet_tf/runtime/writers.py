"""Writes results: PNG files and JSON lines."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from lmnet_tf.files import write_whole
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.pictures import Pixels


def render(found: Detection, kind: str, threshold: float) -> Pixels:
    """One of the kinds of picture that `predict` writes: grey, RGB or RGBA."""
    if kind == "mask":
        return found.mask(threshold).view(np.uint8) * np.uint8(255)
    if kind == "overlay":
        return found.overlay(threshold)
    return found.map() if kind == "map" else found.cutout()


def write_png(path: Path, pixels: Pixels, profile: bytes | None = None) -> None:
    """Writes grey, RGB or RGBA pixels; colours keep their ICC `profile`."""
    if pixels.ndim == 3 and profile:
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "PNG", compress_level=1, icc_profile=profile)
        write_whole(path, buffer.getvalue())
        return
    if pixels.ndim == 3:
        order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, order)
    write_whole(path, cv2.imencode(".png", pixels)[1].tobytes())


def objects_record(found: Detection, source: str, threshold: float) -> dict[str, Any]:
    height, width = found.picture.size
    objects = [vars(one) for one in found.objects(threshold)]
    return {"source": source, "width": width, "height": height, "objects": objects}


class JsonLines:
    """A file, or standard output, that only ever holds whole lines. The first line creates it."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: io.FileIO | None = None

    def write(self, record: dict[str, Any]) -> None:
        line = (json.dumps(record, separators=(",", ":")) + "\n").encode()
        if self._file is None and self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._file or io.FileIO(self._path or os.dup(sys.stdout.fileno()), "w")
        start = self._file.seek(0, os.SEEK_END) if self._file.seekable() else None
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            if start is not None:
                self._file.truncate(start)
            raise

    def close(self) -> None:
        if self._file:
            self._file.close()
