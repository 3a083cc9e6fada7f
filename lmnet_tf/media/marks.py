"""Tells our results from users' files, by a mark at each result's end.

The mark holds a checksum of the file's length and of its name below --out. So a result that was
edited, or was moved into a user's own set under another name, is no longer ours.
"""

import os
import struct
import zlib
from pathlib import Path, PurePath

from lmnet_tf.media.png import chunk

KINDS = ("map", "mask", "cutout", "overlay", "labels")

_PNG_END = chunk(b"IEND", b"")
_FOLDER_MARK = ".lmnet-results"  # How 0.3.0 marked a folder of results inside an input folder.


def _ending(name: PurePath, length: int) -> bytes:
    """For a file that is `length` bytes long without it."""
    body = b"lmnet_tf" + struct.pack(">I", zlib.crc32(os.fsencode(f"{name.as_posix()} {length}")))
    if name.suffix == ".png":
        return chunk(b"lmNT", body) + _PNG_END  # The last capital tells editors to drop it.
    return struct.pack(">I", 8 + len(body)) + b"free" + body


def marked_png(content: bytes, name: PurePath) -> bytes:
    length = len(content) - len(_PNG_END)
    return b"".join((memoryview(content)[:length], _ending(name, length)))


def mark_video(path: Path, name: PurePath) -> None:
    with path.open("ab") as file:
        file.write(_ending(name, file.tell()))


def is_marked(path: Path, name: PurePath) -> bool:
    """Whether `path` is as we wrote it, under `name`."""
    if not path.is_file():
        return False
    length = max(0, path.stat().st_size - len(_ending(name, 0)))
    with path.open("rb") as file:
        file.seek(length)
        return file.read() == _ending(name, length)


def is_result(path: Path, below: PurePath) -> bool:
    """Whether `path`, which lies at `below` in an input folder, is in a folder of results there."""
    parts = below.parts
    return any(
        is_marked(path, PurePath(*parts[depth:]))
        or (path.parents[len(parts) - depth - 2] / _FOLDER_MARK).exists()
        for depth, part in enumerate(parts[:-1])
        if part in KINDS and path.suffix in (".png", ".mp4")
    )
