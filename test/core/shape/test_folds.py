import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from condensation_ros.core.shape.folds import unfolded, without_loops

ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)


def crosses(points):
    def sides(a, b, c, d):
        return ((b - a).conjugate() * (c - a)).imag * ((b - a).conjugate() * (d - a)).imag < -1e-9

    pairs = itertools.combinations(zip(points.tolist(), np.roll(points, -1).tolist()), 2)
    return any(sides(*one, *other) and sides(*other, *one) for one, other in pairs)


@given(st.integers(0, 1000), st.floats(0, 6))
def test_an_unfolded_outline_has_the_same_points_and_never_crosses_itself(seed, roughness):
    points = (
        50 * np.cos(ANGLES)
        + 4j * np.sin(ANGLES)
        + roughness * np.random.default_rng(seed).normal(size=240).view(complex)
    )
    found = unfolded(points)
    assert not crosses(found) and np.array_equal(np.sort(found), np.sort(points))
    assert crosses(points) or np.array_equal(found, points)


def test_a_loop_is_cut_off_and_the_rest_stays():
    limacon = (20 + 35 * np.cos(ANGLES + 0.01)) * np.exp(1j * (ANGLES + 0.01))
    found = without_loops(limacon)
    assert crosses(limacon) and not crosses(found) and np.array_equal(found[:35], limacon[:35])
