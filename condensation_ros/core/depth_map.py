"""A depth image that is aligned to a picture, and travels with it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from .picture import MAX_SIDE, Picture, as_picture

NEAREST, FARTHEST = 1e-3, 1e4  # Metres that stand for "too near to measure" and "too far".
SAME_SHAPE = 0.01  # Share by which two aspect ratios may differ, as a halved size is rounded.


class DepthMap:
    """Depth along the optical axis: floats in metres, or uint16 in millimetres (REP 118).

    0 and NaN are unknown; -inf is too near to measure, and +inf too far (REP 117). It covers the same view as an image
    of `size`, at any resolution.
    """

    def __init__(self, values: np.ndarray, size: tuple[int, int]) -> None:
        if not isinstance(values, np.ndarray):
            raise ValueError(f"depth must be an array, not {type(values).__name__}")
        values = values[..., 0] if values.shape[2:] == (1,) else values
        millimetres = values.dtype.kind == "u" and values.itemsize == 2
        if values.ndim != 2 or not (millimetres or values.dtype.kind == "f"):
            raise ValueError(
                f"depth must be one channel of float metres or uint16 millimetres, not {values.dtype} of shape "
                f"{values.shape}"
            )
        height, width = values.shape
        fits = 0 < min(width, height) <= max(width, height) <= MAX_SIDE
        if not fits or abs(math.log(width * size[1] / (height * size[0]))) > SAME_SHAPE:
            raise ValueError(
                f"depth is {width}x{height} and the image {size[0]}x{size[1]}, so they do not show the same view: "
                "use depth that is aligned to the image"
            )
        self._values = np.ascontiguousarray(values, np.uint16 if millimetres else np.float32)
        self.size, self.resolution = size, (width, height)

    def logs(self, xy: np.ndarray) -> np.ndarray:
        """Return the log of the metres (H, W) at the image's positions (H, W, 2); NaN where that is unknown.

        A sensor's error and an object's apparent size both go with range, so depths are compared by their ratio.
        """
        if self.resolution != self.size:
            xy = (xy + 0.5) * np.divide(self.resolution, self.size) - 0.5
        values = cv2.remap(self._values, xy.astype(np.float32, copy=False), None, cv2.INTER_NEAREST)
        return _millimetre_logs().take(values) if values.dtype == np.uint16 else _logs(values)


def _logs(metres: np.ndarray) -> np.ndarray:
    logs = np.log(np.minimum(np.maximum(metres, NEAREST), FARTHEST))
    logs[(metres <= 0) & (metres > -np.inf)] = np.nan
    return logs


@cache
def _millimetre_logs() -> np.ndarray:
    return _logs(np.arange(2**16, dtype=np.float32) * np.float32(1e-3))


@dataclass(frozen=True, eq=False)
class PictureWithDepth:
    colour: Picture
    depth: DepthMap

    @property
    def size(self) -> tuple[int, int]:
        return self.colour.size

    def sample(self, xy: np.ndarray) -> np.ndarray:
        return self.colour.sample(xy)


def with_depth(image: np.ndarray | Picture, depth: np.ndarray | None) -> Picture:
    """Return an image as a Picture that carries its depth, if it has any."""
    picture = as_picture(image)
    return picture if depth is None else PictureWithDepth(picture, DepthMap(depth, picture.size))


def depth_of(picture: Picture) -> DepthMap | None:
    return getattr(picture, "depth", None)
