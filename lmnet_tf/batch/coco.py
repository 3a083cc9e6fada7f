"""coco.json: each picture's objects as run lengths, which keep their holes."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lmnet_tf.files import write_whole
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.objects import SalientObject

COCO_FILE = "coco.json"

Entry = dict[str, Any]  # One picture, with its "annotations".


def coco_entry(name: str, labels: Pixels, objects: list[SalientObject]) -> Entry:
    from pycocotools import mask as run_lengths

    columns, annotations = np.asfortranarray(labels), []
    for number, one in enumerate(objects, start=1):
        encoded = run_lengths.encode((columns == number).view(np.uint8))
        annotations.append(
            {
                "category_id": 1,
                "iscrowd": 0,
                "segmentation": {**encoded, "counts": encoded["counts"].decode()},
                "area": int(run_lengths.area(encoded)),
                "bbox": run_lengths.toBbox(encoded).tolist(),
                "score": one.score,
            }
        )
    height, width = labels.shape
    return {"file_name": name, "height": height, "width": width, "annotations": annotations}


def _mark(content: dict[str, Any]) -> str:
    checksum = zlib.crc32(json.dumps([content["images"], content["annotations"]]).encode())
    return f"model-labelled by lmnet_tf ({checksum:08x})"


def read_entries(path: Path) -> dict[str, Entry] | None:
    """By their pictures' names. None for a file that we did not write, or that was edited."""
    try:
        content = json.loads(path.read_bytes())
        if content["info"]["description"] != _mark(content):
            return None
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        return None
    entries = {image["id"]: {**image, "annotations": []} for image in content["images"]}
    for annotation in content["annotations"]:
        entries[annotation["image_id"]]["annotations"].append(annotation)
    return {entry["file_name"]: entry for entry in entries.values()}


def _write(path: Path, entries: dict[str, Entry]) -> None:
    images: list[Entry] = []
    annotations: list[Entry] = []
    for number, entry in enumerate(entries.values(), start=1):
        images.append(
            {key: entry[key] for key in ("file_name", "height", "width")} | {"id": number}
        )
        for annotation in entry["annotations"]:
            annotations.append(annotation | {"id": len(annotations) + 1, "image_id": number})
    categories = [{"id": 1, "name": "object", "supercategory": ""}]
    content = {
        "licenses": [],
        "categories": categories,
        "images": images,
        "annotations": annotations,
    }
    write_whole(path, json.dumps({"info": {"description": _mark(content)}, **content}))


@contextmanager
def coco_entries(path: Path | None, expected: int) -> Iterator[dict[str, Entry]]:
    """Writes the entries that it is given. If they are fewer than expected, earlier ones stay."""
    entries: dict[str, Entry] = {}
    try:
        yield entries
    finally:
        if path and entries:
            earlier = read_entries(path) if len(entries) < expected else None
            _write(path, (earlier or {}) | entries)
