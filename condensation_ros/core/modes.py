"""A target's hypotheses, each a small filter of its own with a share of the posterior.

Plain resampling lets all but one mode die within a few frames, as a sharp likelihood makes much of tiny
differences. So each mode keeps its own particles, and masses move only while one mode's evidence is in doubt.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .belief import Belief, Sighting

SEEN = 0.5  # Confidence from which a hypothesis is TRACKING.
GLIMPSED = 0.25  # From here up its measurement is followed; below, it is only predicted.
GLIMPSE_TIME = 0.33  # While glimpsed, time to LOST passes this much as fast.
ENOUGH = 0.7  # More confidence than this wins no mass.
MASS_RATE = 6.0  # Log mass that a frame's whole confidence is worth.
LEAST_MASS = 0.02  # Of a hypothesis that is at least glimpsed.
PATIENCE = (3, 10)  # Frames for which a lesser hypothesis may go unseen; and a known other object.
DISTINCT = 5  # Frames seen beside the leader, after which a hypothesis is known to be another object.
COINCIDE = 0.15  # Radii: the mean distance within which two outlines are on one object.
OVERLAP, LIKE_SIZE = 0.7, 0.6  # Radii between centres, and the ratio of sizes.
PASSING = 2.0  # Radii a second, one against the other: the overlap will end well within a second.


@dataclass(frozen=True, eq=False)
class Place:
    """An outline that some hypothesis holds."""

    belief: Belief

    @cached_property
    def outline(self) -> np.ndarray:
        return self.belief.shape.outline(self.belief.state)

    @cached_property
    def centre(self) -> complex:
        return complex(self.outline.mean())

    @cached_property
    def radius(self) -> float:
        return self.belief.shape.size(self.belief.state)

    @property
    def velocity(self) -> complex:
        return complex(*self.belief.value[len(self.belief.state) :][:2])

    def overlaps(self, other: Place) -> bool:
        """Tell whether two outlines of like size lie so far over each other that their edges may be mixed up."""
        large = max(self.radius, other.radius)
        return abs(self.centre - other.centre) < OVERLAP * large and min(self.radius, other.radius) > LIKE_SIZE * large

    def passes(self, other: Place) -> bool:
        return self.overlaps(other) and abs(self.velocity - other.velocity) > PASSING * max(self.radius, other.radius)

    def among(self, others: Sequence[Place]) -> bool:
        return any(self.coincides(other) for other in others)

    def coincides(self, other: Place) -> bool:
        radius = min(self.radius, other.radius)
        if abs(self.centre - other.centre) > 0.7 * radius:
            return False
        # Outlines found pixel by pixel differ more on the same object.
        limit = COINCIDE * radius * (2 if self.belief.region or other.belief.region else 1)
        pairs = ((self.outline, other.outline), (other.outline, self.outline))
        return all(np.abs(a[::8, None] - b[::2]).min(axis=1).mean() < limit for a, b in pairs)


@dataclass(eq=False)
class Hypothesis:
    place: Place
    sighting: Sighting | None = None  # the newest, while optical flow can start from it
    mass: float = 1.0
    confidence: float = 1.0
    confirmed: bool = True  # A candidate is not believed until a second frame shows it too.
    unseen: float = 0.0  # seconds
    misses: int = 0  # frames running
    surprise: float = math.inf  # lately, in samples
    age: float = math.inf  # frames since the search found it
    home: np.ndarray | None = None  # the pose that learned motion swings about
    passing: bool = False  # holding course while another target crosses
    undamping: float = 1.0  # from its rates, which the dynamics damp, to the velocity that is reported
    beside: int = 0  # frames seen at once with the leader

    @property
    def belief(self) -> Belief:
        return self.place.belief

    @property
    def seen(self) -> bool:
        return self.confirmed and self.confidence >= SEEN

    def advance(self, place: Place, confidence: float, surprise: float, interval: float, passing: bool = False) -> None:
        self.surprise = surprise if math.isinf(self.surprise) else (self.surprise + surprise) / 2
        self.confirmed |= confidence >= SEEN and (self.confidence >= SEEN or confidence >= ENOUGH)
        self.place, self.confidence = place, confidence
        self.age, self.passing = self.age + 1, passing
        self.misses = 0 if self.seen else self.misses + 1
        self.unseen = 0 if self.seen else self.unseen + interval * (GLIMPSE_TIME if confidence >= GLIMPSED else 1)


def reweighed(hypotheses: Sequence[Hypothesis], coast: float) -> list[Hypothesis]:
    """Move mass by this frame's evidence, merge, and drop the unsupported. The first was, and then is, the leader."""
    if not hypotheses:
        return []
    leader = hypotheses[0]
    for each in hypotheses:
        each.beside += each is not leader and each.seen and leader.seen
        # A known lookalike gains nothing from the leader being hidden.
        evidence = min(each.confidence, leader.confidence) if each.beside >= DISTINCT else each.confidence
        each.mass *= math.exp(MASS_RATE * (min(evidence, ENOUGH) - ENOUGH))
    kept: list[Hypothesis] = []
    for each in sorted(hypotheses, key=lambda each: (not each.confirmed, -each.mass)):
        supported = each.unseen <= coast if each is leader else each.misses < _patience(each)
        if twin := next((other for other in kept if other.place.coincides(each.place)), None):
            twin.mass += each.mass
        elif supported:
            kept.append(each)
    return normalised(kept)


def _patience(lesser: Hypothesis) -> int:
    """Return the frames for which a lesser hypothesis may go unseen. A known other object gets longer."""
    return 1 if not lesser.confirmed else PATIENCE[lesser.beside >= DISTINCT]


def normalised(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    for floor in (LEAST_MASS, 0):
        total = sum(each.mass for each in hypotheses)
        for each in hypotheses:
            each.mass = max(each.mass / total, floor if each.confirmed and each.confidence >= GLIMPSED else 1e-9)
    return hypotheses
