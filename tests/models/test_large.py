import os
import shutil
import subprocess
import sys

import cv2
import keras
import numpy as np
import pytest
from conftest import COFFEE, ROOT, one_line_error, overlap, run, succeed
from PIL import Image

from lmnet_tf import Detector, LMNetError
from lmnet_tf.models import heads, networks, pretrained, transformer
from lmnet_tf.runtime.edges import follow_edges
from lmnet_tf.runtime.model_files import keras_path

ORIGIN = pretrained.ORIGINS["DINOv2-small"]


def test_the_encoder_gives_the_originals_tokens():
    source = keras.Input((None, None, 3))
    features = transformer.dinov2_small(source)[1]
    model = keras.Model(source, [features[0], features[-1]])
    pretrained.import_encoder(model, ORIGIN, pretrained.read_tensors(ORIGIN))
    picture = np.random.RandomState(0).standard_normal((1, 42, 56, 3)).astype(np.float32)
    wanted = np.load(ROOT / "tests/stored/dinov2/tokens.npy")
    np.testing.assert_allclose(np.concatenate(model(picture)), wanted, atol=2e-4)


def test_the_head_holds_what_was_trained_and_no_more(tmp_path):
    bundled = keras_path("lmnet-large")
    model = heads.load_whole(bundled)
    heads.write_head(model, tmp_path / "head.safetensors")
    assert (tmp_path / "head.safetensors").read_bytes() == bundled.read_bytes()
    assert bundled.stat().st_size < 8e6 < model.count_params()
    assert networks.preprocessing(model).size == Detector("lmnet-large").network.framing.size
    (tmp_path / "cut.safetensors").write_bytes(bundled.read_bytes()[:99999])
    with pytest.raises(LMNetError, match="refused"):
        heads.load_whole(tmp_path / "cut.safetensors")


def test_its_maps_follow_the_edges_of_small_pictures_too(photo):
    detector = Detector("lmnet-large")
    found = detector(photo)
    along_edges = follow_edges(found.coarse, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    assert np.array_equal(found.saliency, along_edges)
    for frame in detector.stream([photo, photo], smooth=0.5):
        np.testing.assert_allclose(frame.saliency, along_edges, atol=1e-5)
        assert overlap(frame.labels() > 0, found.mask()) > 0.999


@pytest.mark.parametrize("size", [(1, 1), (1, 700), (30, 2)])
def test_a_picture_may_be_smaller_than_the_map(size, photo):
    found = Detector("lmnet-large")(cv2.resize(photo, size[::-1]))
    assert found.map().shape == found.labels().shape == found.cutout().shape[:2] == size


def test_export_gives_the_file_that_the_name_stands_for(tmp_path, photo):
    result = succeed("export", "--model=lmnet-large", "--precision=dynamic", cwd=tmp_path)
    assert "XNNPACK: takes the graph" in result.stdout
    exported, named = Detector(tmp_path / "lmnet-large-dynamic.tflite"), Detector("lmnet-large")
    assert np.array_equal(exported(photo).saliency, named(photo).saliency)


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by XDG_CACHE_HOME")
def test_offline_the_encoder_is_put_by_hand_and_converted_once(tmp_path, photo):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    cache = tmp_path / "cache"
    options = {"cwd": tmp_path, "env": os.environ | offline | {"XDG_CACHE_HOME": str(cache)}}
    flags = COFFEE, "--model=lmnet-large", "--out=out", "--write=mask"
    message = one_line_error(run("predict", *flags, **options))
    place = cache / "lmnet_tf/dinov2-small/model.safetensors"
    assert f"{ORIGIN.revision}/model.safetensors and save it as {place}" in message

    place.parent.mkdir(parents=True)
    shutil.copy(pretrained.fetch(ORIGIN), place)
    succeed("predict", *flags, **options)
    mask = np.asarray(Image.open(tmp_path / "out/mask/coffee.png")) > 0
    assert overlap(mask, Detector("lmnet-large")(photo).mask()) > 0.99

    place.unlink()
    code = "import sys, lmnet_tf; lmnet_tf.Detector('lmnet-large'); exit('keras' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, **options)
