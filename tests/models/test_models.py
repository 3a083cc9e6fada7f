import json
import os
import zipfile
from http.server import BaseHTTPRequestHandler

import keras
import numpy as np
import pytest
from conftest import ROOT, run, serving, write_pairs
from scipy.special import expit

from lmnet_tf import LMNetError, zoo
from lmnet_tf.deploy.conversion import convert
from lmnet_tf.deploy.delegates import gpu_refusals, xnnpack_refusal
from lmnet_tf.models import blocks, networks, pretrained, tensor_names
from lmnet_tf.models.backbones import mobilenet_v2, mobilenet_v3, resnet50
from lmnet_tf.models.gma import group_attention
from lmnet_tf.models.layers import PoolToBins, Preprocess
from lmnet_tf.runtime.framing import resize
from lmnet_tf.runtime.model_files import keras_path
from lmnet_tf.runtime.network import Network
from lmnet_tf.training.swapping import faster

ESPRESSO = 967


def outputs(model, inputs, training=False):
    packed = keras.tree.pack_sequence_as(model.input, [np.float32(x) for x in inputs])
    return keras.tree.flatten(model(packed, training=training))


def logits(model, inputs, training=False):
    return outputs(model, inputs, training)[0].numpy()


@pytest.mark.parametrize(
    ("name", "printed", "tolerance"),
    [
        ("lmnet-bs", 1.83e6, 0.03),
        ("lmnet-msc", 2.09e6, 0.03),
        ("lmnet", 2.10e6, 0.03),
        ("gma", 30.7e6, 0.1),
    ],
)
def test_parameter_counts_match_the_papers(name, printed, tolerance):
    assert networks.build(zoo.MODELS[name], (512, 512)).count_params() == pytest.approx(
        printed, rel=tolerance
    )


@pytest.mark.parametrize("name", zoo.MODELS)
def test_every_network_saves_loads_trains_and_exports_alike(tmp_path, photo, name):
    keras.utils.set_random_seed(0)
    model = networks.build(zoo.MODELS[name], (96, 96))
    record = zoo.MODELS[name]
    assert {x.name: x.shape[-1] for x in model.inputs} == record.inputs
    depths = [y.shape[-1] for y in model.outputs]
    assert dict(zip(model.output_names, depths, strict=True)) == record.outputs
    assert f"\n{record.recipe}:" in (ROOT / "Makefile").read_text()
    # Unlike pictures: BatchNorm over alike pooled vectors would magnify rounding errors.
    views = photo, 255 - photo, photo[:200, :200] // 2, photo[100:, 300:, ::-1]
    rgb = np.stack([resize(view, (96, 96)) for view in views])
    inputs = [rgb, np.random.default_rng(0).integers(-127, 128, (4, 48, 48, 5), np.int8)][
        : len(record.inputs)
    ]
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0  # So that one pass gives real statistics.
    live = logits(model, inputs, training=True)
    networks.save(model, tmp_path / "m.keras")
    wanted = logits(model, inputs)
    assert wanted.shape == ((4, 48, 48, 2) if record.separates else (4, 96, 96, 1))
    assert wanted.std() > 0.05

    loaded = networks.load(tmp_path / "m.keras")
    fast = faster(loaded, "float32")
    assert np.abs(logits(fast, inputs) - wanted).max() < 0.02

    content = convert(loaded)
    assert np.abs(logits(fast, inputs, training=True) - live).max() < 0.02
    assert xnnpack_refusal(content) is None
    assert bool(gpu_refusals(content)) == (name == "lmnet-large")
    named = dict(zip(model.output_names, outputs(model, inputs), strict=True))
    gate = expit(named["presence"][0]) if "presence" in named else 1
    answer = Network(content, name, 1)(*(x[0] for x in inputs))
    assert np.abs(answer[..., : wanted.shape[3]] - gate * expit(wanted[0])).max() < 5e-3


def test_pooling_to_bins_is_the_average():
    x = np.random.default_rng(0).random((1, 32, 32, 3), np.float32)
    for bins in (1, 4, 16):
        wanted = x.reshape(1, bins, 32 // bins, bins, 32 // bins, 3).mean(axis=(2, 4))
        np.testing.assert_allclose(PoolToBins(bins)(x), wanted, atol=1e-5)


def test_the_gma_block_follows_the_papers_equations():
    source = keras.Input((9, 11, 12))
    model = keras.Model(source, group_attention(source, "g"))
    x = np.random.default_rng(0).normal(size=(9, 11, 12)).astype(np.float32)
    groups, gates = np.split(x, 4, axis=2), []
    for group, rate in zip(groups, (1, 3, 5, 7), strict=True):
        kernel, bias = model.get_layer(f"g_{rate}").get_weights()
        padded = np.pad(group, ((rate, rate), (rate, rate), (0, 0)))
        taps = (
            padded[i * rate :, j * rate :][:9, :11] * kernel[i, j, :, 0]
            for i in range(3)
            for j in range(3)
        )
        gates.append(expit(sum(taps) + bias))
    gated = [(gates[j] + gates[j ^ 1]) * groups[j] for j in range(4)]
    shuffled = np.stack(gated, axis=3).reshape(9, 11, 12)
    np.testing.assert_allclose(model(x[None])[0], shuffled, atol=1e-5)


def classify_v2(x, tensors):
    x = x @ tensors["conv_head.weight"][:, :, 0, 0].T
    x = (x - tensors["bn2.running_mean"]) / np.sqrt(tensors["bn2.running_var"] + 1e-5)
    x = np.clip(x * tensors["bn2.weight"] + tensors["bn2.bias"], 0, 6).mean(axis=(0, 1))
    return tensors["classifier.weight"] @ x + tensors["classifier.bias"]


def classify_v3(x, tensors):
    x = x @ tensors["blocks.6.0.conv.weight"][:, :, 0, 0].T
    gamma, beta, mean, variance = (
        tensors[f"blocks.6.0.bn1.{part}"] for part in tensor_names.CONV_PARTS
    )
    x = np.mean(
        keras.ops.hard_silu((x - mean) / np.sqrt(variance + 1e-5) * gamma + beta), axis=(0, 1)
    )
    x = keras.ops.hard_silu(tensors["conv_head.weight"][:, :, 0, 0] @ x + tensors["conv_head.bias"])
    return tensors["classifier.weight"] @ np.asarray(x) + tensors["classifier.bias"]


def classify_resnet(x, tensors):
    return tensors["fc.weight"] @ x.mean(axis=(0, 1)) + tensors["fc.bias"]


def whole_v3(x):
    return blocks.bottleneck(
        mobilenet_v3(x)[32], 960, 160, "encoder_6_2", 5, 1, 1, 240, "hard_silu"
    )


@pytest.mark.parametrize(
    ("origin", "encoder", "head"),
    [
        (pretrained.ORIGINS["MobileNetV2"], lambda x: mobilenet_v2(x)[16], classify_v2),
        (pretrained.ORIGINS["MobileNetV3-Large"], whole_v3, classify_v3),
        (pretrained.ORIGINS["ResNet-50"], lambda x: resnet50(x)[32], classify_resnet),
    ],
    ids=["mobilenet_v2", "mobilenet_v3", "resnet50"],
)
def test_imported_weights_recognise_an_espresso(photo, origin, encoder, head):
    source = keras.Input((224, 224, 3))
    model = keras.Model(source, encoder(Preprocess((224, 224), "stretch")(source)))
    tensors = pretrained.read_tensors(origin)
    pretrained.import_encoder(model, origin, tensors)
    scores = head(logits(model, [resize(photo[:, 100:500], (224, 224))[None]])[0], tensors)
    assert scores.argmax() == ESPRESSO
    with pytest.raises(LMNetError, match="no place"):
        pretrained.import_encoder(model, origin, {**tensors, "stray": np.zeros(1)})


def test_a_model_file_runs_no_code(tmp_path):
    trace = str(tmp_path / "ran")
    source = keras.Input((4,))
    layer = keras.layers.Lambda(
        lambda x, path=trace: (open(path, "w").close(), x)[1], output_shape=(4,)
    )
    keras.Model(source, layer(source)).save(tmp_path / "lambda.keras")
    with zipfile.ZipFile(tmp_path / "call.keras", "w") as archive:
        call = {"module": "os", "class_name": "mkdir", "config": {"path": trace}}
        archive.writestr("config.json", json.dumps(call))
    (tmp_path / "cut.keras").write_bytes(keras_path("lmnet").read_bytes()[:99999])
    for name in ("lambda", "call", "cut"):
        with pytest.raises(LMNetError, match="refused"):
            networks.load(tmp_path / f"{name}.keras")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("sent", "cause"), [(4, "Error"), (9, "the wrong hash")])
def test_a_broken_hub_download_gives_no_traceback(tmp_path, sent, cause):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("X-Repo-Commit", pretrained.ORIGINS["MobileNetV2"].revision)
            self.send_header("ETag", '"abc"')
            self.send_header("Content-Length", "9")
            self.end_headers()

        def do_GET(self):
            if "Range" not in self.headers:
                self.do_HEAD()
                self.wfile.write(b"x" * sent)

    write_pairs(tmp_path / "i", tmp_path / "m", 2)
    with serving(Hub) as address:
        hub = {**os.environ, "HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub")}
        flags = "--images=i", "--masks=m", "--architecture=lmnet", "--sizes=32"
        result = run("train", *flags, cwd=tmp_path, env=hub)
    last = result.stderr.splitlines()[-1]
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert cause in last and "save it as" in last
