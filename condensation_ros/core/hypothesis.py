"""One mode of a target's posterior: a small filter that follows one object, whether or not that is the target."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .config import Config
from .filter.motion import SETTLING, Motion
from .filter.particles import Particles, Prediction, Proposal, diffuse, measure, predict, select
from .frame import Frame
from .measure.appearance import Appearance
from .measure.observation import Observation
from .measure.window import Window
from .shape.geometry import as_complex
from .shape.place import TOUCHING, Place

STAYING = 2.5  # Log odds that an object that showed in the last image shows in this one.
HASTE = 0.04  # Seconds. What moves further than its radius in this time also changes its motion that much more.
UNSEEN_ERROR = (0.3, 0.15)  # Radii, and seconds to reach that: a hidden outline's last sightings were of a part of it.
MODE_WIDTH = 0.5  # Radii from a peak within which particles are of its mode.
DIM, PLAIN = 0.35, 0.78  # Shares of the usual evidence: at the first nothing is clear, and at the second all is.
OWN_LOOK = 0.25  # What a mode's own look counts for against its motion, when two of them claim one object.
STROLL = 3.0  # Radii a second. What strays from its course by more, and by a radius, may be another object.
PASSED = 0.4  # Seconds. An object that has been hidden for longer is not just passing.
PASSING = 1.0  # Radii a second between two objects that do not move together.
ROUGH_POSE, ROUGH_SPEED = (0.07, 0.07, 0.1, 0.07), 2.0  # Radii, radians and log size of a new mode; radii a second.
ROUGH_SHEAR, ROUGH_MODE = 0.08, 0.7  # Likewise in shear, and in standard deviations of a learned mode.


@dataclass(frozen=True, eq=False)
class Context:
    """What one step of a hypothesis depends on."""

    frame: Frame
    interval: float  # seconds since the last image
    config: Config
    motion: Motion
    rng: np.random.Generator
    likely: bool = True  # to be the target, and so worth a wider look
    leads: bool = True  # and so worth a traced outline
    own: bool = True  # It has probably been the target all along.
    neighbours: Sequence[Place] = ()  # other objects that are followed
    passing: Sequence[Place] = ()  # other targets that are about to be over or under it


@dataclass(frozen=True, eq=False)
class Prior:
    prediction: Prediction
    rng: np.random.Generator

    @cached_property
    def _quartiles(self) -> np.ndarray:
        """(3, 2D). The few darting particles do not move them."""
        few = np.sort(self.prediction.drifted[:: len(self.prediction.drifted) // 64 + 1], axis=0)
        return few[[len(few) // 4, len(few) // 2, 3 * len(few) // 4]]

    @property
    def value(self) -> np.ndarray:
        return self._quartiles[1]

    @property
    def state(self) -> np.ndarray:
        return self.value[: len(self.value) // 2]

    @cached_property
    def spread(self) -> np.ndarray:
        low, _, high = self._quartiles
        return np.sqrt((self.prediction.noises[0] ** 2).sum(axis=1) + (0.74 * (high - low)) ** 2)[: len(low) // 2]

    def sample(self, proposals: Sequence[Proposal], jump: np.ndarray | float = 0.0) -> Particles:
        prediction = self.prediction
        if isinstance(jump, np.ndarray):
            prediction = replace(prediction, drifted=prediction.drifted + np.concatenate([jump, 0 * jump]))
        return diffuse(prediction, proposals, self.rng)


class Hypothesis:
    def __init__(self, place: Place, appearance: Appearance, layout: np.ndarray) -> None:
        """Start at rest, and certain of a place. `layout` is that of the appearance's windows."""
        self.place, self.appearance, self.layout = place, appearance, layout
        self.velocity = np.zeros(len(place.state))
        self.particles = Particles.at(np.r_[place.state, self.velocity])
        self.error = 0.0  # radii by which the outline's centre may be off, beyond the particles' spread
        self.visible = self.clarity = 1.0  # the chance that the object shows at its place; how plainly, from 0 to 1
        self.hidden = self.leap = 0.0  # seconds; how far it last was from its prediction, in leaps
        self.frame: Frame | None = None  # that of its last step
        self._home = place.state[:4]  # its average pose lately

    def roughened(self, rng: np.random.Generator) -> Hypothesis:
        """Take the place for a rough one, and the velocity for unknown."""
        place, size, count = self.place, len(self.velocity), 100
        spread = np.zeros(2 * size)
        spread[:4], spread[4:size] = ROUGH_POSE, ROUGH_SHEAR if place.shape.space.affine else ROUGH_MODE
        spread[:2], spread[size : size + 2] = spread[:2] * place.radius, ROUGH_SPEED * place.radius
        values = self.particles.values[0] + spread * rng.standard_normal((count, 2 * size))
        self.particles = Particles(values, np.zeros(count), np.zeros(count, np.intp))
        return self

    def step(self, context: Context) -> None:
        """Run one cycle of Condensation. `settle` must follow, once other modes have had their say."""
        self._context, self._before, self._speed = context, self.place, math.hypot(*self.velocity[:2])
        self.frame = context.frame
        self.appearance.wait(context.interval)
        self._selected = select(self.particles, context.config.particles, context.rng)
        self._measure()

    def yield_to(self, places: Sequence[Place]) -> None:
        """Run the cycle again, knowing that other objects hide these places too."""
        self._measure([*self.seen.window.taken, *places])

    def _measure(self, taken: Sequence[Place] = (), closely: bool = False) -> None:
        context, config = self._context, self._context.config
        glances = not (taken or closely) and self.appearance.glances(bool(context.passing))
        seen = self.appearance.glance(self._predict(taken)) if glances else None
        glanced = seen is not None
        if seen is None:
            flows = "flow" in config.proposals
            window = self._predict(
                taken, context.frame.surveyed().velocities(self._before.state[:2]) if flows else None
            )
            seen = self.appearance.observe(window, self._before.state, context.likely, context.leads, context.own)
        predicted = self._prior.sample(seen.proposals, seen.jump)
        shown = seen.log_likelihood(predicted.states) + STAYING * (not self.hidden)
        either = np.logaddexp(shown, 0) if config.recover else shown  # Each particle may also be hidden.
        form = seen.form.log_density(predicted.states) if seen.form else 0
        posterior = measure(predicted, either + form, config.measure.survival)
        self._estimate(seen, posterior, np.exp(shown - either))
        if glanced and not (self.shows or context.passing):  # A small outline has too few normals to say so alone.
            self._measure(closely=True)
            return
        # How well it explains the image. An adapted look explains any like object, so mostly by its motion.
        self.merit = float(posterior.log_weights.max() - np.log(posterior.weights.max()))
        self.merit -= (1 - OWN_LOOK) * float(posterior.weights @ either) * (not self.place.exact)
        # One that has bounced is near where it was.
        miss = min(math.dist(self.place.state[:2], each[:2]) for each in (self._prior.state, self._before.state))
        reach = self.place.radius * (1 + STROLL * (self.hidden + context.interval)) + self._speed * context.interval
        self.leap = miss / reach

    def _predict(self, taken: Sequence[Place], camera: np.ndarray | None = None) -> Window:
        context, before = self._context, self._before
        step = context.motion.step(context.interval, max(before.radius, HASTE * self._speed), self._home, camera)
        self._prior = Prior(predict(self._selected, step, context.rng), context.rng)
        state = before.shape.bounded(self._prior.state, context.frame.size)
        return Window(
            context.frame,
            before.shape,
            state,
            self.layout,
            prior=self._prior,
            taken=taken,
            neighbours=context.neighbours,
            passing=context.passing,
        )

    def _estimate(self, seen: Observation, posterior: Particles, shown: np.ndarray) -> None:
        """It is the mean of the strongest peak's particles; or the prediction, if most say that nothing shows."""
        shape, size, states, weights = (
            self._before.shape,
            len(self.velocity),
            posterior.states,
            posterior.weights * shown,
        )
        peaks = np.array([states[weights.argmax()], *(each.mean for each in seen.proposals)])
        near = np.abs(as_complex(states[:, :2]) - as_complex(peaks[:, None, :2])) < MODE_WIDTH * self._before.radius
        weights = weights * near[(near @ weights).argmax()]
        self.seen, self.visible, self.error, outline = seen, min(float(weights.sum()), 1.0), 0.0, None
        if self.shows:
            value = weights @ posterior.values / weights.sum()
            for each in seen.measurements.values():
                shape, self.error = each.shape or shape, max(self.error, each.error)
                outline = outline if each.outline is None else each.outline
        else:
            value = self._prior.value.copy()
            self.error = UNSEEN_ERROR[0] * min(self.hidden / UNSEEN_ERROR[1], 1)
            value[2:size] = (posterior.weights @ states)[2:]
        value, values = (shape.bounded(each, self._context.frame.size) for each in (value, posterior.values))
        self.place = Place(shape, value[:size], outline, self.shows and self.appearance.contour in seen.measurements)
        self.particles, self.velocity = posterior.moved(values), value[size:]

    @property
    def shows(self) -> bool:
        return self.visible > 0.5

    @property
    def present(self) -> bool:
        """Whether it shows, or else is expected on the image."""
        return self.shows or all(-1 < at < side for at, side in zip(self.place.state, self._context.frame.size))

    def settle(self) -> None:
        """End a step."""
        interval = self._context.interval
        self.appearance.settle(self.seen, self.place)
        self.clarity = self.visible * min(max((self.appearance.level - DIM) / (PLAIN - DIM), 0), 1)
        self.hidden = 0.0 if self.shows else self.hidden + interval
        self._home = self._home + min(interval / SETTLING, 1) * (self.place.state[:4] - self._home)

    def adapt(self, sure: bool, returned: bool) -> None:
        """Learn the object's look from the last step. It is `sure`ly the target, or may have just `returned`."""
        if self.shows and not self._context.passing:
            self.appearance.adapt(self.seen, self.place, sure, returned)
            if self.place.exact and self.appearance.contour.shape is not self.place.shape:
                self.place = replace(self.place, shape=self.appearance.contour.shape)

    def course(self, interval: float) -> Place:
        """Return where its velocity takes it in an interval."""
        state = self.place.state.copy()
        state[:2] += interval * self.velocity[:2]
        return Place(self.place.shape, state)

    def passes(self, other: Hypothesis, interval: float) -> bool:
        """Tell whether another object is about to be over or under this one, and is not moving with it."""
        radius, speed = self.place.radius, math.dist(self.velocity[:2], other.velocity[:2])
        near = math.dist(self.place.state[:2], other.place.state[:2]) < 4 * radius + speed * interval
        return (
            near
            and max(self.hidden, other.hidden) < PASSED
            and speed > PASSING * radius
            and self.course(interval).apart(other.course(interval)) < TOUCHING
        )


def explain_away(hypotheses: Sequence[Hypothesis], claimed: Container[Hypothesis] = ()) -> None:
    """Where two have stepped onto one object, one keeps it and hides the other: a `claimed` one, or else the better."""
    shown: list[Place] = []
    for each in sorted(hypotheses, key=lambda each: (each not in claimed, -each.merit)):
        if each.shows and (covering := [place for place in shown if place.coincides(each.place, each in claimed)]):
            each.yield_to(covering)
        if each.shows:
            shown.append(each.place)
