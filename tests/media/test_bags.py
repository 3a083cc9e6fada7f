"""ROS's images, calibrations and bags."""

import json
import sqlite3
import struct
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest
from conftest import COFFEE, one_line_error, run, succeed
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from ros_messages import ONE, START, TWO, compressed, image, info, packed, rvl, write_bag

from lmnet_tf import LMNetError
from lmnet_tf.media.calibration import calibration, from_camera_info
from lmnet_tf.media.ros import images
from lmnet_tf.media.ros.pairing import Pairing, stamp_of
from lmnet_tf.media.ros.rvl import decode_rvl

RGB = np.full((8, 12, 3), (200, 120, 40), np.uint8)
CAMERA, SIZE = (250.0, 250.0, 149.5, 99.5), (200, 300)
COLOUR, DEPTH = "/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw"


def mosaic(pattern):
    return np.tile(np.uint8([RGB[0, 0, "rgb".index(c)] for c in pattern]).reshape(2, 2), (4, 6))


def yuv(order):
    return np.tile(
        np.uint8([{"y": 132, "u": 81, "v": 169}[c] for c in order]).reshape(2, 2), (8, 6, 1)
    )


@pytest.mark.parametrize("layout", [{}, {"padding": 5}, {"padding": 2, "big": True}])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("rgb16", RGB * np.uint16(256)),
        ("rgba8", np.pad(RGB, ((0, 0), (0, 0), (0, 1)))),
        ("bgra8", np.pad(RGB[..., ::-1], ((0, 0), (0, 0), (0, 1)))),
        *((name, RGB[..., ::-1]) for name in ("bgr8", "8UC3")),
        *((name, yuv("uyvy")) for name in ("yuv422", "uyvy")),
        *((name, yuv("yuyv")) for name in ("yuv422_yuy2", "yuyv")),
        *((f"bayer_{p}8", mosaic(p)) for p in ("rggb", "bggr", "gbrg", "grbg")),
        ("bayer_grbg16", mosaic("grbg") * np.uint16(16)),
        ("mono8", RGB[..., 0]),
        ("mono16", RGB[..., 0] * np.uint16(256)),
    ],
)
def test_every_encoding_gives_the_colour(encoding, pixels, layout):
    rgb = images.colour(image(pixels, encoding, **layout))
    assert (rgb.shape, rgb.dtype) == (RGB.shape, np.uint8)
    assert np.abs(rgb.astype(int) - (200 if "mono" in encoding else RGB)).max() <= 2


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("jpeg", packed(RGB[..., ::-1], ".jpg")),
        ("rgb8; jpeg compressed bgr8", packed(RGB[..., ::-1], ".jpg")),
        ("bgra8; png compressed bgr8", packed(RGB[..., ::-1])),
        ("rgb8; png compressed rgb8", packed(RGB)),
        ("bayer_gbrg8; png compressed ", packed(mosaic("gbrg"))),
    ],
)
def test_compressed_images_give_the_colour(text, content):
    assert np.abs(images.colour(compressed(content, text)).astype(int) - RGB).max() <= 2


def test_every_form_of_depth_gives_its_values():
    millimetres = np.uint16([[0, 500, 1234], [2000, 0, 0]])
    metres = np.where(millimetres, millimetres / 1000, np.nan).astype(np.float32)
    factor, offset = 10100, -1009
    inverse = np.uint16(np.nan_to_num(factor / metres + offset).round())
    head = struct.pack("<iff", 0, factor, offset)
    for wanted, message in (
        (millimetres, image(millimetres, "16UC1", padding=3, big=True)),
        (metres, image(metres, "32FC1", padding=1, big=True)),
        (millimetres, compressed(packed(millimetres), "16UC1; png compressed")),
        (millimetres, compressed(head + packed(millimetres), "16UC1; compressedDepth")),
        (millimetres, compressed(head + rvl(millimetres), "16UC1; compressedDepth rvl")),
        (metres, compressed(head + packed(inverse), "32FC1; compressedDepth png")),
        (metres, compressed(head + rvl(inverse), "32FC1; compressedDepth rvl")),
    ):
        values = images.depth(message).squeeze()
        assert values.dtype == wanted.dtype
        np.testing.assert_allclose(values, wanted, atol=5e-4)


@given(
    arrays(
        np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 65535) | st.just(0)
    )
)
def test_rvl_comes_back_and_a_cut_one_is_refused(values):
    assert (decode_rvl(memoryview(rvl(values))) == values).all()
    with pytest.raises(LMNetError):
        decode_rvl(memoryview(rvl(values)[:-4]))


@given(st.binary(max_size=60), st.sampled_from(["jpeg", "16UC1; compressedDepth rvl"]))
def test_noise_in_a_message_is_refused_or_fits_its_size(noise, text):
    message = compressed(bytes(12) + struct.pack("<II", 3, 2) + noise, text)
    with pytest.raises(LMNetError):
        images.colour(message)
    with suppress(LMNetError):
        assert images.depth(message).shape == (2, 3)


def test_a_short_or_unknown_image_names_its_fault():
    short = image(RGB, "rgb8")
    short.height = 9
    for message, cause in ((short, "no 12x9 rgb8"), (image(RGB, "nv99"), "'nv99' is not read")):
        with pytest.raises(LMNetError, match=cause):
            images.colour(message)


def test_camera_info_follows_rectifying_binning_and_cropping():
    assert from_camera_info(info(CAMERA, SIZE, ONE), rectified=False).fitting(SIZE) == CAMERA
    assert from_camera_info(info(CAMERA, SIZE), rectified=True).camera.fx == 225
    part = from_camera_info(info(CAMERA, SIZE, binning=2, roi=(20, 10, 100, 200)), False)
    assert part.fitting((50, 100)) == (125, 125, 64.75, 44.75)
    assert from_camera_info(info((0, 0, 0, 0), SIZE), False) is None


@pytest.mark.parametrize(
    "text",
    [
        "image_width: 600\r\nimage_height: 400\r\ncamera_matrix:\r\n  rows: 3\r\n  data: [NUMBERS]",
        "%YAML:1.0\nimage_width: 600\nimage_height: 400\n"
        "camera_matrix: !!opencv-matrix\n  data: [NUMBERS]",
        "\ufeffheight: 400\nwidth: 600\nK: [NUMBERS]\n---\n",
    ],
)
def test_a_calibration_file_gives_its_camera_for_its_size_alone(tmp_path, detector, photo, text):
    path = tmp_path / "camera.yaml"
    path.write_bytes(text.replace("NUMBERS", "5e2, 0., 300., 0, 510.5, 200, 0, 0, 1").encode())
    assert detector(photo, np.ones((400, 600)), path).picture.camera == (500, 510.5, 300, 200)
    with pytest.raises(LMNetError, match="calibrated for 600x400, but the picture is 640x480"):
        calibration(str(path)).fitting((480, 640))
    path.write_text("just: [words")
    with pytest.raises(LMNetError, match="no camera_matrix"):
        calibration(path)


@given(st.lists(st.booleans(), min_size=2, max_size=40), st.integers(-5, 5), st.floats(-0.01, 0.01))
def test_each_colour_gets_the_depth_of_its_moment_or_none(kept, lateness, offset):
    kept[:2], pairing, shots = (True, True), Pairing(patience=8), []
    for tick in range(-5, len(kept) + 5):
        if 0 <= tick < len(kept):
            pairing.add_colour(image(RGB, "rgb8", tick / 30))
        if 0 <= (index := tick - lateness) < len(kept) and kept[index]:
            pairing.add_depth(image(RGB, "rgb8", index / 30 + offset))
        shots += pairing.shots()
    shots += pairing.shots(last=True)
    assert len(shots) == len(kept)
    for shot, has_depth in zip(shots, kept, strict=True):
        if has_depth:
            assert stamp_of(shot.depth) - stamp_of(shot.colour) == pytest.approx(offset, abs=1e-5)
        elif shot.depth:  # A neighbour's, where so many are missing that depth seems slower.
            assert abs(stamp_of(shot.depth) - stamp_of(shot.colour)) < 0.0501


@pytest.fixture(scope="module")
def cup(photo):
    return cv2.resize(photo, SIZE[::-1], interpolation=cv2.INTER_AREA)


def recording(cup, store=TWO):
    """As a RealSense gives it: each depth comes late, the third is lost, and there is more."""
    for index in range(5):
        seconds, depth = index / 30, np.full(SIZE, 500 + 100 * index, np.uint16)
        yield COLOUR, image(cup, "rgb8", seconds, store=store)
        yield f"{COLOUR}/compressed", compressed(packed(cup), "png", seconds, store)
        yield "/camera/infra1/image_rect_raw", image(cup[..., 0], "mono8", seconds, "ir", store)
        yield "/camera/depth/image_rect_raw", image(2 * depth, "16UC1", seconds, "ir", store)
        yield "/camera/depth/camera_info", info((99, 99, 99, 99), SIZE, store, frame_id="ir")
        if index != 2:
            yield DEPTH, image(depth, "16UC1", seconds + 0.002, store=store)
        yield "/camera/color/camera_info", info(CAMERA, SIZE, store)


def distances(found):
    return [one.objects()[0].grasp and one.objects()[0].grasp.point[2] for one in found]


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_a_bag_gives_its_frames_with_their_depth(tmp_path, detector, cup, kind):
    store, name = (ONE, "run.bag") if kind == "ros1" else (TWO, "run")
    path = write_bag(tmp_path / name, recording(cup, store), kind)
    for source in (path, tmp_path, *path.glob("run*")):
        found = list(detector.stream(source))
        assert distances(found) == [0.5, 0.6, None, 0.8, 0.9]
    assert [one.seconds for one in found] == pytest.approx(np.arange(5) / 30, abs=1e-5)
    assert found[0].picture.camera == CAMERA and (found[0].picture.rgb == cup).all()


def test_a_bag_without_its_messages_definitions_is_read(tmp_path, detector, cup):
    (path,) = write_bag(tmp_path / "run", recording(cup), "sqlite3").glob("*.db3")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3"
        )
    assert distances(detector.stream(path))[0] == 0.5


def test_predict_writes_a_bags_video_and_lines_and_a_rerun_replaces_them(tmp_path, cup):
    write_bag(tmp_path / "run.1", recording(cup))
    for _ in range(2):
        succeed("predict", ".", "--out=../out", "--write=overlay,objects", cwd=tmp_path / "run.1")
    lines = [json.loads(line) for line in (tmp_path / "out/objects.jsonl").read_text().splitlines()]
    assert [line["stamp"] - START for line in lines] == pytest.approx(np.arange(5) / 30, abs=1e-5)
    assert {line["objects"][0]["id"] for line in lines} == {1}
    assert len(list((tmp_path / "out/overlay").glob("run*.mp4"))) == 1
    options = "--depth_topic=camera/depth/image_rect_raw", "--depth_scale=0.00025", "--out=-"
    first = succeed("predict", "run.1", *options, cwd=tmp_path).stdout.partition("\n")[0]
    assert json.loads(first)["objects"][0]["grasp"]["point"][2] == 0.25
    assert "go with a bag" in one_line_error(run("predict", COFFEE, "--topic=x", "--out=-"))


def test_two_cameras_are_listed_and_one_can_be_chosen(tmp_path, detector, cup):
    path = write_bag(tmp_path / "run", [*recording(cup), ("/wrist", image(cup, "bgr8", 0, "hand"))])
    for topic in ("", "/absent"):
        with pytest.raises(LMNetError, match=f"{COLOUR}.*/wrist"):
            next(detector.stream(path, topic=topic))
    assert distances(detector.stream(path, topic=COLOUR, depth_topic="none")) == [None] * 5
    with pytest.warns(UserWarning, match="not aligned to /wrist"):
        assert distances(detector.stream(path, topic="/wrist")) == [None]


def test_a_bag_without_camera_info_says_so_and_takes_a_camera(tmp_path, detector, cup):
    path = write_bag(tmp_path / "run", [pair for pair in recording(cup) if "info" not in pair[0]])
    with pytest.warns(UserWarning, match="give --camera"):
        assert distances(detector.stream(path)) == [None] * 5
    assert distances(detector.stream(path, camera=CAMERA))[0] == 0.5


def test_bad_frames_and_cut_bags_fail_after_what_is_good(tmp_path, cup):
    frames = [image(cup, "rgb8", 0), image(cup[..., 0], "rgb8", 0.1), image(cup, "rgb8", 0.2)]
    path = write_bag(tmp_path / "run", [(COLOUR, frame) for frame in frames])
    result = run("predict", path, "--out=-")
    assert "1 of 3 frames cannot be used; frame 1" in one_line_error(result)
    assert [json.loads(line)["frame"] for line in result.stdout.splitlines()] == [0, 2]
    (file,) = path.glob("*.mcap")
    file.write_bytes(file.read_bytes()[:200_000])
    assert "cannot be read as a bag" in one_line_error(run("predict", path, "--out=-"))
