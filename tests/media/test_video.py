import os
import signal
import subprocess
import time
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from conftest import command, one_line_error, run, succeed
from films import film, probe, records
from PIL import Image

from lmnet_tf import Frame, LMNetError
from lmnet_tf.media.video import Video

FRAGMENTED = {"container_options": {"movflags": "frag_keyframe+empty_moov"}}
INDEX_FIRST = {"container_options": {"movflags": "faststart"}}


@pytest.fixture(scope="module")
def small(photo):
    return cv2.resize(photo, (192, 128), interpolation=cv2.INTER_AREA)


def moving(rgb, count):
    return [np.roll(rgb, index, axis=1) for index in range(count)]


def test_every_container_in_a_folder_gives_every_frame(tmp_path, small, detector):
    (folder := tmp_path / "in").mkdir()
    kinds = {
        **{f"{s}.{s}": {} for s in ("h264", "ts", "m2ts", "flv", "avi", "mov")},
        "mjpeg.mjpeg": {"codec": "mjpeg"},
        "webm.webm": {"codec": "libvpx-vp9"},
        "no_suffix": {"format": "mp4"},
        os.fsdecode(b"caf\xe9 %d:.mp4"): {},
        "sound.mkv": {"sound": 3},
        "sound_plain.mp4": {"sound": 3},
        "sound_fragmented.mp4": {"sound": 3, **FRAGMENTED},
    }
    for name, options in kinds.items():
        film(folder / name, [small] * 10, **options)
    succeed("predict", "in", "--out=out", "--write=overlay,objects", cwd=tmp_path)
    lines, box = records(tmp_path / "out/objects.jsonl"), detector(small).objects()[0].box
    for name in kinds:
        own = [line for line in lines if line["source"] == f"in/{name}"]
        assert [line["frame"] for line in own] == list(range(10)), name
        assert all(line["objects"][0]["box"] == pytest.approx(box, abs=3) for line in own), name
        times, size, _ = probe(tmp_path / "out/overlay" / f"{name.partition('.')[0]}.mp4")
        assert size == (128, 192) and times == pytest.approx(
            [one["seconds"] for one in own], abs=1e-3
        )


@pytest.mark.parametrize(
    ("times", "rate"),
    [([0, 0.033, 0.067, 0.1, 0.3, 0.5, 1.7], 30), (None, Fraction(70123, 1000))],
    ids=["variable", "odd"],
)
def test_results_keep_each_frames_time_and_colours(tmp_path, small, detector, times, rate):
    film(tmp_path / ("clip.mkv" if times else "clip.mp4"), moving(small, 7), times, rate)
    succeed("predict", ".", "--out=out", "--write=map,mask,cutout,overlay", cwd=tmp_path)
    wanted = times or [float(index / rate) for index in range(7)]
    for kind in ("map", "mask", "cutout", "overlay"):
        got, _, length = probe(tmp_path / "out" / kind / "clip.mp4")
        assert got == pytest.approx(wanted, abs=1e-3)
        assert length == pytest.approx(wanted[-1] + 1 / rate, abs=2e-3)
    overlay = next(Video(tmp_path / "out/overlay/clip.mp4").frames()).rgb
    assert np.abs(overlay - detector(small).overlay().astype(int)).mean() < 8
    assert "1 of 1" in succeed("predict", ".", "--out=out", cwd=tmp_path).stdout


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_the_display_matrix_gives_the_displayed_side(tmp_path, small, quarters, mirrored):
    stored = np.rot90(small[:, ::-1] if mirrored else small, -quarters)
    path = film(
        tmp_path / "a.mp4",
        [stored],
        change=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    (frame,) = Video(path).frames()
    assert frame.size == (128, 192) and np.abs(frame.rgb - small.astype(int)).mean() < 8


def test_wide_pixels_become_square(tmp_path, small):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (frame,) = Video(film(tmp_path / "a.mp4", [small[:, ::2]], change=widen)).frames()
    assert frame.size == (128, 192) and np.abs(frame.rgb - small.astype(int)).mean() < 10


def test_a_videos_clear_pixels_are_clear(tmp_path, small):
    alpha = np.uint8(small[..., 0] > 100) * 255
    (frame,) = Video(film(tmp_path / "a.mov", [np.dstack([small, alpha])], codec="png")).frames()
    assert (frame.alpha == alpha).all()


def test_tags_need_not_be_utf_8(tmp_path, small):
    path = film(tmp_path / "a.mp4", [small])
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(Video(path).frames())) == 1


def test_an_edit_list_is_obeyed(tmp_path, small):
    with (
        av.open(film(tmp_path / "whole.mp4", moving(small, 30))) as whole,
        av.open(tmp_path / "trimmed.mp4", "w") as trimmed,
    ):
        stream = trimmed.add_stream_from_template(whole.streams.video[0])
        for packet in (packet for packet in whole.demux() if packet.size):
            cut = int(Fraction(18, 10) / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - cut, packet.dts - cut, stream
            trimmed.mux(packet)
    times = [frame.seconds for frame in Video(tmp_path / "trimmed.mp4").frames()]
    assert times == pytest.approx(np.arange(12) / 10)


def test_joined_streams_run_on_in_time(tmp_path, small):
    part = film(tmp_path / "part.ts", moving(small, 5)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    times = [frame.seconds for frame in Video(tmp_path / "joined.ts").frames()]
    assert times == pytest.approx(np.arange(10) / 10)


@pytest.mark.parametrize("share", [0.5, 0.92])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", INDEX_FIRST), ("a.mp4", FRAGMENTED), ("a.mkv", {}), ("a.avi", {}), ("a.flv", {})],
)
def test_a_cut_file_never_passes_as_whole(tmp_path, small, name, options, share):
    noise = np.random.default_rng(0).integers(0, 256, (40, *small.shape), np.uint8)
    whole = film(tmp_path / name, noise, **options).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(LMNetError, match="breaks off"):
        list(Video(tmp_path / name).frames())


def test_a_rerun_that_fails_or_is_stopped_leaves_the_whole_results(tmp_path, small):
    whole = film(tmp_path / "clip.mkv", moving(small, 200)).read_bytes()
    predict = "predict", "clip.mkv", "--out=out", "--write=mask,objects"
    succeed(*predict, cwd=tmp_path)

    def results():
        return {path: path.read_bytes() for path in tmp_path.glob("out/**/*") if path.is_file()}

    before = results()
    process = subprocess.Popen(command(*predict), cwd=tmp_path)
    while not list(tmp_path.glob("out/mask/.*.mp4")):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 130 and results() == before
    for content, cause in ((whole[: len(whole) * 3 // 4], "breaks off"), (b"no", "be opened")):
        (tmp_path / "clip.mkv").write_bytes(content)
        assert cause in one_line_error(run(*predict, cwd=tmp_path)) and results() == before


@pytest.mark.parametrize(("kinds", "room"), [("overlay,objects", "4300k"), ("objects", "16k")])
def test_a_full_disk_leaves_a_playable_file_and_whole_lines(tmp_path, small, kinds, room):
    if subprocess.run("unshare -rm true", shell=True).returncode:
        pytest.skip("no private mount can be made here")
    film(tmp_path / "clip.mp4", moving(small, 400))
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
    count = len(records(tmp_path / "kept/objects.jsonl"))
    assert 0 < count < 400
    if "overlay" in kinds:
        assert len(probe(tmp_path / "kept/overlay/clip.mp4")[0]) == count


def test_stream_takes_a_video_a_folder_and_an_iterable_alike(tmp_path, small, detector):
    pictures = [np.roll(small, 3 * index - 18, axis=1) for index in range(12)]
    (tmp_path / "frames").mkdir()
    for index, rgb in enumerate(pictures):
        Image.fromarray(rgb).save(tmp_path / f"frames/f{index}.png")
    wanted = [detector(rgb).objects()[0].centroid[0] for rgb in pictures]
    timed = (Frame(rgb, seconds=index / 10) for index, rgb in enumerate(pictures))
    for source in (
        tmp_path / "frames",
        np.stack(pictures),
        film(tmp_path / "a.mp4", pictures),
        timed,
    ):
        seen = list(detector.stream(source))
        assert [found.frame for found in seen] == list(range(12))
        assert [found.objects()[0].centroid[0] for found in seen] == pytest.approx(wanted, abs=2)
    assert seen[-1].seconds == 1.1

    (tmp_path / "frames/f3.png").write_text("no")
    seen = []
    with pytest.raises(LMNetError, match=r"f3\.png"):
        seen.extend(detector.stream(tmp_path / "frames"))
    assert len(seen) == 11
    with pytest.raises(LMNetError, match="call the detector itself"):
        next(detector.stream(small))


def test_smoothing_keeps_a_share_of_the_previous_map(detector, small):
    cup, empty = detector.stream([small, small * 0], smooth=0.75)
    assert empty.saliency == pytest.approx(0.75 * cup.saliency, abs=0.01)
    for share in (float("nan"), 1, -0.1):
        with pytest.raises(LMNetError, match="smooth"):
            detector.stream([small], smooth=share)
