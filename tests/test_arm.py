import os
import subprocess

import numpy as np
import pytest
from conftest import ROOT, overlap, succeed
from PIL import Image

from lmnet_tf import Detector
from lmnet_tf.runtime.model_files import SAMPLES

ARM = ROOT / os.environ.get("ARM_ROOT", "build/arm")

pytestmark = pytest.mark.arm


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.999), ("int8", 0.98)])
def test_aarch64_gives_the_x86_masks(tmp_path, int8_file, precision, least):
    model = int8_file
    if precision == "float32":
        succeed("export", "--model=lmnet-edge", f"--out={(model := tmp_path / 'm.tflite')}")
    python = ["qemu-aarch64-static", "-L", ARM, "-cpu", "cortex-a72", ARM / "usr/bin/python3.11"]
    arguments = [
        "-m",
        "lmnet_tf.predict",
        SAMPLES,
        f"--model={model}",
        f"--out={tmp_path}",
        "--write=mask",
    ]
    environment = {
        "PATH": "/usr/bin",
        "PYTHONHOME": ARM / "usr",
        "PYTHONPATH": f"{ROOT}:{ARM / 'site'}",
    }
    subprocess.run(python + arguments, env=environment, check=True, timeout=900)
    for path in SAMPLES.glob("*.jpg"):
        mask = np.asarray(Image.open(tmp_path / "mask" / f"{path.stem}.png")) > 0
        assert overlap(mask, Detector(model)(path).mask()) > least
