import cv2
import numpy as np
import py_sod_metrics as reference
import pytest
from conftest import shared
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf.runtime.masks import read_mask
from lmnet_tf.scoring.metrics import Protocol, Tally, score

pytestmark = pytest.mark.filterwarnings("ignore")


def ours(cases, stretch=True):
    tally = Tally()
    for levels, mask in cases:
        tally.add(score(levels, mask, Protocol(stretch)))
    return tally.summary()


def theirs(cases):
    metrics = [
        getattr(reference, name)()
        for name in ("Fmeasure", "WeightedFmeasure", "Smeasure", "Emeasure", "MAE")
    ]
    results = {}
    for metric in metrics:
        for levels, mask in cases:
            metric.step(levels, mask)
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


@given(st.lists(cases(), min_size=1, max_size=3))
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
