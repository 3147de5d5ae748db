"""An outline lies where the object's colours give way to those of its surroundings."""

from __future__ import annotations

import cv2
import numpy as np

from .lines import MARGIN, Lines

LEVELS = 16  # Of each channel.
RARE = 2e-4  # A colour with this share of the samples says half as much as a common one.
_PLACES = np.array([[1, LEVELS, LEVELS**2]], np.float32)
_SIDES = np.arange(-MARGIN, MARGIN + 1)
_STEP = -np.sign(_SIDES) * np.exp(-np.abs(_SIDES) / 3)
_STEP = (_STEP / np.abs(_STEP).sum()).astype(np.float32)[None]


def colour_bins(colours: np.ndarray) -> np.ndarray:
    """Return the histogram bin of each BGR pixel (H, W, 3)."""
    return cv2.transform((colours >> 4).astype(np.uint16), _PLACES)


class Colour:
    def __init__(self) -> None:
        self._histograms = np.zeros((2, LEVELS**3), np.float32)  # inside, outside
        self._odds = np.zeros(LEVELS**3, np.float32)  # from -1, only outside, to 1

    def score(self, lines: Lines) -> np.ndarray:
        steps = cv2.filter2D(self._odds.take(colour_bins(lines.colours)), -1, _STEP)
        return np.maximum(lines.scored(steps), 0)

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        bins, middle = colour_bins(lines.colours), lines.reach + MARGIN
        weights = np.repeat(rates / (len(rates) * (middle - 1)), middle - 1)
        self._histograms *= 1 - rates.mean()
        for histogram, side in zip(self._histograms, (bins[:, : middle - 1], bins[:, middle + 2 :])):
            histogram += np.bincount(side.ravel(), weights, LEVELS**3)
        inside, outside = self._histograms
        self._odds = (inside - outside) / (inside + outside + RARE)
