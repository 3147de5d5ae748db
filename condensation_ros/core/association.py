"""The objects that are followed for one target: when they begin and end, and which of them is the target."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .filter import modes
from .hypothesis import Hypothesis
from .measure.appearance import SUDDEN, WHOLE
from .measure.contour.model import BROAD
from .search.identity import Identity, Look
from .shape.place import TOUCHING, Place

UNLIKELY = 0.03  # A candidate with less of the posterior is a distractor.
INCUMBENT = 1.5  # By which another must outweigh the leader to replace it.
RECALL = 0.08  # Seconds over which a candidate's likeness to the target is averaged.
SHAPE_SHARE, LEEWAY = 0.8, 2.0  # Of a trusted contour in that; log odds by which the look may outdo it.
OWN = 0.3  # The mass of a candidate that may teach what the target is like.
CONTESTED = 0.25  # The mass that a leader keeps, however long it overlaps another target.
CHANGE_COST, FREE_CHANGE = 12.0, 0.2  # Log odds for each unit of change in size and shear, beyond this.
MORPH = 0.15  # A second of absence frees so much more of that, if the outline then fits all round.
LOOKING, GLANCING = 0.09, 0.9  # Seconds between two looks at the target in plain view; if the contour alone follows it.
GONE = 0.15  # Seconds in which a candidate that has left the image loses its mass.
DETAILED = 2.0  # What an unlike look counts for in a newcomer, or a traced body, which has seldom just been blurred.
RECOGNISED = 2.0  # Log odds over which an exact fit stands.
ENOUGH = 3.5  # Log odds. Of several that are all like a target with no history, none wins by more.
RETURNING = 0.5  # Seconds for which a find may change its form to fit, before it is known to be the target.
KNOWN = 1.0  # Seconds in plain view after which a candidate is surely an object, and not a trick of the light.
ECLIPSE = 2.0  # Seconds. Two that have been at one place for longer are one, though they were once seen apart.
RIVAL, RIVAL_MASS = 2.0, 1e-3  # Log-likelihood of a peak that is worth following, and its least share of the mass.
HIDDEN_SHARE = 0.3  # Of a hidden candidate's mass, that counts as "none of these" when something is found.
FOUND_SHARE = 0.5  # Of "none of these", for what the search finds within reach.
LEAPT = (0.5, 2.5)  # Of its mass, for a candidate that has leapt from its prediction; the leaps that halve that.
NEAR = (3.5, 7.0)  # Radii from a likely candidate within which a distractor is followed; and one that is akin.
PATIENCE = (0.8, 3.0)  # Seconds for which a distractor may be hidden; and a likely candidate.


@dataclass(eq=False)
class Candidate:
    """An object that may be the target."""

    hypothesis: Hypothesis
    mass: float  # the chance that it is, by its history
    share: float = 0.0  # likewise, with its present look
    confidence: float = 0.0  # the chance that the target shows at its place
    likeness: float = 0.0  # log odds, by its look lately
    best: float = 0.0  # the most that its likeness has been
    look: Look | None = None  # in this image, if one was taken
    resemblance: float = 0.0  # log odds, by its newest look
    background: float = 0.0  # likewise, by how much of that was there before
    akin: bool = True  # It could be mixed up with the target.
    age: float = 0.0  # seconds
    unlooked: float = 0.0  # seconds since that look
    plain: float = 0.0  # seconds in plain view
    sightings: int = 0
    peer: bool = False  # It was found with no history to go by, so others like it do not count against it.
    claimed: bool = False  # as the target, at some time
    found: bool = False  # by the search
    absence: float = 0.0  # seconds for which the target had then been unseen
    size: float = math.inf  # the log size that the target had last had
    name: object = field(default_factory=object)
    others: dict[object, float] = field(default_factory=dict)  # seconds since it was seen apart from each, by name

    @property
    def place(self) -> Place:
        return self.hypothesis.place

    @property
    def likely(self) -> bool:
        return self.share > UNLIKELY

    @property
    def own(self) -> bool:
        """Whether it has probably been the target for a while, whatever it looks like now."""
        return self.mass > OWN and self.claimed

    @property
    def fits(self) -> bool:
        """Whether its contour lies on an object, be that the target or not."""
        return self.place.exact and (self.likeness > RECOGNISED or self.hypothesis.appearance.level > WHOLE)

    @property
    def returned(self) -> bool:
        """Whether it may be the target, just back from an absence."""
        return self.likely and self.age < min(self.absence, RETURNING)

    @property
    def say(self) -> float:
        """What its likeness counts for in its confidence."""
        return DETAILED if self.likeness < 0 and (self.place.traced is not None or not self.claimed) else 1

    def recognise(self, identity: Identity, interval: float) -> None:
        """Bring its likeness to the target up to date. A contour that is trusted speaks for itself."""
        hypothesis, appearance = self.hypothesis, self.hypothesis.appearance
        self.age, self.plain, self.look = self.age + interval, self.plain + interval * hypothesis.clarity, None
        self.unlooked += interval
        self.others = {name: since + interval for name, since in self.others.items() if since < ECLIPSE}
        likeness, rate = 0.0, -math.expm1(-interval / RECALL)
        if hypothesis.shows:
            period = LOOKING * hypothesis.clarity * self.own if len(hypothesis.seen.measurements) > 1 else GLANCING
            if not self.sightings or self.unlooked > period:
                self.unlooked = 0.0
                self.look = identity.look(hypothesis.seen.window, self.place.state, appearance.region)
                self.akin = identity.akin(self.look)
                self.resemblance, self.background = (
                    identity.likeness(self.look, self.own),
                    identity.background(self.look),
                )
            trust = appearance.contour.breadth if self.place.exact else appearance.contour.trust
            fit = min(appearance.contour.likeness, modes.SUREST)
            likeness = (
                self.resemblance + SHAPE_SHARE * trust**2 * (fit - self.resemblance) + self.background * (not self.peer)
            )
            likeness = min(likeness, fit + LEEWAY) if appearance.contour.trusted else likeness
            likeness = (likeness if self.own else min(likeness, identity.ceiling)) - self._distortion()
            self.sightings += 1
            rate = max(rate, 1 / (self.sightings + 1))
        self.likeness += rate * (likeness - self.likeness)
        self.best = max(self.best, self.likeness)

    def _distortion(self) -> float:
        """Return the log odds that it loses by its change since a sighting: a stretched outline fits many things."""
        known = self.hypothesis.appearance.sighting.place
        if not known.shape.space.affine or (self.own and not self.place.exact):
            return 0.0
        size, *shear = self.place.state[3:6]
        zoom = 0.0 if self.peer else min(abs(size - known.state[3]), abs(size - self.size))
        change = math.hypot(zoom, math.dist(shear, known.state[4:6]))
        # A large outline that has been followed all along has too many normals to go astray so.
        doubt = known.radius < BROAD and self.hypothesis.appearance.sighted < SUDDEN if self.own else self.found
        expected = MORPH * min(self.absence, SUDDEN) * (self.hypothesis.appearance.level > WHOLE)
        return doubt * CHANGE_COST * max(change - FREE_CHANGE - expected, 0)


def weighed(candidates: Sequence[Candidate], interval: float) -> list[Candidate]:
    """Move mass by an image's evidence. The first was, and then is, the leader."""
    if not candidates:
        return []
    touching = {
        (row, column): min(one.plain, other.plain, KNOWN) / KNOWN
        for (row, one), (column, other) in itertools.combinations(enumerate(candidates), 2)
        if one.place.apart(other.place) < TOUCHING
    }
    masses = [
        each.mass * _unleapt(each.hypothesis.leap) * math.exp(-interval / GONE * (not each.hypothesis.present))
        for each in candidates
    ]
    # Peers have no history but their looks. An occluder spoils those, so each is judged as it was at its best.
    alike = [each for each in candidates if each.peer and each.likeness > 1]
    likeness = [min(each.best, ENOUGH) if each in alike and len(alike) > 1 else each.likeness for each in candidates]
    masses = modes.carried(masses, likeness, [each.hypothesis.clarity for each in candidates], touching, interval)
    shares = modes.posterior(masses, likeness)
    chances = modes.posterior(masses, [each.say * odds for each, odds in zip(candidates, likeness)])
    peers = sum(chance for each, chance in zip(candidates, chances) if each.peer)
    for each, mass, share, chance in zip(candidates, masses, shares, chances):
        each.mass, each.share, hypothesis = mass, share, each.hypothesis
        chance = chance / (1 + chance - peers) if each.peer else chance
        # One image of a new object is too little to go by.
        shows = hypothesis.visible * (each.sightings > 1)
        each.confidence = shows * modes.calibrated(chance, hypothesis.clarity, each.claimed)
    return sorted(candidates, key=lambda each: -each.share * (INCUMBENT if each is candidates[0] else 1))


def _unleapt(leap: float) -> float:
    """Return the chance that an object is still the same one, after a leap from its prediction."""
    return LEAPT[0] / (1 + (leap / LEAPT[1]) ** 4) + (1 - LEAPT[0]) / (1 + leap**6)


def contested(leader: Candidate, targets: Sequence[Hypothesis], interval: float) -> None:
    """Take mass from a leader that overlaps another target while either is unclear: they may have changed places."""
    for other in (each for each in targets if leader.place.apart(each.place) < TOUCHING):
        unclear = 1 - min(leader.hypothesis.clarity, other.clarity)
        leader.mass *= 1 + math.expm1(-modes.SWAP * interval * unclear) * max(leader.mass - CONTESTED, 0) / 2


def pruned(candidates: Sequence[Candidate], last: Place, targets: Sequence[Place], coast: float) -> list[Candidate]:
    """Drop those that have long been hidden, and distractors that are far away or are other `targets` themselves."""
    likely = [each.place for each in candidates if each.likely] or [last]

    def wanted(each: Candidate) -> bool:
        if each.likely or (each is candidates[0] and each.hypothesis.shows and each.age > KNOWN):
            return each.hypothesis.hidden < min(max(PATIENCE[1], coast), each.age)
        near = any(
            math.dist(each.place.state[:2], place.state[:2]) < NEAR[each.akin] * place.radius for place in likely
        )
        useful = near and each.background > -RIVAL and not any(place.coincides(each.place) for place in targets)
        return each.hypothesis.hidden < min(PATIENCE[0], each.age / 2) and (useful or each.sightings < 2)

    return list(filter(wanted, candidates))


def rival(leader: Candidate, known: Sequence[Place], rng: np.random.Generator) -> Candidate | None:
    """Split off another peak in the leader's window, with the weight that the leader's particles have there."""
    hypothesis = leader.hypothesis
    if not hypothesis.shows or hypothesis.appearance.contour.trust >= 1:
        return None
    tall = (state for state, height in hypothesis.seen.peaks if height > RIVAL)
    places = (Place(leader.place.shape, np.concatenate([state[:2], leader.place.state[2:]])) for state in tall)
    place = next((place for place in places if all(each.apart(place) > TOUCHING for each in known)), None)
    if place is None:
        return None
    there = place.covers(hypothesis.particles.states)
    mass = leader.mass * min(float(hypothesis.particles.weights @ there) + RIVAL_MASS, 0.5)
    leader.mass -= mass
    split = Hypothesis(place, hypothesis.appearance.fork(), hypothesis.layout).roughened(rng)
    other = Candidate(split, mass, others={leader.name: 0.0})
    leader.others[other.name] = 0.0
    return other


def admitted(candidates: Sequence[Candidate], new: Candidate, reach: float) -> list[Candidate]:
    """Add what the search has found, `reach` times as far away as the target could well have got."""
    share = FOUND_SHARE / (1 + reach**4)
    new.mass = share * (1 - sum(each.mass for each in candidates))
    for each in (each for each in candidates if each.hypothesis.hidden):  # It may be where the hidden one went.
        taken = HIDDEN_SHARE * share * each.mass
        new.mass, each.mass = new.mass + taken, each.mass - taken
    candidates = [*candidates, new]
    if new.peer:  # None has a better claim for having been found first.
        peers = [each for each in candidates if each.likely or each is new]
        total = sum(each.mass for each in peers)
        for each in peers:
            each.mass, each.peer = total / len(peers), True
    return candidates
