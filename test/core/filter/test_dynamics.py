import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condensation_ros.core.filter.dynamics import Dynamics


def covariance(step):
    return step.noise @ step.noise.T


@given(st.floats(0.01, 1), st.sampled_from([1, 2]))
def test_two_half_steps_make_a_whole_one(interval, order):
    dynamics, interval = Dynamics.physical(np.array([3.0, 0.5]), 0.4, order), round(interval, 2)
    half, whole = dynamics.step(interval / 2), dynamics.step(interval)
    assert half.transition @ half.transition == pytest.approx(whole.transition, abs=1e-9)
    twice = half.transition @ covariance(half) @ half.transition.T + covariance(half)
    assert twice == pytest.approx(covariance(whole), rel=1e-5, abs=1e-9)


def test_speed_is_the_usual_speed():
    assert np.sqrt(covariance(Dynamics.physical(np.array([7.0]), 0.5).step(5))[1, 1]) == pytest.approx(7)


def test_first_order_a_and_b_are_met_at_their_period():
    a, b, mean = np.array([[0.9, 0.1], [-0.1, 0.8]]), np.array([[2.0, 0], [0.5, 1]]), np.array([10.0, -4])
    step, state = Dynamics.from_discrete(a, b, mean, 0.04).step(0.04), np.array([3.0, 5])
    assert step.drift(np.r_[state, 0, 0])[:2] == pytest.approx(mean + a @ (state - mean))
    assert covariance(step)[:2, :2] == pytest.approx(b @ b.T, rel=1e-6)


@pytest.mark.parametrize("a", [(1.7, -0.8), (2.0, -1.0)])
def test_second_order_a_and_b_are_met_at_their_period(a):
    step = Dynamics.from_discrete(np.array([a]), np.array([[0.5]]), np.array([10.0]), 0.04).step(0.04)
    assert step.drift(np.array([14, (14 - 13) / 0.04]))[0] == pytest.approx(10 + np.dot(a, [4, 3]))
    assert step.spread == pytest.approx([0.5], rel=1e-4)


@pytest.mark.parametrize(("a", "reason"), [(-0.5, "continuous time"), (0.0, "continuous time"), (1.5, "without bound")])
def test_a_pair_with_no_continuous_form_is_refused(a, reason):
    with pytest.raises(ValueError, match=reason):
        Dynamics.from_discrete(np.array([[a]]), np.eye(1), np.zeros(1), 0.04)
