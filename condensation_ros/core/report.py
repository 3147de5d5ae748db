"""From a target's hypotheses to the Estimate that users get."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .belief import Belief
from .config import Config
from .estimate import Estimate, Mode, Status
from .filter import select
from .modes import Hypothesis, Place
from .picture import MAX_SIDE
from .shape.geometry import area, as_xy, centroid

DOUBT = 0.1  # Radii of further error at no confidence.
REGION_ERROR = 0.06  # Radii, for an outline found pixel by pixel.
LEAST_ERROR = 0.002  # Radii.
BLUR = 0.002  # Seconds. An exposure smears a moving edge, which errs by about its travel in this time.
UNKNOWN_ANGLE, UNKNOWN_SIZE = math.pi**2 / 3, 0.25  # Variances, while LOST.


def report(
    key: int,
    stamp: float,
    status: Status,
    hypotheses: Sequence[Hypothesis],
    last: Belief,
    size: tuple[int, int] | None,
    config: Config,
) -> Estimate:
    """With no hypothesis left, the outline is the `last` one seen, and the covariance spans the image."""
    held = [(each.place, each.mass) for each in hypotheses] or [(Place(last), 1.0)]
    modes = tuple(_mode(place, mass) for place, mass in held)
    belief, pose = held[0][0].belief, modes[0].pose
    space, units = belief.shape.space, np.array([1, 1, 1, pose[3]])
    if status is Status.LOST:
        spans = np.square(size or (MAX_SIDE, MAX_SIDE)) / 3
        velocity, covariance = np.zeros(4), np.diag([*spans, UNKNOWN_ANGLE, UNKNOWN_SIZE])
    else:
        velocity, covariance = (
            belief.value[space.size :][:4] * units * hypotheses[0].undamping,
            _covariance(hypotheses[0]),
        )

    def cloud() -> tuple[np.ndarray, np.ndarray]:
        poses, weights = [], []
        for (place, mass), mode in zip(held, modes):
            particles = place.belief.particles
            changes = (particles.states[:, :4] - place.belief.state[:4]).T.copy()  # Contiguous: see Shape.coefficients.
            poses.append(np.column_stack([mode.pose[:3] + changes[:3].T, mode.pose[3] * np.exp(changes[3])]))
            weights.append(mass * particles.weights)
        if len(poses[0]) == 1 == len(poses):  # The first image: every particle is in the taught state.
            return np.repeat(poses[0], config.particles, axis=0), np.full(config.particles, 1 / config.particles)
        return np.concatenate(poses), np.concatenate(weights)

    def samples(count: int) -> tuple[np.ndarray, np.ndarray]:
        rng, outlines, weights = np.random.default_rng(0), [], []
        owners = select(np.array([mass for _, mass in held]), count, rng)
        for index, (place, mass) in enumerate(held):
            particles = place.belief.particles
            chosen = select(particles.weights, np.count_nonzero(owners == index), rng)
            outlines.append(as_xy(place.belief.shape.outline(particles.states[chosen])))
            weights.append(mass * particles.weights[chosen])
        return np.concatenate(outlines), np.concatenate(weights)

    return Estimate(
        target_id=key,
        stamp=stamp,
        status=status,
        confidence=hypotheses[0].confidence if hypotheses and hypotheses[0].confirmed else 0.0,
        closed=space.closed,
        outline=modes[0].outline,
        template=as_xy(space.template),
        pose=pose,
        velocity=velocity,
        covariance=covariance * np.outer(units, units),
        shape=belief.state.copy(),
        modes=modes,
        cloud=cloud,
        samples=samples,
    )


def _mode(place: Place, mass: float) -> Mode:
    outline, state, space = as_xy(place.outline), place.belief.state, place.belief.shape.space
    scale = math.sqrt(area(outline) / space.area) if space.closed else math.exp(state[3])
    return Mode(np.array([*centroid(outline, space.closed), state[2], scale]), outline, mass)


def _covariance(hypothesis: Hypothesis) -> np.ndarray:
    """Of x, y, theta and log scale: the fit's where there is one and it is trusted, and otherwise the cloud's."""
    belief = hypothesis.belief
    if belief.precision is not None and hypothesis.seen:
        covariance = cv2.invert(belief.precision, flags=cv2.DECOMP_CHOLESKY)[1][:4, :4]
    else:
        changes = belief.particles.states[:, :4] - belief.state[:4]
        covariance = (changes.T * belief.particles.weights) @ changes
    error = (REGION_ERROR if belief.region else LEAST_ERROR) + DOUBT * (1 - hypothesis.confidence) ** 2
    position = math.hypot(error * hypothesis.place.radius, BLUR * abs(hypothesis.place.velocity))
    return covariance + np.diag(np.square([position, position, error, error]))
