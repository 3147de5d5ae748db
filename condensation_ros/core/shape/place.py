"""An outline in an image, and how two of them lie to each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from .geometry import as_complex, as_xy
from .space import Shape

SAME = (0.6, 0.25)  # Half-widths between centres within which two outlines are on one object: if loose; if exact.
TOUCHING = 1.5  # Likewise, within which they overlap.
LIKE_SIZE = 0.6  # A ratio of sizes. A much smaller outline is a part of an object, or something in front of it.


@dataclass(frozen=True, eq=False)
class Place:
    shape: Shape
    state: np.ndarray  # (D,)
    traced: np.ndarray | None = None  # (POINTS,) x + iy, where the outline is not the body's
    exact: bool = False  # it lies on the object's edges

    @cached_property
    def outline(self) -> np.ndarray:
        return self.shape.outline(self.state) if self.traced is None else self.traced

    @cached_property
    def radius(self) -> float:
        return self.shape.size(self.state)

    @cached_property
    def centre(self) -> complex:
        return complex(*self.state[:2].tolist())

    @cached_property
    def _ellipse(self) -> tuple[float, complex]:
        """(a, b): the body's ellipse is where the offset d from its centre has a |d|² + Re(b d²) = 1."""
        points = self.shape.outline(self.state)[::8]
        points = points - points.sum() / len(points)
        mean, lean = float(np.vdot(points, points).real) / len(points) + 4, complex(points @ points) / len(points)
        determinant = mean**2 - abs(lean) ** 2
        return mean / determinant, -lean.conjugate() / determinant

    def _half_widths(self, offsets: np.ndarray | complex) -> Any:
        evenly, lean = self._ellipse
        return (evenly * abs(offsets) ** 2 + (lean * offsets * offsets).real) ** 0.5

    def distances(self, states: np.ndarray) -> np.ndarray:
        """Return how far the centres of states (..., D) are from this one's, in its half-widths that way."""
        return self._half_widths(as_complex(states[..., :2]) - self.centre)

    def covers(self, states: np.ndarray) -> np.ndarray:
        """Tell for each state (..., D) of a like body whether that would be centred on this object."""
        return self.distances(states) < 1

    def contains(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Tell which points (K,) are inside the outline, or within a margin of it."""
        outline = as_xy(self.outline[::4]).astype(np.float32)
        return np.array([cv2.pointPolygonTest(outline, point, True) > -margin for point in as_xy(points).tolist()])

    def apart(self, other: Place) -> float:
        """Return the half-widths between two centres; infinite if the sizes are unlike."""
        if min(self.radius, other.radius) < LIKE_SIZE * max(self.radius, other.radius):
            return np.inf
        return self._half_widths(other.centre - self.centre)

    def coincides(self, other: Place, exactly: bool = False) -> bool:
        near = abs(self.centre.real - other.centre.real) < 3 * self.radius + 2
        return near and self.apart(other) < SAME[exactly and self.exact and other.exact]
