"""Look for an unseen target over the whole image, at any size and angle, a bounded share of that in each frame.

Tiles are scanned in turn. The best of their peaks are aligned and become candidates, which the filter then follows
like any other mode until their identity is known.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from ..frame import Frame
from ..measure.alignment import aligned
from ..measure.appearance import Appearance
from ..measure.sighting import Sighting
from ..shape.place import Place
from .scan import ANGLES, Tile, covering, prepare, scan

# In units of about a millisecond: what a frame may spend, and what the steps cost. The core has no clock.
BUDGET, PREPARE, SCAN, POSE, ALIGN = 6.0, 0.6, 1.0, 0.05, 1.8
SIZE_STEP, SIZES = 1.26, 4  # Sizes go this many steps either way.
SMALLEST = 4.0  # Pixels of radius.
NEAR = (0.25, 0.14, 0.12, 0.12)  # Likely changes of angle, log size and shear while hidden.
CHANGE_COST = 0.05  # Correlation that a peak loses for a half turn, or for twice the size.
ALIKE = 0.42  # The correlation after alignment that makes a candidate.
FRESH = 5  # Frames for which a peak waits for its turn.
REFUSALS, REFUSED_WITHIN = 12, 0.35  # Peaks that were last tried, and radii from them within which others give way.
_CHANGES = np.random.default_rng(0).standard_normal((3, 3, 4)) * NEAR
_LIKELY = [[(0, 0, 0, 0), *map(tuple, each), *map(tuple, -each)] for each in _CHANGES]


class Search:
    """One spell of looking for a target."""

    def __init__(self, last: Appearance, taught: Appearance, size: tuple[int, int]) -> None:
        self._looks = {each.sighting: each for each in (last, taught)}
        self._tiles = _tiles(last.sighting, taught.sighting, size)
        self._tile = next(self._tiles)
        self._peaks: list[tuple[float, int, Sighting, Place]] = []
        self._tried: deque[np.ndarray] = deque(maxlen=REFUSALS)
        self._frames = 0

    def run(self, frame: Frame, held: Sequence[Place], rng: np.random.Generator) -> tuple[Appearance, Place] | None:
        """Do a frame's share. Return a candidate apart from the `held` places, and the sighting that it is like."""
        self._frames += 1
        spent = ALIGN
        while spent < BUDGET:
            if poses := self._tile.unprepared():
                prepare(self._tile.sighting, poses[0])
                spent += PREPARE
                continue
            tile, self._tile = self._tile, next(self._tiles)
            spent += SCAN + POSE * len(tile.poses)
            for score, state in scan(tile, frame):
                place = Place(tile.sighting.place.shape, state)
                self._peaks.append((score - _cost(place, tile.sighting), self._frames, tile.sighting, place))
        self._peaks = sorted((each for each in self._peaks if self._frames - each[1] < FRESH), key=lambda each: each[0])
        while self._peaks:
            _, _, sighting, place = self._peaks.pop()
            if self._tried and place.shape.apart(np.array(self._tried), place.state).min() < REFUSED_WITHIN:
                continue
            if not any(each.coincides(place) for each in held):
                self._tried.append(place.state)
                place, likeness = _settled(sighting, place, frame, rng)
                apart = not any(each.coincides(place) for each in held)
                return (self._looks[sighting].fork(), place) if likeness >= ALIKE and apart else None
        if self._tried:
            self._tried.popleft()
        return None


def _cost(place: Place, sighting: Sighting) -> float:
    change = place.state - sighting.place.state
    return CHANGE_COST * ((1 - math.cos(change[2])) / 2 + abs(change[3]) / math.log(2))


def _settled(sighting: Sighting, peak: Place, frame: Frame, rng: np.random.Generator) -> tuple[Place, float]:
    """Align a peak. Many shapes fit themselves turned, after a stretch, so the sighting's own angle is tried too."""
    place, likeness = aligned(sighting, peak, frame, rng)
    if likeness < ALIKE or math.cos(place.state[2] - sighting.place.state[2]) > math.cos(2 * NEAR[0]):
        return place, likeness
    state = np.r_[place.state[:2], sighting.place.state[2], place.state[3], sighting.place.state[4:]]
    both = (place, likeness), aligned(sighting, Place(place.shape, state), frame, rng)
    return max(both, key=lambda each: each[1] - _cost(each[0], sighting))


def _tiles(last: Sighting, taught: Sighting, size: tuple[int, int]) -> Iterator[Tile]:
    """Give tiles without end: in turn, one in a likely pose, and one of those that cover every size and angle."""

    def cycled(plans: Sequence[tuple[Sighting, float, Sequence]]) -> Iterator[Tile]:
        for plan in itertools.cycle(plans):
            yield from covering(*plan, size, last.place.state[:2])

    zoom = last.place.state[3] - taught.place.state[3]
    likely = cycled(
        [
            (last, 0, _LIKELY[0]),
            (taught, zoom, _LIKELY[0]),
            (last, 0, _LIKELY[1]),
            (taught, 0, _LIKELY[0]),
            (last, 0, _LIKELY[2]),
        ]
    )
    steps = sorted(range(-SIZES, SIZES + 1), key=lambda step: abs(step - 0.4))
    steps = [step for step in steps if not step or SMALLEST <= taught.place.radius * SIZE_STEP**step <= 0.6 * min(size)]
    every = cycled([(sighting, step * math.log(SIZE_STEP), ANGLES) for sighting in (taught, last) for step in steps])
    if last is taught:
        return itertools.chain([next(likely)], every)
    return itertools.chain(itertools.islice(likely, 4), itertools.chain.from_iterable(zip(likely, every)))
