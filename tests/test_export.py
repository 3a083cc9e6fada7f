import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from conftest import ROOT, one_line_error, overlap, run, shared, succeed
from PIL import Image

from lmnet_tf import Detector, LMNetError
from lmnet_tf.deploy import checks, exporting
from lmnet_tf.runtime.masks import read_mask
from lmnet_tf.runtime.model_files import BUNDLED, keras_path, model_path
from lmnet_tf.scoring.metrics import Protocol, Tally, score


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_tflite_is_its_keras_file(tmp_path, photo, name):
    exporting.export(keras_path(name), tmp_path / "m.tflite", "float32", None, [])
    assert (
        overlap(Detector(tmp_path / "m.tflite")(photo).mask(), Detector(name)(photo).mask()) > 0.99
    )


def test_a_cameras_shape_gets_the_nearest_size(tmp_path, detector, photo):
    result = succeed(
        "export", "--tflite", "--precision=float16", "--input_size=230x360", cwd=tmp_path
    )
    assert "model: lmnet-edge" in result.stdout and "using 224x352" in result.stdout
    assert result.stderr == ""
    exported = Detector(tmp_path / "lmnet-edge-224x352-float16.tflite")
    assert exported.network.framing.size == (224, 352)
    assert overlap(exported(photo).mask(), detector(photo).mask()) > 0.8


def test_int8_takes_uint8_and_agrees(int8_file, detector, photo):
    source = checks.Interpreter(str(int8_file)).get_input_details()[0]
    assert source["dtype"] == np.uint8 and source["quantization"] == (1, 0)
    assert overlap(Detector(int8_file)(photo).mask(), detector(photo).mask()) > 0.9


def test_a_degraded_file_is_not_written(tmp_path, monkeypatch):
    convert = exporting.convert

    def damaged(model, *arguments):
        classifier = model.get_layer("classifier")
        kernel, bias = classifier.get_weights()
        classifier.set_weights([kernel, bias + 0.1])
        content = convert(model, *arguments)
        classifier.set_weights([kernel, bias])
        return content

    monkeypatch.setattr(exporting, "convert", damaged)
    (out := tmp_path / "m.tflite").write_text("earlier")
    with pytest.raises(LMNetError, match="degraded"):
        exporting.export(keras_path("lmnet-edge"), out, "float32", None, [])
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"


def test_unfit_operators_are_caught():
    function = tf.function(lambda x: tf.sort(tf.sigmoid(x)), autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec((1, 4, 4, 3)))
    content = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function).convert()
    with pytest.raises(LMNetError, match="XNNPACK"):
        checks.check_xnnpack(content)
    with pytest.raises(LMNetError, match="GPU delegate"):
        checks.check_gpu(content)


@pytest.mark.parametrize(
    "flag", ["--input_size=big", "--input_size=9999", "--model=absent", "--out=m.keras"]
)
def test_mistakes_give_one_line(tmp_path, flag):
    assert flag.partition("=")[2] in one_line_error(run("export", "--tflite", flag, cwd=tmp_path))


@pytest.mark.parametrize("precision", ["float16", "int8"])
def test_mediapipe_scores_as_our_runtime_does(tmp_path, int8_file, precision):
    # MediaPipe reports usage, so it runs without a network.
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("MediaPipe cannot be cut off from the network here")
    model = int8_file if precision == "int8" else model_path("lmnet-edge", ".tflite")
    pictures = sorted(shared("data/MSRA-B").glob("*.jpg"))[::50]
    script = ROOT / "tests/segment_with_mediapipe.py"
    subprocess.run(
        ["unshare", "-rn", sys.executable, script, model, tmp_path, *pictures], check=True
    )
    detector, ours, theirs = Detector(model), Tally(), Tally()
    for path in pictures:
        mask = read_mask(path.with_suffix(".png"))
        ours.add(score(detector(path).map(), mask, Protocol()))
        theirs.add(score(np.asarray(Image.open(tmp_path / f"{path.stem}.png")), mask, Protocol()))
    assert theirs.summary()["max_f"] == pytest.approx(ours.summary()["max_f"], abs=0.01)
    assert theirs.summary()["max_f"] > 0.85
