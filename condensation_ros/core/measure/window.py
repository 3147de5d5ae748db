"""A small picture of an object and its surroundings, in the body's own coordinates.

The template and the region are computed here, so their cost is the same for any target in any image.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import cv2
import numpy as np

from ..filter.particles import Particles, Proposal
from ..frame import Frame
from ..picture import as_pairs, inverted, on_image, warped
from ..shape.geometry import filled
from ..shape.place import Place
from ..shape.space import Shape
from .features import CELL, features

CELLS = 32  # Across a window, unless it is a wide one.
CONTEXT = 1.6  # Radii of surroundings on each side of the body,
LEAST_CONTEXT = 12.0  # and at least this many pixels.
PEAK_ERROR = 0.5  # Cells: a little wider than a peak of the likelihood, as a proposal should be.


class Prior(Protocol):
    """What the dynamics expect of the object."""

    @property
    def rng(self) -> np.random.Generator: ...

    @property
    def state(self) -> np.ndarray:
        """(D,): the prediction."""

    @property
    def spread(self) -> np.ndarray:
        """(D,): its usual miss."""

    def sample(self, proposals: Sequence[Proposal]) -> Particles:
        """Return weighted particles, most of them near the proposals."""


def layout(shape: Shape, state: np.ndarray) -> np.ndarray:
    """Return the (3, 3) matrix from cells, counted from a window's middle, to the body's coordinates."""
    body = shape.body
    low, high = np.array([body.real.min(), body.imag.min()]), np.array([body.real.max(), body.imag.max()])
    extent = np.maximum((high - low) / 2, shape.radius / 4)
    context = max(CONTEXT * np.sqrt(extent.prod()), LEAST_CONTEXT / np.exp(state[3]))
    return np.vstack([np.column_stack([np.diag((extent + context) / (CELLS / 2)), (low + high) / 2]), [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Window:
    """Where an object is expected, in one image. Nothing is read until a model asks for it."""

    frame: Frame
    shape: Shape
    state: np.ndarray  # (D,)
    layout: np.ndarray  # (3, 3)
    cells: int = CELLS
    prior: Prior | None = None
    taken: Sequence[Place] = ()  # other objects, which would hide this one
    neighbours: Sequence[Place] = ()  # other objects, whose pixels would pass for this one's
    passing: Sequence[Place] = ()  # other objects, whose edges would pass for this one's

    @cached_property
    def matrix(self) -> np.ndarray:
        """(3, 3), from cells to the image's pixels."""
        return self.shape.frame(self.state) @ self.layout @ _scaling(1, -(self.cells // 2))

    @cached_property
    def inverse(self) -> np.ndarray:
        return inverted(self.matrix)

    @cached_property
    def to_pixels(self) -> np.ndarray:
        """(3, 3), from the image's pixels to its own."""
        return _scaling(CELL, (CELL - 1) / 2) @ self.inverse

    @cached_property
    def places(self) -> np.ndarray:
        """(H, W, 2): where its pixels are in the image."""
        return warped((CELL * self.cells,) * 2, self.matrix @ _scaling(1 / CELL, (1 / CELL - 1) / 2))

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.frame.sample(self.places)

    @cached_property
    def on_image(self) -> np.ndarray:
        """(cells, cells): 1 for those on the image, and 0 for the rest."""
        return on_image(self.frame, warped((self.cells,) * 2, self.matrix)).astype(np.float32)

    @cached_property
    def features(self) -> np.ndarray:
        """(cells, cells, channels), less their mean; 0 off the image."""
        found = features(self.pixels)
        weights = self.on_image.ravel()
        count = cv2.countNonZero(self.on_image)
        found -= weights @ found.reshape(len(weights), -1) / np.float32(count + 1e-6)
        return found if count == len(weights) else found * self.on_image[..., None]

    def cell(self, states: np.ndarray) -> np.ndarray:
        """Return the cells (..., 2) in which the middle of the body lies, for states (..., D)."""
        return (states[..., :2] - self.state[:2]) @ self.inverse[:2, :2].T + self.cells // 2

    def at(self, table: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Return a table's (cells, cells) values for states (N, D); 0 beyond it."""
        return cv2.remap(table, self.cell(states).astype(np.float32)[None], None, cv2.INTER_CUBIC)[0]

    def peaks(self, table: np.ndarray, count: int, least: float = 0.0) -> list[Proposal]:
        """Return a table's highest peaks, down to a share `least` of the highest, as proposals for the position."""
        inner, floor = (table * (table >= cv2.dilate(table, _AROUND)))[1:-1, 1:-1], 0.0
        proposals: list[Proposal] = []
        while len(proposals) < count:
            _, height, _, (column, row) = cv2.minMaxLoc(inner)
            if height <= floor:
                break
            inner[row, column], floor = 0, floor or least * height
            above, level, below = table[row : row + 3, column : column + 3].tolist()
            cell = column + _vertex(*level), row + _vertex(above[1], level[1], below[1])
            state = self.state.copy()
            state[:2] += self.matrix[:2, :2] @ [each + 1 - self.cells // 2 for each in cell]
            proposals.append(Proposal(state, self._peak_precision))
        return proposals

    @cached_property
    def _peak_precision(self) -> np.ndarray:
        precision, to_cells = np.zeros((len(self.state),) * 2), self.inverse[:2, :2] / PEAK_ERROR
        precision[:2, :2] = to_cells.T @ to_cells
        return precision

    def upright(self, table: np.ndarray, state: np.ndarray) -> np.ndarray:
        """Return a table (cells, cells[, channels]) as a plain window at another state would have it."""
        matrix = self.inverse @ self.shape.frame(state) @ self.layout @ _scaling(1, -(CELLS // 2))
        return cv2.warpAffine(table, matrix[:2], (CELLS, CELLS), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def covered(self, outline: np.ndarray) -> np.ndarray:
        """Return 1 for its pixels (H, W) that an outline (K,) covers or touches, and 0 for the rest."""
        return filled(cv2.transform(as_pairs(outline[None]), self.to_pixels[:2])[0], (CELL * self.cells,) * 2)

    def filled(self, outline: np.ndarray) -> np.ndarray:
        """Return how much of each cell an outline (K,) covers."""
        return self.pooled(self.covered(outline))

    def pooled(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.resize(pixels, (self.cells,) * 2, interpolation=cv2.INTER_AREA)


@cache
def _scaling(scale: float, shift: float) -> np.ndarray:
    return np.array([[scale, 0, shift], [0, scale, shift], [0, 0, 1]])


def _vertex(before: float, middle: float, after: float) -> float:
    """Return where the parabola through three values peaks, from the middle one."""
    return min(max((after - before) / (2 * max(2 * middle - before - after, 1e-9)), -1), 1)


_AROUND = np.ones((5, 5), np.uint8)
