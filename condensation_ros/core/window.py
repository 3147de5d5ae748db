"""A small picture of a target and its surroundings, in the body's own coordinates.

Optical flow, texture and regions are all computed here, so their cost is the same for any target in any image.
"""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from .picture import Picture
from .shape.space import Shape

SIDE = 96  # Pixels: three for each of the texture's cells.
MIDDLE = (SIDE - 1) / 2
GRID = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))).astype(np.float32)


def layout(shape: Shape) -> np.ndarray:
    """Return the (3, 3) matrix from a window's pixels to the body's coordinates. The body fills about half of it."""
    body = shape.body
    low, high = np.array([body.real.min(), body.imag.min()]), np.array([body.real.max(), body.imag.max()])
    extent = np.maximum((high - low) / 2, shape.radius / 3)
    pitch = (extent + np.sqrt(extent.prod())) / (SIDE / 2)
    corner = (low + high) / 2 - MIDDLE * pitch
    return np.array([[pitch[0], 0, corner[0]], [0, pitch[1], corner[1]], [0, 0, 1]])


def mapped(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (3, 3) affine matrix to points (..., 2)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


class Window:
    def __init__(self, picture: Picture, frame: np.ndarray) -> None:
        self.frame = frame  # (3, 3), from the window's pixels to the image's
        self.inverse = np.linalg.inv(frame)
        self.size = picture.size
        self.pixels = picture.sample(cv2.transform(GRID, frame[:2]))

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.pixels, cv2.COLOR_BGR2GRAY)
