"""A network's features on the scale of one target, so that the product of two says how alike they are."""

from __future__ import annotations

import numpy as np

from .crop import Crop

COMPONENTS = 48  # Principal ones. All the channels do hardly better, and cost three times as much.
QUIET = 0.1  # Of the channels' mean spread. One that hardly varied round the target is not magnified beyond this.


class Embedding:
    """It standardises each channel as it was in the crop in which the target was taught."""

    def __init__(self, crop: Crop) -> None:
        self._mean, spread = crop.features.mean(axis=0), crop.features.std(axis=0)
        scale = crop.emphasis / (spread + QUIET * spread.mean() + np.float32(1e-3))
        points = _unit((crop.features - self._mean) * scale, crop.on_image)
        self._axes = scale[:, None] * np.linalg.eigh(points.T @ points)[1][:, -COMPONENTS:]

    def __call__(self, crop: Crop) -> np.ndarray:
        """Return a unit vector for each of a crop's points (P, C); 0 for those off the image."""
        return _unit(crop.features @ self._axes - self._mean @ self._axes, crop.on_image)


def _unit(points: np.ndarray, visible: np.ndarray) -> np.ndarray:
    return points * (visible / (np.sqrt(np.einsum("pc,pc->p", points, points)) + np.float32(1e-6)))[:, None]
