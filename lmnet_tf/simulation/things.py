"""The objects to pick. Each function fills one body, and gives the radius that it needs."""

from itertools import pairwise

import mujoco
import numpy as np

from lmnet_tf.simulation.meshes import turned
from lmnet_tf.simulation.workshop import Workshop


def _box(shop: Workshop, body: mujoco.MjsBody) -> float:
    half = shop.random.uniform((0.025, 0.015, 0.005), (0.12, 0.08, 0.045))
    shop.add(body, "box", half, shop.material(busy=0.8))
    return float(np.linalg.norm(half))


def _can(shop: Workshop, body: mujoco.MjsBody) -> float:
    radius, half = shop.random.uniform((0.012, 0.015), (0.05, 0.1))
    shop.add(body, "cylinder", (radius, half), shop.material(busy=0.7))
    if shop.random.random() < 0.6:  # Lids of another material.
        shop.add(
            body, "cylinder", (0.97 * radius, half + 0.001), shop.material(busy=0), solid=False
        )
    return float(np.hypot(radius, half))


def _round(shop: Workshop, body: mujoco.MjsBody) -> float:
    half = shop.random.uniform(0.02, 0.055) * shop.random.uniform(0.7, 1.4, 3)
    shop.add(body, "ellipsoid", half, shop.material(busy=0.2))
    return float(half.max())


def _bottle(shop: Workshop, body: mujoco.MjsBody) -> float:
    random = shop.random
    radius, half, neck = random.uniform((0.02, 0.05, 0.25), (0.05, 0.12, 0.7))
    shoulder, flat = half * random.uniform(-0.1, 0.6), random.choice([1, random.uniform(0.5, 1)])
    profile = (0, -half), (1, -half), (1, shoulder), (neck, 0.8 * half), (neck, half), (0, half)
    shop.add(body, turned(profile, (radius, flat * radius)), material=shop.material(busy=0.6))
    cap = 1.1 * neck * radius, 0.12 * half
    shop.add(body, "cylinder", cap, shop.material(busy=0), pos=(0, 0, 0.9 * half))
    return float(np.hypot(radius, half))


def _vessel(shop: Workshop, body: mujoco.MjsBody) -> float:
    """A mug, cup or bowl."""
    random, material = shop.random, shop.material(busy=0.3)
    bowl = random.random() < 0.35
    radius, half, foot = (
        random.uniform((0.05, 0.015, 0.3), (0.09, 0.04, 0.6))
        if bowl
        else random.uniform((0.03, 0.03, 0.7), (0.05, 0.06, 1))
    )
    outside = np.array([(0, -half), (foot, -half), (0.3 * foot + 0.7, 0), (1, half)])
    inside = outside[::-1] * (0.92, 1) + np.array([(0, 0), (0, 0), (0, 0.005), (0, 0.005)])
    shop.add(body, turned(np.r_[outside, inside], (radius, radius)), material=material)
    if not bowl and random.random() < 0.6:
        bend = np.array([(0.95, 0, 0.6), (1.6, 0, 0.45), (1.6, 0, -0.3), (foot, 0, -0.6)])
        for ends in pairwise(bend * (radius, 0, half)):
            shop.add(body, "capsule", 0.005, material, fromto=np.ravel(ends))
    return float(np.hypot(radius, half))


def _tool(shop: Workshop, body: mujoco.MjsBody) -> float:
    """A chain of rods: a pen, a banana, a hammer."""
    random, material = shop.random, shop.material(busy=0.1)
    count = random.integers(1, 5)
    headings = np.cumsum(random.normal(0, 0.6, count))
    steps = np.c_[np.cos(headings), np.sin(headings), 0 * headings] * random.uniform(0.03, 0.06)
    joints = np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)
    joints, thickness = joints - joints.mean(axis=0), random.uniform(0.005, 0.02)
    for ends in pairwise(joints):
        material = shop.material(busy=0.1) if random.random() < 0.3 else material
        shop.add(
            body, "capsule", thickness * random.uniform(0.7, 1.2), material, fromto=np.ravel(ends)
        )
    return float(np.linalg.norm(joints, axis=1).max() + thickness)


def _part(shop: Workshop, body: mujoco.MjsBody) -> float:
    part = shop.stock.parts[int(shop.random.integers(len(shop.stock.parts)))]
    shop.add(body, part, material=shop.material(busy=0.3))
    return float(np.linalg.norm(part.vertices, axis=1).max())


_KINDS = (_box, _box, _box, _can, _can, _round, _bottle, _vessel, _tool)


def add_thing(shop: Workshop, body: mujoco.MjsBody) -> float:
    own = shop.stock.parts and shop.random.random() < shop.stock.part_share
    return (_part if own else _KINDS[shop.random.integers(len(_KINDS))])(shop, body)
