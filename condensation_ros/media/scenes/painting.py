"""Paint moving shapes with exact anti-aliasing, so that a scene's truth holds to a fraction of a pixel.

A pixel is the unit square round its whole-number centre, and takes a shape's colour in proportion to the
area covered. OpenCV's own polygon filling is biased outward by up to half a pixel, so it paints only clutter.
"""

from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

EXPOSURE = 0.4  # Share of the frame period with the shutter open, centred on the frame's stamp.
SHADOW_WIDTH = 9  # Pixels of penumbra. Shadows fall to the lower right.


def coverage(outlines: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the share of each pixel inside polygons (S, K, 2), averaged over the S, as float32 (height, width).

    Each short piece of the boundary adds its signed height to its row, and a running sum along the row gives
    the area. The polygons must lie at least a pixel inside `size`, which is (width, height).
    """
    width, height = size
    starts = outlines.reshape(-1, 2) + 0.5
    steps = (np.roll(outlines, -1, axis=1) - outlines).reshape(-1, 2)
    pieces = (2 * np.maximum(np.abs(steps[:, 0]), np.abs(steps[:, 1]))).astype(int) + 1
    side = np.repeat(np.arange(len(pieces)), pieces)
    order = np.arange(len(side)) - (np.cumsum(pieces) - pieces)[side]
    dx, dy = (steps[:, 0] / pieces)[side], (steps[:, 1] / pieces)[side]
    x, y = starts[side, 0] + order * dx + dx / 2, starts[side, 1] + order * dy
    # A piece is under half a pixel long, so it touches at most two rows.
    row = np.floor(np.minimum(y, y + dy))
    upper = np.minimum(y + dy, row + 1) - np.minimum(y, row + 1)
    column = np.floor(x)
    right = x - column
    cell = (row * width + column).astype(int)
    cells = np.concatenate([cell, cell + 1, cell + width, cell + width + 1])
    lower = dy - upper
    heights = np.concatenate([upper * (1 - right), upper * right, lower * (1 - right), lower * right])
    sums = np.bincount(cells, heights / len(outlines), (height + 2) * width)[: height * width]
    return np.minimum(np.abs(sums.reshape(height, width).cumsum(axis=1).astype(np.float32)), 1)


class Layer(Protocol):
    """Anything that a scene paints over its backdrop."""

    def paint(self, image: np.ndarray, index: int) -> None:
        """Paint frame `index` into the BGR image."""


@dataclass
class Body:
    """A textured shape. The texture follows the affine part of the outline's motion."""

    texture: np.ndarray  # BGR uint8
    rest: np.ndarray  # (K, 2): the outline in the texture's pixels
    path: np.ndarray  # (T, K, 2): the outline in each frame
    light: np.ndarray | None = None  # (T,): brightness in each frame
    shadow: float = 0.0  # How much its shadow darkens what is behind, 0..1.
    relief: float = 0.0  # How much it darkens toward its rim, as a round thing does, 0..1.
    _fit: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self._fit = np.linalg.pinv(np.column_stack([self.rest, np.ones(len(self.rest))]))

    def paint(self, image: np.ndarray, index: int) -> None:
        """Paint frame `index` into the BGR image, with motion blur."""
        before, after = max(index - 1, 0), min(index + 1, len(self.path) - 1)
        sweep = (self.path[after] - self.path[before]) * (EXPOSURE / max(after - before, 1))
        count = int(min(np.abs(sweep).max() / 1.5 + 1, 5))
        instants = self.path[index] + ((np.arange(count) + 0.5) / count - 0.5)[:, None, None] * sweep
        margin = 2 + (SHADOW_WIDTH if self.shadow else 0)
        points = instants.reshape(-1, 2)
        left, top, width, height = cv2.boundingRect(points.astype(np.float32))
        left, top, width, height = left - margin, top - margin, width + 2 * margin + 1, height + 2 * margin + 1
        x0, y0 = max(left, 0), max(top, 0)
        x1, y1 = min(left + width, image.shape[1]), min(top + height, image.shape[0])
        if x0 >= x1 or y0 >= y1:
            return
        alpha = coverage(instants - (left, top), (width, height))[y0 - top : y1 - top, x0 - left : x1 - left]
        colour = self._colour(index, (x0, y0), alpha, sweep.mean(axis=0))
        window = image[y0:y1, x0:x1]
        behind = window
        if self.shadow:
            anchor = (SHADOW_WIDTH - 2, SHADOW_WIDTH - 1)
            behind = shaded(window, 1 - self.shadow * cv2.blur(alpha, (SHADOW_WIDTH, SHADOW_WIDTH), anchor=anchor))
        window[:] = cv2.blendLinear(colour, behind, alpha, 1 - alpha)

    def _colour(self, index: int, corner: tuple[int, int], alpha: np.ndarray, sweep: np.ndarray) -> np.ndarray:
        warp = (self._fit @ (self.path[index] - corner)).T
        colour = cv2.warpAffine(self.texture, warp, alpha.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        smear = tuple(2 * int(abs(length) / 2 + 0.25) + 1 for length in sweep)
        if smear != (1, 1):
            colour = cv2.blur(colour, smear)
        if self.light is not None:
            colour = cv2.convertScaleAbs(colour, alpha=float(self.light[index]))
        if self.relief:
            colour = shaded(colour, 1 - 2 * self.relief * (1 - cv2.blur(alpha, (13, 13), anchor=(7, 7))))
        return colour


@dataclass
class Stroke:
    """A moving line: a twig or a limb. It is clutter, so OpenCV draws it."""

    path: np.ndarray  # (T, K, 2)
    colour: tuple[int, int, int]
    width: int

    def paint(self, image: np.ndarray, index: int) -> None:
        """Paint frame `index` into the BGR image."""
        points = np.round(self.path[index] * 16).astype(np.int32)
        cv2.polylines(image, [points], False, self.colour, self.width, cv2.LINE_AA, shift=4)


def shaded(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Return a BGR image times a float32 gain (height, width)."""
    return cv2.multiply(image, cv2.merge([gain, gain, gain]), dtype=cv2.CV_8U)
