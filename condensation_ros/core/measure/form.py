"""The angle, size and shear at which a pattern best fits what is seen: one step of Lucas and Kanade's method."""

from __future__ import annotations

import copy

import cv2
import numpy as np

from ..filter.particles import Proposal
from .window import CELLS, Window

DAMPING = 0.03  # Of the normal equations' diagonal: a round body does not say how it has turned.
LONGEST = 0.2  # In angle, log size and shear. Slopes say nothing of what lies further.
BEST = 0.05  # The least residual that counts, as a share of the pattern's energy.
_DAMPED, _FLOOR = 1 + DAMPING * np.eye(6), 1e-6 * np.eye(6)


class Form:
    _pattern: np.ndarray
    _prepared: tuple[np.ndarray, float, np.ndarray, np.ndarray] | None

    def __init__(self, layout: np.ndarray, support: np.ndarray) -> None:
        """`support` (CELLS, CELLS) marks the cells of a window that are compared."""
        rows, columns = np.array(np.nonzero(support[1:-1, 1:-1])) + 1
        self._at = rows * CELLS + columns + np.array([[0], [1], [-1], [CELLS], [-CELLS]])
        pitch = np.diag(layout)[:2]
        body = (columns - CELLS // 2) * pitch[0] + 1j * (rows - CELLS // 2) * pitch[1]
        moves = np.array([0 * body + 1, 0 * body + 1j, 1j * body, body, body.conj(), 1j * body.conj()])
        self._moves = np.array([moves.real / (2 * pitch[0]), moves.imag / (2 * pitch[1])], np.float32)[:, :, None]

    def of(self, pattern: np.ndarray) -> Form:
        """Return the form of a pattern (channels, CELLS, CELLS)."""
        form = copy.copy(self)
        form._pattern, form._prepared = pattern, None
        return form

    def fit(self, window: Window, state: np.ndarray, independent: float, gain: float) -> Proposal:
        """Compare the pattern with a window's features, as so many `independent` numbers."""
        count = 6 if window.shape.space.affine else 4
        wanted, energy, steps, firmness = self._prepared = self._prepared or self._prepare(count)
        seen = window.upright(window.features, state).reshape(CELLS**2, -1).take(self._at[0], axis=0).T.ravel()
        strength = min(max(float(seen @ wanted) / energy, 0), 1.5)
        miss = strength * wanted - seen
        mean, precision = state.copy(), np.zeros((len(state),) * 2)
        mean[2:count] += [min(max(gain * each, -LONGEST), LONGEST) for each in (steps @ miss).tolist()]
        precision[2:count, 2:count] = independent * strength**2 / (float(miss @ miss) + BEST * energy) * firmness
        return Proposal(mean, precision)

    def _prepare(self, count: int) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
        """Return the pattern's values, their energy, the matrix from a miss to a step, and that step's precision."""
        pattern = self._pattern.reshape(len(self._pattern), -1)
        here, right, left, below, above = pattern.take(self._at, axis=1).transpose(1, 0, 2)
        slopes = (self._moves[0] * (right - left) + self._moves[1] * (below - above)).reshape(6, -1)
        normal = (slopes @ slopes.T) * _DAMPED + _FLOOR
        covariance, wanted = cv2.invert(normal, flags=cv2.DECOMP_CHOLESKY)[1], here.ravel()
        steps = covariance[2:count].astype(np.float32) @ slopes
        return wanted, float(wanted @ wanted) + 1e-6, steps, cv2.invert(covariance[2:count, 2:count])[1]
