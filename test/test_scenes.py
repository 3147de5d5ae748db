"""One seed of each check that benchmarks/ runs over twenty."""

import numpy as np
import pytest

from benchmarks import paper, scenes
from condensation_ros.core import Config
from condensation_ros.media.scenes import make_scene
from condensation_ros.media.scenes.teaching import taught_target

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", scenes.CHECKS)
def test_precision_modes_occlusion_and_crossing(name):
    result = scenes.CHECKS[name][0](0, Config())
    assert result.passed, result


def test_the_covariance_covers_the_truth_through_an_occlusion():
    runs = [scenes.coverage("occlusion", seed, Config(seed=seed)) for seed in range(8)]
    inside, hidden = np.vstack(runs).T
    assert hidden.sum() > 8 * 30 and inside.mean() > 0.85


def test_each_of_three_people_keeps_a_mode():
    assert scenes.held_modes(make_scene("people"), Config(), taught_target("people")).passed


@pytest.mark.parametrize("name", ["dancer", "leaf"])
def test_lock_is_held_where_the_kalman_tracker_loses_it(name):
    clip = paper.footage(name, 0)
    assert paper.held(paper.errors(name, *clip, Config(), None)) == len(clip[1])
    assert 5 < paper.held(paper.errors(name, *clip, paper.classic(name, 0), paper.KALMAN[name])) < len(clip[1])


def test_a_jointed_hand_is_followed_in_twelve_dimensions_or_more():
    assert 4 + len(taught_target("hand").shape.modes) >= 12
    assert np.mean(paper.errors("hand", *paper.footage("hand", 0), Config(), None)) < 2
