"""Random surfaces for generated scenes."""

from collections.abc import Sequence

import cv2
import numpy as np


def mottle(rng: np.random.Generator, size: tuple[int, int], grain: float, octaves: int = 3) -> np.ndarray:
    """Return cloudy float32 noise (height, width) of about unit spread, with blobs `grain` pixels wide and finer."""
    total = np.zeros(size[::-1], np.float32)
    for octave in range(octaves):
        cells = [int(side * 2**octave / grain) + 2 for side in size[::-1]]
        total += 0.6**octave * cv2.resize(rng.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)
    return total


def tinted(colour: Sequence[float] | np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Return BGR uint8: one colour, or an image, times a gain (height, width)."""
    return np.clip(np.asarray(colour) * gain[..., None] + 0.5, 0, 255).astype(np.uint8)


def cloth(
    rng: np.random.Generator, size: tuple[int, int], colour: Sequence[float] | np.ndarray, contrast: float = 0.08
) -> np.ndarray:
    """Return a mottled BGR surface of one colour."""
    return tinted(colour, 1 + contrast * mottle(rng, size, 14))
