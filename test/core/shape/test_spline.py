import numpy as np
import pytest

from condensation_ros.core.shape.geometry import as_xy, distance_to_curve, outline_error, signed_area
from condensation_ros.core.shape.spline import fit_template

ARROW = np.array([[0, 30], [60, 30], [60, 0], [120, 50], [60, 100], [60, 70], [0, 70]], float)


@pytest.mark.parametrize("closed", [True, False])
def test_a_polygon_keeps_its_corners(closed):
    template = as_xy(fit_template(ARROW, closed))
    assert distance_to_curve(ARROW, template, closed).max() < 0.5
    assert outline_error(template, ARROW, closed) < 0.1


def test_either_winding_gives_a_clockwise_template():
    one, other = (as_xy(fit_template(each, True)) for each in (ARROW, ARROW[::-1]))
    assert signed_area(one) == pytest.approx(signed_area(other), rel=1e-3)
    assert signed_area(one) > 0
