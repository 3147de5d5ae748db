"""The angle, size and shear at which a pattern best fits what is seen: one step of Lucas and Kanade's method."""

from __future__ import annotations

import cv2
import numpy as np

from ..filter.particles import Proposal
from .window import CELLS, Window

DAMPING = 0.03  # Of the normal equations' diagonal: a round body does not say how it has turned.
LONGEST = 0.2  # In angle, log size and shear. Slopes say nothing of what lies further.
BEST = 0.05  # The least residual that counts, as a share of the pattern's energy.


class Form:
    def __init__(self, layout: np.ndarray, support: np.ndarray) -> None:
        """`support` (CELLS, CELLS) marks the cells of a window that are compared."""
        rows, columns = np.array(np.nonzero(support[1:-1, 1:-1])) + 1
        self._at = rows * CELLS + columns + np.array([[0], [1], [-1], [CELLS], [-CELLS]])
        pitch = np.diag(layout)[:2]
        body = (columns - CELLS // 2) * pitch[0] + 1j * (rows - CELLS // 2) * pitch[1]
        moves = np.array([0 * body + 1, 0 * body + 1j, 1j * body, body, body.conj(), 1j * body.conj()])
        self._moves = np.array([moves.real / (2 * pitch[0]), moves.imag / (2 * pitch[1])], np.float32)[:, :, None]

    def fit(self, window: Window, pattern: np.ndarray, state: np.ndarray, independent: float, gain: float) -> Proposal:
        """Compare a pattern (channels, CELLS, CELLS) with a window's features, as so many `independent` numbers."""
        here, right, left, below, above = pattern.reshape(len(pattern), -1).take(self._at, axis=1).transpose(1, 0, 2)
        slopes = (self._moves[0] * (right - left) + self._moves[1] * (below - above)).reshape(6, -1)
        normal = (slopes @ slopes.T).astype(float)
        covariance = cv2.invert(normal + np.diag(DAMPING * np.diag(normal) + 1e-6), flags=cv2.DECOMP_CHOLESKY)[1]
        seen = window.upright(window.features, state).reshape(CELLS**2, -1).take(self._at[0], axis=0).T.ravel()
        wanted = here.ravel()
        energy = float(wanted @ wanted) + 1e-6
        strength = min(max(float(seen @ wanted) / energy, 0), 1.5)
        miss = strength * wanted - seen
        change = gain * covariance @ (slopes @ miss)
        count = 6 if window.shape.space.affine else 4
        mean, precision = state.copy(), np.zeros((len(state),) * 2)
        mean[2:count] += change[2:count].clip(-LONGEST, LONGEST)
        sureness = independent * strength**2 / (float(miss @ miss) + BEST * energy)
        precision[2:count, 2:count] = sureness * cv2.invert(covariance[2:count, 2:count])[1]
        return Proposal(mean, precision)
