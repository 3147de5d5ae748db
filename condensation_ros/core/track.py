"""One target through time: its hypotheses, its status, when it learns, and when it searches."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .appearance import Appearance
from .attention import LATELY, Attention
from .belief import Belief
from .config import Config
from .estimate import Estimate, Status
from .modes import ENOUGH, GLIMPSED, SEEN, Hypothesis, Place, normalised, reweighed
from .motion import Motion
from .observer import Observation, Observer
from .picture import Picture
from .recovery import Recovery
from .report import report
from .scenery import Scenery
from .shape.space import Shape
from .target import Target

FOUND_MASS, RIVAL_MASS = 0.99, 0.3  # Of the leader's, for a verified candidate and for another peak of its own.
SURE = 0.85  # With this confidence, another peak is not worth a hypothesis.
OUSTING = 0.3  # A candidate with this much more confidence replaces the weakest hypothesis.
SURVEY = 45  # Frames for which a target with no history is still sought elsewhere, once found.
STRENGTH_RATE = 0.3  # In a frame. One bad frame does not lose a target its object.
GUIDED = 0.1  # Learned motion keeps a fit from straying, so it is followed down to this confidence.
WHOLE = 0.9  # With less confidence, or less of it on the image, a sighting is no guide for the search.
DOMINANT = 0.6  # A leader with less mass is one of several equally likely objects.
SCENERY = 12  # Frames between two copies of what else is in view.


class Track:
    def __init__(self, key: int, target: Target, config: Config, picture: Picture, shape: Shape, state: np.ndarray):
        """Learn the target's look from an image in which it has this shape and state, and follow it from there."""
        self.key, self.target = key, target
        self.strength = 1.0  # Recent confidence. Of two targets that claim one object, the stronger keeps it.
        self._appearance = Appearance(picture, shape, state, config)
        self._observer = Observer(self._appearance, config, np.random.default_rng([config.seed, key]))
        self._attention = Attention(self._observer)
        self._taught = self._last = self._appearance.taught
        self._hypotheses = [Hypothesis(Place(self._taught.belief), self._taught)]
        self._size: tuple[int, int] | None = picture.size
        self._recovery: Recovery | None = None
        self._scenery: Scenery | None = Scenery(picture, self._hypotheses[0].place)
        self._followed = GUIDED if target.motion else GLIMPSED
        self._frames = self._survey = 0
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

    @property
    def course(self) -> Place | None:
        """Where it is, while TRACKING, just hidden after that, or passing another target."""
        if self.status is not Status.COASTING:
            return self.place
        leader = self._hypotheses[0]
        return leader.place if leader.passing or leader.misses <= LATELY < self._frames - leader.misses else None

    def configure(self, config: Config) -> None:
        self._motion = Motion(config.motion, self.target.motion, self._taught.belief)
        self._config = self._observer.config = config

    def lose(self, saved: bool = False) -> None:
        """Drop every hypothesis, and search the whole image. `saved` is for a look learned from a stored view."""
        self._hypotheses, self._scenery, self._survey, self.strength = [], None, SURVEY, 0.0
        self._recovery = None
        if saved:
            state, space = self._taught.belief.state.copy(), self._taught.belief.shape.space
            state[:2] = space.centre.real, space.centre.imag
            state[3] += math.log(
                np.ptp(self.target.outline, axis=0).max() / np.ptp(self.target.views[0].outline, axis=0).max()
            )
            self._last = self._taught = self._taught.moved(state)
            self._size = None

    def update(self, picture: Picture, interval: float, taken: Sequence[Place] = ()) -> None:
        """Follow the target into an image that is `interval` seconds later. Other targets hold the `taken` places."""
        config = self._config
        if self._size and picture.size != self._size:
            self._rescale(np.divide(picture.size, self._size))
        self._size = picture.size
        self._frames += 1
        self._attention.enter(interval)
        if self._takes_turns() and self._frames % 2:
            self._coast(picture, interval)
            self._seek(picture, taken, [])
            normalised(self._hypotheses)
            return
        observations = {each: self._advance(each, picture, interval, taken) for each in self._hypotheses}
        if config.recover or len(observations) > 1:
            self._hypotheses = reweighed(self._hypotheses, config.coast if config.recover else math.inf)
        del self._hypotheses[config.modes :]
        leader = self._hypotheses[0] if self._hypotheses else None
        self.strength += STRENGTH_RATE * ((leader.confidence if leader else 0) - self.strength)
        if leader and leader.seen:
            # Equally likely objects teach in turn, or the look would come to fit one alone.
            alike = [each for each in self._hypotheses if each.seen and (each is leader or leader.mass < DOMINANT)]
            teacher = alike[self._observer.rng.integers(len(alike))] if len(alike) > 1 else leader
            self._learn(teacher, observations[teacher], picture)
            self._survey = max(self._survey - 1, 0)
        if leader and (rival := observations[leader].rival) is not None and GLIMPSED <= leader.confidence < SURE:
            self._adopt(leader.belief.moved(rival), RIVAL_MASS, 0.0)
        if leader and leader.seen and not self._survey:
            self._recovery = None
        elif not leader or (config.recover and (self._survey or leader.misses > 1)):
            self._seek(picture, taken, [each.looked for each in observations.values()])
        normalised(self._hypotheses)

    def pass_by(self, picture: Picture, interval: float) -> None:
        """Hold course while another target crosses. Either one's edges would pass for the other's, and swap them."""
        self._coast(picture, interval, passing=True)

    def estimate(self, stamp: float) -> Estimate:
        return report(self.key, stamp, self.status, self._hypotheses, self._last.belief, self._size, self._config)

    def _takes_turns(self) -> bool:
        """While nothing is seen, a look and the search would together cost too much of a crisp target's frames."""
        if len(self._hypotheses) != 1 or not (self._recovery and self._appearance.crisp):
            return False
        return self._hypotheses[0].confidence < self._followed and not self._hypotheses[0].belief.region

    def _coast(self, picture: Picture, interval: float, passing: bool = False) -> None:
        leader = self._hypotheses[0]
        step = self._motion.step(interval, leader)
        belief = self._observer.predict(leader.belief, step.undamped(interval) if passing else step, picture)
        leader.advance(Place(belief), 0.0, math.inf, interval, passing)
        leader.sighting, self._hypotheses = None, normalised([leader])

    def _advance(
        self, hypothesis: Hypothesis, picture: Picture, interval: float, taken: Sequence[Place]
    ) -> Observation:
        step = self._motion.step(interval, hypothesis)
        count = max(self._config.particles // len(self._hypotheses), 2)
        found = self._attention.observe(hypothesis, picture, step, count, leads=hypothesis is self._hypotheses[0])
        hypothesis.undamping = step.undamping(interval) if found.measured.precision is not None else 1.0
        place = Place(found.measured)
        claimed = place.among(taken) or (not hypothesis.seen and any(map(place.overlaps, taken)))
        confidence = 0.0 if claimed else found.confidence
        if found.measured.region and hypothesis.misses > LATELY:
            # A region that drifts finds some patch of the right colours, so it must show as much as a search's find.
            confidence = min(confidence, max(self._appearance.level(found.evidence, strict=True), GLIMPSED))
        hypothesis.sighting = found.sighting or hypothesis.sighting
        if confidence < self._followed and self._config.recover:
            place, hypothesis.sighting = Place(found.predicted.bounded(picture.size)), None
        elif confidence < SEEN and self._config.recover and not (found.measured.region or self.target.motion):
            # A glimpse would distort a shape that no learned motion holds.
            place = Place(found.predicted.placed_as(found.measured))
        hypothesis.advance(place, confidence, found.surprise, interval)
        return found

    def _learn(self, seen: Hypothesis, found: Observation, picture: Picture) -> None:
        if self._frames % SCENERY == 2 and seen.confidence >= SURE and seen.mass >= SURE and not self._survey:
            self._scenery = Scenery(picture, seen.place)
        if found.sighting and min(seen.confidence, found.evidence.visible) >= WHOLE:
            self._last = found.sighting
        self._attention.learn(seen, found, picture)

    def _seek(self, picture: Picture, taken: Sequence[Place], looked: Sequence[bool]) -> None:
        self._recovery = self._recovery or Recovery(
            self._observer, self._last, self._taught, picture.size, self._scenery
        )
        coasting = self._hypotheses[0] if self.status is Status.COASTING and not self._survey else None
        held = [*taken, *(each.place for each in self._hypotheses if each.confidence >= ENOUGH)]
        for found in self._recovery.run(picture, held, coasting, looked):
            self._adopt(found.measured, FOUND_MASS, found.confidence)

    def _adopt(self, belief: Belief, share: float, confidence: float) -> None:
        hypotheses = self._hypotheses
        mass = share * max((each.mass for each in hypotheses), default=1.0)
        if len(hypotheses) >= self._config.modes and confidence > hypotheses[-1].confidence + OUSTING:
            hypotheses.pop()
        if len(hypotheses) < self._config.modes:
            hypotheses.append(
                Hypothesis(Place(belief), None, mass, confidence, confirmed=False, age=0 if confidence else math.inf)
            )

    def _rescale(self, ratios: np.ndarray) -> None:
        """Take a new image size for the same view, as when a camera's binning changes."""

        def rescaled(belief: Belief) -> np.ndarray:
            state = belief.state.copy()
            state[:2] = (state[:2] + 0.5) * ratios - 0.5
            state[3] += np.log(ratios).mean()
            return state

        for each in self._hypotheses:
            each.place, each.sighting = Place(each.belief.moved(rescaled(each.belief))), None
        self._last, self._scenery = self._last.moved(rescaled(self._last.belief)), None
        self._recovery = None
