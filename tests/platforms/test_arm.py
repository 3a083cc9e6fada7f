import json
import os
import subprocess

import numpy as np
import pytest
from conftest import COFFEE, ROOT, overlap
from PIL import Image

from lmnet_tf import Detector
from lmnet_tf.media.recording import Recording
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.model_files import SAMPLES
from lmnet_tf.zoo import MODELS, SELF_CONTAINED

ARM = ROOT / os.environ.get("ARM_ROOT", "build/arm")

pytestmark = pytest.mark.arm


def predict_on_arm(*arguments):
    python = ["qemu-aarch64-static", "-L", ARM, "-cpu", "cortex-a72", ARM / "usr/bin/python3.11"]
    environment = {
        "PATH": "/usr/bin",
        "PYTHONHOME": ARM / "usr",
        "PYTHONPATH": f"{ROOT}:{ARM / 'site'}",
    }
    line = [*python, "-m", "lmnet_tf.predict", *arguments]
    subprocess.run(line, env=environment, check=True, timeout=900)


def lines(folder):
    return [json.loads(line) for line in (folder / "objects.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", [*SELF_CONTAINED, "int8"])
def test_aarch64_gives_the_x86_masks_and_grasps(request, tmp_path, name):
    model = request.getfixturevalue("int8_file") if name == "int8" else name
    path, scene, options = COFFEE, COFFEE, []
    if name in MODELS and MODELS[name].separates:
        path, scene = SAMPLES / "bin/bin.jpg", sample_bin()
        options = f"--depth={SAMPLES / 'bin/depth.png'}", "--camera=560,560,319.5,239.5"
    predict_on_arm(path, f"--model={model}", f"--out={tmp_path}", "--write=mask,objects", *options)
    mask, wanted = (
        np.asarray(Image.open(tmp_path / f"mask/{path.stem}.png")),
        Detector(model)(scene),
    )
    assert overlap(mask > 0, wanted.mask()) > {"int8": 0.98, "lmnet": 0.99}.get(name, 0.999)
    objects = lines(tmp_path)[0]["objects"]
    assert len(objects) == pytest.approx(len(wanted.objects()), rel=0.1)
    if options:
        points = np.array([one["grasp"]["point"] for one in objects])
        apart = [np.abs(points - one.grasp.point).max(axis=1).min() for one in wanted.objects()]
        assert np.median(apart) < 0.003


def test_aarch64_reads_and_writes_video(tmp_path, detector, photo):
    recording = Recording(tmp_path / "cup.mp4")
    for index in range(2):
        recording.write(photo[::2, ::2].copy(), index / 30)
    recording.close()
    predict_on_arm(tmp_path / "cup.mp4", f"--out={tmp_path}", "--write=mask,objects")
    assert [line["objects"][0]["id"] for line in lines(tmp_path)] == [1, 1]
    wanted, written = (next(detector.stream(tmp_path / p)) for p in ("cup.mp4", "mask/cup.mp4"))
    assert overlap(written.picture.rgb[..., 0] > 127, wanted.mask()) > 0.98
