"""From ids and depth to a network's inputs and targets, and from its answer back to objects."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf import Frame
from lmnet_tf.data import targets
from lmnet_tf.data.examples import Scene
from lmnet_tf.data.scenes import framed_scene
from lmnet_tf.runtime.boxes import extents
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.relief import relief
from lmnet_tf.scoring.separation import separation

SIZE = 224, 288


def pile(*boxes):
    """Ids and metres of flat boxes, each of which lies on those before it."""
    ids = np.zeros(SIZE, np.uint16)
    for number, (x, y, width, height) in enumerate(boxes, start=1):
        ids[y : y + height, x : x + width] = number
    return ids, np.float32(1 - 0.04 * ids)


def perfect(ids, metres):
    truth = targets.targets(ids, metres[1::2, 1::2]) / np.float32(255)
    y, x = (np.indices(truth.shape[:2]) + 0.5) / np.reshape(truth.shape[:2], (2, 1, 1))
    reach = (truth[..., targets.BOX] - np.dstack([x, y, x, y])) * (-1, -1, 1, 1)
    return np.float32(np.dstack([truth[..., :2], reach.clip(0), truth[..., targets.HIDDEN]]))


def found(answer, size=SIZE, depth=None):
    return Detection(Frame(np.zeros(size, np.uint8)).with_depth(depth, None), answer)


@given(st.integers(0, 10_000))
def test_touching_objects_come_back_from_a_perfect_answer(seed):
    random = np.random.default_rng(seed)
    x, y = (np.cumsum(random.integers(18, 50, 5)) - 18 for _ in "xy")
    cells = [(x[i], y[j], x[i + 1] - x[i], y[j + 1] - y[j]) for i in range(4) for j in range(3)]
    ids, metres = pile(*random.permutation(cells)[: random.integers(1, 13)])
    detection = found(perfect(ids, np.where(ids, 0.9, metres)))
    scores = separation(detection.labels(), ids)
    assert scores["found"] == scores["matched"] == ids.max() and scores["overlap_f"] > 0.93
    for number, one in enumerate(detection.objects(), start=1):
        assert detection.labels()[one.inner_point[::-1]] == number


def test_an_object_that_another_cuts_in_two_is_one_and_comes_second():
    ids, metres = pile((40, 90, 200, 50), (120, 40, 40, 150))
    detection = found(perfect(ids, metres), (448, 576))
    upper, lower = detection.objects()
    assert upper.box == pytest.approx((240, 80, 80, 300), abs=4)
    assert lower.box == pytest.approx((80, 180, 400, 100), abs=4)
    outline = np.array(lower.outline, np.int32)
    assert cv2.pointPolygonTest(outline, lower.inner_point, False) > 0


def test_two_hidden_pieces_in_line_are_one_object_though_each_votes_for_itself():
    ids, metres = pile((70, 90, 50, 50), (150, 90, 50, 50), (120, 40, 30, 150))
    assert len(found(perfect(ids, metres)).objects()) == 2
    assert len(found(perfect(ids, 0 * metres + 1)).objects()) == 3


def test_a_false_outline_does_not_split_an_object():
    ids, metres = pile((40, 60, 160, 80))
    answer = perfect(ids, metres)
    answer[:, 55:57, targets.OUTLINE] = 1
    assert len(found(answer).objects()) == 1


def test_a_thin_object_is_kept():
    ids, metres = pile((40, 60, 120, 4))
    assert separation(found(perfect(ids, metres)).labels(), ids)["matched"] == 1


@pytest.mark.parametrize("nearer", [0, 1])
def test_of_two_alike_objects_the_nearer_comes_first(nearer):
    ids, metres = pile((40, 60, 60, 60), (180, 60, 60, 60))
    depth = np.where(ids == nearer + 1, 0.8, 1.0)
    first = found(perfect(ids, metres), depth=depth).objects()[0]
    assert ids[first.inner_point[::-1]] == nearer + 1


@given(st.integers(0, 10_000))
def test_any_answer_gives_objects_that_fit_their_labels(seed):
    random = np.random.default_rng(seed)
    noise = random.random((*random.integers(1, 113, 2), 7), np.float32) ** random.uniform(0.2, 4, 7)
    size = tuple(random.integers(1, 700, 2).tolist())
    detection = found(cv2.resize(np.float32(noise), (144, 112)), size, random.random(size) + 0.5)
    assert detection.labels().shape == size and detection.labels().max() <= len(detection.objects())
    assert all(0 <= one.score <= 1 for one in detection.objects())


def test_extents_are_the_boxes():
    ids, _ = pile((3, 5, 20, 10), (100, 200, 188, 24))
    assert extents(ids, 3)[1:].tolist() == [[3, 5, 23, 15], [100, 200, 288, 224]]


@given(st.floats(-0.6, 0.6), st.floats(0.3, 5))
def test_a_planes_relief_is_its_slope_at_any_distance_and_holes_are_zero(slope, distance):
    across = (np.arange(144) - 71.5) / (0.875 * 144)
    metres = np.tile(distance / (1 + slope * across), (112, 1)).astype(np.float32)
    metres[:10, :10] = 0
    shape = relief(metres)
    assert not shape[:10, :10].any()
    wanted = 127 * slope / np.hypot(1, slope), 0, 0, 0, 127
    assert shape[56, 72] == pytest.approx(wanted, abs=1.5)


@given(st.integers(0, 10_000), st.sampled_from([(60, 80), (224, 288), (512, 300)]))
def test_a_changed_scene_keeps_colour_depth_and_ids_together(seed, size):
    ids = np.zeros(size, np.uint16)
    ids[size[0] // 4 : size[0] // 2, size[1] // 4 : size[1] // 2] = 300
    scene = Scene(np.uint8(np.dstack([255 * (ids > 0)] * 3)), ids, 1000 - ids)
    random = np.random.default_rng(seed)
    rgb, shape, truth = framed_scene(scene, (96, 128), ("flip", "crop", "warp"), True, random)
    inside = truth[..., targets.OBJECT]
    assert np.abs(cv2.resize(rgb[..., 0], (64, 48)) - np.float32(inside)).mean() < 4
    assert shape[..., 3][inside > 127].sum() >= 0 >= shape[..., 3][inside == 0].sum()
    assert not framed_scene(scene, (96, 128), (), False, random)[1].any()
