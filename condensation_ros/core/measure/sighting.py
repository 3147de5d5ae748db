"""The target as it was once seen, in the coarse features that the search compares."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from ..shape.place import Place
from .features import CHANNELS, DIRECTIONS, features
from .region.votes import Votes, palette_bins
from .window import Window

SLOPE_WEIGHT, BRIGHTNESS_WEIGHT, COLOUR_WEIGHT = 0.5, 0.5, 1.0  # Light changes brightness, and the rest far less.
COLOUR = 7  # The plane that tells how much a cell has the target's colours.


@dataclass(frozen=True, eq=False)
class Sighting:
    pixels: np.ndarray  # a window's
    source: np.ndarray  # (3, 3) from the body's coordinates to those pixels
    place: Place
    colours: Votes | None  # as they then were
    prepared: dict = field(default_factory=dict)  # what the search has worked out from it

    @classmethod
    def of(cls, window: Window, place: Place, colours: Votes | None) -> Sighting:
        source = window.to_pixels @ place.shape.frame(place.state)
        return cls(window.pixels, source, Place(place.shape, place.state), colours)

    def planes(self, pixels: np.ndarray) -> np.ndarray:
        """Return (rows, columns, 8) for BGR pixels: the slopes' first two harmonics and their sum, and colour."""
        found = features(pixels)
        planes = (found.reshape(-1, CHANNELS) @ _PROJECTION).reshape(*found.shape[:2], -1)
        if self.colours:
            coarse = cv2.resize(pixels, found.shape[1::-1], interpolation=cv2.INTER_AREA)
            planes[..., COLOUR] = COLOUR_WEIGHT * np.tanh(
                np.maximum(self.colours.odds.take(palette_bins(coarse)), 0) / 2
            )
        return planes


def _projection() -> np.ndarray:
    angles, matrix = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS, np.zeros((CHANNELS, 8), np.float32)
    matrix[:DIRECTIONS, :4] = SLOPE_WEIGHT * np.transpose(
        [wave(k * angles) for k in (1, 2) for wave in (np.cos, np.sin)]
    )
    matrix[DIRECTIONS, 4], matrix[DIRECTIONS + 1, 5] = 1, BRIGHTNESS_WEIGHT
    matrix[DIRECTIONS + 2 :, 6] = BRIGHTNESS_WEIGHT / 2, -BRIGHTNESS_WEIGHT / 2
    return matrix


_PROJECTION = _projection()
