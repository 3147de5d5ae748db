"""The contour cues together. On each normal, a cue counts by how well it has lately picked out the outline there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol, TypeVar

import numpy as np

from .colour import Colour
from .edges import Edges
from .lines import Lines
from .profile import Profile

LEARNING_RATE = 0.03  # In a frame: a cue remembers about a second.
DOUBTFUL, DOUBTFUL_RATE = 0.3, 0.2  # A normal that scores less is probably hidden, and learns this much as fast.
REVIEW_RATE = 0.06  # In a frame, for the merits. They change with the background, faster than the target does.
LEAST_MERIT = 0.03  # Where no cue has more, all count alike.
FASTEST = 0.3  # No one frame replaces more of what a cue knows.
_T = TypeVar("_T")


class Cue(Protocol):
    def score(self, lines: Lines) -> np.ndarray:
        """Return how much each place (R * M, places) looks like the outline, from 0 to 1."""

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        """Adapt to the lines of one true outline, each normal at its own rate (M,)."""


_CUES: dict[str, type[Cue]] = {"edges": Edges, "colour": Colour, "profile": Profile}


@dataclass(frozen=True, eq=False)
class Reading:
    """What the cues make of some lines."""

    lines: Lines
    scores: np.ndarray  # (cues + 1, R, M, places): each cue's, and then all combined
    names: tuple[str, ...]  # of the cues

    @property
    def combined(self) -> np.ndarray:
        """(R, M, places), 0..1; 0 for normals that are off the image."""
        return self.scores[-1]


class Crossing:
    """A reading of one outline's lines, and its best scores within a sample of where an outline crosses them."""

    def __init__(self, reading: Reading, offsets: np.ndarray) -> None:
        """`offsets` (M,) are in samples from mid-line."""
        self.reading, self.offsets, self.lines = reading, offsets, reading.lines
        count, places = self.lines.shape[1:]
        cells = np.minimum(np.maximum(offsets + places / 2, 1), places - 2).astype(np.intp) + _around(count, places)
        self.scores = reading.scores.reshape(len(reading.scores), -1).take(cells, axis=1).max(axis=1)  # (cues + 1, M)
        self.support = self.scores[-1]

    def merits(self) -> np.ndarray:
        """Return how much more each cue scores on the outline than beside it, as (cues, M)."""
        beside = np.abs(self.away().astype(np.float32))
        beside = ((beside > 2.5) & (beside < 8.5)).astype(np.float32)
        ones = np.ones(beside.shape[1], np.float32)
        return self.scores[:-1] - (self.reading.scores[:-1, 0] * beside).dot(ones) / (beside.dot(ones) + 1e-3)

    def away(self) -> np.ndarray:
        """Return the samples (M, places) from the outline to each place."""
        return np.arange(-self.lines.reach, self.lines.reach + 1.0) - self.offsets[:, None]


class ContourCues:
    def __init__(self, names: Sequence[str], lines: Lines) -> None:
        """Learn from the lines of the taught outline."""
        self._names = tuple(name for name in _CUES if name in names)
        self._cues = [_CUES[name]() for name in self._names]
        for cue in self._cues:
            cue.learn(lines, lines.visible[0].astype(float))
        self._weights = np.ones((len(self._cues), 1, 1), np.float32)
        self._merits = Crossing(self.read(lines), np.zeros(lines.shape[1])).merits()
        self._weigh()

    def read(self, lines: Lines) -> Reading:
        scores = np.empty((len(self._cues) + 1, *lines.shape), np.float32)
        for row, cue in zip(scores.reshape(len(scores), -1, lines.shape[2]), self._cues):
            row[:] = cue.score(lines)
        np.einsum("crm,crmk->rmk", self._weights * lines.visible, scores[:-1], out=scores[-1])
        return Reading(lines, scores, self._names)

    def after(self, lines: Lines, crossing: Crossing, pace: float) -> ContourCues:
        """Return these cues adapted to a tracked outline's lines, and to how it crossed those that it was fitted to."""
        rates = lines.visible[0] * np.where(crossing.support < DOUBTFUL, DOUBTFUL_RATE * pace, pace).astype(np.float32)
        adapted = _copy(self)
        adapted._merits = self._merits + np.minimum(REVIEW_RATE * rates, 1) * (crossing.merits() - self._merits)
        adapted._cues, rates = list(map(_copy, self._cues)), np.minimum(LEARNING_RATE * rates, FASTEST)
        adapted._weigh()
        for cue in adapted._cues:
            cue.learn(lines, rates)
        return adapted

    def _weigh(self) -> None:
        weights = np.maximum(self._merits, LEAST_MERIT)[:, None] ** 2
        self._weights = weights / weights.sum(axis=0)


@cache
def _around(count: int, places: int) -> np.ndarray:
    """Return (3, count): the start of each line in a flat array of scores, and the cells before and after that."""
    return places * np.arange(count) + np.array([[-1], [0], [1]])


def _copy(original: _T) -> _T:
    """As copy.copy, in a fifth of its time."""
    copy = object.__new__(type(original))
    copy.__dict__.update(original.__dict__)
    return copy
