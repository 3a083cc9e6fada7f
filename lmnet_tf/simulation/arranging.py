"""Where the objects are before they settle: set down by hand, or dropped in a heap."""

from collections.abc import Sequence

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.simulation.places import Place

Things = Sequence[tuple[mujoco.MjsBody, Floats]]

# As it is, upside down, and on two sides: each turn, and the axes that it lays along x, y and z.
_POSES = (
    ((1, 0, 0, 0), (0, 1, 2)),
    ((0, 1, 0, 0), (0, 1, 2)),
    ((1, 1, 0, 0), (0, 2, 1)),
    ((1, 0, 1, 0), (2, 1, 0)),
)
_TRIES = 12
_STEADY = 0.16  # The least ratio of a footprint's narrow side to the height.


def drop(random: Generator, things: Things, place: Place) -> None:
    """Each starts clear of the others, as low as a few tries find."""
    placed = np.zeros((0, 4))
    for body, half in things:
        radius = 0.8 * np.linalg.norm(half)
        tries = random.uniform(-1, 1, (6, 2)) * np.maximum(place.half - radius, 0.01)
        apart = np.linalg.norm(tries[:, None] - placed[:, :2], axis=2)
        lift = np.sqrt(np.maximum((radius + placed[:, 3]) ** 2 - apart**2, 0))
        heights = np.where(lift > 0, placed[:, 2] + lift, 0).max(axis=1, initial=radius)
        body.pos = *tries[heights.argmin()], min(heights.min(), place.headroom - radius)
        body.quat = random.normal(size=4)
        placed = np.r_[placed, [[*body.pos, radius]]]


def set_down(random: Generator, things: Things, place: Place) -> None:
    """Standing, lying and stacked; close together or not, and perhaps in line."""
    placed: list[tuple[cv2.typing.RotatedRect, float]] = []  # Footprints, and their tops.
    heading, scatter = random.uniform(0, np.pi), random.choice([0.03, 0.3, 3])
    stacking, huddled = random.choice([0, 0.25, 0.5]), random.random() < 0.6
    for body, size in things:
        turn, axes = _POSES[random.choice(4, p=(0.45, 0.1, 0.2, 0.25))]
        half = size[list(axes)]
        if half[:2].min() < _STEADY * half[2]:
            turn, half = _POSES[0][0], size
        yaw = heading + random.normal(0, scatter)
        room = np.maximum(place.half - half[:2].mean(), 0.01)
        tries = random.uniform(-room, room, (_TRIES, 2))
        if placed and random.random() < stacking:
            tries = random.normal(placed[random.integers(len(placed))][0][0], 0.015, (1, 2))
        options = []
        for x, y in sorted(tries.tolist(), key=lambda xy: huddled * np.hypot(*xy)):
            foot = (x, y), (2 * half[:2]).tolist(), np.degrees(yaw)
            below = [
                top for other, top in placed if cv2.rotatedRectangleIntersection(foot, other)[0]
            ]
            options.append((foot, max(below, default=0.005) + 2 * half[2]))
        placed.append(min(options, key=lambda option: option[1]))
        body.pos = *placed[-1][0][0], min(placed[-1][1], place.headroom) - half[2]
        spin = np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
        mujoco.mju_mulQuat(body.quat, spin, np.array(turn, float))
