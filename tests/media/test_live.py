import functools
import json
import signal
import subprocess
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import cv2
import pytest
from conftest import command, one_line_error, run, serving
from films import film, probe, records
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf import LMNetError
from lmnet_tf.batch.output import named_live
from lmnet_tf.batch.plan import Job
from lmnet_tf.media.addresses import label
from lmnet_tf.media.recording import Recording


@pytest.fixture
def camera(photo):
    """The address of an MJPEG stream on loopback that drops after `frames` frames."""
    jpeg = cv2.imencode(".jpg", photo[::2, ::2, ::-1])[1].tobytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            for _ in range(int(self.path.split("/")[1])):
                try:
                    self.wfile.write(head + jpeg + b"\r\n")
                except OSError:
                    return
                time.sleep(0.01)

        def log_message(self, *arguments):
            pass

    with serving(Handler) as address:
        private = address.replace("://", "://me:secret@")
        yield lambda frames: f"{private}/{frames}/password=secret?user=me@example.com&pwd=secret"


def record(camera, folder):
    arguments = command("predict", camera(6000), f"--out={folder}", "--write=overlay,objects")

    def as_in_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    return subprocess.Popen(arguments, preexec_fn=as_in_a_terminal)


def wait_until(holds, process):
    while not holds():
        assert process.poll() is None
        time.sleep(0.05)


def lines(folder):
    path = folder / "objects.jsonl"
    whole = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole]


def test_a_slow_reader_gets_the_newest_frame_and_then_the_drop(detector, camera):
    indices = []
    with pytest.raises(LMNetError, match="dropped after 150 frames"):
        for found in detector.stream(camera(150)):
            indices.append(found.frame)
            time.sleep(0.3)
    assert indices[-1] == 149 and len(indices) < 75


def test_a_stream_that_drops_fails_and_never_shows_its_password(camera):
    result = run("predict", camera(60), "--out=-")
    assert "dropped" in one_line_error(result)
    assert all(json.loads(line)["objects"] for line in result.stdout.splitlines())
    assert result.stdout and "secret" not in result.stdout + result.stderr
    refused = one_line_error(run("predict", camera(0), "--out=-"))
    assert "127.0.0.1:" in refused and "secret" not in refused


def test_a_video_file_at_an_address_gives_every_frame(tmp_path, detector, photo):
    film(tmp_path / "a.mkv", [photo[::4, ::4]] * 30)
    with serving(functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        assert [found.frame for found in detector.stream(f"{site}/a.mkv")] == list(range(30))


@given(
    st.text("sS1@:/?#&=%;", min_size=1, max_size=8),
    st.sampled_from(
        [
            "rtsp://admin:{}@camera:554/live",
            "rtsp:/admin:{}@camera/live",
            "rtsp://camera:554/user=admin&password={}",
            "http://camera/video?user=me@example.org&pwd={}",
        ]
    ),
)
def test_no_part_of_a_password_is_shown(password, address):
    shown = label(address.format(password)).partition("://")[2]
    assert shown in ("camera", "camera:554", "...")


def test_an_address_is_shown_as_scheme_host_and_port():
    assert label("rtsp://me:x@[::1]:554/a?b") == "rtsp://[::1]:554"
    assert label("http://camera:81/v?user=me@example.com&pwd=x") == "http://camera:81"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_leaves_a_playable_file_and_whole_lines(tmp_path, camera, stop):
    process = record(camera, tmp_path)
    wait_until(lambda: len(lines(tmp_path)) >= 5, process)
    process.send_signal(stop)
    assert process.wait(30) == 130
    (video,) = (tmp_path / "overlay").iterdir()
    assert len(probe(video)[0]) >= len(records(tmp_path / "objects.jsonl")) >= 5


def test_after_a_kill_a_recording_plays_up_to_its_last_seconds(tmp_path, camera):
    def length():
        times = [line["seconds"] for line in lines(tmp_path)] or [0]
        return times[-1] - times[0]

    process = record(camera, tmp_path)
    wait_until(lambda: length() > 3.5, process)
    process.kill()
    process.wait()
    (video,) = (tmp_path / "overlay").iterdir()
    assert probe(video)[0][-1] > length() - 2


def test_a_recording_runs_on_when_the_clock_is_set(tmp_path, photo):
    with closing(Recording(tmp_path / "a.mp4", durable=True)) as recording:
        for seconds in (5, 5.1, 1.8e9, 1.8e9 + 0.1, 7):
            recording.write(photo, seconds, 0.1)
    assert probe(tmp_path / "a.mp4")[0] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4], abs=1e-3)


def test_cameras_that_share_a_folder_lose_nothing(tmp_path, camera):
    assert run("predict", camera(20), f"--out={tmp_path}", "--write=objects").returncode == 1
    earlier = lines(tmp_path)
    time.sleep(1)
    processes = [record(camera, tmp_path) for _ in range(2)]
    wait_until(lambda: len({line["recording"] for line in lines(tmp_path)}) == 3, processes[0])
    for process in processes:
        process.terminate()
        process.wait(30)
    assert lines(tmp_path)[: len(earlier)] == earlier
    videos = {video.stem for video in (tmp_path / "overlay").iterdir() if probe(video)}
    assert videos == {line["recording"] for line in lines(tmp_path)[len(earlier) :]}


def test_recordings_of_one_second_get_different_names(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda _: "live")
    (tmp_path / "mask").mkdir()
    (tmp_path / "mask/live.mp4").touch()
    job = Job("0", "", "live")
    with named_live(job, tmp_path) as first, named_live(job, tmp_path) as second:
        assert (first.name, second.name) == ("live-2", "live-3")
