"""Pairs made ready for training: checked, upright, scaled down, and quick to read in any order."""

import copy
import hashlib
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from lmnet_tf.data.archives import fingerprint
from lmnet_tf.data.pairs import Pair, inspect
from lmnet_tf.errors import refuse
from lmnet_tf.files import claimed, replacing, write_whole
from lmnet_tf.media.pictures import Jpeg, read_picture
from lmnet_tf.media.png import encode_png
from lmnet_tf.parallel import ordered_map
from lmnet_tf.runtime.framing import Pixels, resize, shrunk


def encode(pair: Pair, longest: int) -> tuple[bytes, bytes]:
    """The picture and the mask as files of one size, with no side above `longest`."""
    picture, mask = read_picture(pair.image), pair.read_mask()
    size = shrunk(picture.size, longest)
    plain = picture.plain if isinstance(picture, Jpeg) and size == picture.size else None
    image = plain or encode_png(resize(picture.preview(max(size)), size))
    return image, encode_png(resize(mask, size))


def _files(pairs: Sequence[Pair]) -> list[Path]:
    """A label file that a run of pairs shares is named once."""
    files, last = [], None
    for pair in pairs:
        files += [pair.image] if pair.mask == last else [pair.image, pair.mask]
        last = pair.mask
    return files


def _folder(pairs: Sequence[Pair], cache_dir: Path) -> Path:
    """It is named after the files' paths, sizes and times, so an edit makes a new one."""
    return cache_dir / "prepared" / fingerprint(_files(pairs))


def content_digest(pairs: Sequence[Pair], cache_dir: Path) -> str:
    """Identifies the files' contents, wherever they lie."""
    with claimed(_folder(pairs, cache_dir)) as folder:
        if not (folder / "digest").is_file():
            digest = hashlib.sha256()
            for path in _files(pairs):
                digest.update(path.read_bytes())
            write_whole(folder / "digest", digest.hexdigest())
        return (folder / "digest").read_text()


def _prepare(pairs: Sequence[Pair], longest: int, path: Path, threads: int) -> None:
    refuse(inspect(pairs))
    print(f"preparing {len(pairs)} pairs in {path.parent}", flush=True)
    rows = ordered_map(partial(encode, longest=longest), pairs, threads)
    try:
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as database, database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("CREATE TABLE pairs (image BLOB, mask BLOB)")
            database.executemany("INSERT INTO pairs VALUES (?, ?)", rows)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write {path} ({error}); make room, or give a --cache_dir") from None


class Examples:
    """Pairs, read from a prepared copy on disk with no side above `longest`."""

    def __init__(
        self, pairs: Sequence[Pair], longest: int, cache_dir: Path, threads: int = 1
    ) -> None:
        with claimed(_folder(pairs, cache_dir)) as folder:
            readings = zlib.crc32(repr([(p.meaning, p.orientation) for p in pairs]).encode())
            self._path = folder / f"{longest}-{readings:08x}.sqlite"
            if not self._path.is_file():
                _prepare(pairs, longest, self._path, threads)
        self._indices = range(len(pairs))

    def part(self, indices: range) -> "Examples":
        """Some of these examples."""
        part = copy.copy(self)
        part._indices = indices
        return part

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int) -> tuple[Pixels, Pixels]:
        with closing(sqlite3.connect(self._path)) as database:  # Threads cannot share one.
            query = "SELECT image, mask FROM pairs WHERE rowid = ?"
            row = database.execute(query, (self._indices[index] + 1,)).fetchone()
        rgb, mask = (
            np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), mode))
            for encoded, mode in zip(row, (cv2.IMREAD_COLOR_RGB, cv2.IMREAD_GRAYSCALE), strict=True)
        )
        return rgb, mask
