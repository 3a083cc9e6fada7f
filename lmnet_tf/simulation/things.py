"""The objects to pick. Each function fills one body, and gives half of its size along each axis."""

from itertools import pairwise

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import resize
from lmnet_tf.simulation.cushions import cushion
from lmnet_tf.simulation.meshes import turned
from lmnet_tf.simulation.textures import SIDE, any_photo
from lmnet_tf.simulation.workshop import Workshop


def _box(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    half = shop.random.uniform((0.035, 0.025, 0.008), (0.135, 0.095, 0.045))
    shop.add(body, "box", half, shop.material(busy=0.85))
    return half


def _can(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """A can, tube or flat tin."""
    random = shop.random
    radius, half = (
        random.uniform((0.045, 0.015), (0.1, 0.05))
        if random.random() < 0.25
        else random.uniform((0.015, 0.02), (0.05, 0.125))
    )
    shop.add(body, "cylinder", (radius, half), shop.material(busy=0.75))
    if random.random() < 0.6:  # Lids of another material.
        shop.add(body, "cylinder", (0.97 * radius, half + 0.001), shop.material(busy=0.2), False)
    if random.random() < 0.3:
        cap = radius + 0.001, random.uniform(0.003, 0.012)
        shop.add(
            body, "cylinder", cap, shop.material(busy=0), False, pos=(0, 0, half + 0.002 - cap[1])
        )
    return radius, radius, half


def _round(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    half = shop.random.uniform(0.02, 0.055) * shop.random.uniform(0.7, 1.4, 3)
    shop.add(body, "ellipsoid", half, shop.material(busy=0.2))
    return half


def _bag(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """A pouch, sponge or rounded case."""
    half = shop.random.uniform((0.04, 0.025, 0.008), (0.11, 0.08, 0.03))
    shares = np.array([0, *shop.random.uniform((0.4, 0.85), (0.85, 1)), 1])
    lower = np.c_[shares, np.array([-1, -1, -0.6, 0]) * half[2]]
    shape = turned(np.r_[lower, lower[-2::-1] * (1, -1)], half[:2], shop.random.uniform(3, 12))
    shop.add(body, shape, material=shop.material(busy=0.6))
    return half


def _bottle(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    random = shop.random
    radius, half, neck = random.uniform((0.02, 0.05, 0.25), (0.05, 0.12, 0.7))
    shoulder, flat = half * random.uniform(-0.1, 0.6), random.choice([1, random.uniform(0.5, 1)])
    profile = (0, -half), (1, -half), (1, shoulder), (neck, 0.8 * half), (neck, half), (0, half)
    shop.add(body, turned(profile, (radius, flat * radius)), material=shop.material(busy=0.6))
    cap = 1.1 * neck * radius, 0.12 * half
    shop.add(body, "cylinder", cap, shop.material(busy=0), pos=(0, 0, 0.9 * half))
    return radius, flat * radius, half


def _vessel(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """A mug, cup or bowl, whose inside may have another colour."""
    random, material = shop.random, shop.material(busy=0.35)
    bowl = random.random() < 0.4
    radius, half, foot = (
        random.uniform((0.05, 0.015, 0.3), (0.105, 0.05, 0.9))
        if bowl
        else random.uniform((0.03, 0.03, 0.7), (0.05, 0.06, 1))
    )
    outside = np.array([(0, -half), (foot, -half), (0.3 * foot + 0.7, 0), (1, half)])
    inside = outside[::-1] * (0.92, 1) + np.array([(0, 0), (0, 0), (0, 0.005), (0, 0.005)])
    lining = shop.material(busy=0) if random.random() < 0.35 else material
    shop.add(body, turned(outside, (radius, radius)), material=material)
    shop.add(body, turned(np.r_[outside[-1:], inside], (radius, radius)), (), lining, False)
    if not bowl and random.random() < 0.6:
        bend = np.array([(0.95, 0, 0.6), (1.6, 0, 0.45), (1.6, 0, -0.3), (foot, 0, -0.6)])
        for ends in pairwise(bend * (radius, 0, half)):
            shop.add(body, "capsule", 0.005, material, fromto=np.ravel(ends))
    return radius, radius, half


def _tool(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """A chain of rods and blocks: a pen, a banana, a brush, a drill."""
    random, material = shop.random, shop.material(busy=0.1)
    count, blocks = random.integers(1, 5), random.choice([0, 0.6])
    headings = np.cumsum(random.normal(0, random.choice([0, 0.6]), count))
    steps = np.c_[np.cos(headings), np.sin(headings), 0 * headings] * random.uniform(0.03, 0.06)
    joints = np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)
    joints, thickness = joints - joints.mean(axis=0), random.uniform(0.006, 0.02)
    for ends in pairwise(joints):
        material = shop.material(busy=0.1) if random.random() < 0.3 else material
        shape, size = "capsule", thickness * random.uniform(0.7, 1.2, 1)
        if random.random() < blocks:
            shape, size = "box", thickness * random.uniform(0.7, 2, 2)
        shop.add(body, shape, size, material, fromto=np.ravel(ends))
    return np.abs(joints).max(axis=0) + 1.5 * thickness


def _tube(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """Long and printed, round or square."""
    radius, half = shop.random.uniform((0.015, 0.08), (0.035, 0.14))
    if shop.random.random() < 0.5:
        shop.add(body, "box", (radius, radius, half), shop.material(busy=0.9))
    else:
        shop.add(body, "cylinder", (radius, half), shop.material(busy=0.9))
        shop.add(body, "cylinder", (0.97 * radius, half + 0.001), shop.material(busy=0), False)
    return radius, radius, half


def _appliance(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    """A body with handles, knobs and panels in a few other colours: a toy, a drill, a telephone."""
    random = shop.random
    half = random.uniform((0.05, 0.015, 0.012), (0.1, 0.035, 0.025))
    main, *trims = (shop.material(busy=0.1) for _ in range(3))
    shop.add(body, "box" if random.random() < 0.6 else "ellipsoid", half, main)
    for index in range(random.integers(3, 10)):
        shape = str(random.choice(["box", "cylinder", "capsule"]))
        start, limb = random.uniform(-half, half) * (0.9, 0.7, 0.6), index < 2
        way = random.normal(size=3) * (1, 1, 0.1) if limb else np.eye(3)[random.integers(2)]
        end = start + way / np.linalg.norm(way) * random.uniform(0.02, 0.07 if limb else 0.04)
        size = random.uniform(0.5, 1.1, 2 if shape == "box" else 1) * half[2]
        material = main if random.random() < (0.7 if limb else 0.3) else trims[index % 2]
        shop.add(body, shape, size, material, limb, fromto=np.r_[start, end])
    return half + np.array([0.02, 0.03, 0.005])


def _pictured(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    photo = any_photo(shop.random, shop.stock.photos, 2 * SIDE)
    shape = cushion(photo, *shop.random.uniform((0.09, 0.3), (0.26, 0.8)))
    if shape is None:
        return _bag(shop, body)
    shop.add(body, shape, material=shop.painted(resize(photo, (2 * SIDE, 2 * SIDE))))
    return np.abs(shape.vertices).max(axis=0)


def _part(shop: Workshop, body: mujoco.MjsBody) -> ArrayLike:
    part = shop.stock.parts[int(shop.random.integers(len(shop.stock.parts)))]
    shop.add(body, part, material=shop.material(busy=0.3))
    return np.abs(part.vertices).max(axis=0)


_SHARES = {_box: 7, _can: 4, _round: 1, _bag: 1.5, _bottle: 1.5, _vessel: 3, _tool: 2, _pictured: 4}


_BULKY_SHARES = _SHARES | {_tube: 4, _appliance: 5, _pictured: 5}


def _enlarge(shop: Workshop, body: mujoco.MjsBody, scale: float) -> None:
    for geom in body.geoms:
        geom.size, geom.pos, geom.fromto = scale * geom.size, scale * geom.pos, scale * geom.fromto
        if geom.meshname:
            shop.spec.mesh(geom.meshname).scale = np.full(3, scale)


def add_things(shop: Workshop, count: int, room: float) -> list[tuple[mujoco.MjsBody, Floats]]:
    """Loose bodies, each with its half size. A scene has its own mix of kinds.

    In a bulky scene, ours grow, though not beyond a half size of `room`.
    """
    random, stock, things = shop.random, shop.stock, []
    shares = _BULKY_SHARES if shop.bulky else _SHARES
    kinds = [kind for kind in shares if stock.photos or kind is not _pictured]
    mix = random.dirichlet([shares[kind] / 4 for kind in kinds])
    for _ in range(count):
        body = shop.world.add_body()
        body.add_freejoint()
        own = stock.parts and random.random() < stock.part_share
        kind = _part if own else kinds[random.choice(len(kinds), p=mix)]
        half = np.array(kind(shop, body))
        if shop.bulky and not own:
            scale = min(random.uniform(1, 1.6), max(1, room / half.max()))
            _enlarge(shop, body, scale)
            half *= scale
        things.append((body, half))
    return things
