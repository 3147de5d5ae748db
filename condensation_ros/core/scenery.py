"""What else was in view while the target was tracked. None of that can be the target, however like it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from .modes import Place
from .picture import Picture, read

PIXELS = 12_000  # In the copy, at most, so that its cost does not grow with the image.
CELLS = 8.0  # In the target's radius, unless the whole image then needs more than PIXELS.
CONTEXT = 1.3  # Radii round a candidate's centre that are compared.
SAME = 0.88  # Correlation.


class Scenery:
    """A small copy of an image, in which the target was at a known place."""

    def __init__(self, picture: Picture, place: Place) -> None:
        width, height = picture.size
        self._pitch = max(place.radius / CELLS, math.sqrt(width * height / PIXELS))
        self._pixels = self._read(picture, 0j, int(width / self._pitch) + 1, int(height / self._pitch) + 1)
        self._centre, self._radius = place.centre / self._pitch, place.radius / self._pitch

    def shows(self, picture: Picture, place: Place) -> bool:
        """Tell whether what is now at a place was there too, beside the target. The camera may have panned."""
        half = max(round(CONTEXT * place.radius / self._pitch), 4)
        if 2 * half >= min(self._pixels.shape):
            return False
        patch = self._read(picture, place.centre - (1 + 1j) * half * self._pitch, 2 * half + 1, 2 * half + 1)
        padded = cv2.copyMakeBorder(self._pixels, *[half] * 4, cv2.BORDER_REPLICATE)
        matches = cv2.matchTemplate(_smooth(padded), _smooth(patch), cv2.TM_CCOEFF_NORMED)
        _, best, _, at = cv2.minMaxLoc(matches)
        return best > SAME and abs(complex(*at) - self._centre) > self._radius

    def _read(self, picture: Picture, corner: complex, columns: int, rows: int) -> np.ndarray:
        points = corner + self._pitch * (np.arange(columns) + 1j * np.arange(rows)[:, None])
        return cv2.cvtColor(read(picture, points), cv2.COLOR_BGR2GRAY)


def _smooth(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (3, 3), 0)
