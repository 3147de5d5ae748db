"""The paper's cue: an outline lies on edges."""

from __future__ import annotations

import numpy as np

from .lines import MARGIN, Lines

HALF_ENERGY = 3 * 20.0**2  # A step of 20 grey levels counts half, and no edge counts more than whole.


class Edges:
    def score(self, lines: Lines) -> np.ndarray:
        energy = lines.energy[:, MARGIN:-MARGIN]
        return energy / (energy + HALF_ENERGY)

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        """Edges are the same for every object."""
