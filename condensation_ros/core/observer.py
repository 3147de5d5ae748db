"""One hypothesis meets one image: propose, run the filter, find its strongest mode, and weigh the evidence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .appearance import Appearance, Evidence
from .config import Config
from .cues.texture import Response
from .dynamics import Step
from .filter import Particles, condense, log_density
from .flow import follow_flow
from .geometry import area, as_complex, as_xy, centroid
from .likelihood import ContourLikelihood, spacing
from .picture import Picture, as_pairs, lookup
from .refinement import Fit, refine
from .region import Region
from .region_votes import palette_bins
from .shape import Shape
from .window import Window

TEXTURE_WEIGHT = 0.5  # In the log-likelihood, for each normal, when the texture is as usual.
CLIMBERS = 16
CLIMBED_WEIGHT = 0.5  # Normals are not independent, so their sum counts this much against the dynamics.
CONTRACTION = 0.8  # How far a fully confident fit draws the cloud in to itself.
RIVAL_DISTANCE, RIVAL_HEIGHT = 0.35, 0.8  # Radii from the best peak, and share of its height above clutter.
MODE_WIDTH = 0.25  # Radii.
GIVE=1.0
SOFT_TEX,SOFT_COL,PULL,GROW,DCF,PROBE,PROBE_GAIN,FLOW_S,FLOW_T,UNTURN=20.,10.,.05,.03,.7,.05,.5,1.,1.,0.


@dataclass(frozen=True, eq=False)
class Belief:
    """What one hypothesis holds after an image."""

    particles: Particles
    value: np.ndarray  # (2D,) the strongest mode's state and its rates
    shape: Shape
    window: Window | None = None  # from which the next optical flow starts
    precision: np.ndarray | None = None  # (D, D), if the state was refined
    region: Region | None = None  # if the outline is found pixel by pixel
    anchor: np.ndarray | None = None  # (3, 3) the body's frame when that region was found

    @property
    def state(self) -> np.ndarray:
        return self.value[: len(self.value) // 2]

    def moved(self, state: np.ndarray) -> Belief:
        """Return a belief that is sure of another state, at the same rates."""
        value = np.concatenate([state, self.value[len(state) :]])
        return replace(self, particles=Particles.at(value), value=value, precision=None)


@dataclass(frozen=True, eq=False)
class Observation:
    predicted: Belief  # by the dynamics alone
    measured: Belief
    evidence: Evidence
    confidence: float
    rival: np.ndarray | None  # (D,) another peak of the posterior, nearly as high


class Observer:
    def __init__(self, appearance: Appearance, config: Config, rng: np.random.Generator) -> None:
        self.appearance, self.config, self._rng = appearance, config, rng

    def observe(self, belief: Belief, picture: Picture, step: Step, count: int) -> Observation:
        config, appearance, shape, size = self.config, self.appearance, belief.shape, len(belief.state)
        drifted = shape.bounded(step.drift(belief.value), picture.size)
        expected = drifted[:size]
        spread = np.sqrt((step.noise[:size] ** 2).sum(axis=1) + _variance(belief.particles))

        # Propose.
        window = appearance.window(picture, shape, expected) if appearance.texture or config.proposals else None
        response = appearance.texture.respond(window) if appearance.texture and window else None
        flowed = None
        if "flow" in config.proposals and belief.window and window:
            flowed = follow_flow(belief.window, window, belief.state, shape.outline(belief.state))
        likely = expected if flowed is None else flowed
        proposals = [] if flowed is None else [flowed]
        if "texture" in config.proposals and response:
            proposals.append(np.concatenate([expected[:2] + response.shift, likely[2:]]))

        # Select, predict and measure.
        contour = ContourLikelihood(picture, shape, appearance.cues, config.measure, [likely, *proposals, expected])
        own = self._region_likelihood(shape, window) if belief.region and window else contour
        weight = SOFT_TEX if belief.region else TEXTURE_WEIGHT * config.measure.normals

        def texture(states: np.ndarray) -> np.ndarray | float:
            if not (response and appearance.weighs_texture):
                return 0.0
            return weight / appearance.usual_texture * response.at(states[:, :2] - expected[:2])

        predicted, posterior = condense(
            belief.particles,
            count,
            step,
            lambda states: own(shape.bounded(states, picture.size)) + texture(states),
            self._rng,
            proposals,
            config.motion.jolts,
            config.measure.survival,
        )
        predicted, posterior = (replace(p, values=shape.bounded(p.values, picture.size)) for p in (predicted, posterior))
        unseen = replace(belief, particles=predicted, value=drifted, window=None, precision=None)

        # Find the strongest mode.
        mode, rival, region, precision = _mode(posterior, shape), None, None, None
        state = mode[:size]
        if belief.region:
            state, shape, region = self._follow_region(belief, picture, mode[:size], likely, expected, response)
        elif config.measure.refine:
            best = np.argsort(-posterior.log_weights)[:CLIMBERS]
            states, heights = contour.climb(posterior.states[best], np.diag(0.5 / spread**2))
            prior = np.maximum(*(log_density((states - centre) / spread, True) for centre in (expected, likely)))
            start = shape.bounded(states[np.argmax(CLIMBED_WEIGHT * (heights + texture(states)) + prior)], picture.size)
            rival = _rival(states, heights - contour.clutter, start, shape)
            prior_fit = Fit(likely, shape, np.diag(0.5 / spread**2))
            fit = refine(picture, appearance.cues, spacing(shape.size(start), config.measure), start, prior_fit, GIVE * config.shape.deform)
            state, shape, precision = shape.bounded(fit.state, picture.size), fit.shape, fit.precision

        # Weigh the evidence.
        evidence = appearance.inspect(picture, shape, state, response, expected, region)
        confidence = appearance.confidence(evidence)
        value = mode
        if region or precision is not None:
            value = np.concatenate([state, drifted[size:] + step.rate_gain * (state - expected)])
            posterior = replace(posterior, values=value + (1 - CONTRACTION * confidence) * (posterior.values - mode))
        measured = Belief(posterior, value, shape, window, precision, region, shape.frame(state) if region else None)
        return Observation(unseen, measured, evidence, confidence, rival)

    def _region_likelihood(self, shape: Shape, window: Window) -> Callable[[np.ndarray], np.ndarray]:
        assert self.appearance.palette
        odds = cv2.blur(np.tanh(self.appearance.palette.votes / 2).take(palette_bins(window.pixels)), (5, 5))
        space = shape.space
        at = np.arange(0, 256, 8)
        across = 0.2 * shape.radius * space.normals(shape.body[(at + 4) % 256] - shape.body[at - 4])
        signs = np.repeat([1, -1], len(at)).astype(np.float32) / len(at) / 2
        points = np.concatenate([shape.body[at] - across, shape.body[at] + across])
        basis = np.array([np.ones(len(points)), points, points.conj(), 1j * points.conj()])[: 4 if space.affine else 2]

        def likelihood(states: np.ndarray) -> np.ndarray:
            places = as_pairs(shape.coefficients(states)[:, : len(basis)] @ basis)
            return SOFT_COL * lookup(odds, cv2.transform(places, window.inverse[:2])) @ signs

        return likelihood

    def _follow_region(self, belief, picture, mode, likely, expected, response):
        appearance, shape, last = self.appearance, belief.shape, belief.state
        state = last.copy()
        state[2] += FLOW_T * (likely[2] - last[2]) if likely is not expected else 0
        state[3] += FLOW_S * (likely[3] - last[3]) if likely is not expected else 0
        state[4:] *= 0.95
        place = mode[:2]
        if np.abs(response.cells(expected[:2] + response.shift - place)).max() < SNAP:
            place = expected[:2] + response.shift
        trust = DCF * min(1, response.height / 0.4) if likely is not expected else 1
        state[:2] = likely[:2] + trust * (place - likely[:2])
        if PROBE:
            self._n = getattr(self, "_n", 0) + 1
            axis = 3 if self._n % 2 or not TURNPROBE else 2
            nudge = np.eye(len(state))[axis] * PROBE * (1 if axis == 3 else 2)
            low, high = (appearance.texture.respond(appearance.window(picture, shape, state + s * nudge)).height for s in (-1, 1))
            state += nudge * np.clip(PROBE_GAIN * 10 * (high - low) / (abs(high + low) + 0.3), -1, 1)
        state = shape.bounded(state, picture.size)
        taught = as_xy(appearance.taught.outline(state))
        region = belief.region.followed(picture, shape.frame(state) @ np.linalg.inv(belief.anchor), taught, appearance.palette)
        state[:2] += PULL * (centroid(region.outline) - centroid(taught))
        state[3] += GROW * np.log((area(region.outline) + 1) / (area(taught) + 1)) / 2
        state[2] -= UNTURN * np.sin(state[2])
        return state, shape.reaching(state, as_complex(region.outline)), region

SNAP,TURNPROBE=1.5,1
import cv2

def _variance(particles: Particles) -> np.ndarray:
    weights = particles.weights
    return weights @ (particles.states - weights @ particles.states) ** 2


def _mode(posterior: Particles, shape: Shape) -> np.ndarray:
    """Return the weighted mean (2D,) of the particles round the heaviest one; never a mean across modes."""
    weights, best = posterior.weights, posterior.states[posterior.log_weights.argmax()]
    near = weights * (shape.apart(posterior.states, best) < MODE_WIDTH)
    return near @ posterior.values / near.sum()


def _rival(states: np.ndarray, heights: np.ndarray, best: np.ndarray, shape: Shape) -> np.ndarray | None:
    others = np.where(shape.apart(states, best) > RIVAL_DISTANCE, heights, 0)
    return states[others.argmax()] if others.max() > RIVAL_HEIGHT * max(heights.max(), 1) else None
