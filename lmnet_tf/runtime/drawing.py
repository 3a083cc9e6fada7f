"""Draws objects on their picture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lmnet_tf.runtime.depth import Camera
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.objects import SalientObject

_TINTS = (
    (0, 255, 120),
    (255, 60, 60),
    (60, 120, 255),
    (255, 220, 0),
    (230, 60, 255),
    (0, 230, 255),
    (255, 140, 0),
    (150, 90, 255),
    (190, 255, 0),
    (255, 130, 190),
)
_OPACITY = 0.45
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def _tint(rgb: Pixels, where: Pixels, colour: tuple[int, int, int]) -> None:
    mixing = np.hstack([(1 - _OPACITY) * np.eye(3), _OPACITY * np.array(colour)[:, None]])
    cv2.copyTo(cv2.transform(rgb, mixing), where, rgb)


def _fingers(rgb: Pixels, one: SalientObject, camera: Camera, weight: int) -> None:
    assert one.grasp
    turn = math.radians(one.grasp.angle)
    along = np.array([math.cos(turn), math.sin(turn)])
    half = min(one.grasp.width / 2 / one.grasp.point[2] * camera.fx, max(rgb.shape)) * along
    pad, ends = 5 * weight * along[::-1] * (1, -1), (one.inner_point - half, one.inner_point + half)
    lines = np.array([ends, *((end - pad, end + pad) for end in ends)]).round().astype(np.int32)
    for colour, thickness in ((_BLACK, 2 * weight), (_WHITE, weight)):
        cv2.polylines(rgb, list(lines), False, colour, thickness)


def draw(
    rgb: Pixels, labels: Pixels, objects: Sequence[SalientObject], camera: Camera | None
) -> Pixels:
    """A copy, with each object in its own colour and with its point; the first has its grasp."""
    rgb, weight = rgb.copy(), max(1, round(min(rgb.shape[:2]) / 300))
    margin = max(rgb.shape) // 128 + 2  # Boxes are measured on a coarser grid.
    for number, one in enumerate(objects, start=1):
        x, y, width, height = one.box
        box = np.s_[
            max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin
        ]
        other = _TINTS[1 + ((one.id or number) - 2) % (len(_TINTS) - 1)]
        _tint(rgb[box], (labels[box] == number).view(np.uint8), other if number > 1 else _TINTS[0])
    if objects and objects[0].grasp and camera:
        _fingers(rgb, objects[0], camera, weight)
    for one in objects:
        for colour, radius in ((_BLACK, 3 * weight), (_WHITE, 2 * weight)):
            cv2.circle(rgb, one.inner_point, radius, colour, cv2.FILLED)
    return rgb
