"""One target through time: its hypotheses, its status, when it learns, and when it searches."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .appearance import Appearance
from .config import Config
from .dynamics import Dynamics, Step
from .estimate import Estimate, Status
from .filter import Particles
from .geometry import as_xy
from .modes import ENOUGH, GLIMPSED, Hypothesis, Place, normalised, reweighed
from .observer import Belief, Observation, Observer
from .picture import Picture
from .region import Region
from .report import report
from .search import Candidate, Search, Sighting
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
RIGID,RIGID_MEM,RIGID_BACK,RETRY=.3,60,.6,5


class Track:
    def __init__(self, key: int, target: Target, config: Config, picture: Picture, shape: Shape, state: np.ndarray):
        """Learn the target's look from an image in which it has this shape and state, and follow it from there."""
        self.key, self.target = key, target
        self._appearance = Appearance(picture, shape, state, config)
        self._observer = Observer(self._appearance, config, np.random.default_rng([config.seed, key]))
        value = np.concatenate([state, np.zeros(len(state))])
        belief = Belief(Particles.at(value), value, shape, self._appearance.first)
        self._taught = self._last = Sighting.of(self._appearance.first, belief)
        self._hypotheses = [Hypothesis(Place(belief))]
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
                raise ValueError(f"the motion model has {len(learned.mean)} dimensions, and the shape only {space.size}")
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
        observations = {each: self._advance(each, picture, interval, taken) for each in self._hypotheses}
        if config.recover or len(observations) > 1:
            self._hypotheses = reweighed(self._hypotheses, config.coast if config.recover else math.inf)
        del self._hypotheses[config.modes :]
        leader = self._hypotheses[0] if self._hypotheses else None
        self.strength += 0.3 * ((leader.confidence if leader else 0) - self.strength)
        if leader and leader.seen:
            self._learn(leader, observations[leader], picture, interval)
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

    def _advance(self, hypothesis: Hypothesis, picture: Picture, interval: float, taken: Sequence[Place]) -> Observation:
        belief = hypothesis.belief
        step = self._dynamics.step(interval).scaled(np.where(self._in_radii, hypothesis.place.radius, 1))
        found = self._observer.observe(belief, picture, step, max(self._config.particles // len(self._hypotheses), 2))
        place, confidence = Place(found.measured), found.confidence
        if any(place.coincides(other) for other in taken):
            place, confidence = Place(found.predicted), 0.0
        elif confidence < GLIMPSED and self._config.recover:
            place = Place(found.predicted)
        hypothesis.advance(place, confidence, interval)
        self.debug = found
        return found

    def _learn(self, leader: Hypothesis, found: Observation, picture: Picture, interval: float) -> None:
        appearance, belief = self._appearance, leader.belief
        appearance.learn(found.evidence, interval)
        self._last = Sighting.of(belief.window or appearance.window(picture, belief.shape, belief.state), belief)
        self._frames += 1
        if belief.region is None:
            self._rigid_shape = belief.shape
            self._rigidity += (found.evidence.contour - self._rigidity) / min(self._frames, RIGID_MEM)
            if appearance.palette and self._rigidity < RIGID:
                region = Region.within(picture, as_xy(leader.place.outline))
                leader.place = Place(replace(belief, region=region, anchor=belief.shape.frame(belief.state), precision=None))
        elif self._frames % RETRY == 0:
            rigid = self._verify(replace(belief, shape=self._rigid_shape, region=None), belief.state, picture)
            if rigid.evidence.contour > RIGID_BACK:
                leader.place, self._rigidity = Place(rigid.measured), RIGID_BACK

    def _seek(self, picture: Picture, taken: Sequence[Place]) -> None:
        """Verify the search's best candidates. While coasting, only those that the target could have reached."""
        self._search = self._search or Search(self._last, self._taught, picture.size)
        leader = self._hypotheses[0] if self.status is Status.COASTING and not self._survey else None
        held = [*taken, *(each.place for each in self._hypotheses if each.confidence >= ENOUGH)]

        def allowed(candidate: Candidate) -> bool:
            state, shape = candidate.state, candidate.sighting.belief.shape
            centre = complex(*state[:2])
            if leader and abs(centre - leader.place.centre) > leader.place.radius * (GATE + 2 * self._config.motion.speed * leader.unseen):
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
        moved = replace(belief.moved(state), window=None)
        moved.value[len(state) :] = 0
        return self._observer.observe(moved, picture, Step.scatter(spread), self._config.particles)

    def _adopt(self, belief: Belief, mass: float, confidence: float) -> None:
        if len(self._hypotheses) >= self._config.modes and confidence > self._hypotheses[-1].confidence + 0.3:
            self._hypotheses.pop()
        if len(self._hypotheses) < self._config.modes:
            self._hypotheses.append(Hypothesis(Place(belief), mass, confidence, confirmed=False))

    def _rescale(self, size: tuple[int, int]) -> None:
        """Take a new image size for the same view, as when a camera's binning changes."""
        ratios = np.divide(size, self._size)
        for each in self._hypotheses:
            state = each.belief.state.copy()
            state[:2] = (state[:2] + 0.5) * ratios - 0.5
            state[3] += np.log(ratios).mean()
            each.place = Place(replace(each.belief.moved(state), window=None))
        if self._hypotheses:
            self._last = self._last.moved(self._hypotheses[0].belief.state)
        self._size, self._search = size, None
