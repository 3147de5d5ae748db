"""From the search's candidates to new hypotheses. The work comes in steps of about the cost of one full look."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .alignment import aligned
from .belief import Belief, Sighting
from .modes import Hypothesis, Place
from .observer import Observation, Observer
from .picture import Picture
from .scenery import Scenery
from .search import Search

GATE = 1.5  # Radii from its prediction within which a target that was just seen may be found.
REFUSALS = 4  # Searches for which a failed candidate gives way to others,
REFUSED_WITHIN = 0.2  # as do any within this many radii of it.
PROMISING = 0.4  # From this level of evidence a candidate is tried again from where it settled,
TRIES, BETTER = 2, 0.03  # until so many tries running have not bettered it by this much,
PLAIN = 0.92  # or it reaches this level.
FOUND = 0.62  # The level that then makes it a hypothesis.
CHANGE_COST, MOST_NEEDED = 0.5, 0.8


@dataclass(frozen=True, eq=False)
class _Lead:
    belief: Belief
    level: float = 0.0
    tries: int = TRIES


class Recovery:
    """One spell of looking for a target."""

    def __init__(
        self, observer: Observer, last: Sighting, taught: Sighting, size: tuple[int, int], scenery: Scenery | None
    ) -> None:
        self._observer, self._last, self._scenery = observer, last, scenery
        self._search = Search(last, taught, size)
        self._refused: deque[np.ndarray] = deque(maxlen=REFUSALS)
        self._lead: _Lead | None = None

    def step(self, picture: Picture, held: Sequence[Place], coasting: Hypothesis | None) -> Observation | None:
        """Search, or verify what the search found: apart from the `held` places, and in reach of a `coasting` one."""
        if (lead := self._lead) is None:
            self._lead = self._find(picture, held, coasting)
            return None
        found = self._observer.verify(lead.belief, picture)
        level, place, self._lead = (
            self._observer.appearance.level(found.evidence, strict=True),
            Place(found.measured),
            None,
        )
        if max(level, lead.level) < PROMISING or place.among(held):
            return None
        if level > lead.level + BETTER and level < PLAIN:
            self._lead = _Lead(found.measured, level)
        elif lead.tries > 1 and level < PLAIN:
            self._lead = _Lead(
                found.measured if level > lead.level - BETTER else lead.belief, lead.level, lead.tries - 1
            )
        elif level >= max(self._needed(found.measured), lead.level - 2 * BETTER) and not (
            self._scenery and self._scenery.shows(picture, place)
        ):
            return found
        return None

    def _needed(self, belief: Belief) -> float:
        """A lookalike can be scaled and sheared to fit. So the more a candidate differs from the last sighting, the more it must show."""
        if self._scenery is None:
            return FOUND
        change = (belief.state - self._last.belief.state)[3 : 6 if belief.shape.space.affine else 4]
        return min(FOUND + CHANGE_COST * float(np.linalg.norm(change)), MOST_NEEDED)

    def _find(self, picture: Picture, held: Sequence[Place], coasting: Hypothesis | None) -> _Lead | None:
        for sighting, belief in self._search.candidates(picture, coasting.belief.state[:2] if coasting else None):
            if coasting:
                reach = GATE + 2 * self._observer.config.motion.speed * coasting.unseen
                if abs(complex(*belief.state[:2]) - coasting.place.centre) > reach * coasting.place.radius:
                    continue
            if self._refused and belief.shape.apart(np.array(self._refused), belief.state).min() < REFUSED_WITHIN:
                continue
            if not Place(belief).among(held):
                self._refused.append(belief.state)
                return _Lead(aligned(sighting, belief, picture, self._observer.rng))
        if self._refused:
            self._refused.popleft()
        return None
