import struct
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from conftest import COFFEE, overlap
from PIL import Image

from lmnet_tf import LMNetError
from lmnet_tf.media.pictures import as_frame
from lmnet_tf.media.png import chunk
from lmnet_tf.runtime.detection import Detection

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
    for picture in (as_frame(path), as_frame(Image.open(path))):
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
        assert (as_frame(path).rgb == grey[..., None]).all()


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_sensors_bits_in_16_are_the_same_picture(tmp_path, photo, bits, channels, suffix):
    pixels = photo[::4, ::4, :channels]
    path = tmp_path / f"a.{'pgm' if (suffix, channels) == ('ppm', 1) else suffix}"
    cv2.imwrite(str(path), np.uint16(pixels[..., ::-1] / 255 * (2**bits - 1)))
    assert np.abs(as_frame(path).rgb - pixels.astype(int)).max() <= 1


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("black", "white"), [(0, 1), (0, 255), (-20.5, 80)])
def test_floating_point_pictures(tmp_path, photo, channels, black, white):
    pixels = photo[::4, ::4, :channels].copy()
    pixels[0, :2] = [[0], [255]]
    values = np.float32(black + pixels / 255 * (white - black))
    tifffile.imwrite(
        tmp_path / "a.tif", values.squeeze(), photometric="rgb" if channels > 1 else None
    )
    assert np.abs(as_frame(tmp_path / "a.tif").rgb - pixels.astype(int)).max() <= 1


def test_a_turned_tiff_of_16_bit_colours(tmp_path, photo):
    stored = np.rot90(photo[::4, ::4]).astype(np.uint16) * 16
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, 6, True)])
    assert np.abs(as_frame(tmp_path / "a.tif").rgb - photo[::4, ::4].astype(int)).max() <= 1


@pytest.mark.parametrize(("tag", "kind"), [(282, 2), (305, 5)], ids=["text dpi", "software ratio"])
def test_odd_exif_fields_do_not_stop_the_turn(tmp_path, photo, tag, kind):
    fields = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack(
        "<HHII", tag, kind, 1 + 7 % kind * 7, 38
    )
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + fields + bytes(4) + b"72 dots\0" * 16
    Image.fromarray(np.rot90(photo)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert np.abs(as_frame(tmp_path / "a.jpg").rgb - photo.astype(int)).mean() < 4


def test_an_avif_of_heifs_brand_needs_no_extra(tmp_path, photo, monkeypatch):
    Image.fromarray(photo[::4, ::4]).save(path := tmp_path / "a.avif")
    path.write_bytes(path.read_bytes().replace(b"ftypavif", b"ftypmif1", 1))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert as_frame(path).size == (100, 150)


def test_what_lies_under_clear_pixels_changes_nothing_and_is_never_object(detector, photo):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    alpha[:, :300] = 0
    found, other = (
        detector(np.dstack([rgb, alpha])) for rgb in (photo, photo * (alpha > 0)[..., None])
    )
    assert found.mask().any() and not found.saliency[:, :300].any()
    assert all(one.box[0] >= 299 for one in found.objects())
    for form in ("map", "cutout", "overlay"):
        assert (getattr(found, form)() == getattr(other, form)()).all()
    assert not detector(np.dstack([photo, alpha * 0])).map().any()


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (128, 128, 128), (0, 0, 255), None])
@pytest.mark.parametrize("opacity", [255, 90])
def test_a_shape_on_a_clear_ground_is_found_whatever_its_colour(detector, colour, opacity):
    disc = cv2.circle(np.zeros((128, 192), np.uint8), (96, 64), 36, 1, -1)
    disc[100:120, 5:40] = 1
    rgb = np.broadcast_to(colour or np.arange(192)[:, None], (128, 192, 3))
    found = detector(np.dstack([rgb, disc * opacity]).astype(np.uint8))
    assert overlap(found.mask(), disc > 0) > 0.97
    assert [one.box for one in found.objects()] == [(60, 28, 73, 73), (5, 100, 35, 20)]


def test_a_photo_in_a_clear_margin_keeps_its_own_object(detector, photo):
    framed = np.pad(
        np.dstack([photo, np.full((400, 600), 255, np.uint8)]), ((9, 9), (9, 9), (0, 0))
    )
    assert overlap(detector(framed).mask()[9:-9, 9:-9], detector(photo).mask()) > 0.9


@pytest.mark.parametrize("scale", [1, 5])
def test_a_cutout_holds_the_object_and_nothing_of_the_background(detector, photo, scale):
    rgb = cv2.resize(photo, None, fx=scale, fy=scale)
    found = detector(rgb)
    found = Detection(found.picture, np.maximum(found.coarse, 0.1))  # A haze of doubt.
    cutout, mask = found.cutout(), found.mask()
    distance = cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 3)
    assert not cutout[distance > 10 * scale].any() and not cutout[cutout[..., 3] == 0].any()
    assert (cutout[mask, :3] == rgb[mask]).all() and (cutout[mask, 3] == found.map()[mask]).all()


def test_a_reused_buffer_changes_no_earlier_result(detector, photo):
    buffer = photo.copy()
    found = detector(buffer)
    buffer[:] = 0
    assert (found.cutout() == detector(photo).cutout()).all()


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
        as_frame(path)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    with pytest.raises(LMNetError, match="over 500 megapixels"):
        as_frame(tmp_path / "a.png")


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
