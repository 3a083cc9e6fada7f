import cv2
import numpy as np
import pytest
from conftest import overlap
from PIL import Image

from lmnet_tf import LMNetError
from lmnet_tf.data.pairs import match
from lmnet_tf.data.survey import survey
from lmnet_tf.media.masks import read_mask

ONES = cv2.circle(np.zeros((60, 80), np.uint8), (30, 25), 15, 1, -1)
BORDERED = np.where(cv2.dilate(ONES, np.ones((5, 5))) > ONES, 255, ONES).astype(np.uint8)
TWO_CLASSES = ONES * np.where(np.arange(80) < 30, 1, 2).astype(np.uint8)
VOC = np.zeros((256, 3), np.uint8)
VOC[[1, 2, 255]] = (128, 0, 0), (0, 128, 0), (224, 224, 192)
GRADES = np.uint8(np.arange(13) * 255 / 12 + 0.5).repeat(6)[None].repeat(60, axis=0)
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
    "high class numbers": ONES * 19 + TWO_CLASSES * 7,
    "16-bit ids": TWO_CLASSES * np.uint16(1000),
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
    for values in (cv2.GaussianBlur(ONES * 255, (5, 5), 1), GRADES, ONES * 0):
        Image.fromarray(values).save(tmp_path / "m.png")
        assert (read_mask(tmp_path / "m.png") == values).all()


def test_jpeg_masks(tmp_path):
    for values in (ONES * 255, np.dstack([ONES * 255, ONES * 0, ONES * 0])):
        Image.fromarray(values).save(tmp_path / "m.jpg", quality=90)
        assert overlap(read_mask(tmp_path / "m.jpg") > 128, ONES > 0) > 0.9


def surveyed(folder, masks, values="auto", turn="auto", orientations=(1, 1, 1), stored=(60, 80)):
    for part in ("i", "m"):
        (folder / part).mkdir(exist_ok=True)
    for index, (mask, orientation) in enumerate(zip(masks, orientations, strict=False)):
        (exif := Image.Exif())[0x0112] = orientation
        Image.new("RGB", stored[::-1]).save(folder / f"i/{index}.jpg", exif=exif)
        Image.fromarray(mask).save(folder / f"m/{index}.png")
    pairs = survey(match(folder / "i", folder / "m")[0], folder / "m", values, turn)
    return [pair.read_mask() for pair in pairs]


THIN = cv2.line(np.zeros_like(ONES), (10, 10), (70, 50), 1)
THIN_BORDERED = np.where(cv2.dilate(THIN, np.ones((7, 7))) > THIN, 255, THIN).astype(np.uint8)
SOFT = cv2.GaussianBlur(ONES * 255, (5, 5), 1)
SPECKED = ONES * 255 + (NOISE[..., 0] < 3) * (1 - ONES)


@pytest.mark.parametrize(
    ("masks", "wanted", "meaning"),
    [
        ([THIN_BORDERED], [THIN * 255], "bordered"),
        ([BORDERED, THIN_BORDERED, THIN * 255], [ONES * 255, THIN * 255, THIN * 0], "bordered"),
        ([ONES * 26, ONES * 33], [ONES * 255] * 2, "classes"),
        ([ONES, ONES * 255], [ONES * 255] * 2, "classes"),
        ([GRADES, ONES * 21], [GRADES, ONES * 21], "grades"),
        ([SOFT, THIN * 3], [SOFT, THIN * 3], "grades"),
        ([SPECKED], [SPECKED], "grades"),
    ],
)
def test_the_whole_set_decides_what_its_values_mean(tmp_path, capsys, masks, wanted, meaning):
    for got, one in zip(surveyed(tmp_path, masks), wanted, strict=True):
        np.testing.assert_array_equal(got, one)
    assert f"--mask_values={meaning}" in capsys.readouterr().out


def test_values_that_may_be_grades_or_classes_need_the_flag(tmp_path):
    masks = [TWO_CLASSES * 85, ONES * 255]
    with pytest.raises(LMNetError, match=r"level 85, 170 and 255.*--mask_values"):
        surveyed(tmp_path, masks)
    assert (surveyed(tmp_path, masks, "classes")[0] == ONES * 255).all()
    assert (surveyed(tmp_path, masks, "grades")[0] == masks[0]).all()


def test_the_whole_set_decides_whether_masks_follow_the_exif_turn(tmp_path, capsys):
    stored = ONES * 255
    upright = [np.rot90(stored, -1), np.rot90(stored, 2)]
    for masks, way in (([stored] * 2, "stored"), (upright, "upright")):
        for got, wanted in zip(
            surveyed(tmp_path, masks, orientations=(6, 3)), upright, strict=True
        ):
            np.testing.assert_array_equal(got, wanted)
        assert f"--mask_turn={way}" in capsys.readouterr().out
    with pytest.raises(LMNetError, match=r"0.png ignores .* but .*1.png follows"):
        surveyed(tmp_path, [stored, upright[0]], orientations=(6, 6))
    with pytest.raises(LMNetError, match="give --mask_turn=upright if they do"):
        surveyed(tmp_path, [stored] * 2, orientations=(3, 3))
    assert (
        surveyed(tmp_path, [stored] * 2, turn="stored", orientations=(3, 3))[0] == upright[1]
    ).all()
