"""Matches pictures with labels that keep their objects apart."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from lmnet_tf.data.pairs import Pair
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import by_name
from lmnet_tf.media.label_files import (
    ID_SUFFIXES,
    parsing,
    read_coco,
    read_ids,
    read_labelme,
    read_yolo,
)
from lmnet_tf.media.orientation import swaps_sides
from lmnet_tf.media.pictures import SUFFIXES, stored_as
from lmnet_tf.media.shapes import Drawing, Ids
from lmnet_tf.runtime.framing import Pixels

_READERS = {".json": read_labelme, ".txt": read_yolo}
# Ultralytics and its exporters leave these among the labels.
_NOT_LABELS = ("classes", "labels", "train", "val", "test", "notes")


def union(ids: Ids) -> Pixels:
    return (ids > 0).view(np.uint8) * np.uint8(255)


@dataclass(frozen=True, slots=True)
class Labelled(Pair):
    """A picture whose `mask` is a label file. One that holds many pictures gives its `drawing`."""

    drawing: Drawing | None = None

    def read_ids(self) -> Ids:
        if self.mask.suffix.lower() in ID_SUFFIXES:
            return read_ids(self.mask)
        drawing = self.drawing or _READERS[self.mask.suffix.lower()](self.mask)
        (width, height), orientation = stored_as(self.image)
        size = (width, height) if swaps_sides(orientation) else (height, width)
        with parsing(self.mask, f"labels of {self.image}"):
            return drawing.ids(size, orientation)

    def read_mask(self) -> Pixels:
        return union(self.read_ids())


def _from_coco(pictures: dict[str, list[Path]], images: Path, path: Path) -> list[Labelled]:
    """A listed name is a path below `images`, or else ends in a file name that is unique there."""
    ending: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    for name, paths in pictures.items():
        for picture in paths:
            ending[picture.name].append((name, picture))
    pairs, problems = [], []
    for listed, drawing in read_coco(path).items():
        found = ending[PurePosixPath(listed).name]
        found = [one for one in found if one[1] == images / listed] or found
        if len(found) == 1:
            pairs.append(Labelled(*found[0], path, drawing=drawing))
        else:
            problems.append(f"{path}: lists {listed}, of which {images} has {len(found)}")
    refuse(problems)
    return pairs


def _from_folder(pictures: dict[str, list[Path]], images: Path, folder: Path) -> list[Labelled]:
    kinds = [{".json"}, {".txt"}] + [set(ID_SUFFIXES)] * (folder.resolve() != images.resolve())
    files = max((by_name(folder, kind) for kind in kinds), key=lambda f: len(f.keys() & pictures))
    pairs, problems = [], []
    for name, paths in files.items():
        found = pictures.get(name, [])
        if len(found) == len(paths) == 1:
            pairs.append(Labelled(name, found[0], paths[0]))
        elif found:
            problems.append(
                f"{', '.join(map(str, found + paths))}: one name; rename the extra file"
            )
        elif paths[0].stem not in _NOT_LABELS:
            problems.append(f"{paths[0]}: nothing of that name in {images}")
    if not pairs:
        raise LMNetError(
            f"{folder}: no LabelMe, YOLO or id file is named like a picture in {images}; "
            "for COCO, give the file itself"
        )
    refuse(problems)
    return pairs


def labelled_pairs(images: Path, labels: Path) -> list[Labelled]:
    """`labels` is a COCO file or a folder. Unlisted pictures are left out, and counted."""
    pictures = by_name(images, SUFFIXES)
    pairs = (_from_coco if labels.is_file() else _from_folder)(pictures, images, labels)
    if not pairs:
        raise LMNetError(f"{labels}: lists no pictures")
    if unlisted := sum(map(len, pictures.values())) - len(pairs):
        print(f"{unlisted} pictures have no labels, and are left out\n", flush=True)
    return pairs
