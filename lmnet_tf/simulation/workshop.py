"""What every part of a scene is built with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.simulation import textures
from lmnet_tf.simulation.meshes import Mesh

_UNSEEN_GROUP = 3  # MuJoCo does not draw it.


@dataclass(frozen=True)
class Stock:
    """What a user adds. A share of `part_share` of the objects are among `parts`."""

    parts: Sequence[Mesh] = ()
    part_share: float = 0
    photos: Sequence[Path] = ()


class Workshop:
    """A MuJoCo model in the making. A `bulky` scene has fewer, larger and more involved objects."""

    def __init__(self, random: Generator, stock: Stock, bulky: bool) -> None:
        self.spec, self.random, self.stock, self.bulky = mujoco.MjSpec(), random, stock, bulky
        self.world = self.spec.worldbody

    def material(self, busy: float, repeats: float = 1) -> str:
        """A new one; gives its name. `busy` is its chance of being printed or a photo."""
        faces = textures.faces(self.random, self.stock.photos, busy)
        return self.painted(faces, cube=True) if repeats == 1 else self.painted(faces[0], repeats)

    def painted(self, rgb: Pixels, repeats: float = 1, cube: bool = False) -> str:
        """A new material from a picture or, for a cube, from one or six square faces."""
        name, random, kinds = f"material{len(self.spec.materials)}", self.random, mujoco.mjtTexture
        texture = self.spec.add_texture(
            name=name,
            type=kinds.mjTEXTURE_CUBE if cube else kinds.mjTEXTURE_2D,
            width=rgb.shape[-2],
            height=rgb[..., 0, 0].size,
            nchannel=3,
        )
        texture.data = rgb.tobytes()
        material = self.spec.add_material(
            name=name,
            specular=random.random() ** 3,
            shininess=random.uniform(0.1, 1),
            texrepeat=(repeats, repeats),
        )
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        return name

    def add(
        self,
        body: mujoco.MjsBody,
        shape: str | Mesh,
        size: ArrayLike = (),
        material: str | None = None,
        solid: bool = True,
        **placing: ArrayLike,
    ) -> None:
        """Adds a mesh, or a shape by MuJoCo's name and half sizes; unseen without a material."""
        geom = body.add_geom(contype=solid, conaffinity=solid, **placing)
        if isinstance(shape, Mesh):
            geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_MESH, f"mesh{len(self.spec.meshes)}"
            self.spec.add_mesh(
                name=geom.meshname,
                uservert=shape.vertices.ravel(),
                userface=shape.faces.ravel(),
                usertexcoord=[] if shape.uv is None else shape.uv.ravel(),
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX,
                maxhullvert=32,
            )
        else:
            geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.upper()}")
            geom.size = np.append(size, (0, 0, 0))[:3]
        geom.material, geom.group = material or "", 0 if material else _UNSEEN_GROUP
