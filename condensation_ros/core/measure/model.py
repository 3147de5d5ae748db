"""The interface that measurement models share. Their log-likelihoods add, so a new cue or channel is one more model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..filter.particles import Likelihood, Proposal
from ..shape.place import Place
from ..shape.space import Shape
from .window import Window


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one model makes of one image."""

    log_likelihood: Likelihood  # that the object shows in each state, against its being hidden
    proposals: Sequence[Proposal] = ()  # its peaks
    form: Proposal | None = None  # a further factor, on angle, size and shape, which holds wherever the object is
    shape: Shape | None = None  # the body, with the bends that the image shows
    outline: np.ndarray | None = None  # (POINTS,) x + iy, where that is not the body's
    error: float = 0.0  # radii by which the outline's centre may be off, were the state known


class Model(Protocol):
    """One object's look, as one kind of measurement has it. It replaces its arrays, so a shallow copy is a fork."""

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        """Measure the whole of a window. `hints` are the peaks that coarser models found in it."""

    def fit(self, window: Window, state: np.ndarray) -> Measurement:
        """Measure the window more closely round one state (D,), the best that the models have located together."""

    def level(self, window: Window, state: np.ndarray) -> float:
        """Return the evidence for a state in the window last measured, as a share of what the object usually gives."""

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        """Learn as much as `pace` frames teach from the window last measured, with the object at a place."""


class Usual:
    """The evidence that an object usually gives."""

    RATE = 0.03  # In a frame. It follows the light within a second, but not a passing hand.

    def __init__(self, value: float, least: float, lessons: int = 0) -> None:
        self.value, self.least, self.lessons = max(value, least), least, lessons

    @property
    def settled(self) -> bool:
        """The first frames are too like the taught one to say what is usual."""
        return self.lessons > 10

    def after(self, level: float, pace: float) -> Usual:
        """Return it after a lesson, in which the evidence was the share `level` of it. The first lessons count most."""
        rate = min(max(self.RATE * pace, 1 / (self.lessons + 4)), 1)
        return Usual(self.value * (1 + rate * (level - 1)), self.least, self.lessons + 1)
