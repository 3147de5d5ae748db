"""The object as a surface in a depth image.

Its outline lies on a step down to what is behind it. A nearer surface is an occluder, and says nothing either way.
Its size in metres lasts, so its range says how large it must look.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..filter.particles import Proposal
from ..frame import Frame
from ..picture import as_pairs
from ..pose.surface import Samples, Surface
from ..shape.geometry import as_xy, filled
from ..shape.place import Place
from .model import Measurement, Usual
from .window import CELLS, Window

WEIGHT, HIDDEN = 40.0, 0.25  # Log-likelihood for a step all round; the share of the usual that is as likely as hidden.
FAINTEST = 0.1  # A sign on a wall has no step. Less than this is not asked for.
ABSENT, PRESENT = 150.0, 0.3  # Log-likelihood lost where none of the body has its depth; the share that loses nothing.
SURROUND = 5  # Cells, of which the band round the body is half.
SIZE_ERROR, SIZE_LEEWAY = 0.05, 0.25  # Log size: how well range tells it; and what turning and bending may change.
SIZE_RATE, HABIT_RATE = 0.02, 0.1  # In a frame, at which its size in metres and its silhouette are learned.
OWN, BEHIND, COVERED = 3.0, -8.0, 8.0  # A pixel's log odds: at its depth; behind that; hidden, and within the body.
LIMB = 0.1  # Log depth beyond its own over which those last two take hold: a limb may reach out so far.
SAMPLED = 32  # Cells across the samples from which its range is followed.
_SQUARE = np.ones((SURROUND, SURROUND), np.uint8)


class Depth:
    """It has no say until it has been shown the object in an image with depth."""

    def __init__(self, window: Window) -> None:
        self.surface: Surface | None = None
        self._confirmed: Surface | None = None
        self._whole = window.state
        self._newest: list[Surface] = []  # The target's last surface. Forks share this.
        self.settle(window, Place(window.shape, window.state), True)

    def fork(self) -> Depth:
        """A look that was stored long ago is sought at the range at which the target was last seen."""
        fork = copy.copy(self)
        fork.surface = self._newest[0] if self.surface and self._newest else self.surface
        return fork

    @property
    def covered(self) -> bool:
        """Whether something nearer hid a part of it, where it was last seen. That would be learned as its look."""
        return self.surface is not None and self.surface.cover < 0

    def hides(self, window: Window, points: np.ndarray) -> np.ndarray:
        """Tell which points (H, W), as x + iy, show something nearer than the object."""
        assert self.surface and window.frame.depth
        return window.frame.depth.logs(as_pairs(points)) < self.surface.expected(window.frame.time)[0]

    def held(self, state: np.ndarray) -> np.ndarray:
        """Return a state (D,) with the shape that the object had when it last showed whole, and that size in metres."""
        assert self.surface
        return np.r_[state[:3], self._whole[3] - self.surface.middle, self._whole[4:]]

    def reads(self, window: Window) -> bool:
        return self.surface is not None and window.frame.depth is not None

    def saw(self, frame: Frame) -> bool:
        return self.surface is not None and self.surface.time == frame.time

    def confirms(self, window: Window, place: Place) -> bool:
        """Tell whether the object's surface fills enough of a place, at a range that suits its size there.

        It costs a fraction of `locate`, for when another model already knows the place.
        """
        samples = _samples(window, place)
        surface = self._followed(window, place, samples)
        if surface is None:
            return not len(samples.inside)
        own = np.count_nonzero(surface.holds(samples.inside)) > PRESENT * len(samples.inside)
        suits = abs(place.state[3] + surface.middle - self._size) < SIZE_LEEWAY
        self._confirmed = surface if own and suits else None
        return self._confirmed is not None

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        assert self.surface
        self._band, self._confirmed = self.surface.expected(window.frame.time, self._size - window.state[3]), None
        own, behind, before = (window.pooled(each.astype(np.float32)) for each in self._sorted(window, window.places))
        body, band = _shares(self._habit), _shares(cv2.dilate(self._silhouette, _SQUARE) - self._silhouette)
        self._table = table = _slid(own - behind, (body - band) / 2)
        known = _slid(own + behind + before, body)
        lacking = np.maximum(known - _slid(own, body) / PRESENT, 0)
        hidden = HIDDEN * self._usual.value * (self._usual.value > FAINTEST)
        scores = WEIGHT * (table - hidden * known) - ABSENT * lacking
        size, leeway = self._size - sum(self._band) / 2, SIZE_LEEWAY + (self._band[1] - self._band[0]) / 2

        def log_likelihood(states: np.ndarray) -> np.ndarray:
            misfit = np.maximum(np.abs(states[:, 3] - size) - leeway, 0) / SIZE_ERROR
            return window.at(scores, states) - np.minimum(misfit**2, ABSENT)

        self._located = Measurement(log_likelihood, window.peaks(table, int(self._usual.value > FAINTEST)))
        return self._located

    def fit(self, window: Window, state: np.ndarray) -> Measurement:
        """Say how large the object must look at the range that it has."""
        surface = self._followed(window, Place(window.shape, state))
        if surface is None:
            return self._located
        mean, precision = state.copy(), np.zeros((len(state),) * 2)
        mean[3], precision[3, 3] = self._size - surface.middle, SIZE_ERROR**-2
        return replace(self._located, form=Proposal(mean, precision))

    def votes(self, window: Window, place: Place, places: np.ndarray) -> np.ndarray:
        """Return the log odds that the pixels of an upright patch, at places (H, W, 2), lie within the outline.

        Behind an occluder the outline goes on as the body does, so that its centre stays the object's.
        """
        assert window.frame.depth
        logs, (low, high) = window.frame.depth.logs(places), self._band
        own = (logs >= low) & (logs <= high)
        behind, before = (np.minimum(np.fmax(each * (1 / LIMB), 0), 1) for each in (logs - high, low - logs))
        body = filled((as_xy(place.outline) - places[0, 0]) / (places[1, 1] - places[0, 0]), own.shape)
        step = min(self._usual.value, 1)
        return (OWN * step * own + BEHIND * behind + COVERED * before * (2 * body - 1)).astype(np.float32)

    def level(self, window: Window, state: np.ndarray) -> float:
        if self._usual.value <= FAINTEST:
            return 1.0
        return float(window.at(self._table, state[None])[0]) / self._usual.value

    def settle(self, window: Window, place: Place, sure: bool) -> None:
        """Follow the range in each image in which the object shows. Only what is `sure`ly the target starts it."""
        if self.reads(window):
            fresh = self._confirmed and self._confirmed.time == window.frame.time
            if surface := self._confirmed if fresh else self._followed(window, place):
                self.surface = surface
                self._newest[:] = [surface] if sure else self._newest
                self._whole = self._whole if self.covered else _in_metres(place, surface)
        elif window.frame.depth and sure:
            self.surface = Surface.found(_samples(window, place), window.frame.time)
            if self.surface:
                self._silhouette, self._habit, self._size = self._lesson(window, place)
                self._usual, self._whole = Usual(1, FAINTEST), _in_metres(place, self.surface)
                self.locate(window, ())
                self._usual = Usual(self.level(window, place.state), FAINTEST)

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        if not self.saw(window.frame):
            return
        silhouette, habit, size = self._lesson(window, place)
        self._usual = self._usual.after(float(window.at(self._table, place.state[None])[0]) / self._usual.value, pace)
        self._silhouette = self._silhouette + HABIT_RATE * pace * (silhouette - self._silhouette)
        self._habit = self._habit + HABIT_RATE * pace * (habit - self._habit)
        self._size += SIZE_RATE * pace * (size - self._size)

    def _lesson(self, window: Window, place: Place) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the cells within the outline, those of them that are not a gap, and the log of size times range."""
        assert self.surface
        self._band, inside = self.surface.expected(self.surface.time), window.covered(place.outline)
        solid = inside * ~self._sorted(window, window.places)[1]
        silhouette, habit = (window.upright(window.pooled(each), place.state) for each in (inside, solid))
        return silhouette, habit, place.state[3] + self.surface.middle

    def _followed(self, window: Window, place: Place, samples: Samples | None = None) -> Surface | None:
        assert self.surface
        samples = samples or _samples(window, place)
        return self.surface.followed(samples, window.frame.time, self._size - place.state[3])

    def _sorted(self, window: Window, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Tell which places (H, W, 2) are at the object's depth, behind it, and before it. Holes are none of these."""
        assert window.frame.depth
        logs, (low, high) = window.frame.depth.logs(places), self._band
        return (logs >= low) & (logs <= high), logs > high, logs < low


def _in_metres(place: Place, surface: Surface) -> np.ndarray:
    """Return the state (D,) that a body would have at a range of one metre."""
    state = place.state.copy()
    state[3] += surface.middle
    return state


def _samples(window: Window, place: Place) -> Samples:
    assert window.frame.depth
    return Samples(window.frame.depth, place.outline[::3], place.shape.space.closed, SAMPLED)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() + 1e-6)


def _slid(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sum of cells under weights (CELLS, CELLS), with their middle on each cell in turn."""
    return cv2.filter2D(cells, -1, weights, anchor=(CELLS // 2,) * 2, borderType=cv2.BORDER_REPLICATE)
