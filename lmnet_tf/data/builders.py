"""tensorflow-datasets builders. Importing this module registers the six sets with `tfds.load`."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import tensorflow_datasets as tfds

from lmnet_tf.data import catalog
from lmnet_tf.data.examples import encode
from lmnet_tf.data.pairs import Pair
from lmnet_tf.parallel import default_threads, ordered_map

_SHARD_PAIRS = 8192
_LONGEST = 1 << 16

Example = dict[str, str | io.BytesIO]
Shard = Callable[[], Iterator[tuple[int, Example]]]


def _example(pair: Pair) -> Example:
    image, mask = map(io.BytesIO, encode(pair, _LONGEST))
    return {"name": ascii(pair.name)[1:-1], "image": image, "mask": mask}


def _shards(pairs: Sequence[Pair]) -> list[Shard]:
    """Shards go straight to disk; other kinds of builder first gather up to 1 GB in memory."""

    def shard(start: int) -> Iterator[tuple[int, Example]]:
        some = pairs[start : start + _SHARD_PAIRS]
        return enumerate(ordered_map(_example, some, default_threads()), start)

    return [partial(shard, start) for start in range(0, len(pairs), _SHARD_PAIRS)]


class _PublicSet(tfds.core.ShardBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Examples of `name`, `image` (RGB) and `mask` (0..255), upright and of one size."""

    VERSION = tfds.core.Version("1.0.0")
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Archives or folders in manual_dir are used as they are."
    key: ClassVar[str]

    def _info(self) -> tfds.core.DatasetInfo:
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

    def _shard_iterators_per_split(
        self, dl_manager: tfds.download.DownloadManager
    ) -> dict[str, list[Shard]]:
        cache = Path(dl_manager.download_dir)
        try:
            store = catalog.Store(Path(dl_manager.manual_dir), cache)
        except AssertionError:  # How tensorflow-datasets says that manual_dir is empty.
            store = catalog.Store(cache / "manual", cache)
        return {
            split: _shards(catalog.load_pairs(self.key, split, store))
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
