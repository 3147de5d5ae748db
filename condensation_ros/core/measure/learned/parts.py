"""Which points are the object's: each takes the labels of the points most like it in the taught image.

Nothing is learned later, so an outline that has strayed does not vouch for itself, and is drawn back.
"""

from __future__ import annotations

import numpy as np

SHARPNESS = 20.0  # A point counts e times less for each twentieth by which it is less alike.
THINNING = 3  # Of the points that are wholly the background's, one in so many is kept: neighbours are much alike.


class Parts:
    def __init__(self, points: np.ndarray, inside: np.ndarray, visible: np.ndarray) -> None:
        """Keep some points' unit features (P, C), with the share (P,) of each that is the object."""
        kept = visible & ((inside > 0) | (np.arange(len(points)) % THINNING == 0))
        counts = np.where(inside > 0, 1, THINNING)
        self._points = SHARPNESS * points[kept].T
        self._labels = np.column_stack([counts * (2 * inside - 1), counts])[kept].astype(np.float32)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Return up to 1 for the object's points (P, C), and down to -1 for the rest."""
        labels, weights = (np.exp(points @ self._points) @ self._labels).T
        return labels / (weights + np.float32(1e-20))
