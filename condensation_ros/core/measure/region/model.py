"""The object as a patch of pixels that differ from those round it: in colour, and from the background."""

from __future__ import annotations

import cmath
import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ...filter.particles import Proposal
from ...frame import Frame
from ...picture import inverted, mapped
from ...scenery import UNKNOWN
from ...shape.geometry import area, as_complex, as_xy
from ...shape.place import Place
from ..learned.model import Learned
from ..model import Measurement, Usual
from ..window import CELLS, Window
from .segmentation import Patch, Segmentation
from .votes import BINS, Votes, palette_bins

WEIGHT, HIDDEN = 32.0, 0.35  # Log-likelihood for a perfect contrast; the share of the usual that is as if hidden.
SURROUND, SURROUND_WEIGHT = 7, 0.7  # Cells, of which the band round the body is half; what it counts for.
HABIT_RATE = 0.1  # In a frame, at which the silhouette that is sought follows the outline.
FAINTEST = 0.1  # The least contrast that counts as usual.
ANCHOR = 0.3  # The taught colours' lasting share.
RARE = (1e-4, 2e-3)  # Share of the pixels under which a colour says little; and a change from the background.
SHADOWED = 0.8  # The most log odds that a change gives a traced pixel: the object's shadow changes too.
TAKEN = -5.0  # Log odds for a pixel that is on another object, and off this one's body.
TRACEABLE, TRACING = ((32, 0), (14, 0.56)), 0.85  # Pixels of radius, with contrast, to start; the share to go on.
FRAGMENT = 0.25  # Of the body's area. Less is a piece of an object that is too faint to trace.
MOVED = 0.01  # Share of the pixels that the object is taken to change, before its background has been seen.
POSE_ERRORS = (0.12, 0.12)  # Of a traced outline's centre in radii, and its angle, at a perfect contrast.
SIZE_ERROR = (0.045, 3.3)  # Likewise of its log size, and at least so many pixels of its radius.
ERROR = 0.4  # Radii by which its centre errs.
LIKE_SIZE, ELONGATED = 0.4, 0.08  # Log size within which a blob may be the body; the elongation that tells its angle.
TURNED = 0.25  # Radians. A blob at a nearer angle suggests nothing new.
_CHANGES = np.digitize(np.arange(256), [4, 8, 13, 20, 30, 45, 70, UNKNOWN]).astype(np.uint8)


class Region:
    guide: Callable[[Window, Place, np.ndarray], np.ndarray] | None = None  # Further log odds for pixels at places.
    learned: Learned | None = None  # A network, while it has a say.

    def __init__(self, window: Window) -> None:
        place = Place(window.shape, window.state)
        self.colours = Votes(BINS, RARE[0], ANCHOR)
        self._changes = Votes(int(_CHANGES[UNKNOWN]), RARE[1], prior=MOVED)
        self._habit, self._bins = window.filled(place.outline), _bins(window.frame, window.pixels, window.places)
        self._learn(window, place, 1.0)
        self._usual = Usual(1, FAINTEST)
        self.locate(window, ())
        self._usual = Usual(self.level(window, place.state), FAINTEST)
        self._last: Segmentation | None = Segmentation.within(window.frame, place)

    def fork(self) -> Region:
        fork = copy.copy(self)
        fork._last = None
        return fork

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        self._bins = _bins(window.frame, window.pixels, window.places)
        advice = self.learned.odds(window, hints) if self.learned else 0
        self._belonging = belonging = 1 / (1 + np.exp(-self._odds(*self._bins) - advice))
        cells, hidden = window.pooled(belonging) * window.on_image, HIDDEN * self._usual.value
        table = cv2.filter2D(cells, -1, self._kernel, anchor=self._anchor, borderType=cv2.BORDER_REPLICATE)
        table -= (1 - SURROUND_WEIGHT) * cv2.mean(cells)[0]  # What is all alike shows no object.
        self._table = table
        self._located = Measurement(lambda states: WEIGHT * (window.at(table, states) - hidden), window.peaks(table, 1))
        return self._located

    def traceable(self, radius: float) -> bool:
        """Tell whether a traced outline would be nearer than the taught one. Faint thin limbs would be lost."""
        slack = TRACING if self._last else 1.0
        return any(radius > slack * least and self._usual.value > slack * contrast for least, contrast in TRACEABLE)

    def fit(self, window: Window, state: np.ndarray) -> Measurement:
        """Trace the outline pixel by pixel, and say which pose would lay the body on it."""
        frame, place = window.frame, Place(window.shape, state)
        before = self._last or Segmentation.within(frame, place)

        def odds(patch: Patch) -> np.ndarray:
            votes = self._odds(patch.bins, _changes(frame, patch.places), SHADOWED)
            votes += self.colours.stark.take(patch.bins)
            for other in window.neighbours:
                theirs = patch.filled(as_xy(other.outline)) > patch.filled(as_xy(place.outline))
                votes[cv2.dilate(theirs.view(np.uint8), None) > 0] = TAKEN
            return votes + self.guide(window, place, patch.places) if self.guide else votes

        self._traced = before.followed(frame, place, odds, self.learned.votes if self.learned else None)
        outline = self._traced.outline
        if area(outline) < FRAGMENT * area(as_xy(place.outline)):
            return replace(self._located, error=ERROR)
        mean, sureness = _Blob.of(as_xy(place.outline)).onto(_Blob.of(outline), state)
        errors = (*POSE_ERRORS, max(SIZE_ERROR[0], SIZE_ERROR[1] / place.radius))
        centre, angle, size = ((self._usual.value / error) ** 2 for error in errors)
        precision = [*[centre / place.radius**2] * 2, angle * sureness, size, *[0] * (len(state) - 4)]
        return replace(self._located, form=Proposal(mean, np.diag(precision)), outline=as_complex(outline), error=ERROR)

    def level(self, window: Window, state: np.ndarray) -> float:
        return float(window.at(self._table, state[None])[0]) / self._usual.value

    @property
    def pixels(self) -> tuple[np.ndarray, np.ndarray] | None:
        """If the last outline was traced: each pixel's belonging in a patch, and the matrix from that to the image."""
        return (self._last.belonging, self._last.patch.frame) if self._last else None

    def settle(self, place: Place) -> None:
        """Keep the traced outline for the next image to start from, if the filter has taken it."""
        self._last = None if place.traced is None else replace(self._traced, frame=place.shape.frame(place.state))

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        self._usual = self._usual.after(self.level(window, place.state), pace)
        self._learn(window, place, pace)

    def belonging(self, frame: Frame, pixels: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the chance that each of an image's pixels (H, W, 3), read at places (H, W, 2), is the object's."""
        return 1 / (1 + np.exp(-self._odds(*_bins(frame, pixels, places))))

    def suggestion(self, window: Window) -> np.ndarray | None:
        """Return the state that lays the body along the nearest like blob in the last window, if at another angle."""
        body, to_image = _Blob.of(as_xy(window.shape.outline(window.state))), inverted(window.to_pixels)
        found = cv2.findContours((self._belonging > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        blobs = (_Blob.of(mapped(to_image, each[:, 0])) for each in sorted(found, key=cv2.contourArea)[-3:])
        like = [each for each in blobs if abs(each.size - body.size) < LIKE_SIZE]
        if not like:
            return None
        state, sureness = body.onto(min(like, key=lambda each: math.dist(each.centre, body.centre)), window.state)
        state[3] = window.state[3]  # A smaller blob may be what an occluder leaves.
        return state if sureness > ELONGATED and abs(state[2] - window.state[2]) > TURNED else None

    def _odds(self, colours: np.ndarray, changes: np.ndarray, most: float = np.inf) -> np.ndarray:
        by_change = np.zeros(256, np.float32)  # An unknown background says nothing.
        np.minimum(self._changes.odds, most, out=by_change[: len(self._changes.odds)])
        return self.colours.odds.take(colours) + cv2.LUT(changes, by_change)

    def _learn(self, window: Window, place: Place, pace: float) -> None:
        inside, (colours, changes) = window.covered(place.outline), self._bins
        on_image = cv2.resize(window.on_image, inside.shape, interpolation=cv2.INTER_NEAREST) > 0
        self.colours = self.colours.after(colours, inside, on_image, pace)
        self._changes = self._changes.after(changes, inside, on_image & (changes < _CHANGES[UNKNOWN]), pace)
        seen = window.upright(window.pooled(inside), place.state)
        self._habit = habit = self._habit + HABIT_RATE * pace * (seen - self._habit)
        band = cv2.dilate(habit, np.ones((SURROUND, SURROUND), np.uint8)) - habit
        kernel = habit / (habit.sum() + 1e-6) - SURROUND_WEIGHT * band / (band.sum() + 1e-6)
        significant = habit + band > 0.05 * habit.max()
        significant[CELLS // 2, CELLS // 2] = True
        x, y, width, height = cv2.boundingRect(significant.view(np.uint8))
        self._kernel, self._anchor = kernel[y : y + height, x : x + width].copy(), (CELLS // 2 - x, CELLS // 2 - y)


def _bins(frame: Frame, pixels: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return palette_bins(pixels), _changes(frame, places)


def _changes(frame: Frame, places: np.ndarray) -> np.ndarray:
    return cv2.LUT(frame.surveyed().change(places), _CHANGES)


class _Blob(NamedTuple):
    centre: np.ndarray  # (2,)
    size: float  # the log of its area's root
    axis: complex  # its elongation, from 0 to 1, at twice the angle of its long axis

    @classmethod
    def of(cls, outline: np.ndarray) -> _Blob:
        m = cv2.moments(outline.astype(np.float32))
        if m["m00"] < 1e-3:
            return cls(outline.mean(axis=0), 0.0, 0j)
        axis = complex(m["mu20"] - m["mu02"], 2 * m["mu11"]) / (m["mu20"] + m["mu02"] + 1e-9)
        return cls(np.array([m["m10"], m["m01"]]) / m["m00"], math.log(m["m00"]) / 2, axis)

    def onto(self, other: _Blob, state: np.ndarray) -> tuple[np.ndarray, float]:
        """Return this blob's state (D,) changed so as to lay it on another, and how sure the angle is, up to 1."""
        turn, moved = other.axis * self.axis.conjugate(), state.copy()
        moved[:4] += *(other.centre - self.centre), cmath.phase(turn) / 2, other.size - self.size
        return moved, abs(turn)
