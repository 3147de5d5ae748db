"""The tracker reads an image only by sampling it, so a frame's cost does not grow with the image's size."""

from __future__ import annotations

from functools import lru_cache
from typing import Protocol

import cv2
import numpy as np

MAX_SIDE = 32766  # cv2.remap addresses pixels with 16 bits.


class Picture(Protocol):
    """An image in any encoding that can give the colour at chosen points."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in pixels."""

    def sample(self, xy: np.ndarray) -> np.ndarray:
        """Return (H, W, 3) uint8 BGR at float32 (H, W, 2) pixel positions: bilinear, with edges replicated."""


class ArrayPicture:
    """A BGR or grey uint8 array as a Picture."""

    def __init__(self, pixels: np.ndarray) -> None:
        if pixels.dtype != np.uint8 or pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,)):
            raise ValueError(f"an image must be BGR or grey uint8, not {pixels.dtype} of shape {pixels.shape}")
        if not 1 <= min(pixels.shape[:2]) <= max(pixels.shape[:2]) <= MAX_SIDE:
            raise ValueError(f"an image's sides must be from 1 to {MAX_SIDE} pixels, not {pixels.shape[1::-1]}")
        self.pixels = np.ascontiguousarray(pixels)
        self.size = (pixels.shape[1], pixels.shape[0])

    def sample(self, xy: np.ndarray) -> np.ndarray:
        colours = lookup(self.pixels, xy)
        return colours if colours.ndim == 3 else cv2.cvtColor(colours, cv2.COLOR_GRAY2BGR)


def as_picture(image: np.ndarray | Picture) -> Picture:
    if isinstance(image, np.ndarray):
        return ArrayPicture(image)
    if not hasattr(image, "sample"):
        raise ValueError(f"an image must be a BGR or grey uint8 array, not {type(image).__name__}")
    return image


def lookup(table: np.ndarray, xy: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Interpolate an array at float32 (H, W, 2) column and row positions, with its edges replicated."""
    return cv2.remap(table, xy, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def read(picture: Picture, points: np.ndarray) -> np.ndarray:
    """Return the BGR colours at (H, W) points given as x + iy."""
    return picture.sample(as_pairs(points))


def on_image(picture: Picture, xy: np.ndarray) -> np.ndarray:
    """Tell which float32 (H, W, 2) places are on a picture."""
    return cv2.inRange(xy, (-0.5, -0.5), (picture.size[0] - 0.5, picture.size[1] - 0.5)) > 0


def as_pairs(points: np.ndarray) -> np.ndarray:
    """View points given as x + iy as float32 (..., 2)."""
    return np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(*points.shape, 2)


def grid(shape: tuple[int, int], pitch: np.ndarray) -> np.ndarray:
    """Return the centres (rows, columns, 2) of (columns, rows) cells that tile an image, each `pitch` (2,) pixels."""
    return warped(shape, np.column_stack([np.diag(pitch), (pitch - 1) / 2]))


def warped(shape: tuple[int, ...], matrix: np.ndarray) -> np.ndarray:
    """Return where an affine matrix takes the pixels of a patch of (columns, rows), as (rows, columns, 2)."""
    return cv2.transform(_pixels(shape), matrix[:2])


def mapped(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (3, 3) affine matrix to points (..., 2)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def inverted(matrix: np.ndarray) -> np.ndarray:
    """For a (3, 3) matrix, OpenCV is several times quicker than NumPy."""
    return cv2.invert(matrix)[1]


@lru_cache(maxsize=64)
def _pixels(shape: tuple[int, ...]) -> np.ndarray:
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in shape)))
