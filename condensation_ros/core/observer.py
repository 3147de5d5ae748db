"""One hypothesis meets one image: propose, run the filter, find its strongest mode, and weigh the evidence.

While a target moves as predicted, a glance is enough: the dynamics alone propose, and one set of short normals
serves the particles, the refinement and the evidence. A full look adds the proposals and the texture, reads long
normals wherever the particles are, and lets the best particles climb to their peaks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .alignment import aligned
from .appearance import Appearance, Evidence, contour_evidence
from .belief import Belief, Sighting
from .config import Config
from .cues.texture import Response
from .dynamics import Step
from .filter import Likelihood, Particles, condense, log_density
from .flow import follow_flow
from .likelihood import ContourLikelihood
from .picture import Picture
from .refinement import refine
from .region_pose import RegionLikelihood, follow_region
from .shape.space import Shape

TEXTURE_WEIGHT = 0.4  # In the log-likelihood, for each normal, when the texture is as usual.
FAINT_TEXTURE_WEIGHT = 1.0  # Likewise, where the outline is faint.
CLIMBERS = 16  # The best particles, which climb: enough to reach each peak that the cloud has touched.
CLIMBED_WEIGHT = 0.5  # Normals are not independent, so their sum counts this much against the dynamics.
CONTRACTION = 0.7  # How far a fully confident fit draws the cloud in to itself.
RIVAL_DISTANCE, RIVAL_HEIGHT = 0.35, 0.8  # Radii from the best peak, and share of its height above clutter.
BETTER = 0.015  # Contour evidence by which a fresh alignment must win, so that noise does not swap fits.
MODE_WIDTH = 0.25  # Radii from the heaviest particle within which others are of its mode.
ROUGH_POSE = (0.07, 0.07, 0.1, 0.04)  # Radii, radians and log size: how roughly the search places a candidate.
ROUGH_SHEAR, ROUGH_MODE = 0.03, 0.7  # Likewise in shear, and in standard deviations of a learned mode.


@dataclass(frozen=True, eq=False)
class Observation:
    predicted: Belief  # by the dynamics alone
    measured: Belief
    evidence: Evidence
    confidence: float
    surprise: float  # samples, RMS along the normals, from the predicted outline to the measured one
    rival: np.ndarray | None = None  # (D,) another peak of the posterior, nearly as high
    sighting: Sighting | None = None
    looked: bool = False  # and not just glanced


class Observer:
    def __init__(self, appearance: Appearance, config: Config, rng: np.random.Generator) -> None:
        self.appearance, self.config, self.rng = appearance, config, rng

    def glance(self, belief: Belief, picture: Picture, step: Step, count: int) -> Observation:
        shape, expected = belief.shape, belief.shape.bounded(step.drift(belief.value), picture.size)
        prior = expected[: shape.space.size]
        likelihood = ContourLikelihood(picture, shape, self.appearance.cues, self.config.measure, [prior], wide=False)
        predicted, posterior = self._condense(belief, count, step, likelihood)
        mode = posterior.weights @ posterior.values
        fit = refine(likelihood.reading, shape, mode[: len(prior)], prior, step.spread, self.config.shape.deform)
        evidence = contour_evidence(likelihood.reading, fit.offsets)
        measured = Belief(posterior, mode, fit.shape, fit.precision)
        return self._conclude(Belief(predicted, expected, shape), measured, fit.state, evidence, step, picture)

    def look(
        self, belief: Belief, picture: Picture, step: Step, count: int, before: Sighting | None, study: bool = True
    ) -> Observation:
        """`before` is where optical flow may start from. Unless told to `study`, it reads the normals alone."""
        config, appearance, shape = self.config, self.appearance, belief.shape
        drifted = shape.bounded(step.drift(belief.value), picture.size)
        expected = drifted[: shape.space.size]
        window = (
            appearance.window(picture, shape, expected) if study and (appearance.texture or config.proposals) else None
        )
        response = appearance.texture.respond(window, expected[:2]) if appearance.texture and window else None
        flowed = follow_flow(before, window) if "flow" in config.proposals and before and window else None
        proposals = [] if flowed is None else [np.concatenate([flowed[:4], expected[4:]])]
        likely = proposals[0] if proposals else expected
        if "texture" in config.proposals and response:
            proposals.append(np.concatenate([response.peak()[0], likely[2:]]))

        rival = None
        if belief.region and response:
            predicted, posterior = self._condense(
                belief, count, step, RegionLikelihood(appearance, shape, response), proposals
            )
            mode = _mode(posterior, shape)
            state, measured, evidence = follow_region(appearance, belief, picture, mode[:2], flowed, response)
            measured = replace(measured, particles=posterior, value=mode)
        else:
            contour = ContourLikelihood(picture, shape, appearance.cues, config.measure, [likely, *proposals, expected])
            predicted, posterior = self._condense(
                belief, count, step, lambda states: contour(states) + self._texture(response, states), proposals
            )
            mode = _mode(posterior, shape)
            state = shape.bounded(mode[: len(expected)], picture.size)
            spread = np.sqrt(step.spread**2 + _variance(belief.particles))
            if config.measure.refine:
                best = np.argsort(-posterior.log_weights)[:CLIMBERS]
                states, heights = contour.climb(posterior.states, best, np.diag(0.5 / spread**2))
                prior = log_density((states - np.array([[expected], [likely]])) / spread, True).max(axis=0)
                state = states[np.argmax(CLIMBED_WEIGHT * (heights + self._texture(response, states)) + prior)]
                state = shape.bounded(state, picture.size)
                rival = _rival(states, heights - contour.clutter, state, shape)
            reading = appearance.cues.read(appearance.lines(picture, shape, state))
            measured, offsets = Belief(posterior, mode, shape), np.zeros(config.measure.normals)
            if config.measure.refine:
                fit = refine(reading, shape, state, likely, spread, config.shape.deform)
                state, measured, offsets = fit.state, Belief(posterior, mode, fit.shape, fit.precision), fit.offsets
            evidence = contour_evidence(reading, offsets)
        if response:
            evidence = replace(evidence, response=response, texture=response.near(state[:2]))
        found = self._conclude(
            Belief(predicted, drifted, shape, None, belief.region), measured, state, evidence, step, picture
        )
        return replace(
            found, rival=rival, looked=True, sighting=Sighting.of(window, found.measured) if window else None
        )

    def study(self, found: Observation, picture: Picture) -> Observation:
        """Add to a glance what the texture says, and a sighting."""
        belief, texture = found.measured, self.appearance.texture
        window = self.appearance.window(picture, belief.shape, belief.state)
        evidence = found.evidence
        if texture:
            response = texture.respond(window, belief.state[:2])
            evidence = replace(evidence, response=response, texture=response.near(belief.state[:2]))
        confidence = self.appearance.confidence(evidence)
        return replace(found, evidence=evidence, confidence=confidence, sighting=Sighting.of(window, belief))

    def predict(self, belief: Belief, step: Step, picture: Picture) -> Belief:
        """Run the filter without measuring."""
        cloud = self._condense(belief, len(belief.particles.values), step, lambda states: np.zeros(len(states)))[0]
        return replace(belief, particles=cloud, value=step.drift(belief.value), precision=None).bounded(picture.size)

    def verify(self, belief: Belief, picture: Picture) -> Observation:
        """Run the filter from a rough state, with no time passing."""
        state = belief.state
        spread = np.full(2 * len(state), 1e-6)
        spread[:4] = ROUGH_POSE
        spread[:2] *= belief.shape.size(state)
        spread[4 : len(state)] = ROUGH_SHEAR if belief.shape.space.affine else ROUGH_MODE
        return self.look(belief.moved(state), picture, Step.scatter(spread), self.config.particles, None)

    def align(self, sighting: Sighting, belief: Belief, picture: Picture) -> tuple[Belief, float]:
        return aligned(self.appearance.cues, sighting, belief, picture, self.rng)

    def reconsidered(self, found: Observation, sighting: Sighting, picture: Picture) -> Observation:
        """Return an observation, or a better one that starts from a sighting's shape, aligned there."""
        belief = found.measured
        start = replace(belief, shape=sighting.belief.shape)
        other = self.verify(self.align(sighting, start, picture)[0], picture)
        if other.evidence.outline * other.evidence.visible < found.evidence.outline * found.evidence.visible + BETTER:
            return found
        other.measured.value[len(belief.state) :] = belief.value[len(belief.state) :]
        return other

    def _condense(
        self, belief: Belief, count: int, step: Step, likelihood: Likelihood, proposals: Sequence[np.ndarray] = ()
    ) -> tuple[Particles, Particles]:
        motion, measure = self.config.motion, self.config.measure
        return condense(belief.particles, count, step, likelihood, self.rng, proposals, motion.jolts, measure.survival)

    def _texture(self, response: Response | None, states: np.ndarray) -> np.ndarray | float:
        if not (response and self.appearance.weighs_texture):
            return 0.0
        return (
            (TEXTURE_WEIGHT if self.appearance.crisp else FAINT_TEXTURE_WEIGHT)
            * self.config.measure.normals
            / self.appearance.usual_texture
            * response.at(states[:, :2])
        )

    def _conclude(
        self, predicted: Belief, measured: Belief, state: np.ndarray, evidence: Evidence, step: Step, picture: Picture
    ) -> Observation:
        """Move the measured mode to its final state. The surer that is, the closer its particles are drawn to it."""
        confidence, shape, cloud = self.appearance.confidence(evidence), measured.shape, measured.particles
        change = state - predicted.state
        value, values = measured.value, cloud.values
        if measured.region or measured.precision is not None:
            value = predicted.value + np.concatenate([change, step.rate_gain * change])
            values = value + (1 - CONTRACTION * confidence) * (values - measured.value)
        surprise = np.inf
        if evidence.reading:
            moved = (shape.coefficients(state) - shape.coefficients(predicted.state)) @ shape.probes
            surprise = float(np.sqrt(np.vdot(moved, moved).real / len(moved))) / evidence.reading.lines.spacing
        measured = Belief(cloud.moved(values), value, shape, measured.precision, measured.region).bounded(picture.size)
        return Observation(predicted, measured, evidence, confidence, surprise)


def _variance(particles: Particles) -> np.ndarray:
    return particles.weights @ (particles.states - particles.weights @ particles.states) ** 2


def _mode(posterior: Particles, shape: Shape) -> np.ndarray:
    """Return the weighted mean (2D,) of the particles round the heaviest one; never a mean across modes."""
    best = posterior.states[posterior.log_weights.argmax()]
    near = posterior.weights * (shape.apart(posterior.states, best) < MODE_WIDTH)
    return near @ posterior.values / near.sum()


def _rival(states: np.ndarray, heights: np.ndarray, best: np.ndarray, shape: Shape) -> np.ndarray | None:
    others = np.where(shape.apart(states, best) > RIVAL_DISTANCE, heights, 0)
    return states[others.argmax()] if others.max() > RIVAL_HEIGHT * max(heights.max(), 1) else None
