import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf.media.pictures import as_frame
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import MODES, Framing, resize

sizes = st.tuples(st.integers(1, 1500), st.integers(1, 1500))


def detection(coarse, size=None):
    return Detection(as_frame(np.zeros((*(size or coarse.shape), 3), np.uint8)), np.float32(coarse))


@given(sizes, st.sampled_from(MODES))
def test_crop_takes_back_exactly_what_frame_filled(size, mode):
    framing = Framing((96, 128), mode)
    framed = framing.frame(np.full(size, 200, np.uint8))
    content = framing.crop(framed, size)
    assert framed.shape == (96, 128)
    assert (content == 200).all() and np.count_nonzero(framed) == content.size
    assert content.shape[0] == 96 or content.shape[1] == 128


@given(st.tuples(st.integers(200, 1500), st.integers(200, 1500)), st.sampled_from(MODES))
def test_a_shape_comes_back_where_it_was(size, mode):
    mask = np.zeros(size, np.float32)
    mask[size[0] // 5 : size[0] // 2, size[1] // 2 : -size[1] // 6] = 1
    framing = Framing((256, 256), mode)
    back = resize(framing.crop(framing.frame(mask), size), size)
    shift = np.argwhere(back > 0.5).mean(axis=0) - np.argwhere(mask).mean(axis=0)
    assert np.abs(shift).max() <= max(size) / 256


@pytest.mark.parametrize("seed", range(3))
def test_a_large_photos_mask_follows_its_edges(seed):
    corners = np.random.default_rng(seed).integers(200, 1900, (12, 2), np.int32)
    truth = cv2.fillConvexPoly(np.zeros((2100, 2800), np.uint8), cv2.convexHull(corners), 1)
    coarse = np.roll(cv2.GaussianBlur(resize(np.float32(truth), (288, 288)), (0, 0), 1), 1, axis=1)
    found = Detection(as_frame(60 + 120 * truth), coarse)
    plain = resize(coarse, truth.shape) > 0.5
    assert (found.mask() != truth).sum() < (plain != truth).sum() / 3
    assert np.abs(found.map() / 255 - found.saliency).max() < 0.01


def test_edges_never_make_an_object_out_of_nothing():
    random = np.random.default_rng(0)
    grey = np.where(random.random((40, 2400)) < 0.01, 255, 0).astype(np.uint8)
    assert not Detection(as_frame(grey), 0.49 * random.random((288, 288), np.float32)).mask().any()


def test_shrinking_averages_fine_detail():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1500), np.uint8)
    assert resize(noise, (100, 100)).std() < noise.std() / 4


@given(st.integers(-89, 90), st.tuples(st.integers(300, 1400), st.integers(300, 1400)))
def test_an_ellipse_is_measured_in_the_pictures_pixels(angle, size):
    centre, long = (size[1] // 2 - 20, size[0] // 2 + 10), min(size) // 3
    truth = cv2.ellipse(np.zeros(size, np.float32), centre, (long, long // 3), angle, 0, 360, 1, -1)
    (one,) = detection(resize(truth, (256, 256)), size).objects()
    slack = max(size) / 128
    assert one.centroid == pytest.approx(centre, abs=slack)
    assert one.box == pytest.approx(cv2.boundingRect(np.uint8(truth)), abs=2 * slack)
    assert one.area == pytest.approx(truth.sum(), rel=0.04)
    assert -90 < one.angle <= 90 and abs((one.angle - angle + 90) % 180 - 90) < 2
    assert cv2.contourArea(np.array(one.outline, np.int32)) == pytest.approx(truth.sum(), rel=0.15)


@given(st.integers(0, 1000), sizes)
def test_the_inner_point_is_always_on_the_mask(seed, size):
    found = detection(resize(np.random.default_rng(seed).random((7, 7)), (64, 64)), size)
    objects = found.objects()
    assert all(found.mask()[one.inner_point[::-1]] for one in objects)
    assert [one.score for one in objects] == sorted((one.score for one in objects), reverse=True)


def test_ring_order_and_specks():
    saliency = np.zeros((200, 300), np.float32)
    cv2.circle(saliency, (200, 100), 60, 0.9, 30)
    saliency[10:40, 20:60] = 1
    saliency[190:193, 5:8] = 1
    ring, block = detection(saliency).objects()
    assert ring.centroid == pytest.approx((200, 100), abs=0.5)
    assert np.hypot(*np.subtract(ring.inner_point, (200, 100))) == pytest.approx(60, abs=3)
    assert ring.score == ring.confidence == pytest.approx(0.9)
    assert (block.box, block.area, block.angle) == ((20, 10, 40, 30), 1200, 0)
    assert detection(saliency * 0).objects() == []
