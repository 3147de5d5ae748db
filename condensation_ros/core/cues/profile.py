"""Each normal looks as it did before. This holds a rim, which has the same colour on both sides."""

from __future__ import annotations

import cv2
import numpy as np

from .lines import MARGIN, Lines

FAINT_ENERGY = 3 * 8.0**2  # Stronger slopes are compressed, so that one bright edge does not outvote the pattern.
NOISE_ENERGY = 5.0  # Of compressed slopes: a blank line matches nothing.
ANCHOR = 0.3  # The taught profile's lasting share, without which profiles drift off the outline.
_WIDTH = 2 * MARGIN + 1
_TAPER = np.cos(np.arange(-MARGIN, MARGIN + 1) / (MARGIN + 1) * np.pi / 2).astype(np.float32)


class Profile:
    def __init__(self) -> None:
        self._taught: np.ndarray | None = None
        self._recent = self._patterns = np.zeros(0, np.float32)

    def score(self, lines: Lines) -> np.ndarray:
        """Return the squared normalised correlation of each place with its normal's pattern."""
        slopes, energy = _compressed(lines)
        flat = slopes.reshape(*lines.shape[:2], -1)
        strides = (*flat.strides[:2], 3 * flat.itemsize, flat.itemsize)
        windows = np.ndarray((*lines.shape, 3 * _WIDTH), np.float32, flat, 0, strides)
        match = np.maximum(np.einsum("rmkw,mw->rmk", windows, self._patterns), 0)
        return match * match / lines.scored(cv2.filter2D(energy, -1, _TAPER[None], delta=NOISE_ENERGY))

    def learn(self, lines: Lines, rates: np.ndarray) -> None:
        seen = lines.middle(_compressed(lines)[0])
        if self._taught is None:
            self._taught = self._recent = seen
        self._recent = self._recent + rates[:, None, None].astype(np.float32) * (seen - self._recent)
        pattern = ANCHOR * self._taught + (1 - ANCHOR) * self._recent
        tapered = pattern * _TAPER[:, None]
        energy = np.einsum("mwc,mwc->m", tapered, pattern) + NOISE_ENERGY
        self._patterns = tapered.reshape(len(seen), -1) / np.sqrt(energy)[:, None]


def _compressed(lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    """Return the compressed slopes, and their energy."""
    squared = 1 / np.sqrt(lines.energy + FAINT_ENERGY)
    gain = np.sqrt(squared)
    return lines.slopes * cv2.merge([gain, gain, gain]), lines.energy * squared
