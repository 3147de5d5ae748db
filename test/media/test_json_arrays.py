import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from condensation_ros.media.json_arrays import numbers_as_json, pixels_as_json

COORDINATES = st.floats(-999_999, 999_999)


@given(st.lists(st.tuples(COORDINATES, COORDINATES), min_size=1, max_size=20))
@example([(0, -0.0004), (999.9996, 1000), (-1007.05, 20_003.001)])
def test_pixels_read_back_to_three_decimals(points):
    assert np.array(json.loads(pixels_as_json(np.array(points)))) == pytest.approx(np.array(points), abs=0.000501)


def test_numbers_keep_their_shape_and_six_digits():
    assert json.loads(numbers_as_json(np.array([[1 / 3, 2e-9], [-4e7, 0]]))) == [[0.333333, 2e-9], [-4e7, 0]]
