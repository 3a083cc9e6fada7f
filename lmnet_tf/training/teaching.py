"""Has a teacher label pictures that have no mask. Each map is made once, and kept."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from lmnet_tf.data.pairs import Pair
from lmnet_tf.detector import Detector
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import by_name, claimed, write_whole
from lmnet_tf.media.marks import is_result
from lmnet_tf.media.pictures import SUFFIXES, check_regular
from lmnet_tf.media.png import encode_png
from lmnet_tf.muting import muted
from lmnet_tf.parallel import ordered_map
from lmnet_tf.progress import progress
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.model_files import model_path

_FLOOR = 0.1  # Probabilities this near to 0 or 1 become that.
_MOST_DOUBT = 0.15  # Above it, held-out maps of lmnet-large had an IoU of about one half.


def firmed(probabilities: Floats) -> Pixels:
    """A map of 0..255 without the haze that a network leaves on background and objects."""
    return cv2.convertScaleAbs(np.maximum(probabilities - _FLOOR, 0), alpha=255 / (1 - 2 * _FLOOR))


def doubt(levels: Pixels) -> float:
    """0 for a map of black and white, and 1 for one in which nothing is above one half."""
    return cv2.sumElems(np.minimum(levels, ~levels))[0] / max(cv2.sumElems(levels)[0], 1)


def _digest(path: Path) -> str:
    check_regular(path)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:24]


def _label(teacher: str, places: dict[Path, Path], threads: int) -> None:
    """Writes each picture's map to its place, or beside it if the teacher is unsure."""
    with muted():
        detector = Detector(teacher, threads=1, copies=threads)

    def label(picture: Path) -> str:
        try:
            levels = firmed(detector(picture).coarse)
        except LMNetError as error:
            return str(error)
        place = places[picture]
        write_whole(place if doubt(levels) <= _MOST_DOUBT else _unsure(place), encode_png(levels))
        return ""

    problems = progress(ordered_map(label, places, threads), len(places), "pictures")
    refuse([problem for problem in problems if problem])


def _unsure(place: Path) -> Path:
    return place.with_suffix(".unsure.png")


def _unmasked(folder: Path, masked: Sequence[Pair], maps: Path) -> list[Path]:
    """A folder may also hold what we wrote: maps, runs and the results of `predict`."""
    used, maps = {p.resolve() for pair in masked for p in (pair.image, pair.mask)}, maps.resolve()
    pictures = [
        path
        for paths in by_name(folder, SUFFIXES).values()
        for path in paths
        if not (
            (real := path.resolve()) in used
            or real.is_relative_to(maps)
            or (path.parent.name == "samples" and (path.parents[1] / "run.json").is_file())
            or is_result(path, path.relative_to(folder))
        )
    ]
    if not pictures:
        raise LMNetError(f"{folder}: no pictures without a mask, for --teacher; check the path")
    return pictures


def taught_pairs(
    folder: Path, masked: Sequence[Pair], teacher: str, cache_dir: Path, threads: int
) -> list[Pair]:
    """The pictures below `folder` that are not `masked`, with the maps that a teacher is sure of.

    A map is named after the content of the teacher and of its picture, wherever they lie.
    """
    maps = cache_dir / "taught" / _digest(model_path(teacher, ".tflite"))
    pictures = _unmasked(folder, masked, maps.parent)
    places = {picture: maps / f"{_digest(picture)}.png" for picture in pictures}
    with claimed(maps):
        lacking = {
            picture: place
            for picture, place in places.items()
            if not (place.is_file() or _unsure(place).is_file())
        }
        if lacking:
            print(f"{teacher} labels {len(lacking)} pictures, into {maps}", flush=True)
            _label(teacher, lacking, threads)
    pairs = [
        Pair(picture.relative_to(folder).as_posix(), picture, place, any_size=True)
        for picture, place in places.items()
        if place.is_file()
    ]
    unsure = len(places) - len(pairs)
    print(f"{len(pairs)} model-labelled pictures; {unsure} left out, as {teacher} is unsure")
    return pairs
