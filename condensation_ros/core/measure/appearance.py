"""One object's measurement models: which of them are asked, how closely, and when they learn.

Each is trusted as far as it has lately explained the images. While a stiff contour fits, and moves as predicted, one
set of short normals is all that is read. Otherwise the coarse models locate the object first; and where the contour
does not fit, they measure its form too, and its outline is traced pixel by pixel.
"""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np

from ..config import Config
from ..filter.particles import Proposal
from ..shape.geometry import area, as_xy
from ..shape.place import TOUCHING, Place
from .alignment import aligned
from .contour.model import Contour
from .depth import Depth
from .learned.model import Learned
from .model import Measurement, Model
from .observation import Observation
from .region.model import Region
from .sighting import Sighting
from .template import Template
from .window import CELLS, Window

# Shares of the contour's usual evidence.
FITS, STEADY, WHOLE = 0.4, 0.7, 0.85  # With less it is not used; is not enough alone; may be off on one side.
SOUND = 0.95  # With less, it is no sighting: one that has begun to spill would draw later fits out too.
CALM = 0.11  # Radii from the prediction within which the contour is enough alone.
ENDS = 2.5  # How much more the coarse models' forms count where the contour has settled all else.
DOUBT = 12.0  # Log-likelihood that the coarse models must make good where a trusted contour does not fit.
RETRY = 10  # Frames between two tries of a contour that is not trusted.
RESPITE = 6  # The most lessons between two realignments.
CLEAR, WIDE = 5.0, 48  # With no peak of this log-likelihood, a window of so many cells is tried.
UNSURE, REPOSED = 0.75, 3.0  # Under this share of the template's usual, another angle is tried; it must win by so much.
LIKER = 0.15  # The template must gain this share too: a body and the hand that holds it may be one blob.
ALIKE, BETTER = 0.7, 0.02  # The correlation, and the gain in evidence, that a realigned contour must show.
SHRUNK = 0.95  # An outline that is realigned to less of its area has taken an occluder's edge for its own.
LESSON, UPKEEP = 0.13, 0.7  # Seconds between two lessons for the contour; for the models that it leaves idle,
BUSY_LESSON = 0.09  # and for those that are at work.
SUDDEN = 1.5  # Seconds after which a followed object may have changed by any amount since its sighting.
SIGHTING = 0.3  # Seconds between two sightings, at the least.
FRAME, FASTEST = 1 / 30, 3.0  # Seconds for which learning rates are given; the most frames that a lesson counts for.


class Appearance:
    def __init__(self, window: Window, config: Config) -> None:
        """Learn the look of the object that is in a window's own state."""
        self._config, cues = config, config.measure.cues
        self.template = Template(window, config) if "texture" in (*cues, *config.proposals) else None
        self.region = Region(window) if window.shape.space.closed and "colour" in cues else None
        self.contour = Contour(window, config, indispensable=not (self.template and self.region))
        self.depth = Depth(window)
        self.learned = None
        if self.region and window.frame.backbone:
            self.learned = self.region.learned = Learned(window, config)
        self.sighting = self._taught = self._sighted(window, window.state)
        self.level = 1.0  # the newest evidence, as a share of the usual
        self._steady, self._frames, self._realignments = False, 0, 0
        self._since = {"survey": 0.0, "lesson": 0.0, "upkeep": 0.0, "sighting": 0.0, "realignment": LESSON}  # seconds
        self._deep = False  # Depth has a say in the newest image.

    def fork(self) -> Appearance:
        """Return a copy that goes on to learn for itself."""
        fork = copy.copy(self)
        fork.contour, fork.template = copy.copy(self.contour), copy.copy(self.template)
        fork.region, fork.depth = self.region and self.region.fork(), self.depth.fork()
        fork.learned = self.learned and self.learned.fork()
        fork._steady, fork._since = False, {**self._since, "realignment": LESSON}
        return fork

    @property
    def sighted(self) -> float:
        """Seconds since its sighting."""
        return self._since["sighting"]

    def wait(self, interval: float) -> None:
        self._since = {name: seconds + interval for name, seconds in self._since.items()}
        if self.region:  # The network is dear, and can add nothing to a contour that is trusted.
            self.region.learned = None if self.contour.trusted else self.learned

    def glances(self, passed: bool) -> bool:
        """Tell whether the contour alone may be enough; or all else would mislead, as another object is `passed`."""
        # A small outline cannot vouch for itself, so the surroundings are looked over for others now and then.
        watchful = self.contour.trust < 1 and self._since["survey"] >= LESSON
        return (passed and self.contour.trusted and self._config.measure.refine) or (self._steady and not watchful)

    def glance(self, window: Window) -> Observation | None:
        """Read the normals of the predicted outline alone. Return nothing if that proves not to be enough."""
        self._sound(window)
        contour = self.contour
        fit = contour.fit(window, window.state)
        if not window.passing:
            if (
                contour.slides
                or contour.fitted < STEADY
                or self._partial
                or _moved(window, fit.proposals[0].mean) > CALM
            ):
                return None
            if self._deep and not self.depth.confirms(window, Place(contour.shape, fit.proposals[0].mean)):
                return None
            contour.review(True)
        fits: dict[Model, Measurement] = {contour: fit}
        if self._deep and window.passing:
            fits[self.depth] = self.depth.locate(window, ())
            if fits[self.depth].log_likelihood(fit.proposals[0].mean[None])[0] < -CLEAR:
                return None
        return Observation(window, fits, fit.proposals)

    def observe(self, window: Window, last: np.ndarray, likely: bool, trace: bool, own: bool) -> Observation:
        """Locate the object with the models that are trusted, and fit it at their best peak.

        `last` is its state before. Only an object that is `likely` to be the target is sought further, and only if
        told to `trace` is its outline found pixel by pixel. Only the target's `own` body can show that it bends.
        """
        self._frames, self._since["survey"] = self._frames + 1, 0.0
        self._sound(window)
        if self.region:
            self.region.guide = self.depth.votes if self._deep else None
        seen = Observation.located(window, self._models)
        if seen.best[1] < CLEAR and likely and self._config.recover and self.template:
            halfway = np.concatenate([(window.state[:2] + last[:2]) / 2, window.state[2:]])  # It may have bounced.
            seen = Observation.located(replace(window, cells=WIDE, state=halfway), self._models)
        if likely and self._config.recover and self.contour.trust < 1:
            seen = self._reposed(seen)
        if not self._config.measure.refine:
            return seen
        (state, height), window, last = seen.best, seen.window, last + seen.jump
        coarse = {model: each for model, each in seen.measurements.items() if model is not self.contour}
        if self.contour.rigid or (likely and self._frames % RETRY == 0):
            fit = self.contour.fit(window, state)
            if self._partial and self.contour.rigid and (self.contour.proven or not own):
                fit, jump = self._realigned(window, fit)
                seen = replace(seen, jump=seen.jump + jump)
            self.contour.review(own and height > 0 and _moved(window, state) < 1)
            trust = 1 if window.shape.space.flat else self.contour.trust
            if self.contour.rigid and self.contour.fitted > WHOLE + (FITS - WHOLE) * trust:
                exact = replace(seen, measurements={**coarse, self.contour: fit}, proposals=fit.proposals)
                if not (self.contour.slides and coarse):
                    return exact
                # Its ends are too small to be measured along normals, so the coarse models say where they are.
                fits = {model: replace(model.fit(window, state), outline=None, error=0.0) for model in coarse}
                fits = {
                    model: replace(each, form=Proposal(each.form.mean, ENDS * each.form.precision))
                    for model, each in fits.items()
                    if each.form
                }
                fits[self.contour] = fit = self.contour.released(fit)
                return replace(exact, proposals=fit.proposals).formed(fits, last, self._taught.place.state)
        trace = (
            trace and not self.contour.proven and bool(self.region and self.region.traceable(window.shape.size(state)))
        )
        fitting = [model for model in coarse if model is not self.region or trace]
        fits = {model: model.fit(window, state) for model in fitting if height > 0}
        seen = replace(seen, measurements=coarse, doubt=DOUBT * self.contour.trust)
        seen = seen.formed(fits, last, self._taught.place.state)
        assert seen.form
        return seen if height - seen.doubt > CLEAR else replace(seen, proposals=[*seen.proposals, seen.form])

    def settle(self, seen: Observation, place: Place) -> None:
        """Note where the filter has put the object."""
        levels = {model: model.level(seen.window, place.state) for model in seen.measurements}
        self.level = levels.get(self.contour, sum(levels.values()) / max(len(levels), 1))
        held = place.exact and self.contour.trusted and self._config.measure.refine
        self._steady = held and self.level > STEADY and _moved(seen.window, place.state) < 2 * CALM
        self._realignments *= self.level < WHOLE
        if self.region:
            self.region.settle(place)

    def adapt(self, seen: Observation, place: Place, sure: bool, returned: bool) -> None:
        """Learn from an image in which the object shows. The lessons are spread over frames, to even out their cost.

        Its contour and its sighting would vouch for it later, so they are learned only if it is `sure`ly the target.
        One that may have just `returned` adapts its form alone: a solid may have turned while it was away.
        """
        window, since = seen.window, self._since
        self.depth.settle(window, place, sure)
        if self._deep and self.depth.covered:
            return
        sound = self.level * self.contour.in_view > SOUND if place.exact else self.level > STEADY
        if sure and since["sighting"] >= SIGHTING and sound:
            self.sighting, since["sighting"] = self._sighted(window, place.state), 0.0
        if place.exact and returned and not sure:
            self.contour.reshape(window, place.state, FASTEST)
        if place.exact and sure and since["lesson"] >= LESSON:
            self.contour.adapt(window, place, self._pace("lesson"))
            if len(seen.measurements) == 1 and since["upkeep"] < 2 * UPKEEP:
                return
        if since["upkeep"] >= (UPKEEP if place.exact else BUSY_LESSON):
            pace = self._pace("upkeep")
            for model in (each for each in self._models if each is not self.contour):
                if model not in seen.measurements:
                    model.locate(window, ())
                model.adapt(window, place, pace)

    @property
    def _models(self) -> list[Model]:
        """Those that are asked where the object is, coarse to fine."""
        depth, contour = self.depth if self._deep else None, self.contour if self.contour.trusted else None
        return [
            each for each in (self.template, depth, self.region, self.region and self.region.learned, contour) if each
        ]

    @property
    def _partial(self) -> bool:
        """Whether the contour's fit is due to be checked, as a part of it is without an edge."""
        return self._config.recover and self._since["realignment"] >= LESSON and FITS < self.contour.fitted < WHOLE

    def _sound(self, window: Window) -> None:
        self._deep = self.depth.reads(window)
        self.contour.veil = self.depth if self._deep else None

    def _pace(self, lesson: str) -> float:
        seconds, self._since[lesson] = self._since[lesson], 0.0
        return min(seconds / FRAME, FASTEST)

    def _sighted(self, window: Window, state: np.ndarray) -> Sighting:
        place = Place(self.contour.shape if self.contour.rigid else window.shape, state)
        return Sighting.of(window, place, self.region.colours if self.region else None)

    def _reposed(self, seen: Observation) -> Observation:
        """Try the angle that the region suggests, if the template finds little at the predicted one."""
        window, (state, height) = seen.window, seen.best
        if not (self.template and self.region) or (level := self.template.level(window, state)) > UNSURE:
            return seen
        if any(each.distances(state) < 2 * TOUCHING for each in window.neighbours):  # Two bodies make one blob.
            return seen
        if (suggested := self.region.suggestion(window)) is None:
            return seen
        other = Observation.located(replace(window, cells=CELLS, state=suggested), self._models)
        if (
            other.best[1] > max(height, 0) + REPOSED
            and self.template.level(other.window, other.best[0]) > level + LIKER
        ):
            return replace(other, jump=np.concatenate([[0, 0], (suggested - window.state)[2:]]))
        return Observation.located(window, self._models)  # The models go on from the window that they last measured.

    def _realigned(self, window: Window, fit: Measurement) -> tuple[Measurement, np.ndarray | float]:
        """Return a contour's fit, or a better one that starts from a sighting, and the jump to that."""
        assert window.prior
        self._realignments += 1
        self._since["realignment"] = -LESSON * min(self._realignments // 2, RESPITE)  # What is hidden stays so a while.
        sighting, start = (self._taught, self.sighting)[self._realignments % 2], fit.proposals[0].mean
        place, likeness = aligned(sighting, Place(window.shape, start), window.frame, window.prior.rng)
        if likeness < ALIKE:
            return fit, 0.0
        other = copy.copy(self.contour)
        for _ in range(2):
            again = other.fit(replace(window, shape=place.shape), place.state, free=True)
            place = Place(other.shape, again.proposals[0].mean)
        if other.evidence * other.in_view < self.contour.evidence * self.contour.in_view + BETTER:
            return fit, 0.0
        whole = area(as_xy(window.shape.outline(start)))
        if not window.shape.space.flat:  # A solid's outline may have spilled since its sighting.
            whole = min(whole, area(as_xy(self.sighting.place.outline))) * (self.sighted < SUDDEN)
        elif not self.contour.lessons:  # A find may be stretched, so it has no size to keep yet.
            whole = 0.0
        if area(as_xy(place.outline)) < SHRUNK * whole:
            return fit, 0.0
        self.contour = other
        return again, place.state - start


def _moved(window: Window, state: np.ndarray) -> float:
    """Return how far a state is from the predicted one, in radii."""
    return float(window.shape.apart(state[None], window.state)[0])
