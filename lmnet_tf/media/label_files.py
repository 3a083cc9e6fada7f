"""Reads labels that keep objects apart: COCO, LabelMe, YOLO polygons and pictures of ids."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as run_lengths

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.orientation import exif_orientation, turned
from lmnet_tf.media.pictures import check_regular, open_image, opened
from lmnet_tf.media.shapes import Drawing, Ids, Part, Patch
from lmnet_tf.runtime.frame import check_size
from lmnet_tf.runtime.framing import Size

ID_SUFFIXES = frozenset((".png", ".tif", ".tiff", ".bmp", ".pgm"))

_TURNS = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turns a file's faults into an error that names it."""
    try:
        check_regular(path)
        yield
    except LMNetError:
        raise
    except (OSError, ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise LMNetError(f"{path}: not usable as {kind} ({cause})") from None


def _size(height: Any, width: Any) -> Size | None:
    size = int(height or 0), int(width or 0)
    return size if min(size) > 0 else None


def _corners(numbers: Any) -> Part:
    return np.array(numbers, float).reshape(-1, 2)


def _coco_parts(segmentation: Any) -> list[Part]:
    if not segmentation:
        raise ValueError("an object has a box but no outline")
    if isinstance(segmentation, dict):
        return [segmentation]
    flat = not isinstance(segmentation[0], list)
    return [_corners(polygon) for polygon in ([segmentation] if flat else segmentation)]


def read_coco(path: Path) -> dict[str, Drawing]:
    """By the pictures' file names. Every annotation is an object, whatever its class or crowd."""
    with parsing(path, "a COCO file"):
        content = json.loads(path.read_bytes())
        objects: dict[str, list[list[Part]]] = {str(image["id"]): [] for image in content["images"]}
        for annotation in content["annotations"]:
            if (picture := str(annotation["image_id"])) not in objects:
                raise ValueError(f"an object is in picture {picture}, which is not listed")
            objects[picture].append(_coco_parts(annotation.get("segmentation")))
        drawings = {
            image["file_name"].replace("\\", "/"): Drawing(
                objects[str(image["id"])], _size(image.get("height"), image.get("width"))
            )
            for image in content["images"]
        }
        if not len(drawings) == len(objects) == len(content["images"]):
            raise ValueError("two pictures share an id or a name")
        return drawings


def _labelme_patch(shape: dict[str, Any]) -> Patch:
    """What LabelMe's own models draw: a small picture, at the shape's first point."""
    inside = np.asarray(open_image(io.BytesIO(base64.b64decode(shape["mask"])), "a mask")) > 0
    x, y = (int(place) for place in shape["points"][0])
    return Patch(x, y, dict(run_lengths.encode(np.asfortranarray(inside, np.uint8))))


def _labelme_part(shape: dict[str, Any]) -> Part | None:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind == "mask":
        return _labelme_patch(shape)
    if kind == "circle":
        return _corners(points[0] + np.linalg.norm(points[1] - points[0]) * _CIRCLE)
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return _corners([left, top, right, top, right, bottom, left, bottom])
    return None if kind in ("point", "points", "line", "linestrip") else _corners(points)


def read_labelme(path: Path) -> Drawing:
    """Shapes of one label and `group_id` are one object. Points and lines are none."""
    with parsing(path, "a LabelMe file"):
        content = json.loads(path.read_bytes())
        size = _size(content.get("imageHeight"), content.get("imageWidth"))
        check_size(size or (1, 1), path)
        objects = defaultdict(list)
        for place, shape in enumerate(content["shapes"]):
            group = shape.get("group_id")
            if (part := _labelme_part(shape)) is not None:
                objects[place if group is None else (shape.get("label"), group)].append(part)
        return Drawing(list(objects.values()), size)


def read_yolo(path: Path) -> Drawing:
    """Each line has a class, then corners as shares of the sides, then perhaps a confidence."""
    objects = []
    with parsing(path, "YOLO polygons"):
        for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), start=1):
            values = line.split()[1:]
            if line.strip() and len(values) < 6:
                raise ValueError(f"line {number} is a box, not an outline")
            corners = np.array(values[: len(values) // 2 * 2], float)
            if (np.abs(corners - 0.5) > 1).any():
                raise ValueError(f"line {number} is in pixels, not in shares of the sides")
            objects += [[_corners(corners)]] if values else []
    return Drawing(objects, relative=True)


def read_ids(path: Path) -> Ids:
    """Each number, palette index or colour is an object, but for 0, black and clear pixels."""
    with opened(path) as image:
        if image.mode in ("L", "P"):  # Quicker, with no sorting.
            present = np.append(0, np.array(image.histogram()[1:]) > 0)
            ids = present.cumsum(dtype=np.int32).take(np.asarray(image))
            return turned(ids, exif_orientation(image))
        if len(image.getbands()) == 1:
            values = np.asarray(image).astype(np.int64)
        else:
            rgba = np.asarray(image.convert("RGBA"))
            values = rgba[..., :3] @ (1 << 16, 1 << 8, 1) * (rgba[..., 3] > 0)
        numbers = np.unique(np.append(0, values[values > 0]))
        ids = np.searchsorted(numbers, values).astype(np.int32)
        return turned(ids, exif_orientation(image))
