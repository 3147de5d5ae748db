"""What a patch looks like, cell by cell, in terms that light and small shifts change little."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

CELL = 3  # Pixels across a cell.
DIRECTIONS = 12  # Of slopes, round the whole circle.
CHANNELS = DIRECTIONS + 4
FAINT_SLOPE = 4.0  # Grey levels over two pixels. Where slopes are this faint, they count half.
LIGHTNESS, CHROMA = 1 / 160, 1 / 50  # What a level of each counts for, against slopes.
_SLOPES = np.array([[0, -511, 0], [-1, 0, 1], [0, 511, 0]], np.float32)  # It gives a pixel's place in _polar's tables.
_COLOURS = ((np.arange(256) - 128)[None, :, None] * [LIGHTNESS, CHROMA, CHROMA]).astype(np.float32)


def features(pixels: np.ndarray) -> np.ndarray:
    """Return (rows, columns, CHANNELS) for BGR pixels: the slope in each direction and in all, and the colour."""
    rows, columns = pixels.shape[0] // CELL, pixels.shape[1] // CELL
    colours = cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb)
    slopes = cv2.filter2D(cv2.extractChannel(colours, 0), cv2.CV_32F, _SLOPES, delta=255 * 512).astype(np.intp)
    sizes, directions = _polar()
    bins = (_cells(rows, columns) + directions.take(slopes)).ravel()
    found = np.bincount(bins, sizes.take(slopes).ravel(), rows * columns * CHANNELS).astype(np.float32)
    found = (found.reshape(-1, CHANNELS) @ _SHARING).reshape(rows, columns, CHANNELS)
    found /= (cv2.blur(found[..., DIRECTIONS].copy(), (3, 3)) + FAINT_SLOPE)[..., None]
    np.sqrt(found, out=found)
    found[..., -3:] = cv2.LUT(cv2.resize(colours, (columns, rows), interpolation=cv2.INTER_AREA), _COLOURS)
    return found


@cache
def _polar() -> tuple[np.ndarray, np.ndarray]:
    """Return the size and the direction of each pair of differences from -255 to 255. Tables repeat to the bit."""
    down, across = np.mgrid[-255:256, -255:256].reshape(2, -1)
    directions = np.round(np.arctan2(down, across) * DIRECTIONS / (2 * np.pi)) % DIRECTIONS
    return np.hypot(down, across) / CELL**2, directions.astype(np.uint8)


@cache
def _cells(rows: int, columns: int) -> np.ndarray:
    """Return where each pixel's cell starts, among all cells' channels."""
    return (np.arange(rows * CELL)[:, None] // CELL * columns + np.arange(columns * CELL) // CELL) * CHANNELS


def _sharing() -> np.ndarray:
    """Return the matrix by which each direction counts toward its neighbours, its opposite and the sum of all."""
    sharing = np.zeros((CHANNELS, CHANNELS), np.float32)
    for turn, share in ((0, 0.6), (1, 0.2), (-1, 0.2), (DIRECTIONS // 2, 0.15)):
        sharing[:DIRECTIONS, :DIRECTIONS] += share * np.roll(np.eye(DIRECTIONS), turn, axis=1)
    sharing[:DIRECTIONS, DIRECTIONS] = 1
    return sharing


_SHARING = _sharing()
