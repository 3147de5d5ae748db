"""Each measurement model on its own, through the interface that they share."""

import cv2
import numpy as np
import pytest
from recordings import scene, true_outline

from condensation_ros.core import Config
from condensation_ros.core.measure.contour.model import Contour
from condensation_ros.core.measure.region.model import Region
from condensation_ros.core.measure.template import Template
from condensation_ros.core.shape.geometry import as_xy, outline_error
from condensation_ros.core.shape.place import Place

MODELS = {
    "contour": lambda window: Contour(window, Config(), indispensable=False),
    "template": lambda window: Template(window, Config()),
    "region": Region,
}
MOVE = (true_outline(4) - true_outline(0))[0]


def warped(degrees, scale, centre):
    return cv2.warpAffine(scene(0), cv2.getRotationMatrix2D(tuple(centre), -degrees, scale), (320, 240))


@pytest.mark.parametrize(("name", "tolerance"), [("contour", 1.0), ("template", 2.0), ("region", 3.0)])
def test_the_likelihood_peaks_on_the_object_and_a_proposal_is_there(window, name, tolerance):
    model, later = MODELS[name](window()), window(scene(4))
    located, truth = model.locate(later, ()), later.state + np.r_[MOVE, 0, 0, 0, 0]
    states = np.array([each.mean for each in located.proposals])
    assert np.linalg.norm(states[located.log_likelihood(states).argmax(), :2] - truth[:2]) < tolerance
    on, beside = located.log_likelihood(np.array([truth, truth + np.array([0, 25, 0, 0, 0, 0])]))
    assert on > 5 and on > beside + 5


@pytest.mark.parametrize("name", MODELS)
def test_the_level_is_about_one_on_the_object_and_low_without_it(window, name):
    model, levels = MODELS[name](window()), []
    for seen in (window(scene(4), MOVE), window(scene(70))):
        model.locate(seen, ())
        model.fit(seen, seen.state)
        levels.append(model.level(seen, seen.state))
    assert 0.8 < levels[0] < 1.6 and levels[1] < 0.4


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_measures_turning_and_growth(window, name):
    model, seen = MODELS[name](window()), window(warped(6, 1.06, window().state[:2]))
    model.locate(seen, ())
    fit = model.fit(seen, seen.state)
    assert (fit.form or fit.proposals[0]).mean[2:4] == pytest.approx(
        [0.105, 0.058], rel=0.9 if name == "template" else 0.5
    )


def test_the_contour_fits_to_a_fraction_of_a_pixel(window):
    model, seen = MODELS["contour"](window()), window(scene(4), MOVE + 2)
    fit = model.fit(seen, seen.state)
    assert outline_error(as_xy(fit.shape.outline(fit.proposals[0].mean)), true_outline(4)) < 0.5


def test_the_region_traces_a_part_that_the_taught_shape_lacks(window):
    image, model = scene(0), Region(window())
    cv2.circle(image, (84, 54), 9, image[70, 70].tolist(), cv2.FILLED)
    for _ in range(4):
        model.locate(seen := window(image), ())
        outline = model.fit(seen, seen.state).outline
        model.settle(Place(seen.shape, seen.state, outline))
    assert cv2.pointPolygonTest(as_xy(outline).astype(np.float32), (87, 49), False) > 0


def test_the_template_learns_a_new_look(window):
    model, seen = MODELS["template"](window()), window(255 - scene(0))
    levels = []
    for _ in range(15):
        levels.append(model.locate(seen, ()).log_likelihood(seen.state[None])[0])
        model.adapt(seen, Place(seen.shape, seen.state), 3.0)
    assert levels[0] < 5 < levels[-1]


def test_a_small_body_is_traced_only_if_it_stands_out(window):
    plain, faint = Region(window(scene(0))), Region(window(scene(200)))
    assert plain.traceable(20) and not faint.traceable(20)
    assert faint.traceable(40) and not plain.traceable(8)


def test_the_region_suggests_the_angle_of_a_body_that_has_spun(window):
    region, suggestions = Region(window(scene(0))), []
    for degrees in (0, 50):
        region.locate(seen := window(warped(degrees, 1, true_outline(0).mean(axis=0))), ())
        suggestions.append(region.suggestion(seen))
    assert suggestions[0] is None and np.degrees(suggestions[1][2]) == pytest.approx(50, abs=8)
