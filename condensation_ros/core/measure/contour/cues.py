"""The contour cues together. On each normal, a cue counts by how well it has lately picked out the outline there."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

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
_AROUND = np.array([[-1], [0], [1]])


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
    scores: np.ndarray  # (cues, R, M, places)
    combined: np.ndarray  # (R, M, places), 0..1; 0 for normals that are off the image
    names: tuple[str, ...]  # of the cues

    def cue(self, name: str) -> np.ndarray:
        """Return one cue's scores (M, places) on the first outline."""
        return self.scores[self.names.index(name), 0]


class ContourCues:
    def __init__(self, names: Sequence[str], lines: Lines) -> None:
        """Learn from the lines of the taught outline."""
        self._names = tuple(name for name in _CUES if name in names)
        self._cues = [_CUES[name]() for name in self._names]
        for cue in self._cues:
            cue.learn(lines, lines.visible[0].astype(float))
        self._weights = np.ones((len(self._cues), 1, 1), np.float32)
        self._merits = _merits(self.read(lines).scores[:, 0], np.zeros(lines.shape[1]))
        self._weigh()

    def read(self, lines: Lines) -> Reading:
        scores = np.array([cue.score(lines) for cue in self._cues]).reshape(-1, *lines.shape)
        return Reading(lines, scores, np.einsum("crm,crmk->rmk", self._weights * lines.visible, scores), self._names)

    def after(self, lines: Lines, reading: Reading, offsets: np.ndarray, pace: float) -> ContourCues:
        """Return these cues adapted to a tracked outline's lines. It lay `offsets` (M,) samples along a `reading`."""
        support = at_outline(reading.combined[0], offsets)
        rates = lines.visible[0] * np.where(support < DOUBTFUL, DOUBTFUL_RATE * pace, pace)
        adapted = copy.copy(self)
        change = np.minimum(REVIEW_RATE * rates, 1) * (_merits(reading.scores[:, 0], offsets) - self._merits)
        adapted._merits, adapted._cues = self._merits + change.astype(np.float32), list(map(copy.copy, self._cues))
        adapted._weigh()
        for cue in adapted._cues:
            cue.learn(lines, np.minimum(LEARNING_RATE * rates, FASTEST))
        return adapted

    def _weigh(self) -> None:
        weights = np.maximum(self._merits, LEAST_MERIT)[:, None] ** 2
        self._weights = weights / weights.sum(axis=0)


def at_outline(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the best of scores (..., M, places) within a sample of an outline, `offsets` (M,) from mid-line."""
    count, places = scores.shape[-2:]
    middle = np.minimum(np.maximum(offsets + places / 2, 1), places - 2).astype(np.intp) + places * np.arange(count)
    return scores.reshape(*scores.shape[:-2], -1).take(middle + _AROUND, axis=-1).max(axis=-2)


def _merits(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How much more each cue (cues, M, places) scores on the outline than beside it."""
    beside = np.abs(np.arange(scores.shape[2]) - (offsets + scores.shape[2] // 2)[:, None])
    beside = ((beside > 2.5) & (beside < 8.5)).astype(np.float32)
    return at_outline(scores, offsets) - np.einsum("cmk,mk->cm", scores, beside) / (beside.sum(axis=1) + 1e-3)
