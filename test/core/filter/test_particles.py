"""The filter against exact ones: Kalman's, a mixture of Kalman's over motion classes, and a grid on two peaks."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import KITE

from condensation_ros.core import Config, Target
from condensation_ros.core.filter.dynamics import Dynamics, MixedStep
from condensation_ros.core.filter.motion import Motion
from condensation_ros.core.filter.particles import Particles, Proposal, diffuse, measure, predict, resampled, select
from condensation_ros.core.shape.space import ShapeSpace

COUNT = 60_000


def cycle(particles, step, likelihood, rng, proposals=(), count=COUNT):
    predicted = diffuse(predict(select(particles, count, rng), step, rng), proposals, rng)
    return measure(predicted, likelihood(predicted.states))


def exact(step, sensed):
    """Give the mean, covariance and class masses after each measurement, by a Kalman filter on every path."""
    size = step.offsets.shape[1]
    paths = [(1.0, 0, np.zeros(size), np.zeros((size, size)))]
    for seen in sensed:
        sensor, noise, grown = np.eye(size // 2, size), np.linalg.inv(seen.precision), []
        for (mass, last, mean, covariance), now in itertools.product(paths, range(len(step.switches))):
            mean = step.transitions[now] @ mean + step.offsets[now]
            covariance = step.transitions[now] @ covariance @ step.transitions[now].T
            covariance = covariance + step.noises[now] @ step.noises[now].T
            miss, spread = seen.mean - sensor @ mean, sensor @ covariance @ sensor.T + noise
            gain = covariance @ sensor.T @ np.linalg.inv(spread)
            mass *= step.switches[last, now] * np.exp(-miss @ np.linalg.solve(spread, miss) / 2)
            mass /= np.sqrt(np.linalg.det(spread))
            grown.append((mass, now, mean + gain @ miss, covariance - gain @ sensor @ covariance))
        masses, classes, means, covariances = map(np.array, zip(*grown))
        masses /= masses.sum()
        paths = [(mass, *rest) for mass, (_, *rest) in zip(masses, grown) if mass > 1e-9]
        mean = masses @ means
        covariance = np.tensordot(masses, covariances, 1) + ((means - mean).T * masses) @ (means - mean)
        yield mean, covariance, np.bincount(classes, masses, len(step.switches))


def agrees(step, sensed, misled, count=COUNT):
    """Proposals, good or wrong, must leave the posterior as it is."""
    rng, particles = np.random.default_rng(0), Particles.at(np.zeros(step.offsets.shape[1]))
    for seen, (mean, covariance, classes) in zip(sensed, exact(step, sensed)):
        errors = np.sqrt(np.diag(np.linalg.inv(seen.precision)))
        proposals = [Proposal(seen.mean + each * errors, seen.precision) for each in misled]
        particles = cycle(particles, step, seen.log_density, rng, proposals, count)
        spread = np.sqrt(np.diag(covariance))
        assert np.abs((particles.weights @ particles.values - mean) / spread).max() < 0.08
        found = np.cov(particles.values.T, aweights=particles.weights)
        assert np.abs((found - covariance) / np.outer(spread, spread)).max() < 0.15
        assert np.bincount(particles.classes, particles.weights, len(classes)) == pytest.approx(classes, abs=0.03)
    return classes


@pytest.mark.parametrize("misled", [(), (0,), (2.5,), (0, -3)])
def test_mean_and_covariance_match_the_kalman_filters(misled):
    step = MixedStep.of([Dynamics.physical(np.array([8.0, 5.0]), 0.5).step(0.1)], np.ones((1, 1)))
    # A fixed path: after a rare surprise in a random one, too few particles count for these tolerances.
    path = [np.array([4 * np.sin(at / 4) + 0.4 * (-1) ** at, 2 * np.sin(at / 3)]) for at in range(15)]
    agrees(step, [Proposal(each, np.array([[1, 0.5], [0.5, 1.25]]) / 0.64) for each in path], misled)


@pytest.mark.parametrize("misled", [(0,), (0, 2)])
def test_the_default_motion_classes_match_a_kalman_filter_on_every_path(misled):
    shape = ShapeSpace(Target(KITE), "affine", 64).shape()
    step = Motion(Config().motion, None, shape, np.zeros(6)).step(1 / 30, 30.0, np.zeros(4))
    precision = np.diag([1, 1, 900, 900, 900, 900.0])
    sensed = [Proposal(np.array([x, x / 3, x / 500, 0, 0, 0]), precision) for x in (1, 3, 8, 16)]
    assert agrees(step, sensed, misled, 5 * COUNT)[:2].sum() < 0.9, "the spurt must call on the quicker classes"


@pytest.mark.parametrize("peaks", [(), (-4, 3), (3,)])
def test_mode_masses_match_a_grid_filters(peaks):
    rng, plain = np.random.default_rng(1), Dynamics.physical(np.array([3.0]), 1.0, order=1).step(0.1)
    step, grid = MixedStep.of([plain], np.ones((1, 1))), np.linspace(-12, 12, 1201)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / plain.spread[0]) ** 2)
    density, proposals = np.exp(-0.5 * (grid / 3) ** 2), [Proposal(np.array([x]), np.array([[4.0]])) for x in peaks]
    particles = Particles(rng.standard_normal((COUNT, 2)) * [3, 0], np.zeros(COUNT), np.zeros(COUNT, int))
    masses = []
    for odds in (1.0, 2.0, 1.5, 0.4, 0.3, 0.5, 1.2):

        def likelihood(states, odds=odds):
            return np.logaddexp(-2 * (states[:, 0] + 4) ** 2, np.log(odds) - 2 * (states[:, 0] - 3) ** 2)

        density = kernel @ density * np.exp(likelihood(grid[:, None]))
        particles = cycle(particles, step, likelihood, rng, proposals)
        masses.append(density[grid > 0].sum() / density.sum())
        assert particles.weights[particles.states[:, 0] > 0].sum() == pytest.approx(masses[-1], abs=0.03)
    assert max(masses) > 0.75 > 0.35 > min(masses)


def test_a_proposal_keeps_particles_alive_under_a_sharp_likelihood():
    step = MixedStep.of([Dynamics.physical(np.full(6, 50.0), 0.3).step(0.1)], np.ones((1, 1)))
    sharp, start = Proposal(np.ones(6), 100 * np.eye(6)), Particles.at(np.zeros(12))
    runs = (cycle(start, step, sharp.log_density, np.random.default_rng(0), each, 200) for each in ((), [sharp]))
    without, steered = (1 / (each.weights**2).sum() for each in runs)
    assert without < 2 and steered > 140


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=30), st.integers(1, 300))
def test_selection_copies_each_particle_in_proportion(log_weights, count):
    weights = Particles(np.zeros((len(log_weights), 2)), np.array(log_weights), None).weights
    copies = np.bincount(resampled(weights, count, np.random.default_rng(0)), minlength=len(weights))
    assert np.abs(copies - count * weights).max() < 1 + 1e-6


def test_tempering_keeps_the_wanted_share_alive():
    particles, sharp = Particles(np.zeros((500, 2)), np.zeros(500), None), -np.arange(500.0)
    assert 1 / (measure(particles, sharp, 0).weights ** 2).sum() < 3
    assert 50 <= 1 / (measure(particles, sharp, 0.1).weights ** 2).sum() < 100
