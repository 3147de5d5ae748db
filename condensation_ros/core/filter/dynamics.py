"""Linear stochastic motion, held in continuous time so that any frame interval works.

A particle is z = (state, its rate of change), 2D numbers, and moves by dz = (F z + c) dt + noise of intensity Q.
Over an interval that becomes the paper's z_t = A z_{t-1} + B w about a mean: a Step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

WANDER = 0.015  # Seconds. Beside its velocity, a state diffuses as if by steps this long: cameras shake.
LASTING = 0.9  # Share of its damping that a lasting velocity is spared.
RATE_LAG = 0.1  # Seconds over which a first-order model's reported velocity is smoothed.
LONGEST_STEP = 5.0  # Seconds. Nothing is known of a target after longer, and an unstable A would overflow.


@dataclass(frozen=True, eq=False)
class Step:
    """z -> transition z + offset + noise w. `noise` is lower triangular, so the first D of w alone move the state."""

    transition: np.ndarray  # (2D, 2D)
    offset: np.ndarray  # (2D,)
    noise: np.ndarray  # (2D, 2D)

    @property
    def spread(self) -> np.ndarray:
        """The standard deviation (D,) that this step adds to each coordinate of the state."""
        moving = self.noise[: len(self.noise) // 2]
        return np.sqrt((moving * moving).sum(axis=1))

    def drift(self, particles: np.ndarray) -> np.ndarray:
        return particles @ self.transition.T + self.offset


@dataclass(frozen=True, eq=False)
class MixedStep:
    """A Step for each of C motion classes, and the chances of switching between them (Isard and Blake, ICCV 1998)."""

    transitions: np.ndarray  # (C, 2D, 2D)
    offsets: np.ndarray  # (C, 2D)
    noises: np.ndarray  # (C, 2D, 2D)
    switches: np.ndarray  # (C, C): the chance of going from a row's class to a column's

    @classmethod
    def of(cls, steps: Sequence[Step], switches: np.ndarray) -> MixedStep:
        transitions, offsets, noises = map(np.array, zip(*((s.transition, s.offset, s.noise) for s in steps)))
        return cls(transitions, offsets, noises, switches)

    def switched(self, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return each particle's next class. Draws are stratified, so that a rare class always has its share."""
        draws, count = (rng.permutation(len(classes)) + rng.random()) / len(classes), len(self.switches)
        # Each row's chances sum to 1, so those of row k lie between k and k + 1 in the running sum of all.
        return self.switches.cumsum()[:-1].searchsorted(np.minimum(classes, count - 1) + draws) % count

    def drift(self, values: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return by_class(self.transitions, values, classes) + self.offsets.take(classes, axis=0)


def by_class(matrices: np.ndarray, vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Multiply each of the vectors (N, K) by the one of the matrices (C, K, K) that its class names."""
    count, size = vectors.shape
    products = vectors.dot(matrices.reshape(-1, size).T).reshape(-1, size)
    return products.take(np.arange(0, count * len(matrices), len(matrices)) + classes, axis=0)


@dataclass(frozen=True, eq=False)
class Dynamics:
    feedback: np.ndarray  # F, (2D, 2D)
    constant: np.ndarray  # c, (2D,)
    intensity: np.ndarray  # Q, (2D, 2D)

    @classmethod
    def physical(
        cls,
        rates: np.ndarray,
        persistence: float,
        order: int = 2,
        shakes: np.ndarray | None = None,
        lasting: np.ndarray | int = 0,
    ) -> Dynamics:
        """Return free motion at usual `rates` (D,) a second, in which a velocity lasts for `persistence` seconds.

        The state also wanders as it would at the rates `shakes`. Where `lasting` is 1, a velocity is hardly damped.
        """
        size, zero = len(rates), np.zeros((len(rates), len(rates)))
        if order == 1:
            return cls._first_order(zero, np.zeros(size), np.diag(rates**2 * persistence / 2))
        feedback = np.block([[zero, np.eye(size)], [zero, np.eye(size) * (LASTING * lasting - 1) / persistence]])
        wander = WANDER * (rates if shakes is None else shakes) ** 2
        return cls(feedback, np.zeros(2 * size), np.diag(np.r_[wander, 2 * rates**2 / persistence]))

    @classmethod
    def from_discrete(cls, a: np.ndarray, b: np.ndarray, mean: np.ndarray, period: float) -> Dynamics:
        """Return the dynamics whose step over `period` is A (D, D), or [A1 A2] (D, 2D), and B (D, D), about a mean."""
        size = len(b)
        if not period > 0:
            raise ValueError(f"the period of A and B must be positive, not {period}")
        transition, kick = a, b
        if a.shape[1] == 2 * size:
            # From (s_t, s_{t-1}) to the state and its mean rate over the last period.
            change: np.ndarray = np.kron([[1, 0], [1 / period, -1 / period]], np.eye(size))
            transition = change @ np.vstack([a, np.eye(size, 2 * size)]) @ np.linalg.inv(change)
            kick, mean = change[:, :size] @ b, np.r_[mean, np.zeros(size)]
        feedback = _logarithm(transition) / period
        count = len(feedback)
        # The covariance after a period is linear in Q: the integral of exp(Ft) Q exp(Ft)', by Gauss's rule.
        times, weights = np.polynomial.legendre.leggauss(12)
        spans = np.array([_integrate(feedback, 0 * feedback, period * (1 + at) / 2)[0] for at in times])
        response = np.tensordot(spans * weights[:, None, None] * period / 2, spans, (0, 0)).transpose(0, 2, 1, 3)
        intensity = np.linalg.solve(response.reshape(count**2, -1), (kick @ kick.T).ravel()).reshape(count, count)
        return (cls._first_order if count == size else cls)(feedback, -feedback @ mean, intensity)

    @classmethod
    def _first_order(cls, feedback: np.ndarray, constant: np.ndarray, intensity: np.ndarray) -> Dynamics:
        """The rate only watches the state here, so that there is a velocity to report."""
        watch = np.kron([[1], [1 / RATE_LAG]], np.eye(len(constant)))
        lag = np.kron([[0], [-1 / RATE_LAG]], np.eye(len(constant)))
        return cls(np.hstack([watch @ feedback, lag]), watch @ constant, watch @ intensity @ watch.T)

    def overridden(self, other: Dynamics) -> Dynamics:
        """Return these dynamics with the first coordinates moving as another's do."""
        count = len(other.constant) // 2
        rows = np.r_[:count, len(self.constant) // 2 + np.arange(count)]
        feedback, constant, intensity = self.feedback.copy(), self.constant.copy(), self.intensity.copy()
        feedback[np.ix_(rows, rows)], intensity[np.ix_(rows, rows)] = other.feedback, other.intensity
        constant[rows] = other.constant
        return Dynamics(feedback, constant, intensity)

    def shaken(self, rates: np.ndarray) -> Dynamics:
        """Return these dynamics with the wander that free motion at `rates` (D,) has."""
        return Dynamics(self.feedback, self.constant, self.intensity + np.diag(np.r_[WANDER * rates**2, 0 * rates]))

    def step(self, interval: float) -> Step:
        """Return the step over an interval in seconds."""
        transition, integral, covariance = _integrate(self.feedback, self.intensity, min(interval, LONGEST_STEP))
        return Step(transition, integral @ self.constant, _root(covariance))


def _integrate(feedback: np.ndarray, intensity: np.ndarray, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return exp(Ft), its integral, and the covariance that builds up: by series over a short time, then doubling."""
    doublings = int(np.log2(1 + 8 * time * np.abs(feedback).sum(axis=1).max())) + 1
    short = time / 2**doublings
    power = transition = np.eye(len(feedback))
    integral, covariance = short * power, short * intensity
    term = covariance
    for order in range(1, 9):
        power = feedback @ power * (short / order)
        term = (feedback @ term + term @ feedback.T) * (short / (order + 1))
        transition, integral, covariance = transition + power, integral + power * short / (order + 1), covariance + term
    for _ in range(doublings):
        covariance = covariance + transition @ covariance @ transition.T
        integral, transition = integral + transition @ integral, transition @ transition
    return transition, integral, covariance


def _logarithm(matrix: np.ndarray) -> np.ndarray:
    """Take square roots (Denman and Beavers) until the matrix is near the identity, where a series converges."""
    roots = np.linalg.eigvals(matrix)
    if (np.abs(roots) < 1e-6).any() or (np.abs(np.angle(roots)) > np.pi - 1e-3).any():
        raise ValueError("A has a root that is zero or negative, so no motion in continuous time gives it")
    if np.abs(roots).max() > 1.05:
        raise ValueError(f"A has a root of size {np.abs(roots).max():.3g}, so the motion would grow without bound")
    identity, halvings = np.eye(len(matrix)), 10
    for _ in range(halvings):
        inverse = identity
        for _ in range(20):
            matrix, inverse = (matrix + np.linalg.inv(inverse)) / 2, (inverse + np.linalg.inv(matrix)) / 2
    terms = [np.linalg.matrix_power(identity - matrix, order) / order for order in range(1, 9)]
    return -(2**halvings) * np.sum(terms, axis=0)


def _root(covariance: np.ndarray) -> np.ndarray:
    """Return a Cholesky factor. Away from its own period, a given B can imply slightly negative variances."""
    sizes = np.sqrt(np.abs(np.diag(covariance))) + 1e-9
    values, vectors = np.linalg.eigh(covariance / np.outer(sizes, sizes))
    return sizes[:, None] * np.linalg.cholesky((vectors * np.maximum(values, 1e-9)) @ vectors.T)
