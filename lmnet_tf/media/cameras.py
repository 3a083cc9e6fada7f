"""Frames from a machine's own cameras, each as it comes."""

import re
import shlex
import shutil
import socket
import subprocess
from collections.abc import Generator
from contextlib import closing
from importlib.util import find_spec

import cv2

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.addresses import label
from lmnet_tf.runtime.frame import Frame

Frames = Generator[Frame, None, None]

PICAMERA = "picamera://"
_PICAMERA_SIZE = 640, 480
_SILENT_SECONDS = 10
_GST_LAUNCH = "gst-launch-1.0"


def numbered_camera(source: str) -> Frames:
    """By its number or its device."""
    capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    try:
        if not capture.isOpened():
            raise LMNetError(f"{source}: cannot be opened; check that it is connected and free")
        while (read := capture.read())[0]:
            yield Frame(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), copy=False)
    finally:
        capture.release()


def picamera(source: str) -> Frames:
    """A Raspberry Pi's CSI camera, as picamera://0 or picamera://0?size=1280x720."""
    given = re.fullmatch(r"(\d*)(?:\?size=(\d+)x(\d+))?", source.removeprefix(PICAMERA))
    if not given:
        raise LMNetError(
            f"give a Raspberry Pi's camera as {PICAMERA}0, or {PICAMERA}0?size=1280x720"
        )
    if find_spec("picamera2") is None:
        raise LMNetError(
            f"{label(source)}: needs picamera2; run sudo apt install python3-picamera2, and make "
            "the virtual environment with --system-site-packages"
        )
    from picamera2 import Picamera2

    size = (int(given[2]), int(given[3])) if given[2] else _PICAMERA_SIZE
    try:
        with closing(Picamera2(int(given[1] or 0))) as camera:
            # It names formats by words, whose bytes lie the other way round: this one is RGB.
            camera.configure(camera.create_video_configuration({"format": "BGR888", "size": size}))
            camera.start()
            while True:
                yield Frame(camera.capture_array("main"), copy=False)
    except (IndexError, RuntimeError) as error:
        raise LMNetError(
            f"{label(source)}: failed ({error}); check that it is connected and free"
        ) from None


def pipeline(source: str) -> Frames:
    """A GStreamer pipeline, less its sink or with an appsink. OpenCV's wheels cannot run one."""
    import av

    if not shutil.which(_GST_LAUNCH):
        raise LMNetError(
            f"{label(source)}: needs {_GST_LAUNCH}; run sudo apt install gstreamer1.0-tools"
        )
    try:
        elements = shlex.split(re.sub(r"!\s*appsink\b[^!]*$", "", source))
    except ValueError:
        raise LMNetError(f"{label(source)}: has a quotation that is not closed") from None
    # Not standard output, on which camera plug-ins print.
    ours, theirs = socket.socketpair()
    ours.settimeout(_SILENT_SECONDS)
    # By way of RGB, because from one YUV to another GStreamer may leave the range as it is.
    raw = "video/x-raw,format=RGBx ! videoconvert ! video/x-raw,format=Y444,colorimetry=bt601"
    ending = f"! videoconvert ! {raw} ! y4menc ! fdsink fd={theirs.fileno()} sync=false"
    line, quiet = [_GST_LAUNCH, "--", *elements, *ending.split()], subprocess.DEVNULL
    with (
        ours,
        subprocess.Popen(line, stdout=quiet, stderr=quiet, pass_fds=[theirs.fileno()]) as child,
    ):
        theirs.close()
        try:
            with ours.makefile("rb", 0) as file, av.open(file, "r", "yuv4mpegpipe") as video:
                for frame in video.decode(video=0):
                    yield Frame(frame.to_ndarray(format="rgb24"), copy=False)
        except (av.FFmpegError, OSError):
            raise LMNetError(
                f"{label(source)}: gives no frames; try it in {_GST_LAUNCH}, with a fakesink"
            ) from None
        finally:
            child.terminate()
