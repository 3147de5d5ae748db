"""One pass of the network, over the middle of a window. Every model and mode that looks there shares it."""

from __future__ import annotations

from functools import cache
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ...frame import Frame
from ...picture import inverted, mapped, on_image, warped
from ...shape.geometry import filled
from ..window import Window

SIDE, STRIDE = 224, 8  # Pixels that the network is given, and between two of the points at which it is read.
SPAN = 26.0  # Cells of a window that they cover: the rest is too far from the body to say much.
EMPHASIS = (1.5, 1.2, 1.0)  # Of each map's channels. The finer maps have fewer.
NEAR, ALIKE = 2.5, 0.12  # Points, and change of angle or size, within which an earlier pass serves again.
_PASSES: WeakKeyDictionary[Frame, list[Crop]] = WeakKeyDictionary()


class Crop:
    """`features` (side * side, C) describe a square grid of points. `matrix` (3, 3) takes those to the image."""

    def __init__(self, frame: Frame, matrix: np.ndarray) -> None:
        assert frame.backbone
        self.side, self.matrix, self.inverse = SIDE // STRIDE, matrix, inverted(matrix)
        pixels = frame.sample(warped((SIDE, SIDE), matrix @ np.diag([1 / STRIDE, 1 / STRIDE, 1])))
        maps = [_regridded(each, self.side) for each in frame.backbone(pixels)]
        self.features = np.concatenate(maps).reshape(-1, self.side**2).T
        self.emphasis = np.repeat(np.array(EMPHASIS, np.float32), [len(each) for each in maps])  # (C,)
        self.on_image = on_image(frame, warped((self.side,) * 2, matrix)).ravel()

    @classmethod
    def of(cls, window: Window) -> Crop:
        pitch, middle = SPAN * STRIDE / SIDE, (SIDE // STRIDE - 1) / 2
        corner = window.cells // 2 - pitch * middle
        matrix = window.matrix @ np.array([[pitch, 0, corner], [0, pitch, corner], [0, 0, 1]])
        passes = _PASSES.setdefault(window.frame, [])
        for each in passes:
            change = (each.inverse @ matrix - np.eye(3))[:2]
            if np.abs(change[:, :2]).max() < ALIKE and np.abs(change @ (middle, middle, 1)).max() < NEAR:
                return each
        passes.append(cls(window.frame, matrix))
        return passes[-1]

    def laid(self, values: np.ndarray, matrix: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """Resample its points' values (side * side[, C]) on a grid that a matrix takes to the image; 0 beyond it."""
        table = np.ascontiguousarray(values).reshape(self.side, self.side, *values.shape[1:])
        return cv2.warpAffine(table, (self.inverse @ matrix)[:2], size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """Return the index of the point that is nearest to each of some places (K, 2) in the image."""
        return mapped(self.inverse, places).round().clip(0, self.side - 1).astype(np.intp) @ (1, self.side)

    def filled(self, outline: np.ndarray) -> np.ndarray:
        """Return how much of the square round each point (side * side,) an outline (K, 2) covers."""
        fine = filled(4 * mapped(self.inverse, outline) + 1.5, (4 * self.side,) * 2)
        return cv2.resize(fine, (self.side,) * 2, interpolation=cv2.INTER_AREA).ravel()


def _regridded(maps: np.ndarray, side: int) -> np.ndarray:
    if maps.shape[1] == side:
        return maps
    weights = _weights(maps.shape[1], side)
    return weights @ (maps.reshape(-1, maps.shape[2]) @ weights.T).reshape(len(maps), -1, side)


@cache
def _weights(count: int, side: int) -> np.ndarray:
    """Return the (side, count) matrix that interpolates or averages a row of cells, keeping the first in its place."""
    distances = np.abs(np.arange(side)[:, None] * count / side - np.arange(count))
    weights = np.maximum(1 - distances / max(count / side, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
