"""What holds and surrounds the objects, none of it an object. The work surface is at z = 0."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.simulation.meshes import turned
from lmnet_tf.simulation.rendering import ROOM_GROUP
from lmnet_tf.simulation.workshop import Workshop

_FLOOR = -0.75
_ROOM = 3


@dataclass(frozen=True)
class Place:
    """Objects go within `half` of the origin. Cameras look from these ranges, in degrees."""

    half: NDArray[np.float64]
    elevations: tuple[float, float]
    azimuths: tuple[float, float] = (0, 360)
    headroom: float = np.inf
    tidiness: float = 0.75  # The share of scenes whose objects are set down, and not dropped.


def _room(shop: Workshop) -> None:
    """A floor, walls and furniture, all out of reach."""
    random, world = shop.random, shop.world
    floor = shop.material(busy=0.5, repeats=random.uniform(2, 12))
    shop.add(world, "plane", (_ROOM, _ROOM, 1), floor, pos=(0, 0, _FLOOR))
    for axis in (*np.eye(3)[:2], *-np.eye(3)[:2]):
        half = np.where(axis, 0.05, _ROOM)
        shop.add(world, "box", half, shop.material(busy=0.6), solid=False, pos=_ROOM * axis)
    for turn in random.uniform(0, 2 * np.pi, random.integers(8)):
        half = random.uniform(0.1, 0.5, 3)
        place = (
            *(random.uniform(1.7, 2.6) * np.array([np.cos(turn), np.sin(turn)])),
            _FLOOR + half[2],
        )
        shop.add(world, "box", half, shop.material(busy=0.5), solid=False, pos=place)


def _top(shop: Workshop, half: NDArray[np.float64]) -> None:
    material = shop.material(busy=0.08)
    shop.add(shop.world, "box", (*half, 0.02), material, pos=(0, 0, -0.02))


def _table(shop: Workshop) -> Place:
    half = shop.random.uniform(0.15, 0.32, 2)
    _top(shop, half + shop.random.uniform(0.1, 0.7, 2))
    return Place(half, (20, 90) if shop.random.random() < 0.4 else (25, 55))


def _shelf(shop: Workshop) -> Place:
    width, depth, height = shop.random.uniform((0.15, 0.12, 0.28), (0.45, 0.22, 0.45))
    material = shop.material(busy=0.05)
    boards = (
        ((width, depth, 0.01), (0, 0, -0.01)),
        ((width, depth, 0.01), (0, 0, height)),
        ((width, 0.01, 0.75), (0, depth, 0)),
        *(((0.01, depth, 0.75), (side, 0, 0)) for side in (-width, width)),
    )
    for half, place in boards:
        shop.add(shop.world, "box", half, material, pos=place)
    return Place(np.array([width, depth]) - 0.03, (5, 30), (65, 115), height)


def _bin(shop: Workshop) -> Place:
    """A tote, carton, tray or basin: tapered or not, with a rim, and perhaps steps and ribs."""
    random, world = shop.random, shop.world
    half = random.uniform((0.22, 0.17) if shop.bulky else (0.15, 0.12), (0.3, 0.21))
    _top(shop, half + random.uniform(0.05, 0.7, 2))
    height, flare, rim = random.uniform((0.04, 0, 0.02), (0.28, 0.25, 0.14))
    squareness, material = random.choice([2.5, 6, 12, 40, 40]), shop.material(busy=0.04)
    top, ledge = 1 + flare, random.choice([0, random.uniform(0.02, 0.07)])
    middle, level = 1 + 0.7 * flare, 0.7 * height
    profile = (
        *((0, 0.001), (1.03, 0.001), (top + ledge + 0.02, height - 0.012)),
        *((top + ledge + rim, height - 0.012), (top + ledge + rim, height), (top + ledge, height)),
        *((middle + ledge, level), (middle, level), (1, 0.004), (0, 0.004)),
    )
    shop.add(world, turned(profile, half, float(squareness)), material=material, solid=False)
    lining = shop.material(busy=0.2) if random.random() < 0.12 else material
    inner = half * 2 ** (-1 / squareness)  # The largest rectangle on its floor.
    shop.add(world, "box", (*inner, 0.0045), lining)
    ribs = int(random.integers(2, 9)) if squareness > 6 and random.random() < 0.5 else 0
    for axis, side in ((0, -1), (0, 1), (1, -1), (1, 1)):
        out, along = side * np.eye(3)[axis], np.eye(3)[1 - axis]
        shop.add(world, "box", np.where(out, 0.1, 2), pos=out * (inner[axis] + 0.1))
        for share in np.linspace(-0.7, 0.7, ribs):
            foot = out * half[axis] + along * half[1 - axis] * share
            ends = np.r_[foot, foot * middle + (0, 0, level)]
            shop.add(world, "capsule", 0.005, lining, solid=False, fromto=ends)
    return Place(inner, (45, 90), tidiness=0.3)


def _gripper(shop: Workshop, place: Place) -> None:
    """Two fingers or a suction cup, on an arm that reaches in from above."""
    random = shop.random
    tip = *random.uniform(-place.half, place.half), random.uniform(0.12, 0.3)
    lean = np.array([*random.normal(0, 0.8, 2), 1])
    body = shop.world.add_body(pos=tip)
    body.alt.type, body.alt.zaxis = body.alt.type.mjORIENTATION_ZAXIS, lean
    dark, light = shop.material(busy=0), shop.material(busy=0)
    gap, length, arm = random.uniform((0.01, 0.025, 0.025), (0.05, 0.05, 0.045))
    if random.random() < 0.7:
        for side in (-gap, gap):
            shop.add(body, "box", (0.005, 0.01, length), dark, False, pos=(side, 0, length))
        shop.add(
            body, "box", (gap + 0.02, 0.02, 0.025), light, False, pos=(0, 0, 2 * length + 0.02)
        )
    else:
        shop.add(body, "cylinder", (0.015, 0.006), dark, False)
        shop.add(body, "cylinder", (0.007, length + 0.02), light, False, pos=(0, 0, length + 0.02))
    shop.add(body, "cylinder", (arm, 0.4), light, False, pos=(0, 0, 2 * length + 0.44))


def add_place(shop: Workshop) -> Place:
    _room(shop)
    for geom in shop.world.geoms:
        geom.group = ROOM_GROUP
    kind = (_table, _bin, _shelf)[shop.random.choice(3, p=(0.5, 0.44, 0.06))]
    place = kind(shop)
    if kind is not _shelf and shop.random.random() < 0.15:
        _gripper(shop, place)
    return place
