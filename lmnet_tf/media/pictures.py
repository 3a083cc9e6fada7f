"""The one picture reader, shared by prediction, training and scoring."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.addresses import is_address, label
from lmnet_tf.media.levels import eight_bits
from lmnet_tf.media.orientation import UPRIGHT, exif_orientation, swaps_sides, turned
from lmnet_tf.runtime.frame import MAX_PIXELS, Frame, check_size
from lmnet_tf.runtime.framing import Pixels

FilePath = str | os.PathLike[str]
Still = FilePath | Image.Image | NDArray[Any] | Frame

SUFFIXES = frozenset(
    """.jpg .jpeg .jpe .jfif .mpo .png .apng .webp .tif .tiff .bmp .dib .gif .ppm .pgm .pbm .pnm
    .avif .heic .heif .hif""".split()
)

# Pillow refuses twice this number, from the header. Its default refuses 200-megapixel photos.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF")
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_TIFF_STARTS = (b"II*\0", b"MM\0*")


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Turns whatever a decoder raises into an error that names the file."""
    try:
        yield
    except LMNetError:
        raise
    except FileNotFoundError:
        raise LMNetError(f"{name}: no such file; check the path") from None
    except Image.DecompressionBombError:
        raise LMNetError(f"{name}: over {MAX_PIXELS // 10**6} megapixels; scale it down") from None
    except UnidentifiedImageError:
        raise LMNetError(f"{name}: not a picture; give a JPEG, PNG, WebP, TIFF or BMP") from None
    except MemoryError:
        raise LMNetError(f"{name}: too large for the memory here; scale it down") from None
    except Exception as error:  # On a damaged file, decoders raise nearly anything.
        raise LMNetError(f"{name}: unreadable ({error}); copy or save it again") from None


def check_regular(path: FilePath) -> None:
    """Opening a pipe or a device could wait for ever."""
    if is_address(os.fspath(path)):
        raise LMNetError(f"{label(os.fspath(path))}: not a file; give a stream to Detector.stream")
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise LMNetError(f"{path}: not a regular file; save it as one")


def is_heif(head: bytes) -> bool:
    return head[4:12] in _HEIF_BRANDS and b"avif" not in head[16 : int.from_bytes(head[:4], "big")]


def open_image(file: BinaryIO, name: object) -> Image.Image:
    """Reads the header only. The content decides the format, not the suffix."""
    head = file.read(64)
    file.seek(0)
    if is_heif(head):
        try:
            import pillow_heif
        except ImportError:
            raise LMNetError(f'{name}: HEIC needs an extra; run pip install ".[heic]"') from None
        pillow_heif.register_heif_opener()
    image = Image.open(file, formats=None if is_heif(head) else _FORMATS)
    check_size(image.size, name)
    return image


@contextmanager
def opened(path: FilePath) -> Iterator[Image.Image]:
    """The image in a file, as stored. A fault in the block becomes an error that names it."""
    with decoding(path):
        check_regular(path)
        with open(path, "rb") as file:
            yield open_image(file, path)


def _resolution(image: Image.Image, orientation: int) -> tuple[float, float] | None:
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not (1 < across < 1e6 and 1 < down < 1e6):
        return None
    return (down, across) if swaps_sides(orientation) else (across, down)


def _deep_colours(file: BinaryIO) -> Pixels:
    """Pillow keeps the high byte of 16-bit colours, and cannot read floating-point ones."""
    file.seek(0)
    deep = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if deep is None:
        raise UnidentifiedImageError
    return eight_bits(deep if deep.ndim == 2 else deep[..., [2, 1, 0, 3][: deep.shape[2]]])


def _pixels(image: Image.Image) -> Pixels:
    """Grey, RGB or RGBA, as stored."""
    if image.mode.startswith(("I", "F")):
        return eight_bits(np.asarray(image))
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a faulty profile too.
            image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _describe(frame: Frame, image: Image.Image, orientation: int) -> Frame:
    if image.mode in ("RGB", "RGBA", "P"):
        frame.profile = image.info.get("icc_profile")
    frame.dpi = _resolution(image, orientation)
    return frame


def _decoded(image: Image.Image, file: BinaryIO | None = None) -> Frame:
    layouts = str([tile[3] for tile in getattr(image, "tile", ())])
    deep = image.mode in ("RGB", "RGBA") and (";16B" in layouts or "65535" in layouts)
    deep |= image.format == "TIFF" and image.mode in ("RGB", "RGBA") and ";16" in layouts
    image.load()  # This turns a TIFF, and drops its orientation.
    pixels = _deep_colours(file) if deep and file else _pixels(image)
    orientation = exif_orientation(image)
    return _describe(Frame(turned(pixels, orientation), copy=False), image, orientation)


class Jpeg(Frame):
    """Decoded in full only when that is needed.

    Attributes:
        plain: the file's bytes, if it is RGB and needs no turning.
    """

    def __init__(self, data: bytes, image: Image.Image, name: object) -> None:
        self._data, self._name, self._orientation = data, name, exif_orientation(image)
        self.size = image.size if swaps_sides(self._orientation) else image.size[::-1]
        self.plain = data if self._orientation == UPRIGHT and image.mode == "RGB" else None
        _describe(self, image, self._orientation)

    @cached_property
    def rgb(self) -> Pixels:
        return self.preview(max(self.size))

    def preview(self, side: int) -> Pixels:
        with decoding(self._name):
            image = open_image(io.BytesIO(self._data), self._name)
            image.draft(None, (side, side))
            return Frame(turned(_pixels(image), self._orientation), copy=False).rgb


def _read_tiff(file: BinaryIO, path: FilePath) -> Frame:
    """One of a kind that Pillow does not know."""
    file.seek(0)
    if file.read(4) not in _TIFF_STARTS:
        raise UnidentifiedImageError
    file.seek(0)
    (tags := Image.Exif()).load_from_fp(file)
    check_size((tags[ExifTags.Base.ImageLength], tags[ExifTags.Base.ImageWidth]), path)
    return Frame(_deep_colours(file), copy=False)


def read_picture(path: FilePath) -> Frame:
    """One that is no picture, or too large, is refused from its header."""
    with decoding(path):
        check_regular(path)
        with open(path, "rb") as file:
            try:
                image = open_image(file, path)
            except UnidentifiedImageError:
                return _read_tiff(file, path)
            if image.format not in ("JPEG", "MPO"):
                return _decoded(image, file)
            file.seek(0)
            return Jpeg(file.read(), image, path)


def as_frame(source: Still) -> Frame:
    if isinstance(source, Frame):
        return source
    if isinstance(source, np.ndarray):
        return Frame(source)
    if isinstance(source, Image.Image):
        with decoding("the image"):
            return _decoded(source)
    if isinstance(source, str | os.PathLike):
        return read_picture(source)
    kind = type(source).__name__
    raise LMNetError(f"expected a path, a PIL image or an RGB uint8 array, got {kind}")


def stored_as(path: FilePath) -> tuple[tuple[int, int], int]:
    """The width and height of a file's stored pixels, and its EXIF orientation."""
    with opened(path) as image:
        orientation = exif_orientation(image)
        # Pillow gives a TIFF's size as it is shown.
        swapped = image.format == "TIFF" and swaps_sides(orientation)
        return image.size[::-1] if swapped else image.size, orientation
