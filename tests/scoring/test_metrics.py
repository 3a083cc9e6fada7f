import cv2
import numpy as np
import py_sod_metrics as reference
import pytest
from conftest import shared
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf.media.masks import read_mask
from lmnet_tf.scoring.metrics import Protocol, Tally, score

pytestmark = pytest.mark.filterwarnings("ignore")


def ours(cases, stretch=True):
    tally = Tally()
    for levels, mask in cases:
        tally.add(score(levels, mask, Protocol(stretch, mask_above=128)))  # PySODMetrics' cut.
    return {name: value for name, value in tally.summary().items() if "empty" not in name}


def theirs(cases):
    metrics = [
        getattr(reference, name)()
        for name in ("Fmeasure", "WeightedFmeasure", "Smeasure", "Emeasure", "MAE")
    ]
    results = {}
    for metric in metrics:
        for levels, mask in cases:
            if mask.any():
                metric.step(levels, mask)
            elif "Fmeasure" not in type(metric).__name__:
                metric.step(levels / 255, mask > 0, normalize=False)
        results |= metric.get_results()
    p, r = results["pr"]["p"], results["pr"]["r"]
    return {
        "images": len(cases),
        "max_f": (1.3 * p * r / np.maximum(0.3 * p + r, 1e-20)).max(),
        "max_f_per_image": results["fm"]["curve"].max(),
        "adaptive_f": results["fm"]["adp"],
        "weighted_f": results["wfm"],
        "s_measure": results["sm"],
        "e_measure": results["em"]["curve"].mean(),
        "max_e_measure": results["em"]["curve"].max(),
        "mae": results["mae"],
    }


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    size = draw(st.integers(12, 70)), draw(st.integers(12, 70))
    field = cv2.resize(random.random((4, 4)), size)
    mask = np.uint8(field > draw(st.sampled_from([0.5, 0.4, 0.6, -1, 2]))) * 255
    gain = draw(st.sampled_from([255, 400, 40, 0]))
    levels = np.clip((field + random.normal(0, 0.15, field.shape)) * gain, 0, 255).astype(np.uint8)
    return levels, mask


@given(st.lists(cases(), min_size=1, max_size=3).filter(lambda some: some[0][1].any()))
def test_generated_maps_match_pysodmetrics(some):
    assert ours(some) == pytest.approx(theirs(some), abs=1e-4)


def test_real_maps_match_pysodmetrics(detector):
    masks = sorted(shared("data/MSRA-B").glob("*.png"))[::400]
    real = [(detector(mask.with_suffix(".jpg")).map(), read_mask(mask)) for mask in masks]
    assert ours(real) == pytest.approx(theirs(real), abs=1e-4)


def test_the_protocol_decides_about_faint_maps():
    mask = np.zeros((20, 20), np.uint8)
    mask[:10] = 129
    mask[10:15] = 128
    faint = np.uint8(mask > 128) * 51
    assert ours([(faint, mask)])["mae"] == pytest.approx(0)
    assert ours([(faint, mask)], stretch=False)["mae"] == pytest.approx(0.4)


def test_one_half_is_object():
    mask = np.uint8([[127, 128, 255, 0]] * 4)
    assert score(np.uint8(mask > 127) * 255, mask, Protocol())["mae"] == 0


def test_empty_scenes_do_not_count_towards_f_and_are_reported_beside_it():
    empty, square = np.zeros((2, 20, 20), np.uint8)
    square[5:10, 5:10] = 255
    tally = Tally()
    for levels, mask in ((square, square), (square // 255, empty)):
        tally.add(score(levels, mask, Protocol()))
    summary = tally.summary()
    for name in ("max_f", "max_f_per_image", "adaptive_f", "weighted_f", "left_empty"):
        assert summary[name] == pytest.approx(1)
    assert summary["mae"] < 0.001
    tally.add(score(square, empty, Protocol()))
    assert (tally.summary()["empty_scenes"], tally.summary()["left_empty"]) == (2, 0.5)
