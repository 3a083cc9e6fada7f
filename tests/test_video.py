import json
import shutil
import signal
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from conftest import command, one_line_error, run, succeed

from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.pictures import Picture
from lmnet_tf.runtime.plan import Job
from lmnet_tf.runtime.predicting import smooth
from lmnet_tf.runtime.video import Recording, Video


def probe(path):
    capture = cv2.VideoCapture(str(path))
    frames = []
    while (read := capture.read())[0]:
        frames.append(read[1].shape[:2])
    return len(frames), frames[0], round(capture.get(cv2.CAP_PROP_FPS), 2)


def film(path, photo, count, rate=24):
    with closing(Recording(path, rate)) as recording:
        for index in range(count):
            recording.write(np.roll(photo[::2, ::2], index, axis=1))
    return path


def tool(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return name


@pytest.fixture
def camera(photo):
    """The address of an MJPEG stream on loopback that sends up to `frames` frames."""
    jpeg = cv2.imencode(".jpg", photo[::2, ::2, ::-1])[1].tobytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            for _ in range(int(self.path.partition("?")[0][1:])):
                try:
                    self.wfile.write(head + jpeg + b"\r\n")
                except OSError:
                    return
                time.sleep(0.01)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield lambda frames: f"http://me:secret@127.0.0.1:{server.server_port}/{frames}?key=secret"
    server.shutdown()


def test_a_file_keeps_its_frames_size_and_rate(tmp_path, photo):
    film(tmp_path / "clip.mp4", photo, 12, 29.97)
    succeed(
        "predict", "clip.mp4", "--out=out", "--write=map,mask,cutout,overlay,objects", cwd=tmp_path
    )
    for kind in ("map", "mask", "cutout", "overlay"):
        assert probe(tmp_path / "out" / kind / "clip.mp4") == (12, (200, 300), 29.97)
    records = [json.loads(line) for line in (tmp_path / "out/objects.jsonl").open()]
    assert [record["frame"] for record in records] == list(range(12))
    assert records[-1]["objects"][0]["centroid"][0] > records[0]["objects"][0]["centroid"][0]


def test_a_phones_rotation_is_applied(tmp_path, photo):
    film(tmp_path / "flat.mp4", photo, 4)
    new = ["-display_rotation", "90", "-i", "flat.mp4", "-c", "copy", "turned.mp4"]
    old = ["-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "turned.mp4"]
    assert any(
        subprocess.run([tool("ffmpeg"), "-v", "quiet", *way], cwd=tmp_path).returncode == 0
        for way in (new, old)
    )
    succeed("predict", "turned.mp4", "--out=out", "--write=overlay", cwd=tmp_path)
    assert probe(tmp_path / "out/overlay/turned.mp4") == (4, (300, 200), 24)


def test_broken_videos_are_named(tmp_path, photo):
    (tmp_path / "text.mp4").write_text("no")
    assert "text.mp4" in one_line_error(run("predict", "text.mp4", "--out=out", cwd=tmp_path))
    whole = film(tmp_path / "whole.avi", photo, 60).read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    assert "breaks off" in one_line_error(run("predict", "cut.avi", "--out=out", cwd=tmp_path))


def test_a_slow_reader_gets_the_newest_frame(camera):
    indices = []
    for frame in Video(Job(camera(150), "live", "live")).frames():
        indices.append(frame.index)
        time.sleep(0.3)
    assert indices[-1] == 149 and len(indices) < 75


def test_a_stream_gives_json_lines_without_its_password(camera):
    result = succeed("predict", camera(60), "--out=-")
    assert all(json.loads(line)["objects"] for line in result.stdout.splitlines())
    assert result.stdout and "secret" not in result.stdout + result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_a_playable_file_and_whole_lines(tmp_path, camera, stop):
    arguments = command("predict", camera(3000), f"--out={tmp_path}", "--write=overlay,objects")
    process = subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    lines = tmp_path / "objects.jsonl"
    while process.poll() is None and (not lines.exists() or lines.read_text().count("\n") < 5):
        time.sleep(0.05)
    process.send_signal(stop)
    assert process.wait(30) == 130
    (video,) = (tmp_path / "overlay").iterdir()
    assert probe(video)[0] >= len([json.loads(line) for line in lines.open()]) >= 5


@pytest.mark.parametrize(("kinds", "room"), [("overlay,objects", "4500k"), ("objects", "16k")])
def test_a_full_disk_leaves_a_playable_file_and_whole_lines(tmp_path, photo, kinds, room):
    if subprocess.run([tool("unshare"), "-rm", "true"]).returncode:
        pytest.skip("no private mount can be made here")
    film(tmp_path / "clip.mp4", photo, 200)
    (tmp_path / "small").mkdir()
    script = f'mount -t tmpfs -o size={room} none small && "$@"; s=$?; cp -r small kept; exit $s'
    arguments = command("predict", "clip.mp4", "--out=small", f"--write={kinds}")
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert any(words in one_line_error(result) for words in ("disk is full", "No space"))
    count = len([json.loads(line) for line in (tmp_path / "kept/objects.jsonl").open()])
    assert 0 < count < 200
    if "overlay" in kinds:
        assert probe(tmp_path / "kept/overlay/clip.mp4")[0] == count


def test_smoothing_keeps_a_share_of_the_previous_map(photo):
    dark, bright = (Detection(Picture(photo), np.full((4, 4), v, np.float32)) for v in (0, 1))
    assert smooth(bright, dark, 0) is bright
    assert smooth(bright, dark, 0.75).saliency == pytest.approx(np.full((400, 600), 0.25))
