"""Matches pictures with masks by name, and checks them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import by_name
from lmnet_tf.media.depth import DEPTH_SUFFIXES, read_depth
from lmnet_tf.media.masks import OBJECT_ABOVE, read_mask
from lmnet_tf.media.orientation import UPRIGHT
from lmnet_tf.media.pictures import SUFFIXES, read_picture
from lmnet_tf.parallel import default_threads, ordered_map
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels


@dataclass(frozen=True, slots=True)
class Pair:
    """A picture and its mask. `name` is their path without the suffix.

    A mask of `any_size`, a public set's or a teacher's, is scaled to fit instead of refused.
    `meaning` and `orientation` say how the mask is read; its whole set decides them.
    """

    name: str
    image: Path
    mask: Path
    any_size: bool = False
    meaning: str = "grades"
    orientation: int = UPRIGHT
    depth: Path | None = None
    depth_scale: float | None = None

    def read_mask(self) -> Pixels:
        return read_mask(self.mask, self.meaning, self.orientation)

    def read_frame(self) -> Frame:
        """The picture, with its depth if it has any."""
        picture = read_picture(self.image)
        if self.depth is None:
            return picture
        values = read_depth(self.depth)
        try:
            return picture.with_depth(values, None, self.depth_scale)
        except LMNetError as error:
            raise LMNetError(f"{self.depth}: {error}") from None


_Pair = TypeVar("_Pair", bound=Pair)


def with_depth(pairs: Sequence[_Pair], folder: Path, scale: float | None) -> list[_Pair]:
    """Each with the depth file of its name."""
    files = by_name(folder, DEPTH_SUFFIXES)
    refuse(
        [
            f"{pair.image}: needs one depth file of its name in {folder}, not {count}"
            for pair in pairs
            if (count := len(files.get(pair.name, []))) != 1
        ]
    )
    return [replace(pair, depth=files[pair.name][0], depth_scale=scale) for pair in pairs]


def _masks_by_name(folder: Path, suffixes: Collection[str]) -> dict[str, list[Path]]:
    """Of files with one name, the PNG is the mask: DUTS has stray JPEGs among its masks."""
    return {
        name: [path for path in paths if path.suffix.lower() == ".png"] or paths
        for name, paths in by_name(folder, suffixes).items()
    }


def masks_alone(folder: Path) -> list[Pair]:
    """Pairs for scoring saved maps, where each mask stands in for its picture."""
    masks = _masks_by_name(folder, SUFFIXES)
    refuse(
        [
            f"{paths[0]} and {paths[1]}: one name; rename one"
            for paths in masks.values()
            if paths[1:]
        ]
    )
    if not masks:
        raise LMNetError(f"{folder}: no masks; check the path")
    return [Pair(name, paths[0], paths[0]) for name, paths in masks.items()]


def match(
    images: Path,
    masks: Path,
    image_suffixes: Collection[str] = SUFFIXES,
    mask_suffixes: Collection[str] = SUFFIXES,
    all_masked: bool = True,
) -> tuple[list[Pair], list[str]]:
    """The pairs in two folders, and a line for each file that has no single partner.

    In one folder, the masks are its PNG files. Unless `all_masked`, a picture may have none.
    """
    if images.resolve() == masks.resolve():
        image_suffixes, mask_suffixes = set(image_suffixes) - {".png"}, {".png"}
    pictures, truths = by_name(images, image_suffixes), _masks_by_name(masks, mask_suffixes)
    pairs, problems = [], []
    for name in sorted(pictures.keys() | truths.keys()):
        found, wanted = pictures.get(name, []), truths.get(name, [])
        if not wanted:
            problems += [f"{path}: no mask of that name in {masks}" for path in found if all_masked]
        elif not found:
            problems += [f"{path}: nothing of that name in {images}" for path in wanted]
        elif len(found) > 1 or len(wanted) > 1:
            problems.append(
                f"{', '.join(map(str, found + wanted))}: one name; rename the extra file"
            )
        else:
            pairs.append(Pair(name, found[0], wanted[0]))
    if not pictures and not problems:
        problems.append(f"{images}: no pictures; check the path")
    return pairs, problems


def size_mismatch(pair: Pair, picture: Sequence[int], mask: Sequence[int]) -> str:
    """The line that reports a mask of the wrong size."""
    return f"{pair.mask}: {mask[1]}x{mask[0]}, but {pair.image} is {picture[1]}x{picture[0]}"


def _inspect(pair: Pair) -> tuple[list[str], bool]:
    """What is wrong with a pair, and whether its mask shows an object."""
    problems = []
    try:
        picture = pair.read_frame()
        picture.preview(1)
    except LMNetError as error:
        problems.append(str(error))
    try:
        mask = pair.read_mask()
    except LMNetError as error:
        return [*problems, str(error)], False
    if not problems and not pair.any_size and mask.shape != picture.size:
        problems.append(size_mismatch(pair, picture.size, mask.shape))
    return problems, bool(mask.max() > OBJECT_ABOVE)


def inspect(pairs: Sequence[Pair]) -> list[str]:
    """Reads every pair; gives a line for each file that is unreadable or wrongly sized."""
    problems, any_object = [], False
    for lines, has_object in ordered_map(_inspect, pairs, default_threads()):
        problems += lines
        any_object |= has_object
    if pairs and not problems and not any_object:
        remedy = "give pictures that show objects" if pairs[0].any_size else "draw objects in white"
        return [f"every mask is empty (nothing above {OBJECT_ABOVE} of 255); {remedy}"]
    return problems
