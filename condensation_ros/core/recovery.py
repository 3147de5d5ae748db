"""From the search's candidates to new hypotheses: which are worth verifying, and which pass."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from .belief import Sighting
from .modes import ENOUGH, Hypothesis, Place
from .observer import Observation, Observer
from .picture import Picture
from .search import Candidate, Search

CANDIDATES = 2  # Verified in one frame.
GATE = 1.5  # Radii from its prediction within which a target that was just seen may be found.
REFUSALS = 6  # Candidates that failed lately, and so give way to others,
REFUSED_WITHIN = 0.2  # as do any within this many radii of them.


class Recovery:
    """One spell of looking for a target."""

    def __init__(self, observer: Observer, last: Sighting, taught: Sighting, size: tuple[int, int]) -> None:
        self._observer = observer
        self._search = Search(last, taught, size)
        self._refused: deque[np.ndarray] = deque(maxlen=REFUSALS)

    def finds(self, picture: Picture, held: Sequence[Place], coasting: Hypothesis | None) -> Iterator[Observation]:
        """Give this frame's verified candidates, apart from the `held` places and within reach of a `coasting` one."""
        places = list(held)

        def allowed(candidate: Candidate) -> bool:
            state, belief = candidate.state, candidate.sighting.belief
            if coasting:
                reach = GATE + 2 * self._observer.config.motion.speed * coasting.unseen
                if abs(complex(*state[:2]) - coasting.place.centre) > reach * coasting.place.radius:
                    return False
            if self._refused and belief.shape.apart(np.array(self._refused), state).min() < REFUSED_WITHIN:
                return False
            return not Place(belief.moved(state)).among(places)

        candidates = self._search.candidates(picture, coasting.belief.state[:2] if coasting else None, allowed)
        for _ in range(CANDIDATES):
            if (candidate := next(candidates, None)) is None:
                if self._refused:
                    self._refused.popleft()
                return
            found = self._observer.verify(candidate.sighting.belief, candidate.state, picture)
            place = Place(found.measured)
            if found.confidence >= ENOUGH and not place.among(places):
                places.append(place)
                yield found
            else:
                self._refused.append(candidate.state)
