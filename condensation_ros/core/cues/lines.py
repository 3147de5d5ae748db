"""The pixels along an outline's normals: all that the contour cues read."""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import Picture, read

MARGIN = 6  # Samples that a cue needs on either side of the place that it scores.


class Lines:
    """Colours on the normals of R outlines. Cues score the 2 * reach + 1 places in the middle of each line."""

    def __init__(self, picture: Picture, points: np.ndarray, normals: np.ndarray, spacing: float, reach: int) -> None:
        """`points` and `normals` are (R, M), as x + iy; `spacing` is in pixels."""
        self.shape, self.reach = (*points.shape, 2 * reach + 1), reach
        offsets = np.arange(-reach - MARGIN, reach + MARGIN + 1, dtype=np.float32)
        starts, steps = points.reshape(-1, 1).astype(np.complex64), (spacing * normals).astype(np.complex64)
        self.colours = read(picture, starts + steps.reshape(-1, 1) * offsets)  # (R * M, samples, 3), inside first
        self.slopes = cv2.Sobel(self.colours, cv2.CV_32F, 1, 0, ksize=1)
        self.energy = cv2.transform(self.slopes * self.slopes, _SUM)
        width, height = picture.size
        x, y = np.abs(points.real - (width - 1) / 2), np.abs(points.imag - (height - 1) / 2)
        self.visible = (x < width / 2 - 1) & (y < height / 2 - 1)  # (R, M)

    def scored(self, table: np.ndarray) -> np.ndarray:
        """Cut a table with a column for each sample down to the scored places, as (R, M, places)."""
        return table[:, MARGIN:-MARGIN].reshape(self.shape)

    def middle(self, table: np.ndarray) -> np.ndarray:
        """Return the columns of a table that lie within MARGIN of the outline."""
        return table[:, self.reach : self.reach + 2 * MARGIN + 1]


_SUM = np.ones((1, 3), np.float32)
