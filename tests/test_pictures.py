import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from conftest import COFFEE, overlap
from PIL import Image

from lmnet_tf import LMNetError
from lmnet_tf.runtime.pictures import Picture

T = Image.Transpose
STORED_AS = {
    1: None,
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_gives_the_displayed_picture(tmp_path, photo, orientation, suffix):
    image, exif = Image.fromarray(photo[::4, ::4]), Image.Exif()
    exif[0x0112] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation > 1 else image
    stored.save(
        path := tmp_path / f"x.{suffix}", exif=exif, **({} if suffix == "tiff" else {"quality": 98})
    )
    for picture in (Picture(path), Picture(Image.open(path))):
        assert picture.size == picture.rgb.shape[:2] == (100, 150)
        assert np.abs(picture.rgb - np.asarray(image, float)).mean() < 5


@pytest.mark.parametrize(
    ("name", "kind", "mode"),
    [
        ("a.JPG", "JPEG", "RGB"),
        ("cmyk.jpg", "JPEG", "CMYK"),
        ("cmyk.tif", "TIFF", "CMYK"),
        ("really png.jpg", "PNG", "RGB"),
        ("v1.2 größe 写真.webp", "WEBP", "RGB"),
        ("a.bmp", "BMP", "RGB"),
        ("palette.png", "PNG", "P"),
        ("alpha.png", "PNG", "RGBA"),
    ],
)
def test_saved_forms_give_the_same_mask(tmp_path, detector, photo, name, kind, mode):
    Image.fromarray(photo).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, kind)
    assert overlap(detector(tmp_path / name).mask(), detector(photo).mask()) > 0.95


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_grey_in_8_and_16_bits_is_one_picture(tmp_path, photo, suffix):
    grey = photo[..., 1]
    for depth, values in ((8, grey), (16, grey.astype(np.uint16) * 257)):
        Image.fromarray(values).save(path := tmp_path / f"{depth}.{suffix}")
        assert (Picture(path).rgb == grey[..., None]).all()


def test_cutout_keeps_colours_and_alpha(tmp_path, detector, photo):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    alpha[:, :300] = 0
    Image.fromarray(np.dstack([photo, alpha])).save(tmp_path / "a.png")
    cutout = detector(tmp_path / "a.png").cutout()
    assert (cutout[..., :3] == photo).all()
    assert (cutout[..., 3] == np.where(alpha, detector(photo).map(), 0)).all()


@pytest.mark.parametrize("size", [(1, 1), (100, 2000), (2000, 100), (1, 5000)])
def test_extreme_shapes_keep_their_size(detector, photo, size):
    found = detector(Image.fromarray(photo).resize(size[::-1]))
    assert found.saliency.shape == found.overlay().shape[:2] == size
    assert all(one.area <= size[0] * size[1] for one in found.objects())


def test_50_megapixels(tmp_path, detector, photo):
    Image.fromarray(photo).resize((9000, 6000), Image.Resampling.BILINEAR).save(
        tmp_path / "big.jpg"
    )
    levels = detector(tmp_path / "big.jpg").map()
    assert levels.shape == (6000, 9000)
    assert overlap(levels[7::15, 7::15] > 127, detector(photo).mask()) > 0.95


def test_heic_is_read_or_names_its_extra(tmp_path, detector, photo, monkeypatch):
    pillow_heif.from_pillow(Image.fromarray(photo)).save(path := tmp_path / "a.HEIC", quality=90)
    assert overlap(detector(path).mask(), detector(photo).mask()) > 0.95
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(LMNetError, match=r"\[heic\]"):
        Picture(path)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(LMNetError, match="over 500 megapixels"):
        Picture(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a picture"),
        (b"<html>", "not a picture"),
        (COFFEE.read_bytes()[:9000], "truncated"),
    ],
    ids=["empty", "text", "cut"],
)
def test_broken_files_are_named(tmp_path, detector, content, cause):
    (tmp_path / "broken.jpg").write_bytes(content)
    with pytest.raises(LMNetError, match=f"broken.jpg.*{cause}"):
        detector(tmp_path / "broken.jpg")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.zeros((8, 8, 3), np.float32), "float32"),
        (np.full((8, 8, 3), 300), "int64"),
        (np.zeros((3, 8, 8), np.uint8), "height, width, 3"),
        (np.zeros((1, 8, 8, 3), np.uint8), "height, width, 3"),
        (np.zeros((0, 8, 3), np.uint8), "height, width, 3"),
        (None, "NoneType"),
    ],
)
def test_wrong_arrays_are_refused(detector, value, cause):
    with pytest.raises(LMNetError, match=cause):
        detector(value)
