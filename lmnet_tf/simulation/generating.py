"""Fills a folder with frames, on all cores. A frame depends on the seed and its number alone."""

import json
import multiprocessing
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import claimed, remove_drafts, write_whole
from lmnet_tf.media.png import encode_png
from lmnet_tf.progress import progress
from lmnet_tf.runtime.framing import Size
from lmnet_tf.simulation import rendering  # noqa: F401  It has to come before MuJoCo.
from lmnet_tf.simulation.scenes import camera_of, views
from lmnet_tf.simulation.workshop import Stock

VIEWS = 5  # Of each scene.

_SETTINGS_FILE = "scenes.json"
_FOLDERS = ("rgb", "depth", "labels")


@dataclass(frozen=True)
class Simulation:
    out: Path
    frames: int
    seed: int
    size: Size
    stock: Stock

    def _settings(self) -> str:
        added = 0
        for part in self.stock.parts:
            added = zlib.crc32(part.vertices.tobytes(), added)
        for photo in self.stock.photos:
            added = zlib.crc32(os.fsencode(f"{photo.name} {photo.stat().st_size}"), added)
        settings = {"seed": self.seed, "camera": camera_of(self.size), "views": VIEWS}
        return json.dumps({**settings, "mesh_share": self.stock.part_share, "stock": added})

    def _numbers(self, scene: int) -> range:
        return range(scene * VIEWS, min((scene + 1) * VIEWS, self.frames))

    def _labels(self, number: int) -> Path:
        return self.out / "labels" / f"{number:06}.png"

    def _render(self, scene: int) -> None:
        numbers, random = self._numbers(scene), np.random.default_rng([self.seed, scene])
        seen = views(random, self.stock, self.size, len(numbers), bulky=scene % 3 == 2)
        for number, view in zip(numbers, seen, strict=True):
            jpeg = cv2.imencode(".jpg", view.rgb[..., ::-1])[1].tobytes()
            write_whole(self.out / "rgb" / f"{number:06}.jpg", jpeg)
            write_whole(self.out / "depth" / f"{number:06}.png", encode_png(view.depth))
            write_whole(self._labels(number), encode_png(view.ids))

    def run(self, processes: int) -> None:
        """Renders what the folder still lacks. One that holds anything else is refused."""
        path, settings = self.out / _SETTINGS_FILE, self._settings()
        if path.read_text() != settings if path.is_file() else any(self.out.glob("[!.]*")):
            raise LMNetError(f"{self.out} holds other files or other scenes; give a new --out")
        with claimed(self.out):
            write_whole(path, settings)
            for folder in _FOLDERS:
                remove_drafts(self.out / folder)
            scenes = [
                scene
                for scene in range(-(-self.frames // VIEWS))
                if not self._labels(self._numbers(scene)[-1]).exists()
            ]
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
            try:
                chunk = min(8, len(scenes) // processes + 1)
                for _ in progress(
                    pool.map(self._render, scenes, chunksize=chunk), len(scenes), "scenes"
                ):
                    pass
            finally:
                pool.shutdown(cancel_futures=True)
        camera = ",".join(f"{value:g}" for value in camera_of(self.size))
        print(f"{self.out}: {self.frames} frames in {', '.join(_FOLDERS)}; --camera={camera}")
