"""tensorflow-datasets builders. Importing this module registers the six sets with `tfds.load`."""

import copy
import hashlib
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
import tensorflow_datasets as tfds
from filelock import FileLock

from lmnet_tf.data import catalog
from lmnet_tf.data.archives import fingerprint
from lmnet_tf.data.pairs import Pair, inspect, refuse
from lmnet_tf.files import write_whole
from lmnet_tf.parallel import default_threads, ordered_map
from lmnet_tf.runtime.framing import resize, shrunk
from lmnet_tf.runtime.masks import read_mask
from lmnet_tf.runtime.pictures import Picture, Pixels

_SHARD_PAIRS = 8192

Shard = Callable[[], Iterator[tuple[int, dict[str, Any]]]]


def _png(pixels: Pixels) -> io.BytesIO:
    return io.BytesIO(cv2.imencode(".png", pixels)[1].tobytes())


def _decode(encoded: bytes, mode: int) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), mode))


def _digest(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _example(pair: Pair, longest: int) -> dict[str, Any]:
    picture, mask = Picture(pair.image), read_mask(pair.mask)
    size = shrunk(picture.size, longest)
    if size == picture.size and picture.plain_jpeg:
        image = io.BytesIO(picture.plain_jpeg)
    else:
        image = _png(resize(picture.preview(max(size)), size)[..., ::-1])
    return {"name": ascii(pair.name)[1:-1], "image": image, "mask": _png(resize(mask, size))}


class _PairBuilder(tfds.core.ShardBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Examples of `name`, `image` (RGB) and `mask` (0..255), upright and of one size."""

    VERSION = tfds.core.Version("1.0.0")
    longest = 1 << 16

    def _info(self) -> Any:
        features = {
            "name": tfds.features.Text(),
            "image": tfds.features.Image(shape=(None, None, 3)),
            "mask": tfds.features.Image(shape=(None, None, 1)),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            features=tfds.features.FeaturesDict(features),
            supervised_keys=("image", "mask"),
        )

    def _shards(self, pairs: Sequence[Pair]) -> list[Shard]:
        """Shards go straight to disk; other kinds of builder first gather up to 1 GB in memory."""

        def shard(start: int) -> Iterator[tuple[int, dict[str, Any]]]:
            encode = partial(_example, longest=self.longest)
            some = pairs[start : start + _SHARD_PAIRS]
            return enumerate(ordered_map(encode, some, default_threads()), start)

        return [partial(shard, start) for start in range(0, len(pairs), _SHARD_PAIRS)]


class _PublicSet(_PairBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A set of the catalog. The user's archives or folders go in the download's `manual_dir`."""

    MANUAL_DOWNLOAD_INSTRUCTIONS = "Archives or folders in manual_dir are used as they are."
    key: ClassVar[str]

    def _shard_iterators_per_split(self, dl_manager: Any) -> dict[str, list[Shard]]:
        cache = Path(dl_manager.download_dir)
        try:
            store = catalog.Store(Path(dl_manager.manual_dir), cache)
        except AssertionError:  # How tensorflow-datasets says that manual_dir is empty.
            store = catalog.Store(cache / "manual", cache)
        return {
            split: self._shards(catalog.load_pairs(self.key, split, store))
            for split in catalog.SETS[self.key]
        }


class MsraB(_PublicSet):
    """MSRA-B (Liu et al., 2007; masks by Jiang et al., 2013)."""

    key = "msra-b"


class HkuIs(_PublicSet):
    """HKU-IS (Li and Yu, 2015)."""

    key = "hku-is"


class Ecssd(_PublicSet):
    """ECSSD (Shi et al., 2016)."""

    key = "ecssd"


class PascalS(_PublicSet):
    """PASCAL-S (Li et al., 2014)."""

    key = "pascal-s"


class DutOmron(_PublicSet):
    """DUT-OMRON (Yang et al., 2013)."""

    key = "dut-omron"


class Duts(_PublicSet):
    """DUTS (Wang et al., 2017)."""

    key = "duts"


class _Prepared(_PairBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Any pairs, as one split."""

    name = "pairs"

    def __init__(self, pairs: Sequence[Pair], longest: int, folder: Path) -> None:
        self.pairs, self.longest = pairs, longest
        super().__init__(data_dir=folder, file_format="array_record")

    def _shard_iterators_per_split(self, dl_manager: Any) -> dict[str, list[Shard]]:
        return {"pairs": self._shards(self.pairs)}


class Examples:
    """Pairs, read in any order from a prepared copy on disk with no side above `longest`.

    The copy is named after the files' paths, sizes and times, so an edit makes a new one.

    Attributes:
        digest: identifies the files' contents, wherever they lie.
    """

    def __init__(self, pairs: Sequence[Pair], longest: int, cache_dir: Path) -> None:
        files = [path for pair in pairs for path in (pair.image, pair.mask)]
        folder = cache_dir / "prepared" / f"{fingerprint(files)}-{longest}"
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            builder = _Prepared(pairs, longest, folder)
            if not builder.is_prepared():
                refuse(inspect(pairs))
                print(f"preparing {len(pairs)} pairs in {folder}", flush=True)
                with redirect_stdout(io.StringIO()):
                    builder.download_and_prepare()
            if not (folder / "digest").is_file():
                write_whole(folder / "digest", _digest(files))
        self.digest = (folder / "digest").read_text()
        encoded = dict.fromkeys(("image", "mask"), tfds.decode.SkipDecoding())
        self._records = builder.as_data_source("pairs", decoders=encoded)
        self._indices = range(len(pairs))

    def part(self, indices: range) -> "Examples":
        """Some of these examples."""
        part = copy.copy(self)
        part._indices = indices
        return part

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int) -> tuple[Pixels, Pixels]:
        record = self._records[self._indices[index]]
        return _decode(record["image"], cv2.IMREAD_COLOR_RGB), _decode(
            record["mask"], cv2.IMREAD_GRAYSCALE
        )
