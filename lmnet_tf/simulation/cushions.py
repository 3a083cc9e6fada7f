"""Turns the main object of a photo into a solid, so that scenes hold real outlines and surfaces."""

from functools import cache

import cv2
import numpy as np

from lmnet_tf.muting import muted
from lmnet_tf.runtime.framing import Pixels, resize, shrunk
from lmnet_tf.runtime.model_files import model_path
from lmnet_tf.runtime.network import Network
from lmnet_tf.simulation.meshes import Mesh

_SIDE = 96
_SPACING = 6  # Between vertices, in pixels.
_LEAST_SHARE = 0.04


@cache
def _cutter() -> Network:
    path = model_path("lmnet-edge", ".tflite")
    with muted():
        return Network(path.read_bytes(), path, threads=1)


def _triangles(points: Pixels, mask: Pixels) -> Pixels:
    """Those of the points' Delaunay triangles that lie on the mask."""
    plane = cv2.Subdiv2D((0, 0, *mask.shape[::-1]))
    plane.insert(points.astype(float).tolist())
    corners = np.reshape(plane.getTriangleList(), (-1, 3, 2)).astype(int)
    x, y = corners.mean(axis=1).round().astype(int).T
    numbers = np.zeros(mask.shape, int)
    numbers[points[:, 1], points[:, 0]] = range(len(points))
    return numbers[corners[..., 1], corners[..., 0]][mask[y, x] > 0]


def cushion(photo: Pixels, length: float, plumpness: float) -> Mesh | None:
    """Two sheets, joined along the object's outline, with `photo` as their texture.

    None if the photo shows no object. At a `plumpness` of 1, a disc becomes a ball.
    """
    network, size = _cutter(), shrunk(photo.shape[:2], _SIDE)
    found = (resize(network(network.framing.frame(photo)), size) > 0.5).view(np.uint8)
    outlines = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=cv2.contourArea, default=None)
    if outline is None or cv2.contourArea(outline) < _LEAST_SHARE * _SIDE**2:
        return None
    mask = cv2.fillPoly(np.zeros(size, np.uint8), [outline], (1,))
    inside = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] - 0.95
    inner = np.argwhere(inside[::_SPACING, ::_SPACING] > 2)[:, ::-1] * _SPACING
    points = np.unique(np.r_[outline[:: _SPACING // 2, 0], inner], axis=0)
    depths, faces = inside[points[:, 1], points[:, 0]].clip(0), _triangles(points, mask)
    heights = plumpness * np.sqrt(depths * (2 * inside.max() - depths))
    flat = points - (points.min(axis=0) + points.max(axis=0)) / 2
    vertices = (
        np.r_[np.c_[flat, heights], np.c_[flat, -heights]] * length / np.ptp(flat, axis=0).max()
    )
    uv = np.tile((points + 0.5) / size[::-1], (2, 1))
    return Mesh(vertices, np.r_[faces, faces[:, ::-1] + len(points)], uv)
