"""Decodes sensor_msgs' Image and CompressedImage, from rclpy or from rosbags."""

import io
import re
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.levels import eight_bits
from lmnet_tf.media.pictures import decoding, open_image
from lmnet_tf.media.ros.rvl import decode_rvl
from lmnet_tf.runtime.frame import check_size
from lmnet_tf.runtime.framing import Pixels

Message = Any

# Channels, and the way to RGB. ROS names a Bayer pattern by its first pixels, as these do.
_FAMILIES = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{
        f"{name}{8 * size}": (f"u{size}", *way)
        for name, way in _FAMILIES.items()
        for size in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    # These say nothing of colour, and come from OpenCV, whose order is BGR.
    "8UC1": ("u1", *_FAMILIES["mono"]),
    "8UC3": ("u1", *_FAMILIES["bgr"]),
    "8UC4": ("u1", *_FAMILIES["bgra"]),
    "16UC1": ("u2", *_FAMILIES["mono"]),
    "32FC1": ("f4", *_FAMILIES["mono"]),
}
DEPTH_ENCODINGS = ("16UC1", "32FC1", "mono16")

_DEPTH_HEADER = struct.Struct("<iff")


def encoding_of(message: Message) -> str:
    """Of a compressed image, the one that it had; "" if it does not say."""
    if hasattr(message, "encoding"):
        return str(message.encoding)
    encoding, semicolon, _ = message.format.partition(";")
    return encoding.strip() if semicolon or encoding in _ENCODINGS else ""


def _raw(message: Message) -> NDArray[Any]:
    if message.encoding not in _ENCODINGS:
        raise LMNetError(f"the encoding {message.encoding!r:.40} is not read; publish rgb8 or bgr8")
    kind, channels, _ = _ENCODINGS[message.encoding]
    stored = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    height, width, data = message.height, message.width, np.frombuffer(message.data, np.uint8)
    check_size((height, width), "the image")
    row = width * channels * stored.itemsize
    if not (
        row and height and row <= message.step and len(data) >= (height - 1) * message.step + row
    ):
        raise LMNetError(
            f"{len(data)} bytes in rows of {message.step} are no {width}x{height} "
            f"{message.encoding} image"
        )
    strides = message.step, channels * stored.itemsize, stored.itemsize
    return np.ndarray((height, width, channels), stored, data, strides=strides).astype(kind)


def _unpacked(content: memoryview) -> NDArray[Any]:
    """A JPEG, PNG or TIFF, in OpenCV's order."""
    check_size(open_image(io.BytesIO(content), "the image").size[::-1], "the image")
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise LMNetError("the compressed image is damaged or cut short")
    return np.atleast_3d(pixels)


def _compressed(message: Message) -> tuple[NDArray[Any], int | None]:
    """Its pixels, and their way to RGB."""
    pixels, encoding = _unpacked(memoryview(message.data)), encoding_of(message)
    channels = pixels.shape[2]
    if channels == 1:
        return pixels, _ENCODINGS[encoding if encoding.startswith("bayer_") else "mono8"][2]
    # Older publishers compressed RGB as if it were BGR, and said so.
    swapped = re.match("rgb|bgr", encoding) and re.search("compressed +rgb", message.format)
    return pixels, _FAMILIES[("rgb" if swapped else "bgr") + "a" * (channels == 4)][1]


def colour(message: Message) -> Pixels:
    """RGB. A camera's fourth channel is padding as often as alpha, and is dropped."""
    with decoding("the image"):
        if hasattr(message, "encoding"):
            pixels, conversion = _raw(message), _ENCODINGS[message.encoding][2]
        else:
            pixels, conversion = _compressed(message)
        rgb = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
        return rgb if rgb.dtype == np.uint8 else eight_bits(rgb)


def depth(message: Message) -> NDArray[Any]:
    """As it was published: by ROS's convention, integer millimetres or floating-point metres."""
    with decoding("the depth"):
        if hasattr(message, "encoding"):
            return _raw(message)
        content = memoryview(message.data)
        if "compressedDepth" not in message.format or bytes(content[:4]) == b"\x89PNG":
            return _unpacked(content)
        _, factor, offset = _DEPTH_HEADER.unpack_from(content)
        decode = decode_rvl if "compressedDepth rvl" in message.format else _unpacked
        values: NDArray[Any] = decode(content[_DEPTH_HEADER.size :])
        if encoding_of(message) != "32FC1":
            return values
        inverse = np.where(values > 0, values - np.float32(offset), np.nan)
        return np.float32(factor) / inverse
