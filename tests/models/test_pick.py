"""The bundled lmnet-pick, through each interface."""

import json

import numpy as np
import pytest
from conftest import one_line_error, overlap, run, shared, succeed
from PIL import Image
from small_networks import network, our_blocks

from lmnet_tf import Detector, Frame, LMNetError
from lmnet_tf.deploy import delegates
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.models import networks
from lmnet_tf.runtime.model_files import SAMPLES, keras_path
from lmnet_tf.scoring.separation import separation
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.sources import check_fit

LABELLED = "--images=rgb", "--labels=labels", "--depth=depth"


@pytest.fixture(scope="module")
def pick():
    return Detector("lmnet-pick")


@pytest.fixture
def scenes(tmp_path, pick):
    """Turned copies of the sample, labelled by the model."""
    scene = sample_bin((120, 160))
    labels = np.uint8(pick(sample_bin()).labels()[2::4, 2::4])
    for kind, values in (("rgb", scene.rgb), ("labels", labels), ("depth", scene.depth.values)):
        (tmp_path / kind).mkdir()
        for turns in range(4):
            Image.fromarray(np.rot90(values, turns)).save(tmp_path / kind / f"{turns}.png")
    return tmp_path


def test_the_samples_objects_come_apart_with_and_without_depth(pick):
    scene = sample_bin()
    deep, flat = pick(scene), pick(scene.rgb)
    assert 11 <= len(deep.objects()) <= 15 and (deep.answer != flat.answer).any()
    assert separation(flat.labels(), deep.labels())["overlap_f"] > 0.8
    errors = [
        one.grasp.point[2] - scene.depth.values[one.inner_point[::-1]] / 1000
        for one in deep.objects()
    ]
    assert np.percentile(np.abs(errors), 80) < 0.005
    assert all(one.grasp is None for one in flat.objects())


def test_a_region_takes_its_own_depth_and_keeps_metres(pick):
    scene, margins = sample_bin(), ((100, 20), (300, 60))
    rgb, depth = np.pad(scene.rgb, (*margins, (0, 0))), np.pad(scene.depth.values, margins)
    found = pick(rgb, depth, (560, 560, 619.5, 339.5), region=(300, 100, 640, 480))
    assert (found.labels()[100:580, 300:940] == pick(scene).labels()).all()
    assert found.objects()[0].grasp.point == pytest.approx(
        pick(scene).objects()[0].grasp.point, abs=2e-4
    )


def test_a_stream_smooths_frames_with_and_without_depth(pick):
    scene = sample_bin()
    first, second = pick.stream([scene, Frame(scene.rgb)], smooth=0.5)
    np.testing.assert_allclose(
        second.answer, (first.answer + pick(scene.rgb).answer) / 2, atol=1e-6
    )
    assert len(second.objects()) > 8


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_has_no_object(pick, level):
    rgb = np.full((480, 640, 3), level, np.uint8)
    assert not pick(rgb).objects() and not pick(rgb, np.ones((480, 640))).objects()


@pytest.mark.parametrize("region", [None, (130, 60, 350, 380)])
def test_a_real_tote_is_no_object(pick, region):
    tote = shared("data/tote")
    for name, counts in (("empty", range(1)), ("full", range(5, 25))):
        for depth in (tote / f"depth/{name}.png", None):
            assert len(pick(tote / f"rgb/{name}.png", depth, region=region).objects()) in counts


def test_real_tables_score_better_with_depth(tmp_path):
    osd, scores = shared("data/OSD/learn"), []
    for depth in (["--depth=depth", "--camera=525,525,319.5,239.5"], []):
        options = "--model=lmnet-pick", f"--json={tmp_path / 's.json'}", *LABELLED[:2], *depth
        succeed("evaluate", *options, cwd=osd)
        scores.append(json.loads((tmp_path / "s.json").read_text())["overlap_f"])
    assert scores[0] > 0.9 and scores[0] > scores[1] > 0.8


def test_predict_takes_depth_without_a_camera(pick):
    options = SAMPLES / "bin/bin.jpg", f"--depth={SAMPLES / 'bin/depth.png'}", "--out=-"
    objects = json.loads(succeed("predict", *options, "--model=lmnet-pick").stdout)["objects"]
    assert [tuple(one["box"]) for one in objects] == [
        one.box for one in pick(sample_bin()).objects()
    ]
    assert "--camera" in one_line_error(run("predict", *options))


def test_benchmark_times_objects_and_grasps(tmp_path):
    succeed("benchmark", "--model=lmnet-pick", "--runs=2", "--json=b.json", cwd=tmp_path)
    result = json.loads((tmp_path / "b.json").read_text())
    assert result["milliseconds"]["objects"]["median"] > 0 and result["file_mb"] < 5


def test_int8_needs_no_pictures_and_keeps_the_objects(tmp_path, pick):
    out = tmp_path / "m.tflite"
    printed = succeed("export", "--model=lmnet-pick", "--precision=int8", f"--out={out}").stdout
    assert "one partition" in printed and "fit for it" in printed
    inputs = delegates.Interpreter(str(out)).get_input_details()
    assert [(x["name"], x["quantization"]) for x in inputs] == [
        ("image", (1, 0)),
        ("relief", (1, 128)),
    ]
    ours, wanted = Detector(out)(sample_bin()), pick(sample_bin())
    assert overlap(ours.mask(), wanted.mask()) > 0.95
    assert separation(ours.labels(), wanted.labels())["overlap_f"] > 0.9


def test_labels_and_depth_fine_tune_it(scenes):
    options = "--sizes=64x96", "--epochs=3", "--batch_size=3", "--lanes=1", "--depth_share=1"
    assert "after: overlap F" in succeed("train", *LABELLED, *options, cwd=scenes).stdout
    (folder,) = (scenes / "runs").iterdir()
    history = json.loads((folder / "history.json").read_text())
    assert folder.name.startswith("lmnet-pick-") and history[0]["overlap_f"] > 0.2
    with np.load(folder / "state.npz") as state:
        for name in ("relief_4", "classifier", "wholes", "encoder_5_0_dw"):
            assert state[f"{name}/kernel/slot0"].any()


def test_depth_that_is_missing_or_misshapen_is_named(scenes):
    np.save(scenes / "depth/0.npy", np.ones((120, 160)))
    assert "0.png: needs one depth file" in one_line_error(run("evaluate", *LABELLED, cwd=scenes))
    (scenes / "depth/0.png").unlink()
    np.save(scenes / "depth/0.npy", np.ones((60, 80)))
    assert "0.npy: depth is 80x60" in one_line_error(run("evaluate", *LABELLED, cwd=scenes))


def test_data_that_a_model_cannot_learn_from_is_refused():
    with pytest.raises(LMNetError, match="learns without depth"):
        check_fit(Recipe(images="a", labels="b", depth="c"), network(our_blocks))
    with pytest.raises(LMNetError, match="give --labels"):
        check_fit(Recipe(images="a", masks="b"), networks.load(keras_path("lmnet-pick")))
