"""One target through time: the objects that it may be, the claim that is made, and when it learns or searches."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from . import association
from .association import RECOGNISED, Candidate
from .config import Config
from .estimate import Estimate
from .filter.motion import Motion
from .frame import Frame
from .hypothesis import Context, Hypothesis, explain_away
from .measure.appearance import SIGHTING, Appearance
from .measure.light import light_since
from .measure.window import Window, layout
from .merging import merged
from .report import report
from .search.backdrop import Backdrop
from .search.census import Census
from .search.identity import Identity, Look
from .search.search import Search
from .shape.place import TOUCHING, Place
from .status import CLAIMED, Claim, Status
from .target import Target

CONTINUOUS = (0.25, 0.1)  # The least share, and the most mass of the others, with which a leader's views are kept.
CROWDED = 0.9  # The least share where objects like the target have been seen.
NEW, NEWCOMER = 0.25, 30.0  # Seconds in plain view under which a candidate is new; the log odds that it then lacks.
REACH = (2.0, 4.0)  # Radii, and radii a second beyond its last speed, that an unseen target may well have gone.
UNLIKE = -1.0  # Log odds under which a find is not worth following.
CERTAIN = 4.0  # Log odds over which nothing else is tried at a candidate's place.
SURVEY = 1.5  # Seconds for which a target with no history is still sought elsewhere, once found.


class Track:
    def __init__(self, key: int, target: Target, config: Config, frame: Frame, place: Place) -> None:
        """Learn the target's look from an image in which it has this place, and follow it from there."""
        self.key, self.target, self.claim = key, target, Claim(Status.TRACKING)
        self._rng, self._layout = np.random.default_rng([config.seed, key]), layout(place.shape, place.state)
        self._size: tuple[int, int] | None = frame.size
        self.space = place.shape.space
        window = Window(frame, place.shape, place.state, self._layout)
        appearance = Appearance(window, config)
        self._identity, self._taught = Identity(window, appearance.region), appearance.fork()
        self._backdrops = deque([Backdrop(frame, place)], maxlen=2)
        self._recent = deque([self._taught], maxlen=2)  # The newest may already have been half hidden.
        first = Hypothesis(place, appearance, self._layout)
        first.frame = frame
        self.candidates = [Candidate(first, 1.0, 1.0, 1.0, age=math.inf, plain=math.inf, sightings=1, claimed=True)]
        self._search: Search | None = None
        self._census = Census(self._taught.sighting)
        self._last, self._speed = place, 0.0  # as it was last claimed; radii a second
        self._survey, self._passed = 0.0, False
        self.configure(config)

    @property
    def followed(self) -> Hypothesis | None:
        """The likeliest object, unless the target is LOST."""
        return self.candidates[0].hypothesis if self.candidates and self.claim.status is not Status.LOST else None

    @property
    def place(self) -> Place | None:
        """Where it is, while TRACKING."""
        return self.candidates[0].place if self.claim.status is Status.TRACKING else None

    def configure(self, config: Config) -> None:
        place = self._taught.sighting.place
        self._motion, self.config = Motion(config.motion, self.target.motion, place.shape, place.state), config

    def lose(self, saved: bool = False) -> None:
        """Drop every candidate, and search the whole image. `saved` is for a look learned from a stored view."""
        self.candidates, self.claim, self._search, self._survey = [], Claim(Status.LOST, math.inf), None, SURVEY
        self._backdrops.clear()
        if saved:
            state, centre = self._last.state.copy(), self._last.shape.space.centre
            whole, stored = (np.ptp(each.outline, axis=0).max() for each in (self.target, self.target.views[0]))
            state[:2], state[3] = (centre.real, centre.imag), state[3] + math.log(whole / stored)
            self._last, self._size = Place(self._last.shape, state), None
            self._taught.sighting = replace(self._taught.sighting, place=self._last)

    def observe(self, frame: Frame, interval: float, passing: Sequence[Place], targets: Sequence[Hypothesis]) -> None:
        """Run each candidate's filter on an image `interval` seconds later. Other `targets` may be `passing`."""
        if self._size and frame.size != self._size:
            self._rescale(np.divide(frame.size, self._size))
        self._size, self._passed = frame.size, bool(passing)
        rivals = [each.hypothesis for each in self.candidates[1:] if each.sightings > 1]
        near = [each for each in targets if self.followed and each.place.apart(self.followed.place) < 2 * TOUCHING]
        others = [each.course(interval) for each in (*rivals, *near) if each.shows]
        if near:
            association.contested(self.candidates[0], near, interval)
        shared = Context(frame, interval, self.config, self._motion, self._rng, leads=False)
        for rank, each in enumerate(self.candidates):
            context = replace(shared, likely=each.likely, own=each.own)
            each.hypothesis.step(context if rank else replace(context, leads=True, neighbours=others, passing=passing))
        self.candidates = merged(self.candidates)
        for each in self.candidates:  # A new one has no motion yet by which to claim an object that another follows.
            each.hypothesis.merit -= NEWCOMER * (each.plain < NEW)
        explain_away([each.hypothesis for each in self.candidates])

    def conclude(self, frame: Frame, interval: float, shown: Sequence[Place], claimed: Sequence[Place]) -> None:
        """Weigh the candidates that were observed, learn, and look for more.

        Other targets are `shown` at some places, and are TRACKING at those of them that are `claimed`.
        """
        config = self.config
        for each in self.candidates:
            if config.recover and each.likely and self._strayed(frame, each.hypothesis):
                each.hypothesis.yield_to([each.place])
                each.mass *= not self._strayed(frame, each.hypothesis)
            each.hypothesis.settle()
            each.recognise(self._identity, interval)
            if not config.recover:  # The filter just runs on, so nothing but the image is in doubt.
                each.mass, each.likeness = 1 / len(self.candidates), 0.0
        ranked = association.weighed(self.candidates, interval)
        kept = association.pruned(ranked, self._last, claimed, config.coast) if config.recover else ranked[:1]
        self.candidates = kept[: config.modes]
        leader = kept[0] if kept else None
        present = leader is not None and leader.hypothesis.present
        self.claim = self.claim.after(leader.confidence if leader else 0.0, present, interval, config.coast)
        self._learn(interval, shown)
        if leader and config.recover and len(self.candidates) < config.modes:
            rival = association.rival(leader, [*shown, *(each.place for each in self.candidates)], self._rng)
            self.candidates += [rival] if rival else []
        self._survey -= interval * bool(self.place)
        missed = self._survey > 0 or self.claim.unseen > 1.5 * interval
        if not leader or (missed and config.recover and not self._passed):
            self._seek(frame, claimed)
        elif self.place:
            self._search = None
            if leader.own and config.recover and leader.hypothesis.appearance.contour.trust < 1 and self._census.due():
                other = self._census.run(frame, leader.place, self._rng)
                look = self._look(frame, other, leader.hypothesis.appearance, plain=True) if other else None
                self._identity.surveyed(look)

    def estimate(self, stamp: float) -> Estimate:
        return report(self.key, stamp, self.claim.status, self.candidates, self._last, self._size, self.config)

    def _learn(self, interval: float, targets: Sequence[Place]) -> None:
        """Nothing is learned from an object that another overlaps, so one that is passed keeps its look."""
        places = [*targets, *(each.place for each in self.candidates)]
        alone = [
            each
            for each in self.candidates
            if all(at is each.place or each.place.apart(at) > TOUCHING for at in places)
        ]
        leader = self.candidates[0] if self.candidates else None
        continuous = bool(
            leader
            and leader.hypothesis.shows
            and leader.own
            and leader.share > CONTINUOUS[0] + (CROWDED - CONTINUOUS[0]) * self._identity.rivalry
            and sum(each.mass for each in self.candidates[1:]) < CONTINUOUS[1]
        )
        distractors = [each.look for each in alone if each.look and not each.likely]
        if leader and continuous and leader.look and leader in alone and self._identity.due:
            distractors += [self._look_at(leader, each) for each in targets if leader.place.apart(each) < 8 * TOUCHING]
        separate = [each for each in alone if all(other is each or other.name in each.others for other in alone)]
        self._identity.together([each.look for each in separate if each.look and each.sightings > 2 and not each.peer])
        self._identity.learn(interval, continuous, leader.look if leader and leader in alone else None, distractors)
        for each in alone:
            recognised = each.likeness > RECOGNISED or not each.place.exact
            each.hypothesis.adapt(each.confidence > CLAIMED and (each.own or each.peer) and recognised, each.returned)
        if leader and self.place:
            leader.claimed = True
            self._last, self._speed = leader.place, math.hypot(*leader.hypothesis.velocity[:2]) / leader.place.radius
            if leader.hypothesis.appearance.sighting is not self._recent[-1].sighting:
                self._recent.append(leader.hypothesis.appearance.fork())
            frame = leader.hypothesis.seen.window.frame
            due = self._survey <= 0 and all(frame.time - each.time > SIGHTING for each in self._backdrops)
            if due and not frame.scenery.unseen:
                self._backdrops.append(Backdrop(frame, leader.place))

    def _seek(self, frame: Frame, targets: Sequence[Place]) -> None:
        recent, candidates = self._recent[0], self.candidates
        self._search = self._search or Search(recent, self._taught, frame.size)
        shown = (each for each in candidates if each.hypothesis.shows)
        # A rigid target's place is held only by a good fit: a poor one may be at the wrong angle.
        settled = [each for each in shown if each.fits or not recent.contour.rigid]
        if not (found := self._search.run(frame, [*targets, *(each.place for each in settled)], self._rng)):
            return
        appearance, place = found
        whole = Place(place.shape, np.r_[place.state[:3], self._last.state[3], place.state[4:]])
        if any(each.apart(whole) < 1 for each in targets):  # It is a corner of a target like this one.
            return
        if not targets and not any(each.likely for each in settled):  # The light may have changed while it was away.
            frame.undo(light_since(appearance.sighting, frame, place))
        appearance.contour.rigidity = recent.contour.rigidity  # That is the object's, whichever look was matched.
        if not any(each.likeness > CERTAIN and each.place.distances(place.state) < 1 for each in settled):
            self._admit(frame, appearance, place)

    def _admit(self, frame: Frame, appearance: Appearance, place: Place) -> None:
        """Follow a find, unless it is known to be something else or there is no room."""
        candidates = self.candidates
        if len(candidates) >= self.config.modes:
            if candidates[-1].likely and candidates[-1].hypothesis.shows:
                return
            candidates = candidates[:-1]
        if self._was_beside(frame, place):
            return
        if not appearance.contour.rigid:
            look = self._look(frame, place, appearance)
            if self._identity.likeness(look) + self._identity.background(look) < UNLIKE:
                return
        reach = (REACH[0] + (REACH[1] + self._speed) * self.claim.unseen) * self._recent[0].sighting.place.radius
        peer, last = self._survey > 0, self._last.state
        hypothesis = Hypothesis(place, appearance, self._layout).roughened(self._rng)
        new = Candidate(hypothesis, 0.0, peer=peer, found=True, absence=self.claim.unseen, size=last[3])
        away = 0.0 if peer else math.dist(place.state[:2], last[:2]) / reach
        self.candidates = association.admitted(candidates, new, away)

    def _look_at(self, leader: Candidate, other: Place) -> Look:
        """Describe another target as if it were this one, so that it cannot pass for this one later."""
        own, hypothesis = leader.place, leader.hypothesis
        state = np.r_[other.state[:2], own.state[2], own.state[3] + math.log(other.radius / own.radius), own.state[4:]]
        return self._look(hypothesis.seen.window.frame, Place(own.shape, state), hypothesis.appearance)

    def _look(self, frame: Frame, place: Place, appearance: Appearance, plain: bool = False) -> Look:
        window = Window(frame, place.shape, place.state, self._layout)
        return self._identity.look(window, place.state, appearance.region, plain)

    def _strayed(self, frame: Frame, hypothesis: Hypothesis) -> bool:
        """Tell whether a step has come out of hiding, or has leapt, onto something that is known to be another."""
        arrived = hypothesis.shows and (hypothesis.hidden > 0 or hypothesis.leap > 1)
        return arrived and self._was_beside(frame, hypothesis.place)

    def _was_beside(self, frame: Frame, place: Place) -> bool:
        return any(each.shows(frame, place) for each in self._backdrops)

    def _rescale(self, ratios: np.ndarray) -> None:
        """Take a new image size for the same view, as when a camera's binning changes."""

        def rescaled(place: Place) -> Place:
            state = place.state.copy()
            state[:2], state[3] = (state[:2] + 0.5) * ratios - 0.5, state[3] + np.log(ratios).mean()
            return Place(place.shape, state)

        for each in self.candidates:
            each.hypothesis = Hypothesis(rescaled(each.place), each.hypothesis.appearance.fork(), self._layout)
        for look in {self._taught, *self._recent}:
            look.sighting = replace(look.sighting, place=rescaled(look.sighting.place), prepared={})
        self._last, self._search, self._census = rescaled(self._last), None, Census(self._taught.sighting)
