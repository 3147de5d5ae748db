"""What one hypothesis holds after an image."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .filter import Particles
from .picture import Picture
from .region import Region
from .shape.geometry import as_xy
from .shape.space import Shape
from .window import Window


@dataclass(frozen=True, eq=False)
class Belief:
    particles: Particles
    value: np.ndarray  # (2D,) the strongest mode's state and its rates
    shape: Shape
    precision: np.ndarray | None = None  # (D, D), if the state was refined
    region: Region | None = None  # if the outline is found pixel by pixel

    @property
    def state(self) -> np.ndarray:
        return self.value[: len(self.value) // 2]

    def moved(self, state: np.ndarray) -> Belief:
        """Return a belief that is sure of another state, at rest."""
        value = np.concatenate([state, np.zeros(len(state))])
        return replace(self, particles=Particles.at(value), value=value, precision=None)

    def bounded(self, size: tuple[int, int]) -> Belief:
        """Return this belief kept near an image of this size."""
        cloud = self.particles.moved(self.shape.bounded(self.particles.values, size))
        return Belief(cloud, self.shape.bounded(self.value, size), self.shape, self.precision, self.region)

    def enclosed(self, picture: Picture) -> Region:
        """Return the region of an image that lies within this outline."""
        return Region.within(picture, as_xy(self.shape.outline(self.state)), self.shape.frame(self.state))

    def placed_as(self, other: Belief) -> Belief:
        """Return this belief with another's position, velocity and spread."""
        value, moving = self.value.copy(), [0, 1, len(self.state), len(self.state) + 1]
        value[moving] = other.value[moving]
        return replace(self, value=value, particles=other.particles.moved(other.particles.values + value - other.value))


@dataclass(frozen=True, eq=False)
class Sighting:
    """The target as it was once seen. Optical flow and the search start from one."""

    window: Window
    source: np.ndarray  # (3, 3) from the body's coordinates to the window's pixels
    belief: Belief

    @classmethod
    def of(cls, window: Window, belief: Belief) -> Sighting:
        return cls(window, window.inverse @ belief.shape.frame(belief.state), belief)

    @property
    def radius(self) -> float:
        return self.belief.shape.size(self.belief.state)

    def moved(self, state: np.ndarray) -> Sighting:
        return Sighting(self.window, self.source, self.belief.moved(state))
