"""Builds one scene, lets it settle, and looks at it."""

import math
from collections.abc import Iterator
from contextlib import closing

import mujoco
import numpy as np
from numpy.random import Generator

from lmnet_tf.runtime.depth import Camera
from lmnet_tf.runtime.framing import Size
from lmnet_tf.simulation.places import Place, add_place
from lmnet_tf.simulation.rendering import Renderer, View
from lmnet_tf.simulation.things import add_thing
from lmnet_tf.simulation.workshop import Stock, Workshop

_FOCAL_WIDTHS = 0.875  # Between a Kinect's and a RealSense's.
_EMPTY_SHARE = 0.12
_MOST_THINGS = 18
_SETTLING_STEPS = 300


def camera_of(size: Size) -> Camera:
    focal = _FOCAL_WIDTHS * size[1]
    return Camera(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2)


def _add_things(shop: Workshop, place: Place) -> None:
    """Each starts clear of the others, as low as a few tries find: upright in a tidy scene."""
    random, placed = shop.random, np.zeros((0, 4))
    most = _MOST_THINGS if math.isinf(place.headroom) else 6
    count = 0 if random.random() < _EMPTY_SHARE else random.integers(1, most + 1)
    tidy = random.random() < 0.5
    for _ in range(count):
        body = shop.world.add_body()
        body.add_freejoint()
        radius = 0.8 * add_thing(shop, body)
        tries = random.uniform(-1, 1, (6, 2)) * np.maximum(place.half - radius, 0.01)
        apart = np.linalg.norm(tries[:, None] - placed[:, :2], axis=2)
        lift = np.sqrt(np.maximum((radius + placed[:, 3]) ** 2 - apart**2, 0))
        heights = np.where(lift > 0, placed[:, 2] + lift, 0).max(axis=1, initial=radius)
        body.pos = *tries[heights.argmin()], min(heights.min(), place.headroom - radius)
        body.quat = random.normal(size=4) * ((1, 0, 0, 1) if tidy else 1)
        placed = np.r_[placed, [[*body.pos, radius]]]


def _add_light(shop: Workshop) -> None:
    random, headlight = shop.random, shop.spec.visual.headlight
    headlight.ambient, headlight.diffuse = np.outer(random.uniform((0.2, 0.1), 0.5), (1, 1, 1))
    headlight.specular = np.full(3, random.uniform(0, 0.3))
    for index in range(random.integers(1, 3)):
        place = np.array([*random.uniform(-1.5, 1.5, 2), random.uniform(1.2, 2.2)])
        colour = random.uniform(0.2, 0.6) * random.uniform(0.85, 1.15, 3)
        shop.world.add_light(
            pos=place, dir=-place, diffuse=colour, castshadow=index == 0, cutoff=50
        )


def _settled(shop: Workshop, size: Size) -> tuple[mujoco.MjModel, mujoco.MjData]:
    spec, seeing = shop.spec, shop.spec.visual
    spec.option.timestep, spec.option.iterations = 0.004, 10
    spec.option.viscosity = 0.05  # Or round things would roll on.
    spec.stat.extent, seeing.map.znear, seeing.map.zfar = 1, 0.1, 10
    seeing.quality.offsamples, seeing.quality.shadowsize = 0, 1024
    seeing.quality.numslices, seeing.quality.numstacks, seeing.quality.numquads = 16, 8, 2
    seeing.global_.offheight, seeing.global_.offwidth = size
    seeing.global_.fovy = math.degrees(2 * math.atan(size[0] / 2 / camera_of(size).fy))
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, _SETTLING_STEPS if model.njnt else 1)
    return model, data


def _viewpoint(random: Generator, place: Place) -> mujoco.MjvCamera:
    """From so near that the place fills the frame, to twice as far."""
    camera = mujoco.MjvCamera()
    camera.lookat = *random.normal(0, 0.25 * place.half), random.uniform(0, 0.1)
    camera.distance = max(0.45, place.half.max() * random.uniform(1.8, 4.5))
    camera.azimuth = random.uniform(*place.azimuths)
    camera.elevation = -random.uniform(*place.elevations)
    return camera


def views(random: Generator, stock: Stock, size: Size, count: int) -> Iterator[View]:
    """Of one new scene."""
    shop = Workshop(random, stock)
    place = add_place(shop)
    _add_things(shop, place)
    _add_light(shop)
    model, data = _settled(shop, size)
    with closing(Renderer(model, data, size)) as renderer:
        for _ in range(count):
            yield renderer.view(_viewpoint(random, place), shadows=random.random() < 0.7)
