"""Labels, regions and grasps, through Python and the command."""

import json

import cv2
import numpy as np
import pytest
from conftest import COFFEE, one_line_error, overlap, run, shared, succeed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from scipy.spatial.transform import Rotation

from experiments.measuring import grasps
from lmnet_tf import Frame, LMNetError
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import resize
from lmnet_tf.runtime.grasps import Grasp

CAMERA = 500, 500, 299.5, 199.5


def detection(coarse, size=None, depth=None):
    frame = Frame(np.full((*(size or coarse.shape), 3), 99, np.uint8))
    return Detection(frame.with_depth(depth, None if depth is None else CAMERA), np.float32(coarse))


def bar(angle=0):
    corners = cv2.boxPoints(((300, 200), (200, 50), angle)).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros((400, 600), np.uint8), corners, 1)


@given(st.integers(0, 1000), st.tuples(st.integers(20, 1200), st.integers(20, 1200)))
def test_labels_number_the_objects_on_the_mask(seed, size):
    found = detection(resize(np.random.default_rng(seed).random((6, 6)), (64, 64)), size)
    labels, objects = found.labels(min_area=0.01), found.objects(min_area=0.01)
    assert (labels.dtype, labels.shape, labels.max()) == (np.int32, size, len(objects))
    assert not labels[~found.mask()].any()
    for number, one in enumerate(objects, start=1):
        assert labels[one.inner_point[::-1]] == number
        assert np.sum(labels == number) == pytest.approx(one.area, 0.03, abs=sum(one.box[2:]))


def test_the_inner_point_of_a_bar_is_its_middle():
    assert detection(bar(20)).objects()[0].inner_point == pytest.approx((300, 200), abs=2)


def test_the_overlay_tells_objects_apart_and_shows_the_first_grasp():
    two = bar()
    two[20:80, 20:80] = 1
    plain, deep = detection(two).overlay(), detection(two, depth=np.full(two.shape, 1.0)).overlay()
    assert plain[200, 220].argmax() == 1 and plain[25, 25].argmax() == 0
    assert (plain[200, 300] == 255).all() and (plain[50, 50] == 255).all()
    changed = np.argwhere((plain != deep).any(axis=2))
    assert [*changed.min(axis=0), *changed.max(axis=0)] == pytest.approx(
        [175, 295, 225, 305], abs=4
    )


def test_a_region_is_seen_alone_and_keeps_the_pictures_coordinates(detector, photo):
    large = np.pad(photo, ((300, 100), (900, 50), (0, 0)), "reflect")
    found, alone = detector(large, region=(900, 300, 600, 400)), detector(photo)
    for form in ("map", "labels", "cutout"):
        whole, part = getattr(found, form)(), getattr(alone, form)()
        assert (whole[300:700, 900:1500] == part).all() and whole.sum() == part.sum()
    (one,), (wanted,) = found.objects(), alone.objects()
    assert one.box == tuple(np.add(wanted.box, (900, 300, 0, 0)))
    assert one.centroid == pytest.approx(np.add(wanted.centroid, (900, 300)))

    mask = np.zeros(large.shape[:2], bool)
    mask[300:700, 900:1500] = True
    mask[320:690, 1200:1490] = False
    (masked,) = detector.stream([large], region=mask)
    assert (masked.mask() == found.mask() & mask).all()
    assert all(mask[one.inner_point[::-1]] for one in masked.objects())


@pytest.mark.parametrize("region", [(0, 0, 601, 9), (-1, 0, 9, 9), (0, 0, 0, 9), (1, 2), "all"])
def test_a_wrong_region_is_refused(detector, photo, region):
    with pytest.raises(LMNetError, match="region"):
        detector(photo, region=region)


@given(st.integers(-89, 90), st.floats(-0.6, 0.6), st.integers(0, 60))
def test_a_flat_bars_grasp_is_exact_whatever_the_hole_at_its_point(angle, slope, hole):
    depth = np.tile(1 / (1 + slope * (np.arange(600) - 299.5) / 500), (400, 1))
    cv2.circle(depth, (300, 200), hole, np.nan, -1)
    grasp = detection(bar(angle), depth=depth).objects()[0].grasp
    assert grasp.point == pytest.approx((0, 0, 1), abs=0.008)
    assert grasp.normal == pytest.approx(-np.array([slope, 0, 1]) / np.hypot(slope, 1), abs=0.02)
    if abs(slope) < 0.1 and hole < 20:
        assert grasp.width == pytest.approx(0.1, abs=0.005)
        assert abs((grasp.angle - angle) % 180 - 90) < 3


@pytest.mark.parametrize("kind", grasps.KINDS)
def test_grasps_of_solids_under_sensor_noise(kind):
    assert all(median <= 5 for median, _ in grasps.errors(kind, 15, seed=1).values())


def test_depth_in_any_units_gives_one_grasp_and_none_gives_none(detector, photo):
    metres = np.full(photo.shape[:2], 0.8)
    wanted = detector(photo, metres, CAMERA).objects()[0].grasp
    millimetres = np.uint16(metres * 1000)
    millimetres[::7] = 65535
    matrix = [[500, 0, 299.5], [0, 500, 199.5], [0, 0, 1]]
    for found in (
        detector(photo, millimetres[..., None], matrix),
        detector(photo, np.uint16(metres * 4000), CAMERA, depth_scale=0.00025),
    ):
        assert found.objects()[0].grasp.point == pytest.approx(wanted.point, abs=1e-3)
    for depth, camera in ((None, CAMERA), (metres, None), (metres * np.inf, CAMERA)):
        assert detector(photo, depth, camera).objects()[0].grasp is None


@pytest.mark.parametrize(
    ("depth", "camera", "cause"),
    [
        (np.full((400, 600), 600.0), CAMERA, "600 m away, since floats"),
        (np.ones((400, 600), np.int32), CAMERA, "0.001 m away, since integers"),
        (np.ones((200, 300)), CAMERA, "depth is 300x200, but the picture is 600x400"),
        (np.ones((400, 600, 3), np.uint8), CAMERA, "not a picture of them"),
        (np.ones((400, 600)), (900, 900, 640, 360), "lies outside"),
        (np.ones((400, 600)), (500, 500), "fx, fy, cx and cy"),
    ],
)
def test_wrong_depth_names_its_cause(detector, photo, depth, camera, cause):
    with pytest.raises(LMNetError, match=cause):
        detector(photo, depth, camera)


def test_real_depth_gives_grasps_on_the_table(tmp_path):
    osd = shared("data/OSD/learn")
    options = f"--depth={osd / 'depth'}", "--camera=525,525,319.5,239.5", "--out=-"
    for line in succeed("predict", osd / "rgb", *options).stdout.splitlines():
        record = json.loads(line)
        first = record["objects"][0]
        x, y = first["inner_point"]
        depth = np.asarray(
            Image.open(record["source"].replace("rgb", "depth").replace("jpg", "png"))
        )
        around = depth[y - 3 : y + 4, x - 3 : x + 4]
        assert np.dot(first["grasp"]["normal"], first["grasp"]["point"]) < 0
        if around.all() and np.ptp(around) < 15:
            assert first["grasp"]["point"][2] == pytest.approx(np.median(around) / 1000, abs=0.02)


def test_labels_and_coco_keep_holes_and_survive_a_failed_rerun(tmp_path, photo):
    (tmp_path / "in/sub").mkdir(parents=True)
    ring = cv2.circle(np.zeros((200, 300), np.uint8), (100, 100), 60, 255, 30)
    ring[20:60, 220:280] = 255
    Image.fromarray(np.dstack([ring * 0, ring])).save(tmp_path / "in/sub/ring.png")
    Image.fromarray(photo).save(tmp_path / "in/cup.jpg")
    predict = "predict", "in", "--out=out", "--write=labels,coco"
    succeed(*predict, cwd=tmp_path)
    (tmp_path / "in/sub/ring.png").write_text("no")
    one_line_error(run(*predict, cwd=tmp_path))

    coco, labels = (
        COCO(tmp_path / "out/coco.json"),
        Image.open(tmp_path / "out/labels/sub/ring.png"),
    )
    assert [image["file_name"] for image in coco.imgs.values()] == ["cup.jpg", "sub/ring.png"]
    masks = [coco.annToMask(annotation) for annotation in coco.imgToAnns[2]]
    assert (masks[0] + 2 * masks[1] == labels).all() and overlap(sum(masks) > 0, ring > 0) > 0.97
    assert not masks[0][100, 100]

    path = tmp_path / "out/coco.json"
    path.write_text(path.read_text().replace('"category_id": 1', '"category_id": 2'))
    assert "coco.json: not marked" in one_line_error(run(*predict, cwd=tmp_path))


def test_the_command_takes_a_region_a_least_area_and_one_depth_file(tmp_path):
    def objects(*options):
        return json.loads(succeed("predict", COFFEE, "--out=-", *options, cwd=tmp_path).stdout)[
            "objects"
        ]

    np.save(tmp_path / "d.npy", np.full((400, 600), 0.5))
    Image.fromarray(np.pad(np.ones((300, 300), bool), ((0, 100), (150, 150)))).save(
        tmp_path / "r.png"
    )
    (one,) = objects("--region=150,0,300,300", "--depth=d.npy", "--camera=500,500,300,200")
    assert one["grasp"]["point"][2] == 0.5 and one["box"][0] >= 150
    assert objects("--region=r.png") == [one | {"grasp": None}]
    assert objects("--min_area=0.9") == []


@given(st.integers(-89, 90), st.floats(-1, 1), st.floats(-1, 1))
def test_a_grasps_orientation_closes_along_its_angle_and_points_into_the_object(angle, x, y):
    normal, point = np.array([x, y, -1]) / np.linalg.norm([x, y, 1]), np.array([0.1, -0.2, 0.8])
    camera = 500, 400, 300, 200
    turn = Rotation.from_quat(Grasp(point, normal, 0.05, angle).orientation(camera))
    assert turn.apply((0, 0, 1)) == pytest.approx(-normal, abs=1e-6)
    beside = point + 1e-6 * turn.apply((1, 0, 0))
    shift = (beside[:2] / beside[2] - point[:2] / point[2]) * camera[:2]
    assert np.degrees(np.arctan2(*shift[::-1])) == pytest.approx(angle, abs=0.01)
