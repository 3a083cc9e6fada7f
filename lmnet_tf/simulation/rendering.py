"""Renders without a screen. Import this before MuJoCo, which chooses its GL library then."""

import atexit
import os
import sys
from dataclasses import dataclass

import numpy as np

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Pixels, Size

os.environ.setdefault("LP_NUM_THREADS", "0")  # Each process renders on its own core.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "osmesa")
try:
    import mujoco

    # One for all scenes: a new one would compile its shaders again.
    _CONTEXT = mujoco.GLContext(8, 8)
    _CONTEXT.make_current()
except Exception as error:  # Each library fails in its own way.
    raise LMNetError(
        f"MuJoCo cannot render ({type(error).__name__}); on Debian or Ubuntu, run "
        "sudo apt install libosmesa6"
    ) from None
atexit.register(_CONTEXT.free)
mujoco.set_mju_user_warning(lambda _: None)  # Or it would leave a log in the working folder.

ROOM_GROUP = 1  # Of MuJoCo's groups of shapes.


@dataclass(frozen=True)
class View:
    """`depth` is exact, in millimetres. In `ids`, each loose body that can be seen has a number."""

    rgb: Pixels
    depth: Pixels
    ids: Pixels
    room: Pixels  # Where the floor, walls and furniture are seen.


class Renderer:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, size: Size) -> None:
        self._model, self._data, self._size = model, data, size
        self._scene = mujoco.MjvScene(model, model.ngeom + 1)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def _draw(self, shadows: bool, ids: bool, depth: Pixels | None = None) -> Pixels:
        flag, rgb = mujoco.mjtRndFlag, np.empty((*self._size, 3), np.uint8)
        flags = int(flag.mjRND_SHADOW), int(flag.mjRND_SEGMENT), int(flag.mjRND_IDCOLOR)
        self._scene.flags[list(flags)] = shadows, ids, ids
        window = mujoco.MjrRect(0, 0, *self._size[::-1])
        mujoco.mjr_render(window, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, depth, window, self._context)
        return rgb[::-1]

    def view(self, camera: mujoco.MjvCamera, shadows: bool) -> View:
        model, scene, everything = self._model, self._scene, mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, self._data, mujoco.MjvOption(), None, camera, everything, scene
        )
        rgb = self._draw(shadows, False)
        nearness = np.empty(self._size, np.float32)
        colours = self._draw(False, True, nearness)  # Each is a shape's place in the scene, plus 1.
        shapes = [shape.objid for shape in scene.geoms[: scene.ngeom]]
        numbers = np.append(0, model.body_jntadr[model.geom_bodyid[shapes]] + 1).astype(np.uint8)
        near, far = scene.camera[0].frustum_near, scene.camera[0].frustum_far
        depth = np.rint(1000 * near * far / (near + nearness[::-1] * (far - near)))
        seen = colours[..., 0] + 256 * colours[..., 1].astype(np.intp)
        room = np.append(True, model.geom_group[shapes] == ROOM_GROUP)
        return View(rgb, depth.astype(np.uint16), numbers[seen], room[seen])

    def close(self) -> None:
        self._context.free()
