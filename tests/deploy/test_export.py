import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from conftest import ROOT, one_line_error, overlap, run, shared, succeed
from PIL import Image
from small_networks import network

from lmnet_tf import Detector, LMNetError
from lmnet_tf.deploy import delegates, exporting
from lmnet_tf.media.masks import read_mask
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.models import networks
from lmnet_tf.runtime.model_files import keras_path, model_path
from lmnet_tf.scoring.metrics import Protocol, Tally, score
from lmnet_tf.zoo import MODELS, SELF_CONTAINED


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_a_bundled_tflite_is_its_keras_file(tmp_path, photo, name):
    exporting.export(networks.load(keras_path(name)), tmp_path / "m.tflite", "float32", None, [])
    scene = sample_bin() if MODELS[name].separates else photo
    ours, bundled = Detector(tmp_path / "m.tflite")(scene), Detector(name)(scene)
    assert overlap(ours.mask(), bundled.mask()) > 0.99
    assert np.abs(ours.answer - bundled.answer).mean() < 1e-3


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
    source = delegates.Interpreter(str(int8_file)).get_input_details()[0]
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
        exporting.export(networks.load(keras_path("lmnet-edge")), out, "float32", None, [])
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"


@pytest.mark.parametrize(
    ("compute", "refusal"),
    [
        (lambda x: tf.sort(tf.sigmoid(x)), "TOPK_V2"),
        (lambda x: keras.ops.add(x, tf.reduce_mean(x, (1, 2), keepdims=True)), "shape [3]"),
        (lambda x: tf.reshape(x, (1, 4, 2, 2, 3)), "shape [1, 4, 2, 2, 3]"),
        (lambda x: x[:, :1] * x[:, :, :1], "MUL of shapes"),
        (lambda x: tf.nn.depthwise_conv2d(x, tf.ones((3, 3, 3, 2)), [1] * 4, "SAME"), "multiplier"),
    ],
)
def test_what_the_gpu_delegate_refuses_is_caught(compute, refusal):
    function = tf.function(compute, autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec((1, 4, 4, 3)))
    content = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function).convert()
    assert refusal in "; ".join(delegates.gpu_refusals(content))


@pytest.mark.parametrize("name", [*SELF_CONTAINED, "int8"])
def test_our_files_suit_both_delegates_and_are_aligned(int8_file, name):
    content = (int8_file if name == "int8" else model_path(name, ".tflite")).read_bytes()
    assert delegates.gpu_refusals(content) == [] and delegates.xnnpack_refusal(content) is None
    model, start = schema.Model.GetRootAs(content), np.frombuffer(content, np.uint8).ctypes.data
    buffers = [model.Buffers(index) for index in range(model.BuffersLength())]
    places = [one.DataAsNumpy().ctypes.data - start for one in buffers if one.DataLength()]
    assert len(places) > 100 and not any(place % 16 for place in places)


def test_a_users_model_that_no_delegate_takes_is_written_with_a_line(tmp_path, capsys, photo):
    networks.save(network(lambda x: keras.ops.cumprod(x, axis=1)), tmp_path / "m.keras")
    with pytest.raises(LMNetError, match="TFLite lacks Cumprod"):
        exporting.export(
            networks.load(tmp_path / "m.keras"), tmp_path / "m.tflite", "float32", None, []
        )
    networks.save(network(lambda x: keras.ops.flip(x, axis=1)), tmp_path / "m.keras")
    exporting.export(
        networks.load(tmp_path / "m.keras"), tmp_path / "m.tflite", "float32", None, []
    )
    printed = capsys.readouterr().out
    assert "will not take REVERSE_V2" in printed and "XNNPACK: leaves a part" in printed
    assert Detector(tmp_path / "m.tflite")(photo).saliency.shape == photo.shape[:2]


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
    script = ROOT / "tests/deploy/segment_with_mediapipe.py"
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
