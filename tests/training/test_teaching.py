import json
import shutil

import numpy as np
import pytest
from conftest import overlap, run, succeed, write_crops
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from small_networks import network, our_blocks

from lmnet_tf import Detector, LMNetError
from lmnet_tf.data.catalog import Store
from lmnet_tf.models import networks
from lmnet_tf.runtime.framing import resize
from lmnet_tf.training import teaching
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.sources import split_pairs


@pytest.fixture
def split(tmp_path):
    images = write_crops(tmp_path / "images", 8)

    def split(**settings):
        recipe = Recipe(images=str(images), **{"teacher": "lmnet-nano", **settings})
        return split_pairs(recipe, Store(tmp_path, tmp_path / "cache"), threads=2)

    return split


@given(arrays(np.float32, (4, 5), elements=st.floats(0, 1, width=32)))
def test_firming_keeps_the_side_and_the_order_and_lowers_doubt(probabilities):
    levels, plain = teaching.firmed(probabilities), np.uint8(np.rint(255 * probabilities))
    assert (levels[probabilities > 0.51] > 127).all() and (levels[probabilities < 0.49] < 128).all()
    assert (np.diff(levels.ravel()[probabilities.argsort(axis=None)].astype(int)) >= 0).all()
    assert 0 <= teaching.doubt(levels) <= min(1, teaching.doubt(plain) + 0.01)


def test_maps_are_the_teachers_and_are_made_once(tmp_path, split, capsys):
    training, held_out = split()
    assert "labels 8 pictures" in (said := capsys.readouterr().out) and "agreement with" in said
    assert len(training) == 7 and len(held_out) == 1
    for pair in training:
        wanted = Detector("lmnet-nano")(pair.image).mask()
        assert overlap(resize(pair.read_mask(), wanted.shape) > 127, wanted) > 0.98

    training[0].mask.unlink()
    training[1].image.rename(tmp_path / "images/renamed.jpg")
    Image.new("RGB", (64, 48), "grey").save(tmp_path / "images/wall.png")
    pairs = {pair.name: pair for part in split() for pair in part}
    assert "labels 2 pictures" in capsys.readouterr().out
    assert len(pairs) == 9 and not pairs["wall.png"].read_mask().any()

    split(teacher="lmnet-edge")
    assert "labels 9 pictures" in capsys.readouterr().out


def test_only_true_masks_validate(tmp_path, split):
    (masks := tmp_path / "masks").mkdir()
    for name in "012":
        with Image.open(tmp_path / f"images/{name}.jpg") as image:
            Image.new("L", image.size, 255).save(masks / f"{name}.png")
    training, held_out = split(masks=str(masks), holdout=0.7)
    assert [pair.mask.parent for pair in held_out] == [masks] * 2
    assert sorted(pair.mask.parent == masks for pair in training) == [False] * 5 + [True]


def test_pictures_on_which_the_teacher_is_unsure_are_left_out(split, monkeypatch, capsys):
    doubts = iter([1, 0, 1, 0, 0, 0, 0, 0])
    monkeypatch.setattr(teaching, "doubt", lambda _: next(doubts))
    for _ in range(2):
        assert sum(map(len, split())) == 6
        assert "2 left out" in capsys.readouterr().out


def test_a_broken_picture_is_named_and_the_others_maps_are_kept(tmp_path, split, capsys):
    (tmp_path / "images/broken.jpg").write_text("no")
    with pytest.raises(LMNetError, match=r"broken\.jpg: not a picture"):
        split()
    (tmp_path / "images/broken.jpg").unlink()
    capsys.readouterr()
    split()
    assert "labels" not in capsys.readouterr().out


def test_mistakes_are_refused_before_any_labelling(tmp_path, split):
    for settings, cause in (
        ({"teacher": "nobody"}, "no model 'nobody'"),
        ({"init": "nobody"}, "no model 'nobody'"),
        ({"init": "lmnet-pick"}, "keeps objects apart"),
        ({"labels": "coco.json"}, "give --images with"),
    ):
        with pytest.raises(LMNetError, match=cause):
            split(**settings)
    assert not list(tmp_path.glob("cache/**/*.png"))
    shutil.rmtree(tmp_path / "images")
    result = run("train", "--images=images", "--teacher=lmnet-nano", cwd=tmp_path)
    assert result.returncode == 1 and "images: no such folder" in result.stderr


def test_a_pupil_learns_from_lmnet_large_without_masks(tmp_path):
    write_crops(tmp_path / "frames", 16)
    networks.save(network(our_blocks), tmp_path / "pupil.keras")
    flags = "--images=.", "--teacher=lmnet-large", "--init=pupil.keras", "--run=run"
    quick = "--frozen_stages=0", "--optimizer=muon", "--learning_rate=0.02", "--epochs=15"
    printed = succeed("train", *flags, *quick, "--warmup_steps=1", cwd=tmp_path).stdout
    assert "16 model-labelled pictures" in printed
    history = json.loads((tmp_path / "run/history.json").read_text())
    assert history[-1]["mae"] < history[0]["mae"] - 0.1

    # What we wrote into the folder is not taken for frames.
    succeed("predict", "frames/0.jpg", "--out=out", cwd=tmp_path)
    again = split_pairs(
        Recipe(images=str(tmp_path), teacher="lmnet-large"), Store(tmp_path, tmp_path / "datasets")
    )
    assert sum(map(len, again)) == 16
