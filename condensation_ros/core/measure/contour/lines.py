"""The pixels along an outline's normals: all that the contour cues read."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from ...picture import Picture, as_pairs

MARGIN = 6  # Samples that a cue needs on either side of the place that it scores.
FAINT_ENERGY = 3 * 8.0**2  # Stronger slopes are compressed, so that one bright edge does not outvote a pattern.
LEVELS = 16  # Of each channel, in a colour's bin.
_SUM = np.ones((1, 3), np.float32)
_BIN = np.array([[1, LEVELS, LEVELS**2]], np.float32)


class Lines:
    """The image on the normals of R outlines, inside first. Cues score the middle 2 * reach + 1 places of each."""

    def __init__(self, picture: Picture, points: np.ndarray, normals: np.ndarray, spacing: float, reach: int) -> None:
        """`points` and `normals` are (R, M), as x + iy; `spacing` is in pixels."""
        self.points, self.normals, self.spacing, self.reach = points, normals, spacing, reach
        self.shape = (*points.shape, 2 * reach + 1)
        ends = as_pairs(np.array([points.ravel(), spacing * normals.ravel()]).T).reshape(-1, 4)
        places = (ends @ _offsets(reach)).reshape(len(ends), -1, 2)
        colours = picture.sample(places)  # (R * M, samples, 3)
        self.bins = colour_bins(colours)
        slopes = cv2.Sobel(colours, cv2.CV_32F, 1, 0, ksize=1)
        self.energy = cv2.transform(slopes * slopes, _SUM)
        squared = 1 / np.sqrt(self.energy + FAINT_ENERGY)
        self.soft_slopes, self.soft_energy = slopes * cv2.merge([np.sqrt(squared)] * 3), self.energy * squared
        on_image = cv2.inRange(places[:, reach + MARGIN, None], (0.5, 0.5), tuple(side - 1.5 for side in picture.size))
        self.visible = on_image.reshape(points.shape) > 0


def colour_bins(pixels: np.ndarray) -> np.ndarray:
    return cv2.transform((pixels >> 4).astype(np.uint16), _BIN)


@cache
def band(kernel: tuple[float, ...], reach: int) -> np.ndarray:
    """Return the matrix that slides a kernel of 2 * MARGIN + 1 weights along lines, to each scored place."""
    return np.array([np.pad(kernel, (place, 2 * reach - place)) for place in range(2 * reach + 1)], np.float32).T.copy()


@cache
def _offsets(reach: int) -> np.ndarray:
    """Return the matrix that takes a point and a step, (4,), to the positions of a line's samples."""
    offsets = np.arange(-reach - MARGIN, reach + MARGIN + 1)
    return np.kron([np.ones(len(offsets)), offsets], np.eye(2)).astype(np.float32)
