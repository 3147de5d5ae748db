"""Words on an image: a banner and small tags, each put where it hides the least."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

Colour = tuple[int, int, int]  # BGR
Phrase = tuple[str, Colour]

INK = (245, 245, 245)
SHADOW = (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def zoom_of(canvas: np.ndarray) -> float:
    """How much larger than on a 640x480 image to draw lines and letters."""
    return max(0.75, min(canvas.shape[1] / 640, canvas.shape[0] / 480))


class Captions:
    """Keeps clear of the `extents` (left, top, right, bottom), the small ones most of all, and of its own words."""

    def __init__(self, canvas: np.ndarray, extents: Sequence[np.ndarray] = ()) -> None:
        self._canvas = canvas
        self._zoom = zoom_of(canvas)
        self._size = np.array(canvas.shape[1::-1])
        self._taken = np.reshape(np.array(extents, float), (-1, 4))

    def banner(self, phrases: Sequence[Phrase], message: str = "") -> None:
        """Write coloured phrases, then a wrapped message, on a darkened patch in a corner."""
        pitch, margin, size = round(20 * self._zoom), round(8 * self._zoom), 0.5 * self._zoom
        # Letters of this font are a little under 9 pixels wide on average.
        lines = [[(line, INK)] for line in textwrap.wrap(message, max(10, int(self._size[0] / (9 * self._zoom))))]
        if not (rows := [phrases, *lines] if phrases else lines):
            return
        width = max(sum(_measure(text, size)[0] + 2 * margin for text, _ in row) for row in rows)
        sides = np.array([width, len(rows) * pitch + margin // 2])
        left, top = self._place(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * self._size, sides)
        self._canvas[top : top + sides[1], left : left + width] >>= 1  # Objects still show, and can be clicked.
        for number, row in enumerate(rows, 1):
            x = left + margin
            for text, colour in row:
                y = top + number * pitch - margin // 2
                self._write(text, (x + 1, y + 1), SHADOW, size)
                self._write(text, (x, y), colour, size)
                x += _measure(text, size)[0] + 2 * margin

    def tag(self, text: str, extent: np.ndarray, colour: Colour) -> None:
        """Put a label beside an extent: above it, if there is room."""
        pad, size = round(3 * self._zoom), 0.42 * self._zoom
        sides = np.add(_measure(text, size), 2 * pad)
        (x0, y0), (x1, y1) = extent[:2] - sides - pad, extent[2:] + pad
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        corners = [(x, y0), (x, y1), (x1, y), (x0, y), (x1, y0), (x0, y0), (x1, y1), (x0, y1)]
        left, top = self._place(np.array(corners), sides)
        self._canvas[top : top + sides[1], left : left + sides[0]] = colour
        self._write(text, (left + pad, top + int(sides[1]) - pad - 1), SHADOW, size)

    def _place(self, corners: np.ndarray, sides: np.ndarray) -> list[int]:
        """Return the first of the top left corners (N, 2), moved into the image, that hides the least."""
        low = np.maximum(np.minimum(corners, self._size - sides), 0).astype(int)
        starts, ends = self._taken[:, :2], self._taken[:, 2:]
        shared = np.maximum(np.minimum(low[:, None] + sides, ends) - np.maximum(low[:, None], starts), 0)
        best = low[(shared / np.maximum(ends - starts, 1)).prod(axis=2).sum(axis=1).argmin()]
        self._taken = np.vstack([self._taken, [*best, *(best + sides)]])
        return best.tolist()

    def _write(self, text: str, origin: tuple[int, int], colour: Colour, size: float) -> None:
        cv2.putText(self._canvas, text, origin, _FONT, size, colour, _weight(size), cv2.LINE_AA)


def _weight(size: float) -> int:
    return max(1, round(1.8 * size))


def _measure(text: str, size: float) -> tuple[int, int]:
    return cv2.getTextSize(text, _FONT, size, _weight(size))[0]
