"""Each normal looks as it did before. This holds a rim, which has the same colour on both sides."""

from __future__ import annotations

import numpy as np

from .lines import MARGIN, Lines, band

NOISE_ENERGY = 5.0  # Of compressed slopes: a blank line matches nothing.
ANCHOR = 0.4  # The taught profile's lasting share, without which profiles drift off the outline.
_WIDTH = 2 * MARGIN + 1
_TAPER = np.cos(np.arange(-MARGIN, MARGIN + 1) / (MARGIN + 1) * np.pi / 2).astype(np.float32)
_KERNEL, _TAPERS = tuple(_TAPER.tolist()), _TAPER.repeat(3)


class Profile:
    def __init__(self) -> None:
        self._taught: np.ndarray | None = None
        self._recent = self._patterns = np.zeros(0, np.float32)

    def score(self, lines: Lines) -> np.ndarray:
        """Return the squared normalised correlation of each place with its normal's pattern."""
        flat = lines.soft_slopes.reshape(*lines.shape[:2], -1)
        strides = (*flat.strides[:2], 3 * flat.itemsize, flat.itemsize)
        windows: np.ndarray = np.ndarray((*lines.shape, 3 * _WIDTH), np.float32, flat, 0, strides)
        match = np.maximum(np.einsum("rmkw,mw->rmk", windows, self._patterns), 0).reshape(-1, lines.shape[2])
        return match * match / (lines.soft_energy.dot(band(_KERNEL, lines.reach)) + NOISE_ENERGY)

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        seen = lines.soft_slopes[:, lines.reach :][:, :_WIDTH].reshape(len(rates), -1)
        if self._taught is None:
            self._taught = self._recent = seen
        self._recent = self._recent + rates[:, None].astype(np.float32) * (seen - self._recent)
        pattern = ANCHOR * self._taught + (1 - ANCHOR) * self._recent
        energy = (pattern * pattern).dot(_TAPERS) + NOISE_ENERGY
        self._patterns = pattern * _TAPERS / np.sqrt(energy)[:, None]
