"""A target's dynamics: given as A and B, or else learned, or else from the physical settings.

Each particle moves in one of a few classes, from steady to darting. Those in the class that the target is in
predict it best and multiply, so the filter finds the target's speed for itself.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..config import MotionConfig
from ..shape.space import Shape
from ..target import MotionModel
from .dynamics import Dynamics, MixedStep, Step


class MotionClass(NamedTuple):
    push: float  # how much its velocity changes, against what the settings say
    shake: float  # likewise, its position apart from that
    turning: float  # likewise, its angle and shape
    lasting: bool  # its velocity does not die away
    rebound: tuple[float, float]  # what becomes of its velocity, across and down
    entered: float  # the chance that a particle of another class switches to it, in a frame


CLASSES = (
    MotionClass(1.0, 1.0, 1.0, False, (1, 1), 0.06),  # as the settings say
    MotionClass(0.3, 0.5, 0.5, True, (1, 1), 0.12),  # steady
    MotionClass(6.0, 3.0, 2.5, True, (1, 1), 0.02),  # agile
    MotionClass(30.0, 25.0, 8.0, False, (1, 1), 0.005),  # darting
    MotionClass(10.0, 6.0, 2.5, True, (1, -0.6), 0.01),  # off a floor
    MotionClass(10.0, 6.0, 2.5, True, (-0.6, 1), 0.005),  # off a wall
)
FRAME = 1 / 30  # Seconds. Rates "in a frame" are for frames this far apart.
SMALLEST = 12.0  # Pixels of radius. Smaller things move no slower across the image.
MODE_RATE = 10.0  # Times motion.morph: standard deviations a second along a learned mode with no learned motion.
SETTLING = 4.0  # Seconds over which poses are averaged, to stand for the learned mean.
LEARNED_SHAKE = 0.5  # Of the physical settings' wander, which learned motion keeps.


class Motion:
    def __init__(self, config: MotionConfig, learned: MotionModel | None, shape: Shape, first: np.ndarray) -> None:
        """`first` is the state (D,) in which the target was taught."""
        space = shape.space
        morphs = np.full(space.size - 4, config.morph * (1 if space.affine else MODE_RATE))
        rates = np.r_[config.speed, config.speed, config.turn, config.morph, morphs]
        given = config.given(first)
        self._mean = learned.mean[:4] if learned and given is None else None
        if given is None and learned:
            if len(learned.mean) > space.size:
                raise ValueError(f"the motion model has {len(learned.mean)} dimensions, and the shape {space.size}")
            given = Dynamics.from_discrete(learned.a, learned.b, learned.mean, learned.period)
            # Smooth training outlines would leave no room to make good an error of measurement.
            in_pixels = np.r_[rates[:2] * shape.size(first), rates[2:]]
            given = given.shaken(LEARNED_SHAKE * in_pixels[: len(learned.mean)])
        self._step = _mixed(tuple(rates), config.persistence, config.order, config.jolts, given)
        # Physical motion is in radii; a given A and B are in pixels.
        in_radii = np.tile(np.arange(space.size) < 2, (len(CLASSES) if config.jolts else 1, 2))
        in_radii[0] &= np.tile(np.arange(space.size) >= (len(given.constant) // 2 if given else 0), 2)
        self._in_radii = in_radii[..., None]

    def step(self, interval: float, radius: float, home: np.ndarray, camera: np.ndarray | None = None) -> MixedStep:
        """Return the step over an interval in seconds, for a target of a radius in pixels.

        `home` is its average pose (4,) lately. `camera` (2, 2) is the velocity that the camera's motion gave the
        background there, in pixels a second: over the last interval, and over this one.
        """
        step = self._step(float(f"{interval:.3g}"))  # Stamps jitter, so intervals alike to three digits share a step.
        offsets, size = step.offsets.copy(), step.offsets.shape[1] // 2
        if self._mean is not None:  # A learned pose swings about a mean, but not where the object was in training.
            shift = np.pad(home[: len(self._mean)] - self._mean, (0, 2 * size - len(self._mean)))
            offsets[0] += shift - step.transitions[0] @ shift
        if camera is not None:  # What keeps its velocity is the motion against the background.
            carried = offsets[1:3]
            carried -= step.transitions[1:3, :, size : size + 2] @ camera[0]
            carried[:, :2] += camera[1] * interval
            carried[:, size : size + 2] += camera[1]
        noises = step.noises * np.where(self._in_radii, max(radius, SMALLEST), 1)
        return MixedStep(step.transitions, offsets, noises, step.switches)


@lru_cache(maxsize=16)
def _mixed(
    rates: tuple[float, ...], persistence: float, order: int, jolts: bool, given: Dynamics | None
) -> Callable[[float], MixedStep]:
    """Return the function from an interval to its step. Targets with the same settings share it."""
    classes, size = CLASSES if jolts else CLASSES[:1], len(rates)
    placing = np.arange(size) < 2
    dynamics = [
        Dynamics.physical(
            np.where(placing, each.push, each.turning) * rates,
            persistence,
            order,
            np.where(placing, each.shake, each.turning) * rates,
            placing * each.lasting,
        )
        for each in classes
    ]
    if given:
        dynamics[0] = dynamics[0].overridden(given)
    entered = np.array([each.entered for each in classes])
    staying = np.array([each.rebound == (1, 1) for each in classes])

    @lru_cache(maxsize=64)
    def step(interval: float) -> MixedStep:
        steps = []
        for each, plain in zip(classes, (each.step(interval) for each in dynamics)):
            rebound = np.r_[np.ones(size), each.rebound, np.ones(size - 2)]
            steps.append(Step(plain.transition * rebound, plain.offset, plain.noise))
        switches = np.tile(-np.expm1(-entered.sum() * interval / FRAME) * entered / entered.sum(), (len(classes), 1))
        # A bounce is over at once, and leaves the target agile.
        switches[np.arange(len(classes)), np.where(staying, np.arange(len(classes)), 2)] += 1 - switches[0].sum()
        return MixedStep.of(steps, switches)

    return step
