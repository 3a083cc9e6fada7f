"""The APK, and the app's class on a JVM with a desktop build of its library (make test-android)."""

import os
import subprocess
import zipfile

import cv2
import numpy as np
import pooch
import pytest
from conftest import ROOT, overlap

from lmnet_tf import Detector
from lmnet_tf.runtime.framing import resize
from lmnet_tf.runtime.model_files import model_path

OUT = ROOT / os.environ.get("ANDROID_OUT", "build/android")
SOURCES = ROOT / "platforms/android/src/main/java/org/lmnet"
# DJL's build is the only one with the library's own JNI. Its Java classes must be of its version.
DESKTOP = {
    "ai/djl/tflite/tflite-native-cpu/2.6.2/tflite-native-cpu-2.6.2-linux-x86_64.jar": (
        "aa8ae00d9b39489d03aa76f388019da6a086eee99a22f7d7a31e4b5a09003c8e",
        "native/lib/libtensorflowlite_jni.so",
    ),
    "org/tensorflow/tensorflow-lite/2.6.0/tensorflow-lite-2.6.0.aar": (
        "f7dcd32a48dc348ee2eea2bed37044354a21e43dfdf507b6a73b40b05d5793ea",
        "classes.jar",
    ),
}

pytestmark = pytest.mark.android


@pytest.fixture(scope="module")
def in_java(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jvm")
    for path, (digest, member) in DESKTOP.items():
        address = f"https://repo.maven.apache.org/maven2/{path}"
        with zipfile.ZipFile(pooch.retrieve(address, digest, path=OUT / "downloads")) as archive:
            (folder / os.path.basename(member)).write_bytes(archive.read(member))
    sources = (
        SOURCES / "Saliency.java",
        SOURCES / "Yuv.java",
        ROOT / "tests/platforms/SaliencyOnFiles.java",
    )
    subprocess.run(["javac", "-cp", "classes.jar", "-d", ".", *sources], cwd=folder, check=True)

    def find(model, rgb, degrees):
        ycc = cv2.cvtColor(np.rot90(rgb, degrees // 90), cv2.COLOR_RGB2YCrCb)
        height, width = ycc.shape[:2]
        chroma = resize(ycc[..., 1:], (height // 2, width // 2)).reshape(-1, width)
        np.pad(np.vstack([ycc[..., 0], chroma]), ((0, 0), (0, 24))).tofile(folder / "frame")
        java = "java", "-Djava.library.path=.", "-cp", "classes.jar:.", "org.lmnet.SaliencyOnFiles"
        line = *java, model, "frame", *map(str, (width, height, degrees)), "out"
        subprocess.run(line, cwd=folder, check=True, stderr=subprocess.PIPE, text=True)
        floats = np.fromfile(folder / "out", ">f4").astype(np.float32)
        levels = floats[4:].reshape(int(floats[1]), int(floats[0]))
        return resize(levels, rgb.shape[:2]) > 0.5, floats[2:4] * rgb.shape[1::-1]

    return find


@pytest.mark.parametrize(
    ("name", "degrees"),
    [("lmnet-edge", 0), ("lmnet-edge", 90), ("lmnet-edge", 180), ("lmnet", -90), ("int8", 270)],
)
def test_the_class_gives_pythons_mask_and_point(request, in_java, photo, name, degrees):
    model = request.getfixturevalue("int8_file") if name == "int8" else model_path(name, ".tflite")
    (mask, point), wanted = in_java(model, photo, degrees), Detector(model)(photo)
    assert overlap(mask, wanted.mask()) > 0.97
    assert point == pytest.approx(wanted.objects()[0].inner_point, abs=12)


def test_an_empty_scene_has_no_point_and_a_model_with_depth_is_refused(in_java, photo):
    mask, point = in_java(model_path("lmnet-edge", ".tflite"), 0 * photo, 0)
    assert not mask.any() and np.isnan(point).all()
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        in_java(model_path("lmnet-pick", ".tflite"), photo, 0)
    assert "not a saliency model" in refusal.value.stderr


def test_the_apk_is_signed_and_whole():
    subprocess.run(["apksigner", "verify", OUT / "lmnet.apk"], check=True)
    badging = subprocess.check_output(["aapt", "dump", "badging", OUT / "lmnet.apk"], text=True)
    for text in ("activity: name='org.lmnet.MainActivity'", "permission.CAMERA", "'arm64-v8a'"):
        assert text in badging
    with zipfile.ZipFile(OUT / "lmnet.apk") as apk:
        assert (
            apk.read("assets/lmnet-edge.tflite") == model_path("lmnet-edge", ".tflite").read_bytes()
        )
        assert {f"lib/arm64-v8a/libtensorflowlite{x}_jni.so" for x in ("", "_gpu")} <= {
            *apk.namelist()
        }
        assert b"Lorg/tensorflow/lite/gpu/GpuDelegateFactory$Options;" in apk.read("classes.dex")
