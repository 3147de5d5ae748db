"""The filter against two exact ones: Kalman's on a linear-Gaussian model, and a grid on a two-peaked likelihood."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condensation_ros.core.dynamics import Dynamics
from condensation_ros.core.filter import Particles, condense, measure, select

COUNT = 60_000


@pytest.mark.parametrize("misled", [None, 0.0, 2.0])
def test_mean_and_covariance_match_the_kalman_filters(misled):
    """Proposals, good or wrong, must leave the posterior as it is."""
    rng, step = np.random.default_rng(0), Dynamics.physical(np.array([8.0, 5.0]), 0.5).step(0.1)
    sensor, error = np.array([[1.0, 0.5, 0, 0], [0, 1, 0, 0]]), 0.8
    mean, covariance = np.zeros(4), np.zeros((4, 4))
    particles = Particles.at(mean)
    for index in range(15):
        # A fixed path: after a rare surprise in a random one, too few particles count for these tolerances.
        truth = np.array([4 * np.sin(index / 4), 2 * np.sin(index / 3), 0, 0])
        seen = sensor @ truth + error * np.array([(-1) ** index, np.cos(index)]) / 2
        mean, covariance = (
            step.drift(mean),
            step.transition @ covariance @ step.transition.T + step.noise @ step.noise.T,
        )
        gain = covariance @ sensor.T @ np.linalg.inv(sensor @ covariance @ sensor.T + error**2 * np.eye(2))
        mean, covariance = mean + gain @ (seen - sensor @ mean), covariance - gain @ sensor @ covariance

        def likelihood(states, seen=seen):
            return -((states @ sensor[:, :2].T - seen) ** 2).sum(axis=1) / (2 * error**2)

        proposals = [] if misled is None else [truth[:2] + misled]
        particles = condense(particles, COUNT, step, likelihood, rng, proposals)[1]
        spread = np.sqrt(np.diag(covariance))
        assert np.abs((particles.weights @ particles.values - mean) / spread).max() < 0.08
        found = np.cov(particles.values.T, aweights=particles.weights)
        assert np.abs((found - covariance) / np.outer(spread, spread)).max() < 0.1


def test_mode_masses_match_a_grid_filters():
    rng, step = np.random.default_rng(1), Dynamics.physical(np.array([3.0]), 1.0, order=1).step(0.1)
    grid = np.linspace(-12, 12, 1201)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / step.spread[0]) ** 2)
    density = np.exp(-0.5 * (grid / 3) ** 2)
    particles = Particles(rng.standard_normal((COUNT, 2)) * [3, 0], np.zeros(COUNT))
    masses = []
    for odds in (1.0, 2.0, 1.5, 0.4, 0.3, 0.5, 1.2):

        def likelihood(states, odds=odds):
            return np.logaddexp(-2 * (states[:, 0] + 4) ** 2, np.log(odds) - 2 * (states[:, 0] - 3) ** 2)

        density = kernel @ density * np.exp(likelihood(grid[:, None]))
        particles = condense(particles, COUNT, step, likelihood, rng)[1]
        masses.append(density[grid > 0].sum() / density.sum())
        assert particles.weights[particles.states[:, 0] > 0].sum() == pytest.approx(masses[-1], abs=0.02)
    assert max(masses) > 0.75 > 0.35 > min(masses)


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=30), st.integers(1, 300))
def test_selection_copies_each_particle_in_proportion(log_weights, count):
    weights = Particles(np.zeros((len(log_weights), 2)), np.array(log_weights)).weights
    copies = np.bincount(select(weights, count, np.random.default_rng(0)), minlength=len(weights))
    assert np.abs(copies - count * weights).max() < 1 + 1e-6


def test_tempering_keeps_the_wanted_share_alive():
    particles, sharp = Particles(np.zeros((500, 2)), np.zeros(500)), -np.arange(500.0)
    assert 1 / (measure(particles, sharp, 0).weights ** 2).sum() < 3
    assert 50 <= 1 / (measure(particles, sharp, 0.1).weights ** 2).sum() < 100
