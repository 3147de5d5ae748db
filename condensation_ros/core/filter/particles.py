"""Condensation: the posterior as weighted particles, and the three steps that carry it to the next image.

Nothing here knows of outlines. A particle is a state, its rate of change and a motion class, and a likelihood is any
function from states (N, D) to log-likelihoods (N,).

A sharp likelihood would leave almost no particle standing, so a measurement may also propose where they should go, as
in ICondensation. Each particle is then weighted by how likely the dynamics were to put it there, over how likely the
proposals were. So proposals change where particles are spent, and not the density that they stand for.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .dynamics import MixedStep, by_class

PROPOSED_SHARE = 0.75  # The rest follow the dynamics alone, so that wrong proposals cannot lose the posterior.
_POWERS = 0.6 ** np.arange(12)[:, None]

Likelihood = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Particles:
    values: np.ndarray  # (N, 2D): states, then their rates
    log_weights: np.ndarray  # (N,), up to a constant
    classes: np.ndarray  # (N,) each one's motion class

    @property
    def states(self) -> np.ndarray:
        return self.values[:, : self.values.shape[1] // 2]

    @cached_property
    def weights(self) -> np.ndarray:
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    def moved(self, values: np.ndarray) -> Particles:
        """Return particles with other values and these weights, which are not worked out again."""
        moved = Particles(values, self.log_weights, self.classes)
        moved.__dict__["weights"] = self.weights
        return moved

    @classmethod
    def at(cls, value: np.ndarray) -> Particles:
        """Return certainty of one value (2D,). Selection makes as many of it as are needed."""
        return cls(value[None], np.zeros(1), np.zeros(1, np.intp))


@dataclass(frozen=True, eq=False)
class Prediction:
    """The prior: a Gaussian round each drifted particle, with the noise of its class."""

    drifted: np.ndarray  # (N, 2D)
    classes: np.ndarray  # (N,)
    noises: np.ndarray  # (C, 2D, 2D), lower triangular


@dataclass(frozen=True, eq=False)
class Proposal:
    """A Gaussian that is like the likelihood round one of its peaks. It need not constrain every coordinate."""

    mean: np.ndarray  # (D,)
    precision: np.ndarray  # (D, D)

    def log_density(self, states: np.ndarray) -> np.ndarray:
        """Return (N,) for states (N, D); 0 at the mean."""
        away = states - self.mean
        return -0.5 * np.einsum("nd,nd->n", away.dot(self.precision), away)


def select(particles: Particles, count: int, rng: np.random.Generator) -> Particles:
    """Choose `count` particles by weight."""
    chosen = resampled(particles.weights, count, rng)
    return Particles(particles.values.take(chosen, axis=0), np.zeros(count), particles.classes.take(chosen))


def predict(selected: Particles, step: MixedStep, rng: np.random.Generator) -> Prediction:
    """Let each particle switch its motion class, and drift as that class does."""
    classes = step.switched(selected.classes, rng)
    return Prediction(step.drift(selected.values, classes), classes, step.noises)


def diffuse(prediction: Prediction, proposals: Sequence[Proposal], rng: np.random.Generator) -> Particles:
    """Draw weighted particles from the prior. Most are drawn from its product with one of the proposals."""
    drifted, classes, noises = prediction.drifted, prediction.classes, prediction.noises
    count, size = len(drifted), drifted.shape[1] // 2
    # In opposed pairs, so that the cloud's mean has far less sampling error than its spread.
    noise = rng.standard_normal(((count + 1) // 2, 2 * size))
    noise, sources = np.concatenate([noise, -noise], axis=1).reshape(-1, 2 * size)[:count], np.arange(count)
    each = int(PROPOSED_SHARE * count / len(proposals)) if proposals else 0
    each -= each % 2 * (each > 1)
    proposals, log_masses = proposals if each else (), []
    for index, proposal in enumerate(proposals):
        rows = slice(index * each, (index + 1) * each)
        sources[rows], noise[rows, :size], log_mass = _steered(prediction, proposal, noise[rows, :size], rng)
        log_masses.append(log_mass)
    free = count - each * len(proposals)
    if proposals:
        sources[-free:] = rng.random(free) * count
    classes = classes.take(sources)
    values = drifted.take(sources, axis=0) + by_class(noises, noise, classes)
    log_mixture: np.ndarray | float = math.log(free / count)
    for proposal, log_mass in zip(proposals, log_masses):
        log_mixture = np.logaddexp(
            log_mixture, proposal.log_density(values[:, :size]) + (math.log(each / count) - log_mass)
        )
    return Particles(values, np.zeros(count) - log_mixture, classes)


def measure(predicted: Particles, log_likelihoods: np.ndarray, survival: float = 0.0) -> Particles:
    """Weight by the likelihood. If under the share `survival` would count, it is raised to a power below 1."""
    log_weights = predicted.log_weights + log_likelihoods
    if survival:
        tempered = _POWERS * log_likelihoods + predicted.log_weights
        weights = np.exp(np.maximum(tempered - tempered.max(axis=1, keepdims=True), -40))
        effective = weights.sum(axis=1) ** 2 / np.einsum("pn,pn->p", weights, weights)
        log_weights = tempered[np.argmax(effective >= min(survival * len(log_likelihoods), effective.max()))]
    return Particles(predicted.values, log_weights, predicted.classes)


def resampled(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` indices, chosen by weights that sum to 1, with systematic resampling."""
    chosen = weights.cumsum().searchsorted((rng.random() + np.arange(count)) / count)
    return np.minimum(chosen, len(weights) - 1)


def _steered(
    prediction: Prediction, proposal: Proposal, noise: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Turn standard noise (n, D) into draws from the prior times a proposal, which is a mixture of Gaussians.

    Return the drifted particles that they start from, the noise that takes them there, and the product's log mass.
    """
    size, classes = noise.shape[1], prediction.classes
    roots, states = prediction.noises[:, :size, :size], prediction.drifted[:, :size]
    pulls = roots.transpose(0, 2, 1) @ proposal.precision
    narrowings = np.linalg.inv(np.linalg.cholesky(pulls @ roots + np.eye(size)))
    aims = by_class(narrowings @ pulls, proposal.mean - states, classes)
    log_masses = proposal.log_density(states) + 0.5 * np.einsum("nd,nd->n", aims, aims)
    log_masses += np.log(narrowings.diagonal(axis1=1, axis2=2)).sum(axis=1).take(classes)
    masses = np.exp(log_masses - (most := log_masses.max()))
    total = masses.sum()
    sources = resampled(masses / total, len(noise), rng)
    noise = by_class(narrowings.transpose(0, 2, 1), aims.take(sources, axis=0) + noise, classes.take(sources))
    return sources, noise, float(most) + math.log(total / len(masses))
