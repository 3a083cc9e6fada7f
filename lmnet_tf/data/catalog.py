"""The public data sets: where they come from, their layouts and their official splits."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from lmnet_tf.data.archives import download, find_folder, unpack
from lmnet_tf.data.pairs import Pair, match
from lmnet_tf.errors import LMNetError, refuse


@dataclass(frozen=True)
class Layout:
    """A set's picture and mask folders, and its archives' addresses (or, without any, its page)."""

    title: str
    images: str
    masks: str
    archives: tuple[str, ...] = ()
    page: str = ""
    image_suffix: str = ".jpg"


@dataclass(frozen=True)
class Store:
    """`data_dir` holds the user's archives or folders and is only read; `cache_dir` is ours."""

    data_dir: Path
    cache_dir: Path


_DUTS = "http://saliencydetection.net/duts/download"
_OMRON = "http://saliencydetection.net/dut-omron/download"
_ECSSD = "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD"
_MSRA_LISTS = (
    "https://raw.githubusercontent.com/NanMu-SICNU/GCBR/"
    "a4000f651fea00324809a8adcad987a2d7849ccc/dataset/MSRA-B"
)
# No hash of an official archive is known.
SHA256 = {
    "train_cvpr2013.txt": "62aa23b9550f39d9cd6f60df1b62ccfb060ec30aa738dbaf1ba019de5077d28d",
    "valid_cvpr2013.txt": "6592de2a91d2717f954d8a681e3bcff0256c880058d2950547fc3fd990caec3c",
}
_MSRA = Layout("MSRA-B", "MSRA-B", "MSRA-B", ("http://mftp.mmcheng.net/Data/MSRA-B.zip",))
_HKU = Layout("HKU-IS", "imgs", "gt", (), "https://i.cs.hku.hk/~gbli/deep_saliency.html", ".png")

SETS = {
    "msra-b": dict.fromkeys(("train", "validation", "test"), _MSRA),
    "hku-is": dict.fromkeys(("train", "validation", "test"), _HKU),
    "duts": {
        split: Layout(part, f"{part}-Image", f"{part}-Mask", (f"{_DUTS}/{part}.zip",))
        for split, part in (("train", "DUTS-TR"), ("test", "DUTS-TE"))
    },
    "ecssd": {
        "test": Layout(
            "ECSSD",
            "images",
            "ground_truth_mask",
            (f"{_ECSSD}/images.zip", f"{_ECSSD}/ground_truth_mask.zip"),
        )
    },
    "pascal-s": {
        "test": Layout(
            "PASCAL-S", "imgs/pascal", "masks/pascal", (), "http://cbs.ic.gatech.edu/salobj/"
        )
    },
    "dut-omron": {
        "test": Layout(
            "DUT-OMRON",
            "DUT-OMRON-image",
            "pixelwiseGT-new-PNG",
            (f"{_OMRON}/DUT-OMRON-image.zip", f"{_OMRON}/DUT-OMRON-gt-pixelwise.zip.zip"),
        )
    },
}
_ALIASES = {"duts-tr": "duts:train", "duts-te": "duts:test", "msrab": "msra-b"}
_IN_BOTH_DUTS_SPLITS = "ILSVRC2014_train_00019441"


def parse(reference: str, default_split: str = "test") -> tuple[str, str]:
    """Reads `name` or `name:split`, in any case."""
    plain = reference.strip().lower().replace("_", "-")
    name, _, split = _ALIASES.get(plain, plain).partition(":")
    split = split or default_split
    if name not in SETS:
        raise LMNetError(f"no data set is named {reference!r}; choose from {', '.join(SETS)}")
    if split not in SETS[name]:
        raise LMNetError(f"{name} has no official {split} split; it has {', '.join(SETS[name])}")
    return name, split


def _folders(layout: Layout, root: Path) -> tuple[Path, Path] | None:
    """The masks' name identifies a set; its pictures are looked for beside them."""
    masks = find_folder(root, layout.masks)
    if masks is None:
        return None
    images = masks.parents[layout.masks.count("/")] / layout.images
    return (images, masks) if images.is_dir() else None


def _locate(layout: Layout, store: Store) -> tuple[Path, Path]:
    if found := _folders(layout, store.data_dir):
        return found
    if not layout.archives:
        raise LMNetError(
            f"{layout.title} is not in {store.data_dir}; get it from {layout.page} and unpack it "
            f"so that {layout.images} and {layout.masks} lie in {store.data_dir / layout.title}"
        )
    archives = [_obtain(address, layout, store) for address in layout.archives]
    folder = unpack(archives, store.cache_dir / "unpacked", layout.title)
    if found := _folders(layout, folder):
        return found
    shutil.rmtree(folder)
    raise LMNetError(f"{archives[0]} holds no {layout.images} and {layout.masks}; get it again")


def _obtain(address: str, layout: Layout, store: Store) -> Path:
    """The user's copy of a file, or else a download."""
    name = address.rpartition("/")[2]
    for path in (store.data_dir / layout.title / name, store.data_dir / name):
        if path.is_file():
            return path
    path = store.cache_dir / "downloads" / layout.title / name
    return download(address, path, store.data_dir, SHA256.get(name))


def _msra_names(split: str, folder: Path, store: Store) -> set[str]:
    name = {"train": "train_cvpr2013.txt", "validation": "valid_cvpr2013.txt"}[split]
    path = folder / name
    if not path.is_file():
        path = _obtain(f"{_MSRA_LISTS}/{name}", _MSRA, store)
    return {line.removesuffix(".png") for line in path.read_text("utf-8-sig").split()}


def _hku_names(split: str, folder: Path) -> set[str]:
    from scipy.io import loadmat

    key = {"train": "trainImgSet", "validation": "valImgSet", "test": "testImgSet"}[split]
    path = folder / f"{key}.mat"
    if not path.is_file():
        raise LMNetError(f"{path} is missing; unpack it from the HKU-IS archive")
    lists = [v for k, v in loadmat(path, squeeze_me=True).items() if not k.startswith("__")]
    return {Path(str(name).strip()).stem for name in lists[0]}


def load_pairs(name: str, split: str, store: Store) -> list[Pair]:
    """One official split of a set, downloaded or unpacked if need be."""
    layout = SETS[name][split]
    images, masks = _locate(layout, store)
    pairs, problems = match(images, masks, {layout.image_suffix}, {".png"})
    refuse(problems)
    names = {pair.name for pair in pairs}
    if name == "hku-is":
        listed = _hku_names(split, images.parent)
    elif name == "msra-b" and split == "test":
        listed = (
            names - _msra_names("train", images, store) - _msra_names("validation", images, store)
        )
    elif name == "msra-b":
        listed = _msra_names(split, images, store)
    else:
        listed = names - {_IN_BOTH_DUTS_SPLITS} if split == "train" else names
    refuse([f"{images / lost}: in the {split} list but missing" for lost in sorted(listed - names)])
    return [replace(pair, any_size=True) for pair in pairs if pair.name in listed]
