"""One target through time: its hypotheses, its status, when it learns, and when it searches."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .appearance import Appearance
from .belief import Belief
from .config import Config
from .dynamics import Dynamics, Step
from .estimate import Estimate, Status
from .geometry import as_xy
from .modes import ENOUGH, GLIMPSED, Hypothesis, Place, normalised, reweighed
from .observer import Observation, Observer
from .picture import Picture
from .region import Region
from .report import report
from .search import Candidate, Search
from .shape import Shape
from .target import Target

CANDIDATES = 2  # Verified in one frame.
CANDIDATE_SPREAD = (0.1, 0.1, 0.1, 0.06)  # Radii, radians and log size: how roughly the search places one.
CANDIDATE_MASS = 1.0
RIVAL_MASS = 0.3
SURE = 0.85  # With this confidence, another peak is not worth a hypothesis.
GATE = 1.5  # Radii from its prediction within which a target that was just seen may be found.
SURVEY = 20  # Frames for which a target with no history is still sought elsewhere, once found.
REFUSALS = 6  # Candidates that failed lately, and so give way to others.
MODE_RATE = 3.0  # Standard deviations a second, along a learned mode with no learned motion.
RIGID, RIGID_BACK, RETRY, YOUNG, DISTINCT, INTACT, ANY = 0.42, 0.5, 5, 20, 0.6, 0.8, 0.2
STEADY, CALM, SHAKEN, DROP, STUDY = 0.8, 2.5, 4.5, 0.2, 6


class Track:
    def __init__(self, key: int, target: Target, config: Config, picture: Picture, shape: Shape, state: np.ndarray):
        """Learn the target's look from an image in which it has this shape and state, and follow it from there."""
        self.key, self.target = key, target
        self._appearance = Appearance(picture, shape, state, config)
        self._observer = Observer(self._appearance, config, np.random.default_rng([config.seed, key]))
        self._taught = self._last = self._appearance.taught
        self._hypotheses = [Hypothesis(Place(self._taught.belief), self._taught)]
        self._rigid_shape, self._since_outline, self._since_texture = shape, 0.0, 0.0
        self._size = picture.size
        self._search: Search | None = None
        self._refused: deque[np.ndarray] = deque(maxlen=REFUSALS)
        self._survey = 0
        self.strength = 1.0  # Recent confidence. Of two targets that claim one object, the stronger keeps it.
        self._frames, self._rigidity = 0, 1.0
        self.configure(config)

    @property
    def status(self) -> Status:
        leader = self._hypotheses[0] if self._hypotheses else None
        if leader is None or not leader.confirmed or leader.unseen > self._config.coast:
            return Status.LOST
        return Status.TRACKING if leader.seen else Status.COASTING

    @property
    def place(self) -> Place | None:
        """Where it is, while TRACKING."""
        return self._hypotheses[0].place if self.status is Status.TRACKING else None

    def configure(self, config: Config) -> None:
        motion, belief = config.motion, self._taught.belief
        space = belief.shape.space
        morphs = np.full(space.size - 4, motion.morph if space.affine else MODE_RATE * motion.morph / 0.4)
        rates = np.r_[motion.speed, motion.speed, motion.turn, motion.morph, morphs]
        dynamics = Dynamics.physical(rates, motion.persistence, motion.order)
        given = motion.given(belief.state)
        if given is None and (learned := self.target.motion):
            if len(learned.mean) > space.size:
                raise ValueError(
                    f"the motion model has {len(learned.mean)} dimensions, and the shape only {space.size}"
                )
            given = Dynamics.from_discrete(learned.a, learned.b, learned.mean, learned.period)
        self._dynamics = dynamics.overridden(given) if given else dynamics
        # Physical motion is in radii; a given A and B are in pixels.
        self._in_radii = np.tile(np.isin(np.arange(space.size), range(len(given.constant) // 2 if given else 0, 2)), 2)
        self._config = self._observer.config = config

    def lose(self, anywhere: bool = False) -> None:
        """Drop every hypothesis, and search the whole image. `anywhere` is for a look learned from a saved view."""
        self._hypotheses, self._search, self._survey, self.strength = [], None, SURVEY, 0.0
        if anywhere:
            state = self._taught.belief.state.copy()
            centre = self._taught.belief.shape.space.centre
            state[:2], state[3] = (centre.real, centre.imag), 0
            self._last = self._taught = self._taught.moved(state)
            self._size = (round(2 * abs(centre)) + 1,) * 2

    def update(self, picture: Picture, interval: float, taken: Sequence[Place] = ()) -> None:
        """Follow the target into an image that is `interval` seconds later. Other targets hold the `taken` places."""
        config = self._config
        if picture.size != self._size:
            self._rescale(picture.size)
        self._frames += 1
        self._since_outline += interval
        self._since_texture += interval
        observations = {each: self._advance(each, picture, interval, taken) for each in self._hypotheses}
        if config.recover or len(observations) > 1:
            self._hypotheses = reweighed(self._hypotheses, config.coast if config.recover else math.inf)
        del self._hypotheses[config.modes :]
        leader = self._hypotheses[0] if self._hypotheses else None
        self.strength += 0.3 * ((leader.confidence if leader else 0) - self.strength)
        if leader and leader.seen:
            self._learn(leader, observations[leader], picture)
            self._survey = max(self._survey - 1, 0)
        if leader and (rival := observations[leader].rival) is not None and GLIMPSED <= leader.confidence < SURE:
            self._adopt(leader.belief.moved(rival), RIVAL_MASS * leader.mass, 0.0)
        if leader and leader.seen and not self._survey:
            self._search = None
        elif (config.recover or not leader) and (self._survey or not leader or leader.misses > 1):
            self._seek(picture, taken)
        normalised(self._hypotheses)

    def estimate(self, stamp: float) -> Estimate:
        return report(self.key, stamp, self.status, self._hypotheses, self._last.belief, self._size, self._config)

    def _advance(
        self, hypothesis: Hypothesis, picture: Picture, interval: float, taken: Sequence[Place]
    ) -> Observation:
        belief, config, observer, appearance = hypothesis.belief, self._config, self._observer, self._appearance
        step = self._dynamics.step(interval).scaled(np.where(self._in_radii, hypothesis.place.radius, 1))
        count = max(config.particles // len(self._hypotheses), 2)
        found = None
        if (
            config.measure.refine
            and hypothesis.confidence >= STEADY
            and hypothesis.surprise < CALM
            and self._rigidity > RIGID
        ):
            found = observer.glance(belief, picture, step, count)
            if found.surprise > SHAKEN or found.confidence < hypothesis.confidence - DROP:
                found = None
            elif self._frames % STUDY == 0:
                found = observer.study(found, picture)
        self.full = found is None
        found = found or observer.look(belief, picture, step, count, hypothesis.sighting)
        if hypothesis is self._hypotheses[0] and appearance.palette:
            found = self._switch(hypothesis, found, picture, step, count)
        place, confidence = Place(found.measured), found.confidence
        if any(place.coincides(other) for other in taken):
            confidence = 0.0
        hypothesis.sighting = found.sighting or hypothesis.sighting
        hypothesis.surprise = (
            found.surprise if math.isinf(hypothesis.surprise) else (hypothesis.surprise + found.surprise) / 2
        )
        if confidence < GLIMPSED and config.recover:
            predicted = found.predicted
            cloud = predicted.particles.moved(belief.shape.bounded(predicted.particles.values, picture.size))
            place, hypothesis.sighting = Place(replace(predicted, particles=cloud)), None
        hypothesis.advance(place, confidence, interval)
        self.debug = found
        return found

    def _switch(self, hypothesis, found, picture, step, count):
        appearance, belief = self._appearance, found.measured
        if belief.region is None:
            self._rigidity += (found.evidence.outline - self._rigidity) * (1 if self._frames == 1 else 0.3)
            if self._rigidity > RIGID or hypothesis.misses > 2:
                return found
            young = self._frames < YOUNG
            if appearance.usual_contrast < (ANY if young else DISTINCT):
                return found
            self._rigid_shape = hypothesis.belief.shape
            if self._frames == 1:
                return self._observer.look(
                    replace(hypothesis.belief, region=appearance.region), picture, step, count, hypothesis.sighting
                )
            region = Region.within(picture, as_xy(belief.shape.outline(belief.state)), belief.shape.frame(belief.state))
            contrast = region.contrast(appearance.palette)
            if contrast < (0.5 if young else INTACT) * appearance.usual_contrast:
                return found
            evidence = replace(found.evidence, outline=contrast, reading=None)
            return replace(
                found,
                measured=replace(belief, region=region, precision=None),
                evidence=evidence,
                confidence=appearance.confidence(evidence),
                surprise=math.inf,
            )
        if self._frames % RETRY == 0:
            rigid = self._verify(replace(belief, shape=self._rigid_shape, region=None), belief.state, picture)
            if rigid.evidence.outline > RIGID_BACK:
                self._rigidity = rigid.evidence.outline
                rigid.measured.value[len(belief.state) :] = belief.value[len(belief.state) :]
                return rigid
        return found

    def _learn(self, leader: Hypothesis, found: Observation, picture: Picture) -> None:
        if found.sighting:
            self._last = found.sighting
            self._appearance.learn_texture(leader.belief, found.evidence, self._since_texture)
            self._since_texture = 0.0
        if self.full or self._frames % 3 == 1:
            self._appearance.learn_outline(picture, leader.belief, found.evidence, self._since_outline)
            self._since_outline = 0.0

    def _seek(self, picture: Picture, taken: Sequence[Place]) -> None:
        """Verify the search's best candidates. While coasting, only those that the target could have reached."""
        self._search = self._search or Search(self._last, self._taught, picture.size)
        leader = self._hypotheses[0] if self.status is Status.COASTING and not self._survey else None
        held = [*taken, *(each.place for each in self._hypotheses if each.confidence >= ENOUGH)]

        def allowed(candidate: Candidate) -> bool:
            state, shape = candidate.state, candidate.sighting.belief.shape
            centre = complex(*state[:2])
            if leader and abs(centre - leader.place.centre) > leader.place.radius * (
                GATE + 2 * self._config.motion.speed * leader.unseen
            ):
                return False
            place = Place(candidate.sighting.belief.moved(state))
            refused = self._refused and shape.apart(np.array(self._refused), state).min() < 0.2
            return not refused and not any(place.coincides(other) for other in held)

        candidates = self._search.candidates(picture, leader.belief.state[:2] if leader else None, allowed)
        tried = 0
        for tried, candidate in zip(range(1, CANDIDATES + 1), candidates):
            found = self._verify(candidate.sighting.belief, candidate.state, picture)
            place = Place(found.measured)
            if found.confidence >= ENOUGH and not any(place.coincides(other) for other in held):
                held.append(place)
                strongest = max((each.mass for each in self._hypotheses), default=1.0)
                self._adopt(found.measured, CANDIDATE_MASS * strongest * 0.99, found.confidence)
            else:
                self._refused.append(candidate.state)
        if tried < CANDIDATES and self._refused:
            self._refused.popleft()

    def _verify(self, belief: Belief, state: np.ndarray, picture: Picture) -> Observation:
        """Run the filter from a rough state, with no time passing."""
        spread = np.full(2 * len(state), 1e-6)
        spread[:4] = CANDIDATE_SPREAD
        spread[:2] *= belief.shape.size(state)
        spread[4 : len(state)] = 0.06 if belief.shape.space.affine else 0.7
        return self._observer.look(belief.moved(state), picture, Step.scatter(spread), self._config.particles, None)

    def _adopt(self, belief: Belief, mass: float, confidence: float) -> None:
        if len(self._hypotheses) >= self._config.modes and confidence > self._hypotheses[-1].confidence + 0.3:
            self._hypotheses.pop()
        if len(self._hypotheses) < self._config.modes:
            self._hypotheses.append(Hypothesis(Place(belief), None, mass, confidence, confirmed=False))

    def _rescale(self, size: tuple[int, int]) -> None:
        """Take a new image size for the same view, as when a camera's binning changes."""
        ratios = np.divide(size, self._size)
        for each in self._hypotheses:
            state = each.belief.state.copy()
            state[:2] = (state[:2] + 0.5) * ratios - 0.5
            state[3] += np.log(ratios).mean()
            each.place = Place(each.belief.moved(state))
            each.sighting = None
        if self._hypotheses:
            self._last = self._last.moved(self._hypotheses[0].belief.state)
        self._size, self._search = size, None
