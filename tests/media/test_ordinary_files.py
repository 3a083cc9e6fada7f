"""Files as other programs wrote them. They lie outside the project."""

import cv2
import numpy as np
import pytest
from conftest import shared, succeed
from films import probe, records
from PIL import Image

from lmnet_tf.media.masks import read_mask
from lmnet_tf.media.pictures import read_picture

CUP = 24, 5, 130, 120
BOXES = {
    "colour_12_bits_in_16": tuple(0.75 * side for side in CUP),
    "clear_pixels_hide_a_cup": (4, 94, 29, 29),
    "black_disc_on_clear": (60, 28, 73, 73),
}
FILMS = {"variable_rate": (20, 2.17), "trimmed_by_stream_copy": (12, 1.2), "rate_70": (10, 0.14)}


def test_every_file_gives_its_object(tmp_path):
    folder = shared("ordinary-files")
    succeed("predict", folder, f"--out={tmp_path}", "--write=cutout,objects")
    lines = records(tmp_path / "objects.jsonl")
    for path in folder.glob("[!R]*"):
        own = [line for line in lines if line["source"] == str(path)]
        stem = path.name.partition(".")[0]
        count, length = FILMS.get(stem, (10, None)) if "frame" in own[0] else (1, None)
        assert len(own) == count, path
        for line in own if not stem.startswith("mask") else ():
            (one,) = line["objects"]
            assert one["box"] == pytest.approx(BOXES.get(stem, CUP), abs=2), path
        for video in tmp_path.glob(f"cutout/{stem}*.mp4") if length else ():
            assert probe(video)[2] == pytest.approx(length, abs=0.01)
    assert Image.open(tmp_path / "cutout/print_300_dpi.png").info["dpi"][0] == pytest.approx(
        300, 1e-3
    )


def test_deep_pictures_and_masks_have_their_levels():
    folder = shared("ordinary-files")
    for path in (*folder.glob("grey_*"), *folder.glob("colour_*")):
        assert read_picture(path).rgb.mean() == pytest.approx(102, abs=4), path
    for name, count in (("classes_26_and_33", 7200), ("thin_class_1_in_255_border", 304)):
        mask = read_mask(folder / f"mask_{name}.png")
        assert cv2.countNonZero(mask) == np.sum(mask == 255) == count
