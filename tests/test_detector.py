import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import COFFEE, overlap
from PIL import Image

from lmnet_tf import Detector, LMNetError
from lmnet_tf.zoo import BUNDLED, MODELS


@pytest.mark.parametrize("name", [name for name in BUNDLED if not MODELS[name].separates])
def test_bundled_models_find_the_cup(name, photo):
    found = Detector(name)(photo)
    assert found.saliency.dtype == np.float32 and found.saliency.shape == (400, 600)
    assert 0 <= found.saliency.min() < 0.01 and 0.99 < found.saliency.max() <= 1
    assert found.mask()[150, 290] and not found.mask()[[5, 5, 390], [5, 590, 590]].any()
    assert ((found.overlay() != photo).any(axis=2) == (found.labels() > 0)).mean() > 0.999


def test_path_image_and_array_agree(detector, photo):
    for source in (COFFEE, str(COFFEE), Image.open(COFFEE), photo[..., ::-1].copy()[..., ::-1]):
        assert overlap(detector(source).mask(), detector(photo).mask()) > 0.999


@pytest.mark.parametrize("name", ["lmnet-edge", "lmnet-nano", "lmnet-large"])
def test_nothing_there_is_nothing_found(name):
    detector = Detector(name)
    for level in (0, 128, 255):
        assert not detector(np.full((480, 640, 3), level, np.uint8)).mask().any()


@pytest.mark.parametrize("copies", [1, 2])
def test_a_shared_detector_gives_each_thread_its_answer(photo, copies):
    detector, pictures = Detector(threads=1, copies=copies), [np.rot90(photo, k) for k in range(4)]
    wanted = [detector(picture).saliency for picture in pictures]
    with ThreadPoolExecutor(8) as pool:
        for index, found in enumerate(pool.map(detector, pictures * 8)):
            assert (found.saliency == wanted[index % 4]).all()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"hello, world", "not a TFLite model"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: content[:-64], "cut short"),
        (lambda content: content.replace(b"lmnet_tf", b"somebody"), "no lmnet_tf metadata"),
        (lambda content: content.replace(b'"format_version": 1', b'"format_version": 9'), "newer"),
    ],
)
def test_foreign_and_damaged_models_are_refused(tmp_path, detector, damage, cause):
    (tmp_path / "m.tflite").write_bytes(damage(detector.network.content))
    with pytest.raises(LMNetError, match=cause):
        Detector(tmp_path / "m.tflite")


def test_predicting_imports_no_tensorflow():
    code = (
        f"import sys, lmnet_tf; lmnet_tf.Detector()({str(COFFEE)!r}).objects();"
        "sys.exit(bool({'tensorflow', 'keras', 'scipy', 'matplotlib', 'av'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
