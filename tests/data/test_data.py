import functools
import hashlib
import shutil
import subprocess
import sys
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from conftest import COFFEE, one_line_error, serving, shared, write_pairs
from PIL import Image
from scipy.io import savemat

from lmnet_tf import LMNetError
from lmnet_tf.data import archives, augment, builders, catalog, pairs
from lmnet_tf.data.examples import Examples, content_digest
from lmnet_tf.data.pipeline import Stream
from lmnet_tf.media.pictures import as_frame
from lmnet_tf.runtime.framing import MODES, Framing


def official_tree(root, name):
    """Six pairs in a set's official layout; gives the size of each split."""
    for layout in set(catalog.SETS[name].values()):
        top = root / layout.title / ("datasets" if name == "pascal-s" else "")
        write_pairs(top / layout.images, top / layout.masks, 6, layout.image_suffix)
        (top / layout.masks / "._p.0.png").write_text("resource fork")
    if name == "msra-b":
        (top / "MSRA-B/train_cvpr2013.txt").write_text("p.0.png\r\np.1.png\r\np.2.png\r\n")
        (top / "MSRA-B/valid_cvpr2013.txt").write_text("p.3.png\n")
        return {"train": 3, "validation": 1, "test": 2}
    if name == "hku-is":
        for index, key in enumerate(("trainImgSet", "valImgSet", "testImgSet")):
            savemat(
                top / f"{key}.mat",
                {key: np.array([f"p.{index}.png", f"p.{index + 3}.png"], object)},
            )
        return {"train": 2, "validation": 2, "test": 2}
    return dict.fromkeys(catalog.SETS[name], 6)


@pytest.mark.parametrize("name", catalog.SETS)
def test_builders_read_the_official_layouts_and_write_nothing_there(tmp_path, name):
    counts = official_tree(tmp_path / "mine", name)
    before = sorted((tmp_path / "mine").rglob("*"))
    builder = tfds.builder(name.replace("-", "_"), data_dir=tmp_path / "tfds")
    assert type(builder).__module__ == builders.__name__
    config = tfds.download.DownloadConfig(manual_dir=tmp_path / "mine", try_download_gcs=False)
    builder.download_and_prepare(download_config=config)
    assert {split: info.num_examples for split, info in builder.info.splits.items()} == counts
    image, mask = next(iter(builder.as_dataset(split="test", as_supervised=True)))
    assert (image.shape, mask.shape, mask.numpy().max()) == ((60, 80, 3), (60, 80, 1), 255)
    assert sorted((tmp_path / "mine").rglob("*")) == before


def test_archives_are_downloaded_or_taken_from_the_user(tmp_path, monkeypatch):
    official_tree(tmp_path, "duts")
    shutil.make_archive(tmp_path / "site/DUTS-TE", "zip", tmp_path, "DUTS-TE")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with serving(handler) as site:
        for split, layout in catalog.SETS["duts"].items():
            address = f"{site}/{layout.title}.zip"
            monkeypatch.setitem(catalog.SETS["duts"], split, replace(layout, archives=(address,)))
        empty = catalog.Store(tmp_path / "empty", tmp_path / "cache")
        assert len(catalog.load_pairs("duts", "test", empty)) == 6
        with pytest.raises(LMNetError, match=r"get DUTS-TR.zip and put it in .*empty"):
            catalog.load_pairs("duts", "train", empty)
    assert (
        len(
            catalog.load_pairs("duts", "test", catalog.Store(tmp_path / "site", tmp_path / "other"))
        )
        == 6
    )
    assert [path.name for path in (tmp_path / "site").iterdir()] == ["DUTS-TE.zip"]


def test_a_download_is_kept_only_if_it_is_the_right_file(tmp_path):
    (tmp_path / "list.txt").write_text("a.png")
    path, right = tmp_path / "cache/list.txt", hashlib.sha256(b"a.png").hexdigest()
    (path.parent / ".0123456789abcdef").mkdir(parents=True)
    with serving(functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        for wrong, cause in (("0" * 64, "does not match"), (None, "something else")):
            with pytest.raises(LMNetError, match=cause):
                archives.download(f"{site}/list.txt", path, tmp_path, wrong)
            assert {left.name for left in path.parent.iterdir()} <= {".lock"}
        assert archives.download(f"{site}/list.txt", path, tmp_path, right).read_text() == "a.png"


def test_a_full_disk_while_preparing_gives_one_line_and_leaves_no_part(tmp_path):
    write_pairs(tmp_path / "i", tmp_path / "m", 20)
    train = f"ulimit -f 16; exec '{sys.executable}' -m lmnet_tf.train --images=i --masks=m"
    train += " --architecture=lmnet --sizes=32"
    result = subprocess.run(["bash", "-c", train], cwd=tmp_path, capture_output=True, text=True)
    assert "make room" in one_line_error(result)
    assert not list(tmp_path.rglob("*.sqlite"))


def test_no_split_is_invented():
    assert catalog.parse("DUTS-TR") == ("duts", "train")
    with pytest.raises(LMNetError, match="no official train split"):
        catalog.parse("ecssd", "train")


def test_the_real_msra_b_splits(tmp_path):
    store = catalog.Store(shared("data"), tmp_path)
    splits = [
        {p.name for p in catalog.load_pairs("msra-b", s, store)} for s in catalog.SETS["msra-b"]
    ]
    assert list(map(len, splits)) == [2500, 500, 2000] and len(set.union(*splits)) == 5000


def test_a_set_of_empty_masks_is_refused_but_one_is_not(tmp_path):
    images, masks = write_pairs(tmp_path / "i", tmp_path / "m", 2)
    Image.new("L", (80, 60)).save(masks / "p.0.png")
    assert pairs.inspect(pairs.match(images, masks)[0]) == []
    Image.new("L", (80, 60)).save(masks / "p.1.png")
    assert "every mask is empty" in pairs.inspect(pairs.match(images, masks)[0])[0]


def test_a_public_pair_of_unequal_size_is_scaled(tmp_path):
    official_tree(tmp_path, "ecssd")
    Image.new("L", (40, 31), 255).save(tmp_path / "ECSSD/ground_truth_mask/p.0.png")
    found = catalog.load_pairs("ecssd", "test", catalog.Store(tmp_path, tmp_path))
    assert Examples(found, 512, tmp_path)[0][1].shape == (60, 80)


def test_moved_data_is_the_same_data(tmp_path):
    here, there = (
        pairs.match(*write_pairs(tmp_path / n / "i", tmp_path / n / "m", 2))[0] for n in "ab"
    )
    assert content_digest(here, tmp_path) == content_digest(there, tmp_path)


def test_edited_data_is_never_stale(tmp_path):
    found, _ = pairs.match(*write_pairs(tmp_path / "i", tmp_path / "m", 2))
    assert Examples(found, 512, tmp_path)[0][1].min() == 0
    Image.new("L", (80, 60), 255).save(found[0].mask)
    assert Examples(found, 512, tmp_path)[0][1].min() == 255


@pytest.mark.parametrize("mode", MODES)
def test_training_and_the_runtime_frame_alike(tmp_path, mode):
    Image.new("L", (600, 400), 255).save(tmp_path / "m.png")
    examples = Examples([pairs.Pair("coffee", COFFEE, tmp_path / "m.png")], 1024, tmp_path)
    framing = Framing((512, 512), mode)
    (((rgb,), mask),) = Stream(examples, 1).dataset(range(1), framing, tf.distribute.InputContext())
    assert (rgb[0].numpy() == as_frame(COFFEE).framed(framing)).all()
    assert np.count_nonzero(mask) == (341 if mode == "pad" else 512) * 512


def test_workers_get_disjoint_shards_that_cover_an_epoch(tmp_path):
    found, _ = pairs.match(*write_pairs(tmp_path / "i", tmp_path / "m", 12))
    stream, framing = Stream(Examples(found, 512, tmp_path), 4), Framing((32, 32), "stretch")
    shards = [
        {
            one.tobytes()
            for (rgb,), _ in stream.dataset(range(3), framing, context)
            for one in rgb.numpy()
        }
        for context in (tf.distribute.InputContext(2, worker, 2) for worker in range(2))
    ]
    assert len(shards[0]) == len(shards[1]) == 6 and not shards[0] & shards[1]


@pytest.mark.parametrize("seed", range(10))
def test_augmentation_keeps_pictures_and_masks_together(seed):
    mask = np.zeros((90, 120), np.uint8)
    mask[20:50, 10:40] = 255
    random, example = np.random.default_rng(seed), (np.dstack([mask] * 3), mask)
    for change in (augment.flip, augment.crop, augment.warp):
        rgb, moved = change(example, random)
        assert moved.any() and np.abs(rgb[..., 0] - moved.astype(int)).max() <= 1
    assert not augment.background_crop(example, random).any()
    assert not augment.empty_scene(example, random)[1].any()
