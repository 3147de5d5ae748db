"""The contour cues together. On each normal, a cue counts by how well it has lately picked out the outline there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .colour import Colour
from .edges import Edges
from .lines import Lines
from .profile import Profile

LEARNING_RATE = 0.1
DOUBTFUL, DOUBTFUL_RATE = 0.3, 0.2  # A normal that scores less is probably hidden, and learns this much as fast.
REVIEW_RATE = 0.05
LEAST_MERIT = 0.03


class Cue(Protocol):
    def score(self, lines: Lines) -> np.ndarray:
        """Return how much each place (R, M, places) looks like the outline, from 0 to 1."""

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        """Adapt to the lines of one true outline, each normal at its own rate (M,)."""


_CUES: dict[str, type[Cue]] = {"edges": Edges, "colour": Colour, "profile": Profile}


class ContourCues:
    def __init__(self, names: Sequence[str], lines: Lines) -> None:
        """Learn from the lines of the taught outline."""
        self.names = [name for name in _CUES if name in names]
        self._cues = [_CUES[name]() for name in self.names]
        for cue in self._cues:
            cue.learn(lines, lines.visible[0].astype(float))
        self._merits = _merits(self.scores(lines)[:, 0])
        self._weigh()

    def scores(self, lines: Lines) -> np.ndarray:
        """Return every cue's scores, (cues, R, M, places)."""
        return np.array([cue.score(lines) for cue in self._cues])

    def combined(self, scores: np.ndarray, lines: Lines) -> np.ndarray:
        """Return one score from 0 to 1 for each place (R, M, places). Normals off the image score 0."""
        return np.einsum("crm,crmk->rmk", self._weights[:, None] * lines.visible, scores)

    def learn(self, lines: Lines, scores: np.ndarray, support: np.ndarray, pace: float) -> None:
        """Adapt to the lines of a tracked outline, whose normals had this support (M,)."""
        rates = lines.visible[0] * np.where(support < DOUBTFUL, DOUBTFUL_RATE * pace, pace)
        self._merits += (REVIEW_RATE * rates).astype(np.float32) * (_merits(scores[:, 0]) - self._merits)
        self._weigh()
        for cue in self._cues:
            cue.learn(lines, np.minimum(LEARNING_RATE * rates, 1))

    def _weigh(self) -> None:
        weights = np.maximum(self._merits, LEAST_MERIT) ** 2
        self._weights = weights / weights.sum(axis=0)


def on_outline(scores: np.ndarray) -> np.ndarray:
    """Return the best of scores (..., places) within one sample of the outline."""
    middle = scores.shape[-1] // 2
    return np.maximum(np.maximum(scores[..., middle - 1], scores[..., middle + 1]), scores[..., middle])


def _merits(scores: np.ndarray) -> np.ndarray:
    """How much more each cue (cues, M, places) scores on the outline than beside it."""
    middle = scores.shape[-1] // 2
    beside = (np.abs(np.arange(-middle, middle + 1)) > 2).astype(np.float32)
    return on_outline(scores) - scores @ (beside / beside.sum())
