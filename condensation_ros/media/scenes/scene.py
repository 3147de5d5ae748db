"""A generated video with exact truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from .painting import Layer

WIDTH, HEIGHT = 640, 480
PERIOD = 1 / 30
SENSOR_NOISE = 3.0  # Grey levels, one standard deviation.
NOISE_OFFSETS = 1 << 18  # Each frame reads one stored run of noise from its own offset.


@dataclass(frozen=True, eq=False)
class Scene:
    """Frames, in any order, and the true outlines in them. The same seed gives the same pixels."""

    seed: int
    backdrop: Callable[[], np.ndarray]  # Called once, at the first frame: truth alone needs no painting.
    layers: Sequence[Layer]  # Back to front.
    paths: Sequence[np.ndarray]  # Each (T, K, 2): a true outline in every frame, the target's first.
    closed: bool = True
    hidden: np.ndarray | None = None  # (T,): the share of the target's outline behind an occluder, if there is one.
    period: float = PERIOD

    @property
    def length(self) -> int:
        """The number of frames."""
        return len(self.paths[0])

    def outlines(self, index: int) -> list[np.ndarray]:
        """Return the true outlines (K, 2), hidden or not, the target first. Point k is the same point in each frame."""
        return [path[index] for path in self.paths]

    def frame(self, index: int) -> np.ndarray:
        """Return frame `index` as BGR uint8."""
        if not 0 <= index < self.length:
            raise IndexError(f"the scene has frames 0 to {self.length - 1}, not {index}")
        image = self._backdrop.copy()
        for layer in self.layers:
            layer.paint(image, index)
        start = np.random.default_rng([self.seed, index]).integers(NOISE_OFFSETS)
        noise = _noise_bank()[start : start + image.size].reshape(image.shape)
        return cv2.addWeighted(image, 1, noise, 1, -128, dst=image)

    @cached_property
    def _backdrop(self) -> np.ndarray:
        return self.backdrop()


@cache
def _noise_bank() -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal(WIDTH * HEIGHT * 3 + NOISE_OFFSETS, dtype=np.float32)
    return np.round(128 + SENSOR_NOISE * noise).astype(np.uint8)
