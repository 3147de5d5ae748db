"""What a patch looks like, cell by cell, in terms that light and small shifts change little."""

from __future__ import annotations

import cv2
import numpy as np

FAINT_SLOPE = 6.0  # Grey levels over two pixels. Where slopes are this faint, they count half.
_OPPONENTS = np.array([[1, 1, 1], [0, -2, 2], [2, -1, -1]], np.float32) / 180


def features(pixels: np.ndarray, cells: tuple[int, int]) -> np.ndarray:
    """Return (10, rows, columns) for BGR pixels: slope, its direction at 1, 2 and 4 times the angle, and colour."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    slope = np.sqrt(across * across + down * down)  # cv2.magnitude's last bit depends on where memory lies.
    planes, inverse = [slope, across, down], 1 / (slope + 1e-3)
    for _ in range(2):  # Squaring the slope as a complex number doubles its angle.
        across, down = (across + down) * (across - down) * inverse, 2 * across * down * inverse
        planes += [across, down]
    found = np.empty((10, cells[1], cells[0]), np.float32)
    for plane, pooled in zip(planes, found):
        cv2.resize(plane, cells, pooled, interpolation=cv2.INTER_AREA)
    found[:7] /= cv2.blur(found[0], (3, 3)) + FAINT_SLOPE
    colours = cv2.resize(pixels, cells, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    found[7:] = (_OPPONENTS @ colours.T.astype(np.float32)).reshape(found[7:].shape)
    return found
