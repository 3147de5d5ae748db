"""A target's dynamics: given as A and B, or else learned, or else from the physical settings."""

from __future__ import annotations

import numpy as np

from .belief import Belief
from .config import MotionConfig
from .dynamics import Dynamics, Step
from .target import MotionModel

MODE_RATE = 10.0  # Times motion.morph: standard deviations a second along a learned mode with no learned motion.


class Motion:
    def __init__(self, config: MotionConfig, learned: MotionModel | None, first: Belief) -> None:
        space = first.shape.space
        morphs = np.full(space.size - 4, config.morph * (1 if space.affine else MODE_RATE))
        rates = np.r_[config.speed, config.speed, config.turn, config.morph, morphs]
        self._dynamics = Dynamics.physical(rates, config.persistence, config.order)
        given = config.given(first.state)
        if given is None and learned:
            if len(learned.mean) > space.size:
                raise ValueError(f"the motion model has {len(learned.mean)} dimensions, and the shape {space.size}")
            given = Dynamics.from_discrete(learned.a, learned.b, learned.mean, learned.period)
        if given:
            self._dynamics = self._dynamics.overridden(given)
        # Physical motion is in radii; a given A and B are in pixels.
        self._in_radii = np.tile(np.isin(np.arange(space.size), range(len(given.constant) // 2 if given else 0, 2)), 2)

    def step(self, interval: float, radius: float) -> Step:
        """Return the step over an interval in seconds, for a target with this radius in pixels."""
        return self._dynamics.step(interval).scaled(np.where(self._in_radii, radius, 1))
