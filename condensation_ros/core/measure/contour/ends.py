"""The two ends of a thin body. Its sides leave it free to slide and to stretch, and only these say how far it has.

A normal through a tip misses the body unless that is already placed to a pixel. So the ends are read after the sides
have been fitted, on two long lines that follow the body's own axis.
"""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...picture import Picture
from ..window import Window
from .cues import ContourCues, Crossing
from .density import LONG_REACH
from .fit import Fit, peaks
from .lines import Lines

SLIDING = 0.08  # An outline that is held this much less firmly one way than the other is a thin body's.
SAMPLES = 100  # In the body's length.
TIP = 0.003  # Share of its length, from an end, within which the outline's points are that end.
NEAR = 10.0  # Samples from its expected place at which an end counts for 0.6 of its score.
SEEN = 0.1  # The least weight of an end that shows.
_NUDGE = 1e-5


def free_way(crossing: Crossing) -> complex | None:
    """Return the direction in which an outline could slide without leaving its edges, if there is one."""
    normals, total = crossing.lines.normals[0], float(crossing.support.sum())
    lean = complex((normals * normals).dot(crossing.support))
    return 1j * cmath.sqrt(lean / abs(lean)) if total - abs(lean) < SLIDING * (total + abs(lean)) else None


class Ends:
    def __init__(self, window: Window, axis: complex, cues: Sequence[str]) -> None:
        """Learn how they look, on the body in a window's own state, which lies along `axis`."""
        outline = window.shape.outline(window.state)
        along = (outline / axis).real
        tips = np.array([along.max() - along, along - along.min()]) <= TIP * np.ptp(along)
        self._tips = (tips / tips.sum(axis=1, keepdims=True)).T  # (POINTS, 2)
        lines = _lines(window.frame, outline @ self._tips)
        self._cues, self.taught = ContourCues(cues, lines), lines.visible[0]

    @classmethod
    def of(cls, window: Window, crossing: Crossing, cues: Sequence[str]) -> Ends | None:
        """Return the ends of a taught outline, if it is thin."""
        axis = free_way(crossing)
        return None if axis is None else cls(window, axis, cues)

    def placed(self, picture: Picture, fit: Fit) -> tuple[Fit, bool]:
        """Return a fit to the sides, moved to where the ends show; and whether either does."""
        size = len(fit.state)
        nudged = fit.state + _NUDGE * np.eye(size + 1, size, -1)
        points = fit.shape.coefficients(nudged).dot(fit.shape.basis.dot(self._tips))
        lines = _lines(picture, points[0])
        moves = ((points[1:] - points[0]) / (_NUDGE * lines.spacing * lines.normals)).real  # (D, 2)
        heights, places = peaks(self._cues.read(lines).combined[0])
        best = (0, 1), (heights - (places / NEAR) ** 2).argmax(axis=1)
        weights = np.exp(heights[best]) * self.taught
        precision = fit.precision + (moves * weights).dot(moves.T)
        state = fit.state + np.linalg.solve(precision, moves.dot(weights * places[best]))
        return replace(fit, state=state, precision=precision), bool(weights.max() > SEEN)


def _lines(picture: Picture, points: np.ndarray) -> Lines:
    """Read outward through two points (2,), along the line that joins them."""
    outward = points - points[::-1] + np.array([1e-9, -1e-9])
    length = abs(outward[0])
    return Lines(picture, points[None], outward[None] / length, length / SAMPLES, LONG_REACH)
