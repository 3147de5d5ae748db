import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condensation_ros.core.filter.modes import calibrated, carried, posterior

APART, TOUCHING = np.zeros((2, 2)), 1 - np.eye(2)


def after(seconds, masses, likeness, clarity, touching, rate=30):
    for _ in range(round(seconds * rate)):
        masses = carried(
            np.array(masses, float), np.array(likeness, float), np.array(clarity, float), touching, 1 / rate
        )
    return masses


def test_a_distractor_gains_nothing_from_the_target_being_hidden():
    masses = after(1, [0.99, 0.001], [0, 0], [0, 1], APART)
    assert masses[1] < 0.02 and 0.3 < masses[0] < 0.9


def test_two_that_merge_share_their_mass_and_their_looks_then_decide():
    masses = after(1, [0.99, 0.001], [1, 1], [0, 1], TOUCHING)
    assert masses[0] == pytest.approx(masses[1], abs=0.1)
    assert posterior(masses, np.array([-2.0, 3.0]))[1] > 0.9


def test_two_in_plain_view_side_by_side_keep_their_identities():
    assert after(3, [0.99, 0.001], [1, 1], [1, 1], TOUCHING)[0] > 0.95


def test_a_quick_camera_makes_one_look_no_surer():
    slow, quick = (after(1, [0.3, 0.3], [2, -1], [1, 1], APART, rate) for rate in (5, 120))
    assert slow == pytest.approx(quick, abs=0.02)


@given(
    st.lists(st.tuples(st.floats(0, 0.25), st.floats(-20, 6), st.floats(0, 1)), min_size=1, max_size=4), st.floats(0, 5)
)
def test_masses_stay_chances(rows, interval):
    masses, likeness, clarity = np.array(rows).T
    masses = carried(masses, likeness, clarity, 1 - np.eye(len(rows)), interval)
    assert masses.min() >= 0 and masses.sum() <= 1 and 0 <= calibrated(masses.sum(), 1) <= 1
