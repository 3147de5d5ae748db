"""The pixels along an outline's normals: all that the contour cues read."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from ...picture import Picture

MARGIN = 6  # Samples that a cue needs on either side of the place that it scores.
FAINT_ENERGY = 3 * 8.0**2  # Stronger slopes are compressed, so that one bright edge does not outvote a pattern.
LEVELS = 16  # Of each channel, in a colour's bin.
_SUM = np.ones(3, np.float32)
_BIN = np.array([1, LEVELS, LEVELS**2], np.float32)


class Lines:
    """The image on the normals of R outlines, inside first. Cues score the middle 2 * reach + 1 places of each."""

    def __init__(self, picture: Picture, points: np.ndarray, normals: np.ndarray, spacing: float, reach: int) -> None:
        """`points` and `normals` are (R, M), as x + iy; `spacing` is in pixels."""
        self.points, self.normals, self.spacing, self.reach = points, normals, spacing, reach
        self.shape = (*points.shape, 2 * reach + 1)
        ends = np.array([points, spacing * normals], np.complex64).reshape(2, -1).T.copy().view(np.float32)
        colours = picture.sample(ends.dot(_offsets(reach)).reshape(len(ends), -1, 2))  # (R * M, samples, 3)
        rows, values = colours.shape[:2], colours.ravel().astype(np.float32)
        self.bins = np.floor(values * (LEVELS / 256)).reshape(-1, 3).dot(_BIN).astype(np.intp).reshape(rows)
        slopes = np.empty(colours.shape, np.float32)
        np.subtract(values[6:], values[:-6], out=slopes.ravel()[3:-3])  # All lines in one row, which is quicker,
        slopes[:, :: rows[1] - 1] = 0  # but for their ends.
        self.energy = (slopes * slopes).reshape(-1, 3).dot(_SUM).reshape(rows)
        squared = 1 / np.sqrt(self.energy + FAINT_ENERGY)
        self.soft_slopes = slopes * cv2.cvtColor(np.sqrt(squared), cv2.COLOR_GRAY2BGR)
        self.soft_energy = self.energy * squared
        x, y, (width, height) = points.real, points.imag, picture.size
        self.visible = (np.minimum(x, y) >= 0.5) & (x <= width - 1.5) & (y <= height - 1.5)


@cache
def band(kernel: tuple[float, ...], reach: int) -> np.ndarray:
    """Return the matrix that slides a kernel of 2 * MARGIN + 1 weights along lines, to each scored place."""
    return np.array([np.pad(kernel, (place, 2 * reach - place)) for place in range(2 * reach + 1)], np.float32).T.copy()


@cache
def _offsets(reach: int) -> np.ndarray:
    """Return the matrix that takes a point and a step, (4,), to the positions of a line's samples."""
    offsets = np.arange(-reach - MARGIN, reach + MARGIN + 1)
    return np.kron([np.ones(len(offsets)), offsets], np.eye(2)).astype(np.float32)
