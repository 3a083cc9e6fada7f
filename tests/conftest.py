import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from lmnet_tf import Detector
from lmnet_tf.runtime.model_files import SAMPLES

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
COFFEE = SAMPLES / "coffee.jpg"


def command(name, *arguments):
    return [sys.executable, "-m", f"lmnet_tf.{name}", *map(str, arguments)]


def run(name, *arguments, **options):
    return subprocess.run(
        command(name, *arguments), capture_output=True, text=True, timeout=300, **options
    )


def succeed(name, *arguments, **options):
    result = run(name, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def one_line_error(result):
    assert result.returncode == 1
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def shared(path):
    """A file of the outside test data, which lies beside the checkout."""
    path = ROOT.parent / "shared" / path
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path


@contextmanager
def serving(handler):
    """The address of a web server on this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_pairs(images, masks, count, suffix=".jpg"):
    """Dull discs beside bright squares; the masks mark the discs, as no saliency model would."""
    images.mkdir(parents=True, exist_ok=True)
    masks.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for index in range(count):
        rgb = random.integers(90, 130, (60, 80, 3), np.uint8)
        mask = np.zeros((60, 80), np.uint8)
        centre = int(random.integers(15, 30)), int(random.integers(15, 45))
        cv2.rectangle(rgb, (48, 15), (74, 45), (255, 30, 30), -1)
        cv2.circle(rgb, centre, 13, (60, 90, 170), -1)
        cv2.circle(mask, centre, 13, 255, -1)
        Image.fromarray(rgb).save(images / f"p.{index}{suffix}")
        Image.fromarray(mask).save(masks / f"p.{index}.png")
    return images, masks


def write_crops(folder, count):
    """Different views of the sample photos."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for index in range(count):
        image = Image.open(sorted(SAMPLES.glob("*.jpg"))[index % 2])
        left, top, right, bottom = random.integers(0, 60, 4).tolist()
        image.crop((left, top, image.width - right, image.height - bottom)).save(
            folder / f"{index}.jpg"
        )
    return folder


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def photo():
    return np.asarray(Image.open(COFFEE))


@pytest.fixture(scope="session")
def int8_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8")
    pictures, out = write_crops(folder / "pictures", 16), folder / "edge.tflite"
    result = succeed(
        "export",
        "--tflite",
        "--model=lmnet-edge",
        "--precision=int8",
        f"--calibration={pictures}",
        f"--out={out}",
    )
    assert "4 pictures not used for calibration" in result.stdout
    return out
