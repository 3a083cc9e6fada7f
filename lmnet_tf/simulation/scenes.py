"""Builds one scene, lets it settle, and looks at it."""

import math
from collections.abc import Iterator
from contextlib import closing

import mujoco
import numpy as np
from numpy.random import Generator

from lmnet_tf.runtime.depth import Camera
from lmnet_tf.runtime.framing import Size
from lmnet_tf.simulation.arranging import drop, set_down
from lmnet_tf.simulation.finishing import finished
from lmnet_tf.simulation.places import Place, add_place
from lmnet_tf.simulation.rendering import Renderer, View
from lmnet_tf.simulation.things import add_things
from lmnet_tf.simulation.workshop import Stock, Workshop

_FOCAL_WIDTHS = 0.875  # Between a Kinect's and a RealSense's.
_EMPTY_SHARE = 0.1
_MOST_THINGS = 18
_CROWDING = 300  # Objects on four square metres, at most.
_SETTLING_STEPS = 200


def camera_of(size: Size) -> Camera:
    focal = _FOCAL_WIDTHS * size[1]
    return Camera(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2)


def _fill(shop: Workshop, place: Place) -> None:
    random, most = shop.random, min(_MOST_THINGS, 3 + int(_CROWDING * place.half.prod()))
    most = most if math.isinf(place.headroom) else 6
    if shop.bulky:
        count = int(random.integers(2, 8) if place.tidiness > 0.5 else random.integers(4, 12))
    else:
        count = 0 if random.random() < _EMPTY_SHARE else int(random.integers(1, most + 1))
    arrange = set_down if random.random() < place.tidiness else drop
    arrange(random, add_things(shop, min(count, most), 0.9 * place.half.min()), place)


def _add_light(shop: Workshop) -> None:
    random, headlight = shop.random, shop.spec.visual.headlight
    levels = random.uniform((0.25, 0.1), (0.55, 0.45))
    headlight.ambient, headlight.diffuse = np.outer(levels, (1, 1, 1))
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
    seeing.quality.numslices, seeing.quality.numstacks, seeing.quality.numquads = 20, 8, 2
    seeing.global_.offheight, seeing.global_.offwidth = size
    seeing.global_.fovy = math.degrees(2 * math.atan(size[0] / 2 / camera_of(size).fy))
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, _SETTLING_STEPS * (1 + shop.bulky) if model.njnt else 1)
    return model, data


def _viewpoint(random: Generator, place: Place, bulky: bool) -> mujoco.MjvCamera:
    """From so near that the place fills the frame, to twice as far."""
    camera = mujoco.MjvCamera()
    camera.lookat = *random.normal(0, 0.25 * place.half), random.uniform(0, 0.1)
    nearest, furthest = (0.65, 3.5) if bulky else (0.5, 4.2)
    camera.distance = max(nearest, place.half.max() * random.uniform(1.7, furthest))
    camera.azimuth = random.uniform(*place.azimuths)
    camera.elevation = -random.uniform(*place.elevations)
    return camera


def _scene(shop: Workshop, size: Size) -> tuple[Place, mujoco.MjModel, mujoco.MjData]:
    place = add_place(shop)
    _fill(shop, place)
    _add_light(shop)
    return place, *_settled(shop, size)


def views(random: Generator, stock: Stock, size: Size, count: int, bulky: bool) -> Iterator[View]:
    """Of one new scene."""
    place, model, data = _scene(Workshop(random, stock, bulky), size)
    with closing(Renderer(model, data, size)) as renderer:
        for _ in range(count):
            view = renderer.view(_viewpoint(random, place, bulky), shadows=random.random() < 0.5)
            yield finished(view, random, stock.photos)


def clearing(random: Generator, stock: Stock, size: Size) -> Iterator[View]:
    """Of one new scene from one place, as its highest object is taken away each time."""
    place, model, data = _scene(Workshop(random, stock, bulky=False), size)
    camera, look = _viewpoint(random, place, bulky=False), random.integers(2**32)
    places = data.qpos.reshape(-1, 7)[:, :3]
    with closing(Renderer(model, data, size)) as renderer:
        for taken in range(model.njnt + 1):
            yield finished(renderer.view(camera, True), np.random.default_rng(look), stock.photos)
            if taken < model.njnt:
                places[np.where(places[:, 1] < 5, places[:, 2], -9).argmax()] = (
                    10 + taken,
                    10,
                    -0.5,
                )  # Out of the room.
                mujoco.mj_step(model, data, _SETTLING_STEPS)
