"""Pairs made ready for training: checked, upright, scaled down, and quick to read in any order."""

import copy
import hashlib
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lmnet_tf.data.archives import fingerprint
from lmnet_tf.data.labels import Labelled
from lmnet_tf.data.pairs import Pair, inspect
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.files import claimed, replacing, write_whole
from lmnet_tf.media.pictures import Jpeg, read_picture
from lmnet_tf.media.png import encode_png
from lmnet_tf.parallel import ordered_map
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Pixels, Size, nearest, resize, shrunk


class Scene(NamedTuple):
    """A picture with a number for each object, and perhaps with depth. Both are uint16."""

    rgb: Pixels
    ids: Pixels
    millimetres: Pixels | None


def _image(picture: Frame, size: Size) -> bytes:
    plain = picture.plain if isinstance(picture, Jpeg) and size == picture.size else None
    return plain or encode_png(resize(picture.preview(max(size)), size))


def encode(pair: Pair, longest: int) -> tuple[bytes, bytes]:
    """The picture and the mask as files of one size, with no side above `longest`."""
    picture = read_picture(pair.image)
    size = shrunk(picture.size, longest)
    return _image(picture, size), encode_png(resize(pair.read_mask(), size))


def _encode_scene(pair: Pair, longest: int) -> tuple[bytes, bytes, bytes | None]:
    assert isinstance(pair, Labelled)
    picture, depth = pair.read_frame(), None
    size = shrunk(picture.size, longest)
    if picture.depth:
        millimetres = np.rint(1000 * picture.depth.sampled(size))
        depth = encode_png(np.where(millimetres < 2**16, millimetres, 0).astype(np.uint16))
    return (
        _image(picture, size),
        encode_png(nearest(pair.read_ids(), size).astype(np.uint16)),
        depth,
    )


def _decoded(encoded: bytes, mode: int) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), mode))


def _files(pairs: Sequence[Pair]) -> list[Path]:
    """A label file that a run of pairs shares is named once."""
    files, last = [], None
    for pair in pairs:
        files += [pair.image] if pair.mask == last else [pair.image, pair.mask]
        files += [pair.depth] if pair.depth else []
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


def _prepare(pairs: Sequence[Pair], longest: int, apart: bool, path: Path, threads: int) -> None:
    refuse(inspect(pairs))
    print(f"preparing {len(pairs)} pairs in {path.parent}", flush=True)
    rows = ordered_map(partial(_encode_scene if apart else encode, longest=longest), pairs, threads)
    columns = ("image", "ids", "depth") if apart else ("image", "mask")
    try:
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as database, database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute(f"CREATE TABLE pairs ({', '.join(columns)})")
            database.executemany(
                f"INSERT INTO pairs VALUES ({', '.join('?' * len(columns))})", rows
            )
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write {path} ({error}); make room, or give a --cache_dir") from None


class Examples:
    """Pairs, read from a prepared copy on disk with no side above `longest`.

    Those that are kept `apart` are read with `scene`, and the others by index.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        longest: int,
        cache_dir: Path,
        threads: int = 1,
        apart: bool = False,
    ) -> None:
        self.apart = apart
        with claimed(_folder(pairs, cache_dir)) as folder:
            readings = [p.depth_scale if apart else (p.meaning, p.orientation) for p in pairs]
            self._path = folder / f"{longest}-{zlib.crc32(repr(readings).encode()):08x}.sqlite"
            if not self._path.is_file():
                _prepare(pairs, longest, apart, self._path, threads)
        self._indices = range(len(pairs))

    def part(self, indices: range) -> "Examples":
        """Some of these examples."""
        part = copy.copy(self)
        part._indices = indices
        return part

    def __len__(self) -> int:
        return len(self._indices)

    def _row(self, index: int) -> tuple[bytes, ...]:
        try:
            with closing(sqlite3.connect(self._path)) as database:  # Threads cannot share one.
                query = "SELECT * FROM pairs WHERE rowid = ?"
                return tuple(database.execute(query, (self._indices[index] + 1,)).fetchone())
        except sqlite3.Error:
            raise self.unreadable() from None

    def unreadable(self) -> LMNetError:
        return LMNetError(f"{self._path} cannot be read; delete it, and start the run again")

    def __getitem__(self, index: int) -> tuple[Pixels, Pixels]:
        image, mask = self._row(index)
        return _decoded(image, cv2.IMREAD_COLOR_RGB), _decoded(mask, cv2.IMREAD_GRAYSCALE)

    def scene(self, index: int) -> Scene:
        image, ids, depth = self._row(index)
        return Scene(
            _decoded(image, cv2.IMREAD_COLOR_RGB),
            _decoded(ids, cv2.IMREAD_UNCHANGED),
            _decoded(depth, cv2.IMREAD_UNCHANGED) if depth else None,
        )
