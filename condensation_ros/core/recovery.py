"""From the search's candidates to new hypotheses, in small steps, so that each frame does a bounded share."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Sequence

import numpy as np

from .belief import Belief, Sighting
from .modes import Hypothesis, Place
from .observer import Observation, Observer
from .picture import Picture
from .scenery import Scenery
from .search import Search

BUDGET = 3.9  # Of the target's own tracking frames.
# About what each step costs, in glances. The core has no clock, so that runs repeat.
LOOK, SEARCH, ALIGN, PREPARE, COAST = 2.5, 1.28, 1.4, 0.7, 0.5
GATE = 1.5  # Radii from its prediction within which a target that was just seen may be found.
REFUSALS = 6  # Searches for which a failed candidate gives way to others,
REFUSED_WITHIN = 0.2  # as do any within this many radii of it.
PEAKS = 2  # Of one search's peaks, this many may fail before the next search.
ALIKE = 0.5  # The correlation after alignment that is worth verifying.
PROMISING = 0.45  # From this level of evidence a candidate is tried again from where it settled,
BETTER = 0.03  # until a try does not better it by this much,
PLAIN = 0.9  # or it is believed. With no recent sighting, it is tried up to this level.
WHOLE = 0.8  # Below this level, a candidate of unknown size may be only a part of the target.
PATIENCE = 60  # Frames for which such a one is refused unless its colours fill it.
FOUND = 0.5  # The level that makes it a hypothesis.
BLIND_FOUND = 0.6  # Likewise, with no recent sighting to compare with.
CHANGE_COST, MOST_NEEDED = 0.8, 0.76  # More, for each unit of change in log size and shear; but no more than this.


class Recovery:
    """One spell of looking for a target: it gives each frame its share of a hunt's steps."""

    def __init__(
        self, observer: Observer, last: Sighting, taught: Sighting, size: tuple[int, int], scenery: Scenery | None
    ) -> None:
        self._budget = BUDGET * (1 if observer.appearance.crisp and not last.belief.region else LOOK)
        # The steps refer to their hunt. If it held them too, its images would wait for the garbage collector.
        self._hunt = _Hunt(observer, last, taught, size, scenery)
        self._steps, self._next_cost = self._hunt.steps(), 0.0

    def run(
        self, picture: Picture, held: Sequence[Place], coasting: Hypothesis | None, looked: Sequence[bool]
    ) -> list[Observation]:
        """Return what this frame's share finds: apart from the `held` places, and in reach of a `coasting` one.

        `looked` tells for each hypothesis whether it has cost this frame a look, or only a glance.
        """
        self._hunt.enter(picture, held, coasting)
        spent = sum(LOOK if each else 1 for each in looked) or (COAST if coasting else 0)
        while spent + self._next_cost <= self._budget * max(len(looked), 1):
            spent += self._next_cost
            self._next_cost = next(self._steps)
        return self._hunt.found


class _Hunt:
    def __init__(
        self, observer: Observer, last: Sighting, taught: Sighting, size: tuple[int, int], scenery: Scenery | None
    ) -> None:
        self.found: list[Observation] = []  # in this frame
        self._observer, self._scenery = observer, scenery
        self._known = np.array([last.belief.state, taught.belief.state])
        self._search = Search(observer.appearance.cues, last, taught, size, recent=scenery is not None)
        self._frames = 0
        self._refused: deque[np.ndarray] = deque(maxlen=REFUSALS)

    def enter(self, picture: Picture, held: Sequence[Place], coasting: Hypothesis | None) -> None:
        """Go on in a new frame."""
        self._picture, self._held, self._coasting, self.found = picture, list(held), coasting, []
        self._frames += 1

    def steps(self) -> Generator[float, None, None]:
        """Search, align and verify without end. The cost of each step is yielded before it is taken."""
        while True:
            job = self._search.next_job(self._coasting.belief.state[:2] if self._coasting else None)
            for pose in self._search.unprepared(job):
                yield PREPARE
                self._search.prepare(job, pose)
            yield SEARCH
            candidates = iter(list(self._search.candidates(job, self._picture)))
            failures = 0
            while failures < PEAKS and (belief := self._first_allowed(candidates)):
                yield ALIGN
                belief, likeness = self._observer.align(job.sighting, belief, self._picture)
                found = (yield from self._verify(belief)) if likeness >= ALIKE else None
                if found and not self._scenery:
                    found = yield from self._realigned(found, job.sighting)
                if found and self._believed(found):
                    self._held.append(Place(found.measured))
                    self.found.append(found)
                else:
                    failures += 1

    def _first_allowed(self, candidates: Iterable[Belief]) -> Belief | None:
        for belief in candidates:
            if coasting := self._coasting:
                reach = GATE + 2 * self._observer.config.motion.speed * coasting.unseen
                if abs(complex(*belief.state[:2]) - coasting.place.centre) > reach * coasting.place.radius:
                    continue
            if self._refused and belief.shape.apart(np.array(self._refused), belief.state).min() < REFUSED_WITHIN:
                continue
            if not any(map(Place(belief).overlaps, self._held)):
                self._refused.append(belief.state)
                return belief
        if self._refused:
            self._refused.popleft()
        return None

    def _verify(self, belief: Belief) -> Generator[float, None, Observation | None]:
        """Run the filter on a candidate until it settles. Return its last observation, unless that is worthless."""
        best, improving = 0.0, True
        while improving and best < (self._needed(belief) if self._scenery else PLAIN):
            yield LOOK
            found = self._observer.verify(belief, self._picture)
            level = self._level(found)
            if max(level, best) < PROMISING or any(map(Place(found.measured).overlaps, self._held)):
                return None
            improving = level > best + BETTER
            belief, best = found.measured, max(level, best)
        return found if level >= best - 2 * BETTER else None

    def _realigned(self, found: Observation, sighting: Sighting) -> Generator[float, None, Observation]:
        """Align again while that helps. A target's corner matches a far larger outline, which must shrink by steps."""
        while self._level(found) < WHOLE:
            yield ALIGN
            belief, _ = self._observer.align(sighting, found.measured, self._picture)
            other = yield from self._verify(belief)
            if not other or self._level(other) < self._level(found) + BETTER:
                break
            found = other
        return found

    def _level(self, found: Observation) -> float:
        return self._observer.appearance.level(found.evidence, strict=True)

    def _believed(self, found: Observation) -> bool:
        if self._level(found) < self._needed(found.measured):
            return False
        if self._scenery:
            return not self._scenery.shows(self._picture, Place(found.measured))
        # A poor fit may be the best there is, in another light. That is known once the likely sizes have been tried.
        whole = self._level(found) >= WHOLE or self._observer.appearance.fills(self._picture, found.measured)
        return whole or self._frames > PATIENCE

    def _needed(self, belief: Belief) -> float:
        """A lookalike can be scaled and sheared to fit, so a candidate that has changed more must show more."""
        if self._scenery is None:
            return BLIND_FOUND
        changes = (belief.state - self._known)[:, 3 : 6 if belief.shape.space.affine else 4]
        return min(FOUND + CHANGE_COST * float(np.linalg.norm(changes, axis=1).min()), MOST_NEEDED)
