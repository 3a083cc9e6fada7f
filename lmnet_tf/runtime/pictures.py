"""The one picture reader, shared by prediction, training and scoring."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Framing

Pixels = NDArray[Any]  # uint8, which OpenCV's type stubs cannot promise.
Source = str | os.PathLike[str] | Image.Image | NDArray[Any]

SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .tif .tiff .bmp .gif .ppm .pgm .avif .heic .heif".split()
)
MAX_PIXELS = 500_000_000

# Pillow refuses twice this number, from the header. Its default refuses 200-megapixel photos.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF")
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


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
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise LMNetError(f"{name}: unreadable ({error}); copy or save it again") from None


def open_image(data: bytes, name: object) -> Image.Image:
    """Reads the header only. The content decides the format, not the suffix."""
    if data[4:12] not in _HEIF_BRANDS:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    try:
        import pillow_heif
    except ImportError:
        raise LMNetError(f'{name}: HEIC needs an extra; run pip install ".[heic]"') from None
    pillow_heif.register_heif_opener()
    return Image.open(io.BytesIO(data))


def read_encoded(path: str | os.PathLike[str]) -> bytes:
    """A picture file's bytes. One that is no picture, or too large, is refused from its start."""
    with Path(path).open("rb") as file:
        if file.peek(12)[4:12] not in _HEIF_BRANDS:
            Image.open(file, formats=_FORMATS)
            file.seek(0)
        return file.read()


def upright(image: Image.Image) -> Image.Image:
    """Decodes `image`, turned as a viewer shows it."""
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        return image
    return ImageOps.exif_transpose(image)


def _rgb(image: Image.Image) -> Pixels:
    if image.mode == "F":
        raise ValueError("floating-point pixels have no fixed range; use 8 or 16 bits")
    if image.mode.startswith("I"):
        values = np.asarray(image)
        if values.min() < 0 or values.max() > 65535:
            raise ValueError("pixels beyond 16 bits have no fixed range; use 8 or 16 bits")
        image = Image.fromarray((values >> 8).astype(np.uint8))
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a faulty profile too.
            image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    elif image.mode == "P":
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _from_array(array: NDArray[Any]) -> tuple[Pixels, Pixels | None]:
    if array.dtype != np.uint8:
        raise LMNetError(
            f"expected an array of uint8 (0..255), got {array.dtype}; scale and convert it first"
        )
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or array.size == 0:
        raise LMNetError(f"expected an RGB array shaped (height, width, 3), got {array.shape}")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise LMNetError(f"the array is over {MAX_PIXELS // 10**6} megapixels; scale it down")
    if array.shape[2] == 1:
        return np.repeat(array, 3, axis=2), None
    return np.ascontiguousarray(array[..., :3]), array[..., 3] if array.shape[2] == 4 else None


class Picture:
    """A picture as a viewer shows it. A JPEG is decoded in full only when that is needed.

    Attributes:
        size: height and width.
        profile: the ICC profile that describes `rgb`, if any.
        alpha: the opacity, (height, width), if the picture has any.
        plain_jpeg: the file's bytes, if it is an RGB JPEG that needs no turning.
    """

    size: tuple[int, int]
    profile: bytes | None = None
    alpha: Pixels | None = None
    plain_jpeg: bytes | None = None

    def __init__(self, source: Source) -> None:
        self._jpeg: bytes | None = None
        self._name = source if isinstance(source, str | os.PathLike) else "the image"
        if isinstance(source, np.ndarray):
            self.rgb, self.alpha = _from_array(source)
            self.size = self.rgb.shape[:2]
        elif isinstance(source, Image.Image):
            with decoding(self._name):
                self._adopt(source)
        elif isinstance(source, str | os.PathLike):
            with decoding(self._name):
                data = read_encoded(source)
                image = open_image(data, source)
                self._adopt(image, data if image.format in ("JPEG", "MPO") else None)
        else:
            kind = type(source).__name__
            raise LMNetError(f"expected a path, a PIL image or an RGB uint8 array, got {kind}")

    def _adopt(self, image: Image.Image, jpeg: bytes | None = None) -> None:
        if image.mode in ("RGB", "RGBA", "P"):
            self.profile = image.info.get("icc_profile")
        if jpeg:
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            self._jpeg = jpeg
            self.size = image.size if orientation in (5, 6, 7, 8) else image.size[::-1]
            self.plain_jpeg = jpeg if orientation == 1 and image.mode == "RGB" else None
            return
        image = upright(image)
        self.rgb, self.alpha = _from_array(_rgb(image))
        self.size = image.size[::-1]
        if image.has_transparency_data:
            self.alpha = np.asarray(image.convert("RGBA").getchannel("A"))

    @cached_property
    def rgb(self) -> Pixels:
        """The colours, (height, width, 3)."""
        return self.preview(max(self.size))

    def framed(self, framing: Framing) -> Pixels:
        """The colours, fitted to a network's input."""
        return framing.frame(self.preview(2 * max(framing.size)), self.size)

    def preview(self, side: int) -> Pixels:
        """The colours at whatever scale is quickest, with no side reduced below `side`."""
        if self._jpeg is None:
            return self.rgb
        with decoding(self._name):
            image = open_image(self._jpeg, self._name)
            image.draft(None, (side, side))
            return _rgb(upright(image))
