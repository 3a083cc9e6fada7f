"""Reads depth where a grasp needs it, for all of a frame's objects at once.

Places are complex numbers, x + iy, in the cells of a grid. Each row is one object's.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.shapes import Shape

Places = NDArray[np.complexfloating[Any, Any]]

_AROUND, _ALONG = 96, 48  # How many places are read around a point, and along an outline.
_FEWEST_KNOWN = 16
_DISC = np.sqrt((np.arange(_AROUND) + 0.5) / _AROUND) * np.exp(2.39996j * np.arange(_AROUND))
_SURFACE_REACH = 0.6  # In radii of the largest disc that the object holds.
_EDGE_CELLS = 2  # Sensors fail so near to an edge.
_STEPS = np.array([0, 1, 2, 4, 7, 11])  # Further in, in cells.


class Surfaces(NamedTuple):
    """Known depths around each inner point, within `reach` of it, where an object has `enough`."""

    places: Places
    depths: Floats
    reach: Floats
    enough: NDArray[np.bool_]


class Outlines(NamedTuple):
    """Each place on an outline has one further in, and its depth; 0 if none there is known."""

    places: Places
    inside: Places
    depths: Floats


class Probe:
    """Of `shapes`, which are among `ids`. `depth` is in metres, and 0 where it is unknown."""

    def __init__(self, shapes: Sequence[Shape], ids: Pixels, depth: Floats) -> None:
        self._shapes, self._ids, self._depth = shapes, ids, depth
        self._parts = np.array([shape.part for shape in shapes])
        self._corners = np.array([complex(*shape.corner) for shape in shapes])
        self.inner: Places = self._corners + [complex(*shape.inner) for shape in shapes]
        self.radii: Floats = np.array([shape.radius for shape in shapes])

    def _read(self, places: Places, parts: Pixels) -> Floats:
        """At whole places; 0 outside the object."""
        x, y, (height, width) = places.real, places.imag, self._ids.shape
        cells = (y * width + x).astype(np.intp)
        own = (
            (self._ids.take(cells, mode="clip") == parts)
            & (x >= 0)
            & (x < width)
            & (y >= 0)
            & (y < height)
        )
        return self._depth.take(cells, mode="clip") * own

    def _past_a_hole(self, index: int) -> Places:
        """The known cells that are nearest to an object's point; none if it has too few."""
        shape = self._shapes[index]
        inner = shape.inside > min(_EDGE_CELLS, shape.radius / 2)
        y, x = np.nonzero(self._depth[shape.window] * inner)
        places = self._corners[index] + x + 1j * y
        if len(places) < _FEWEST_KNOWN:
            return places[:0]
        distances = np.abs(places - self.inner[index])
        reach = max(
            1.5 * distances.min(), np.partition(distances, _FEWEST_KNOWN - 1)[_FEWEST_KNOWN - 1]
        )
        return places[distances <= max(reach, _SURFACE_REACH * shape.radius)]

    def surfaces(self) -> Surfaces:
        reach = np.maximum(_SURFACE_REACH * self.radii, 3)[:, None]
        places, parts = np.rint(self.inner[:, None] + reach * _DISC), self._parts[:, None]
        known = self._read(places, parts) > 0
        counts, enough = known.sum(axis=1, keepdims=True), np.ones(len(parts), bool)
        # Unknown places give way to repeats of known ones.
        first = np.argsort(~known, axis=1, kind="stable")
        rows = np.arange(len(parts))[:, None]
        places = places[rows, first[rows, np.arange(_AROUND) * counts // _AROUND]]
        for index in np.flatnonzero(counts < _AROUND // 2).tolist():
            beyond = self._past_a_hole(index)
            enough[index] = len(beyond) > 0
            if enough[index]:
                places[index] = beyond[np.arange(_AROUND) * len(beyond) // _AROUND]
                reach[index] = np.abs(beyond - self.inner[index]).max()
        return Surfaces(places, self._read(places, parts), reach, enough)

    def outlines(self, reach: float) -> Outlines:
        """Those parts that lie within `reach` radii of the inner points, or else the nearest."""
        contours = [shape.contour for shape in self._shapes]
        lengths = np.array([len(contour) for contour in contours])
        starts, owners = lengths.cumsum() - lengths, np.repeat(np.arange(len(lengths)), lengths)
        every = np.concatenate(contours).astype(float).view(complex).ravel() + self._corners[owners]
        distances = np.abs(every - self.inner[owners])
        limits = np.maximum(reach * self.radii, 2 * np.minimum.reduceat(distances, starts))
        near = np.flatnonzero(distances <= limits[owners])
        counts = np.bincount(owners[near])[:, None]
        chosen = near[counts.cumsum(axis=0) - counts + np.arange(_ALONG) * counts // _ALONG]

        start, length = starts[:, None], lengths[:, None]
        before, after = (every[start + (chosen - start + step) % length] for step in (-2, 2))
        inwards = -1j * (after - before) / np.maximum(np.abs(after - before), 1e-6)
        steps = np.minimum(_EDGE_CELLS, self.radii / 2)[:, None] + _STEPS[:, None, None]
        tried = np.rint(every[chosen] + inwards * steps)
        depths = self._read(tried, self._parts[:, None])
        first = (depths > 0).argmax(axis=0), *np.indices(chosen.shape, sparse=True)
        return Outlines(every[chosen], tried[first], depths[first])
