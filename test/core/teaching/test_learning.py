import numpy as np
import pytest
from recordings import KITE

from condensation_ros.core.filter.dynamics import Dynamics
from condensation_ros.core.shape.geometry import resample
from condensation_ros.core.teaching.learning import Recording, learn
from condensation_ros.core.teaching.motion import learn_motion

A = np.array([[1.6, 0.15, -0.75, -0.1], [-0.1, 1.3, 0.05, -0.5]])
B, MEAN = np.array([[1.0, 0], [0.4, 0.6]]), np.array([120.0, -30])


def simulated(count, a=A):
    states = [MEAN, MEAN]
    for noise in np.random.default_rng(0).standard_normal((count - 2, 2)):
        states.append(MEAN + a @ (np.r_[states[-1], states[-2]] - np.tile(MEAN, 2)) + B @ noise)
    return np.arange(count) / 25, np.array(states)


def test_known_a_b_and_mean_are_recovered():
    model = learn_motion([simulated(20_000)])
    assert (model.a, model.b) == (pytest.approx(A, abs=0.02), pytest.approx(B, abs=0.02))
    assert (model.mean, model.period) == (pytest.approx(MEAN, abs=0.3), pytest.approx(0.04))


def test_the_model_serves_at_another_frame_rate():
    stamps, states = simulated(6000)
    model = learn_motion([(stamps, states)])
    step = Dynamics.from_discrete(model.a, model.b, model.mean, model.period).step(0.12)
    misses = states[4:] - step.drift(np.hstack([states[1:], np.diff(states, axis=0) * 25]))[:-3, :2]
    assert misses.std(axis=0) == pytest.approx(step.spread, rel=0.05)


def test_runaway_motion_gives_a_stable_model():
    model = learn_motion([simulated(60, np.hstack([2.1 * np.eye(2), -1.08 * np.eye(2)]))])
    assert np.abs(np.linalg.eigvals(np.vstack([model.a, np.eye(2, 4)]))).max() < 1


def test_shape_is_told_from_pose_whatever_the_first_point_and_winding():
    rng, angles, outlines = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 90, endpoint=False), []
    for bulge, turn, size in rng.uniform([-8, -0.5, 0.8], [8, 0.5, 1.3], (40, 3)):
        radii = 50 + 12 * np.cos(2 * angles) + 6 * np.sin(3 * angles) + bulge * np.exp(6 * np.cos(angles) - 6)
        points = np.roll(size * radii * np.exp(1j * (angles + turn)), rng.integers(90))[:: rng.choice([1, -1])]
        outlines.append(np.column_stack([points.real, points.imag]) + rng.uniform(100, 300, 2))
    learned = learn([Recording(np.arange(40) / 30, outlines)], motion=False)
    assert learned.shares[0] > 0.9 and learned.residual < 0.4


@pytest.mark.parametrize(
    ("count", "speed", "motion", "reason"),
    [(1, 1, True, "from 2"), (8, 1, True, "too little"), (30, 0, True, "never moves"), (30, 1, False, "same shape")],
)
def test_too_little_or_degenerate_data_is_refused(count, speed, motion, reason):
    outlines = [resample(KITE, 60) + speed * index for index in range(count)]
    with pytest.raises(ValueError, match=reason):
        learn([Recording(np.arange(count) / 30, outlines)], motion=motion)
