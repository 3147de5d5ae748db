"""A target's dynamics: given as A and B, or else learned, or else from the physical settings."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .belief import Belief
from .config import MotionConfig
from .dynamics import Dynamics, Step
from .modes import Hypothesis
from .target import MotionModel

MODE_RATE = 10.0  # Times motion.morph: standard deviations a second along a learned mode with no learned motion.
SETTLING = 4.0  # Seconds over which a hypothesis's poses are averaged, to stand for the learned mean.
LEARNED_SHAKE = 0.5  # Of the physical settings' wander, which learned motion keeps.


class Motion:
    def __init__(self, config: MotionConfig, learned: MotionModel | None, first: Belief) -> None:
        space = first.shape.space
        morphs = np.full(space.size - 4, config.morph * (1 if space.affine else MODE_RATE))
        rates = np.r_[config.speed, config.speed, config.turn, config.morph, morphs]
        self._dynamics = Dynamics.physical(rates, config.persistence, config.order)
        given = config.given(first.state)
        self._mean = learned.mean[:4] if learned and given is None else None
        if given is None and learned:
            if len(learned.mean) > space.size:
                raise ValueError(f"the motion model has {len(learned.mean)} dimensions, and the shape {space.size}")
            given = Dynamics.from_discrete(learned.a, learned.b, learned.mean, learned.period)
            # Smooth training outlines would leave no room to make good an error of measurement.
            in_pixels = np.r_[rates[:2] * first.shape.size(first.state), rates[2:]]
            given = given.shaken(LEARNED_SHAKE * in_pixels[: len(learned.mean)])
        if given:
            self._dynamics = self._dynamics.overridden(given)
        # Physical motion is in radii; a given A and B are in pixels.
        self._in_radii = np.tile(np.isin(np.arange(space.size), range(len(given.constant) // 2 if given else 0, 2)), 2)

    def step(self, interval: float, hypothesis: Hypothesis) -> Step:
        """Return a hypothesis's step over an interval in seconds."""
        step = self._dynamics.step(interval).scaled(np.where(self._in_radii, hypothesis.place.radius, 1))
        if self._mean is None:
            return step
        # A learned pose swings about a mean, but the object need not be where it was in training.
        pose = hypothesis.belief.state[: len(self._mean)]
        home = pose if hypothesis.home is None else hypothesis.home
        hypothesis.home = home + min(interval / SETTLING, 1) * (pose - home)
        shift = np.pad(hypothesis.home - self._mean, (0, len(step.offset) - len(pose)))
        return replace(step, offset=step.offset + shift - step.transition @ shift)
