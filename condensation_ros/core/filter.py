"""Condensation: the posterior as weighted particles, and the three steps that carry it to the next image.

Nothing here knows of outlines. A particle is a state and its rate of change, and a likelihood is any function
from states (N, D) to log-likelihoods (N,).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .dynamics import Step

JOLT_FREEDOM = 3.0  # Of Student's t. The heaviest whole-numbered tail that still has a variance.
PROPOSED_SHARE = 0.5  # The rest follow the dynamics, so a wrong proposal wastes at most this share.
PROPOSED_SPREAD = 0.5  # Of the dynamics' own noise.
_POWERS = 0.6 ** np.arange(12)[:, None]

Likelihood = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Particles:
    values: np.ndarray  # (N, 2D): states, then their rates
    log_weights: np.ndarray  # (N,), up to a constant

    @property
    def states(self) -> np.ndarray:
        return self.values[:, : self.values.shape[1] // 2]

    @cached_property
    def weights(self) -> np.ndarray:
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    def moved(self, values: np.ndarray) -> Particles:
        return Particles(values, self.log_weights)

    @classmethod
    def at(cls, value: np.ndarray) -> Particles:
        """Return certainty of one value (2D,). Selection makes as many of it as are needed."""
        return cls(value[None], np.zeros(1))


def condense(
    particles: Particles,
    count: int,
    step: Step,
    likelihood: Likelihood,
    rng: np.random.Generator,
    proposals: Sequence[np.ndarray] = (),
    jolts: bool = False,
    survival: float = 0.0,
) -> tuple[Particles, Particles]:
    """Run one cycle of the filter with `count` particles. Return the prediction and the posterior."""
    chosen = select(particles.weights, count, rng)
    # Proposals steer the first particles, so those must be a fair sample.
    selected = particles.values.take(rng.permutation(chosen) if len(proposals) else chosen, axis=0)
    predicted = predict(selected, step, rng, proposals, jolts)
    return predicted, measure(predicted, likelihood(predicted.states), survival)


def select(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` indices, chosen by weight with systematic resampling."""
    chosen = weights.cumsum().searchsorted((rng.random() + np.arange(count)) / count)
    return np.minimum(chosen, len(weights) - 1)


def predict(
    selected: np.ndarray, step: Step, rng: np.random.Generator, proposals: Sequence[np.ndarray], jolts: bool
) -> Particles:
    """Drift and diffuse. Some particles are steered to the proposed states (D,) instead, as in ICondensation.

    Each particle is then weighted by how likely the dynamics were to put it there, over how likely this mixture
    was. So proposals change where particles are spent, and not the density that they stand for.
    """
    count, size = len(selected), selected.shape[1] // 2
    drifted = step.drift(selected)
    noise = rng.standard_normal(selected.shape)
    each = int(PROPOSED_SHARE * count / len(proposals)) if len(proposals) else 0
    steered = each * len(proposals)
    if jolts:
        noise[steered:] *= np.sqrt(JOLT_FREEDOM / rng.chisquare(JOLT_FREEDOM, (count - steered, 1)))
    log_weights = np.zeros(count)
    if steered:
        # The noise that would take each particle to each proposal: (proposals, N, D).
        aims = (np.array(proposals)[:, None] - drifted[:, :size]) @ np.linalg.inv(step.noise[:size, :size]).T
        rows = np.arange(steered)
        noise[:steered, :size] = aims[rows // each, rows] + PROPOSED_SPREAD * noise[:steered, :size]
        natural = log_density(noise[:, :size], jolts)
        aimed = log_density((noise[:, :size] - aims) / PROPOSED_SPREAD, False) - size * np.log(PROPOSED_SPREAD)
        log_weights = -np.log(1 - steered / count + each / count * np.exp(np.minimum(aimed - natural, 600)).sum(axis=0))
    return Particles(drifted + noise @ step.noise.T, log_weights)


def measure(predicted: Particles, log_likelihoods: np.ndarray, survival: float) -> Particles:
    """Weight by the likelihood. If under the share `survival` would count, it is raised to a power below 1."""
    if survival:
        tempered = _POWERS * log_likelihoods + predicted.log_weights
        weights = np.exp(np.maximum(tempered - tempered.max(axis=1, keepdims=True), -40))
        effective = weights.sum(axis=1) ** 2 / np.einsum("pn,pn->p", weights, weights)
        wanted = min(survival * len(log_likelihoods), effective.max())
        return Particles(predicted.values, tempered[np.argmax(effective >= wanted)])
    return Particles(predicted.values, predicted.log_weights + log_likelihoods)


def log_density(noise: np.ndarray, jolts: bool) -> np.ndarray:
    """Return the log density of (..., D) standard noise, plus D/2 log(2 pi)."""
    squares, size = np.einsum("...d,...d->...", noise, noise), noise.shape[-1]
    if not jolts:
        return -squares / 2
    freedom = JOLT_FREEDOM
    constant = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2) - size / 2 * math.log(freedom / 2)
    return constant - (freedom + size) / 2 * np.log1p(squares / freedom)
