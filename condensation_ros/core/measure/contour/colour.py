"""An outline lies where the object's colours give way to those of its surroundings."""

from __future__ import annotations

import numpy as np

from .lines import LEVELS, MARGIN, Lines, band

RARE = 2e-4  # A colour with this share of the samples says half as much as a common one.
ANCHOR = 0.5  # The taught colours' lasting weight, against 1 for the recent ones.
_SIDES = np.arange(-MARGIN, MARGIN + 1)
_FADE = -np.sign(_SIDES) * np.exp(-np.abs(_SIDES) / 3)
_STEP = tuple(_FADE / np.abs(_FADE).sum())


class Colour:
    def __init__(self) -> None:
        self._histograms = np.zeros((2, LEVELS**3), np.float32)  # inside, outside
        self._taught: np.ndarray | None = None
        self.odds = np.zeros(LEVELS**3, np.float32)  # from -1, only outside, to 1

    def score(self, lines: Lines) -> np.ndarray:
        return np.maximum(self.odds.take(lines.bins).dot(band(_STEP, lines.reach)), 0)

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        bins, middle = lines.bins, lines.reach + MARGIN
        weights = (rates / (len(rates) * (middle - 1))).repeat(middle - 1)
        self._histograms = self._histograms * (1 - float(rates.sum()) / len(rates))
        for histogram, side in zip(self._histograms, (bins[:, : middle - 1], bins[:, middle + 2 :])):
            histogram += np.bincount(side.ravel(), weights, LEVELS**3).astype(np.float32)
        if self._taught is None:
            self._taught = ANCHOR * self._histograms
        inside, outside = self._histograms + self._taught
        self.odds = (inside - outside) / (inside + outside + RARE)
