"""What else was in view while the target was tracked. None of that can be the target, however like it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..frame import Frame
from ..shape.place import Place

CONTEXT = 1.05  # Radii round a candidate's centre that are compared.
SMALLEST, PANNED = 5, 4  # Thumbnail pixels of that, with fewer of which any blob matches; times it that a view moves.
SAME = 0.85  # Correlation.


class Backdrop:
    """The thumbnail of an image in which the target was at a known place."""

    def __init__(self, frame: Frame, place: Place) -> None:
        self._grey, self._place, self.time = frame.surveyed().grey, place, frame.time

    def shows(self, frame: Frame, place: Place) -> bool:
        """Tell whether what is now at a place was there too, beside the target. The camera may have panned."""
        now = frame.surveyed().grey
        pitch = frame.scenery.pitch
        half = round(CONTEXT * place.radius / pitch)
        if not SMALLEST <= half < min(now.shape) / 2 or now.shape != self._grey.shape:
            return False
        centre = tuple((place.state[:2] / pitch).clip(0, 1e4).tolist())
        patch = cv2.getRectSubPix(now, (2 * half + 1,) * 2, centre)
        padded = cv2.copyMakeBorder(self._grey, *[half] * 4, cv2.BORDER_REPLICATE)
        matches = cv2.matchTemplate(padded, patch, cv2.TM_CCOEFF_NORMED)
        near = cv2.circle(np.zeros(matches.shape, np.uint8), tuple(map(round, centre)), PANNED * half, 1, cv2.FILLED)
        _, best, _, at = cv2.minMaxLoc(matches, near)
        return best > SAME and math.dist(pitch * np.array(at), self._place.state[:2]) > self._place.radius
