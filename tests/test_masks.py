import cv2
import numpy as np
import pytest
from conftest import overlap
from PIL import Image

from lmnet_tf.runtime.masks import read_mask

ONES = cv2.circle(np.zeros((60, 80), np.uint8), (30, 25), 15, 1, -1)
BORDERED = np.where(cv2.dilate(ONES, np.ones((5, 5))) > ONES, 255, ONES).astype(np.uint8)
TWO_CLASSES = ONES * np.where(np.arange(80) < 30, 1, 2).astype(np.uint8)
VOC = np.zeros((256, 3), np.uint8)
VOC[[1, 2, 255]] = (128, 0, 0), (0, 128, 0), (224, 224, 192)
NOISE = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


def indexed(indices, palette, **info):
    image = Image.fromarray(indices)
    image.putpalette(np.uint8(palette).tobytes())
    image.info.update(info)
    return image


FORMS = {
    "0/255": ONES * 255,
    "0/1": ONES,
    "1-bit": ONES.astype(bool),
    "16-bit": ONES * np.uint16(65535),
    "16-bit 0/1": ONES.astype(np.uint16),
    "16-bit 0/255": ONES * np.uint16(255),
    "class numbers": TWO_CLASSES,
    "class numbers with a border": BORDERED,
    "white RGB": np.dstack([ONES * 255] * 3),
    "0/1 RGB": np.dstack([ONES] * 3),
    "coloured RGB": VOC[TWO_CLASSES],
    "coloured RGB with a border": VOC[BORDERED],
    "opaque RGBA": np.dstack([ONES * 255] * 3 + [np.full_like(ONES, 255)]),
    "cutout": np.dstack([NOISE, ONES * 255]),
    "black with alpha": np.dstack([ONES * 0, ONES * 255]),
    "VOC palette": indexed(TWO_CLASSES, VOC),
    "VOC palette with a border": indexed(BORDERED, VOC),
    "grey palette": indexed(ONES * 255, np.repeat(np.arange(256), 3)),
    "white-first palette": indexed(1 - ONES, [255, 255, 255, 0, 0, 0]),
    "transparent palette": indexed(ONES, [255, 255, 255, 0, 0, 0], transparency=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_means_the_same(tmp_path, form):
    image = FORMS[form]
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(tmp_path / "m.png")
    assert (read_mask(tmp_path / "m.png") == ONES * 255).all()


def test_soft_edges_and_grades_are_kept(tmp_path):
    for values in (cv2.GaussianBlur(ONES * 255, (5, 5), 1), TWO_CLASSES * 42, ONES * 0):
        Image.fromarray(values).save(tmp_path / "m.png")
        assert (read_mask(tmp_path / "m.png") == values).all()


def test_jpeg_masks(tmp_path):
    for values in (ONES * 255, np.dstack([ONES * 255, ONES * 0, ONES * 0])):
        Image.fromarray(values).save(tmp_path / "m.jpg", quality=90)
        assert overlap(read_mask(tmp_path / "m.jpg") > 128, ONES > 0) > 0.9
