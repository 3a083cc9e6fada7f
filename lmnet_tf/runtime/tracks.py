"""Follows objects from frame to frame: their ids, their points, and which comes first."""

from dataclasses import dataclass, field, replace

import numpy as np
from lap import lapjv

from lmnet_tf.runtime.boxes import area, iou
from lmnet_tf.runtime.depth import Floats
from lmnet_tf.runtime.framing import Pixels, Size
from lmnet_tf.runtime.motion import Motion
from lmnet_tf.runtime.shapes import Shape, nearest_deep

_LONGEST_GAP = 15  # In frames.
_LEAST_LIKENESS = 0.1
_COLOUR_LEVELS = 80  # A difference that outweighs equal boxes.
_MOVED_SHARE = 0.02  # Of a box's pixels.
# How deep inside a point has to stay, as a share of the greatest depth.
_STILL_DEPTH, _MOVING_DEPTH = 0.3, 0.85
_CLEARLY_BETTER, _CLEARLY_BETTER_STILL = 1.3, 2.5  # As a ratio of scores.
_SCORE_KEPT = 0.5  # From frame to frame.

# A track's columns. Places are in shares of the region. CENTRE is the centroid when it last moved.
_BOX, _POINT, _CENTRE, _COLOUR = slice(0, 4), slice(4, 6), slice(6, 8), slice(8, 11)
_SCORE, _MISSED, _COLUMNS = 11, 12, 13


def _likeness(new: Floats, old: Floats) -> Floats:
    """Of each pair: overlap, nearness for fast objects that have none, and colour."""
    ours, theirs = new[:, None, _BOX], old[:, _BOX]
    shifts = ours - theirs
    apart = np.square(shifts).sum(axis=2) / (area(ours) + area(theirs))
    colours = np.abs(new[:, None, _COLOUR] - old[:, _COLOUR]).max(axis=2)
    return iou(ours, theirs) + 0.5 / (1 + apart) - colours / _COLOUR_LEVELS


@dataclass(frozen=True)
class Tracks:
    """The objects of the last frame in their order, and then those that were seen shortly before.

    Attributes:
        issued: how many ids have been given out.
    """

    motion: Motion | None = None
    rows: Floats = field(default_factory=lambda: np.zeros((0, _COLUMNS)))
    ids: Pixels = field(default_factory=lambda: np.zeros(0, int))
    issued: int = 0

    def seeing(self, rgb: Pixels) -> "Tracks":
        """These tracks, before the objects of a new picture are `followed`."""
        return replace(self, motion=Motion.of(rgb, self.motion))

    def _partners(self, rows: Floats) -> Pixels:
        """For each, the track that it goes on, or -1."""
        if not (len(rows) and len(self.rows)):
            return np.full(len(rows), -1)
        likeness = _likeness(rows, self.rows) - 0.01 * self.rows[:, _MISSED]
        partners = lapjv(-np.maximum(likeness - _LEAST_LIKENESS, 0), extend_cost=True)[1]
        return np.where(likeness[range(len(rows)), partners] > _LEAST_LIKENESS, partners, -1)

    def followed(
        self, shapes: list[Shape], scores: Floats, size: Size
    ) -> tuple["Tracks", Pixels, list[Shape]]:
        """The next tracks; the order to give `shapes`, which come by score; and those, steadied."""
        assert self.motion
        cells, rows = np.array(size[::-1]), np.zeros((len(shapes), _COLUMNS))
        places = np.reshape([(*s.box, *s.corner, *s.centre) for s in shapes], (-1, 4, 2))
        rows[:, _BOX], rows[:, _SCORE] = (places[:, :2] / cells).reshape(-1, 4), scores
        rows[:, _CENTRE] = (places[:, 2] + places[:, 3]) / cells
        rows[:, _COLOUR], changed = self.motion.within(rows[:, _BOX])
        partners, shapes = self._partners(rows), list(shapes)
        known = np.flatnonzero(partners >= 0)

        old, moving = self.rows[partners[known]], changed[known] > _MOVED_SHARE
        shifts = rows[known, _CENTRE] - old[:, _CENTRE]
        rows[known, _CENTRE] -= shifts * ~moving[:, None]
        rows[known, _SCORE] += _SCORE_KEPT * (old[:, _SCORE] - scores[known])
        expected = (old[:, _POINT] + shifts * moving[:, None]) * cells - places[known, 2]
        for index, place, moved in zip(known.tolist(), expected.tolist(), moving, strict=True):
            shape = shapes[index]
            least = (_MOVING_DEPTH if moved else _STILL_DEPTH) * shape.radius
            shapes[index] = shape._replace(inner=nearest_deep(shape.inside, least, place))
        rows[:, _POINT] = (places[:, 2] + np.reshape([s.inner for s in shapes], (-1, 2))) / cells
        # A point keeps what rounding takes, or it would never follow a slow object.
        rounding = expected - (rows[known, _POINT] * cells - places[known, 2])
        rows[known, _POINT] += np.where(np.abs(rounding) <= 0.5, rounding, 0) / cells

        ids = self.issued + np.cumsum(partners < 0)
        ids[known] = self.ids[partners[known]]
        order = list(range(len(shapes)))
        if len(known) and not self.rows[0, _MISSED] and 0 in partners:
            first, best = int((partners == 0).argmax()), int(known[rows[known, _SCORE].argmax()])
            ratio = _CLEARLY_BETTER_STILL if self.motion.still else _CLEARLY_BETTER
            first = best if rows[best, _SCORE] > ratio * rows[first, _SCORE] else first
            order.insert(0, order.pop(first))

        lost = self.rows[:, _MISSED] < _LONGEST_GAP
        lost[partners[known]] = False
        rows = np.concatenate([rows[order], self.rows[lost]])
        rows[len(shapes) :, _MISSED] += 1
        issued = self.issued + len(shapes) - len(known)
        tracks = Tracks(self.motion, rows, np.concatenate([ids[order], self.ids[lost]]), issued)
        return tracks, np.array(order, int), [shapes[index] for index in order]
