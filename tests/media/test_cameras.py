"""GStreamer pipelines for real, and a Raspberry Pi's camera through a stand-in for its library."""

import shutil
import sys
from contextlib import closing
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import COFFEE, one_line_error, run

from lmnet_tf import LMNetError

gstreamer = pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="GStreamer is absent")


@gstreamer
@pytest.mark.parametrize(
    "sink", ["", " ! videoconvert ! video/x-raw, format=(string)BGR ! appsink drop=1"]
)
def test_a_pipeline_gives_its_frames_in_their_colours(detector, photo, sink):
    source = f'filesrc location="{COFFEE}" ! jpegdec ! imagefreeze is-live=true{sink}'
    with closing(detector.stream(source)) as stream:
        first, second = next(stream), next(stream)
    assert second.frame > first.frame and second.objects()[0].id == 1
    assert np.abs(second.picture.rgb.astype(int) - photo).mean() < 3


@gstreamer
def test_a_pipeline_that_fails_or_ends_is_an_error_that_hides_its_properties():
    error = one_line_error(run("predict", "nosuchsrc password=secret ! queue", "--out=-"))
    assert "nosuchsrc pipeline: gives no frames" in error and "secret" not in error
    result = run(
        "predict", "videotestsrc num-buffers=3 ! video/x-raw,width=1280,height=720", "--out=-"
    )
    assert "dropped after 3 frames" in one_line_error(result)


def test_a_picamera_is_asked_for_rgb_and_closed(monkeypatch, detector, photo):
    calls = []

    class Picamera2:
        def __init__(self, number):
            calls.append([0][number])

        def create_video_configuration(self, main):
            return main

        def configure(self, main):
            calls.append(main["size"])
            self.pixels = {"BGR888": photo, "RGB888": photo[..., ::-1]}[main["format"]]

        def start(self):
            calls.append("start")

        def capture_array(self, name):
            return self.pixels.copy()

        def close(self):
            calls.append("close")

    with pytest.raises(LMNetError, match="apt install python3-picamera2"):
        next(detector.stream("picamera://0"))
    library = SimpleNamespace(Picamera2=Picamera2, __spec__=ModuleSpec("picamera2", None))
    monkeypatch.setitem(sys.modules, "picamera2", library)
    with closing(detector.stream("picamera://0?size=600x400")) as stream:
        assert (next(stream).picture.rgb == photo).all()
    assert calls == [0, (600, 400), "start", "close"]
    with pytest.raises(LMNetError, match="check that it is connected"):
        next(detector.stream("picamera://1"))
