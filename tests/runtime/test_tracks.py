"""Ids, points and order in a stream."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf import Detector, Frame
from lmnet_tf.data import augment
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.detection import Detection

RED, BLUE = (220, 30, 30), (30, 30, 220)


def followed(frames, **asked):
    """The objects of each frame, which is a list of discs: x, y, radius and colour."""
    found = None
    for discs in frames:
        rgb, mask = np.full((240, 320, 3), 128, np.uint8), np.zeros((240, 320), np.float32)
        for x, y, radius, colour in discs:
            cv2.circle(rgb, (x, y), radius, colour, -1)
            cv2.circle(mask, (x, y), radius, 1, -1)
        previous, found = found, Detection(Frame(rgb), mask, seen=rgb)
        found.follow(previous)
        yield found.objects(**asked)


def ids(frames, **asked):
    return [[one.id for one in objects] for objects in followed(frames, **asked)]


@given(st.floats(0.2, 25), st.floats(-8, 8))
def test_the_point_keeps_up_with_a_moving_object(across, down):
    path = [(40 + round(across * t), 120 + round(down * t)) for t in range(10)]
    for (one,), place in zip(followed([(*xy, 30, RED)] for xy in path), path, strict=True):
        assert one.id == 1 and one.inner_point == pytest.approx(place, abs=2)


def test_an_id_outlasts_a_short_gap_and_no_long_one():
    disc = [(100, 100, 30, RED)]
    assert ids([disc, [], [], disc, *[[]] * 20, disc]) == [[1], [], [], [1], *[[]] * 20, [2]]


def test_what_lay_beneath_a_picked_object_is_another():
    assert ids([[(100, 100, 30, RED)], [(104, 100, 28, BLUE)]]) == [[1], [2]]


def test_two_objects_that_pass_each_other_keep_their_ids():
    frames = [[(40 + 20 * t, 90, 25, RED), (280 - 20 * t, 145, 24, BLUE)] for t in range(12)]
    assert {(o.id, o.inner_point[1] < 120) for some in followed(frames) for o in some} == {
        (1, True),
        (2, False),
    }


def test_the_first_stays_first_until_another_is_clearly_better_or_it_is_gone():
    frames = [[(80, 120, 40, RED), (230, 120, radius, BLUE)] for radius in (38, 42, 43, 60, 60)]
    assert [some[0] for some in ids([*frames, frames[0][:1]])] == [1, 1, 1, 2, 2, 1]


def test_ids_hold_for_the_least_area_that_is_asked_for():
    assert ids([[(50, 50, 3, RED)]] * 4, min_area=0) == [[1]] * 4


@pytest.mark.parametrize("name", ["lmnet-edge", "lmnet-pick"])
def test_a_still_scene_with_noise_has_a_still_first_object(name):
    scene, random, detector = sample_bin(), np.random.default_rng(0), Detector(name)
    frames = [
        Frame(augment.noise(scene.rgb, 8, random)).with_depth(scene.depth.values, scene.camera)
        for _ in range(12)
    ]
    found = list(detector.stream(frames))
    for old, new in pairwise(one.objects()[0] for one in found):
        assert new.id == old.id == 1 and new.inner_point == pytest.approx(old.inner_point, abs=6)
    assert found[-1].labels()[new.inner_point[::-1]] == 1
    assert (found[-1].saliency == detector(frames[-1]).saliency).all()
    assert detector(frames[-1]).objects()[0].id is None
