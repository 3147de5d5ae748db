from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condensation_ros.core.filter.modes import calibrated, carried, posterior
from condensation_ros.core.status import CLAIMED, KEPT

APART, TOUCHING = {}, {(0, 1): 1}


def after(seconds, masses, likeness, clarity, touching, rate=30):
    for _ in range(round(seconds * rate)):
        masses = carried(masses, likeness, clarity, touching, 1 / rate)
    return masses


def test_a_distractor_gains_nothing_from_the_target_being_hidden():
    masses = after(1, [0.99, 0.001], [0, 0], [0, 1], APART)
    assert masses[1] < 0.02 and 0.3 < masses[0] < 0.9


def test_two_that_merge_share_their_mass_and_their_looks_then_decide():
    masses = after(1, [0.99, 0.001], [1, 1], [0, 1], TOUCHING)
    assert masses[0] == pytest.approx(masses[1], abs=0.1)
    assert posterior(masses, [-2, 3])[1] > 0.9


def test_two_in_plain_view_side_by_side_keep_their_identities():
    assert after(3, [0.99, 0.001], [1, 1], [1, 1], TOUCHING)[0] > 0.95


def test_a_quick_camera_makes_one_look_no_surer():
    slow, quick = (after(1, [0.3, 0.3], [2, -1], [1, 1], APART, rate) for rate in (5, 120))
    assert slow == pytest.approx(quick, abs=0.02)


@given(
    st.lists(st.tuples(st.floats(0, 0.25), st.floats(-20, 6), st.floats(0, 1)), min_size=1, max_size=4), st.floats(0, 5)
)
def test_masses_stay_chances(rows, interval):
    masses, likeness, clarity = zip(*rows)
    masses = carried(masses, likeness, clarity, dict.fromkeys(combinations(range(len(rows)), 2), 1), interval)
    assert min(masses) >= 0 and sum(masses) <= 1 and 0 <= calibrated(sum(masses), clarity[0], True) <= 1


def test_a_plain_view_does_not_make_up_for_an_unlikely_history():
    assert calibrated(0.7, 1, False) < CLAIMED < calibrated(0.9, 1, False) and calibrated(0.7, 0.3, True) < KEPT


def test_a_claim_is_kept_on_less_than_it_takes_to_make_one():
    assert calibrated(0.5, 1, False) < KEPT < calibrated(0.5, 1, True) and calibrated(0.2, 1, True) < KEPT
