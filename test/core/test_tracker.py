import gc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import KITE, scene, true_mask, true_outline

from condensation_ros.core import Config, Status, Tracker, outline_from_mask
from condensation_ros.core.parameters import updated
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.target_file import load_target, save_target


def started(changes=None, first=None, **options):
    tracker = Tracker(updated(Config(), changes or {}))
    tracker.add(scene(0) if first is None else first, true_outline(0), **options)
    return tracker


def follow(tracker, images, first=1):
    return [tracker.update(image, index / 30)[0] for index, image in enumerate(images, first)]


def holds(estimate, truth, tolerance=1.0):
    return estimate.status is Status.TRACKING and outline_error(estimate.outline, truth, estimate.closed) < tolerance


def is_sane(estimate):
    poses, weights = estimate.cloud()
    numbers = (estimate.outline, estimate.pose, estimate.velocity, estimate.covariance, estimate.shape, poses)
    assert all(np.isfinite(each).all() for each in numbers) and np.abs(estimate.outline).max() < 1e5
    assert weights.sum() == pytest.approx(1) == sum(mode.mass for mode in estimate.modes)
    return 0 <= estimate.confidence <= 1


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"shape.space": "similarity", "motion.order": 1},
        {"measure.cues": ["edges"], "proposals": [], "shape.deform": False},
        {"motion.a": [1, 0, 0, 1], "motion.b": [3, 0, 0, 3]},
        {"particles": 2},
        {"particles": 30_000},
    ],
)
def test_each_setting_follows_the_outline(changes):
    assert holds(follow(started(changes), map(scene, range(1, 25)))[-1], true_outline(24))


def test_grey_images_and_open_curves_are_followed():
    grey = [cv2.cvtColor(scene(index), cv2.COLOR_BGR2GRAY) for index in range(25)]
    assert holds(follow(started(first=grey[0]), grey[1:])[-1], true_outline(24))
    assert holds(follow(started(closed=False), map(scene, range(1, 25)))[-1], true_outline(24))


def test_a_seed_repeats_to_the_bit():
    runs = [follow(started({"seed": seed}), map(scene, range(1, 15)))[-1].cloud()[0] for seed in (1, 1, 2)]
    assert np.array_equal(runs[0], runs[1]) and not np.array_equal(runs[0], runs[2])


def test_theta_is_continuous_through_a_whole_turn():
    def turned(degrees):
        return cv2.warpAffine(scene(45), cv2.getRotationMatrix2D((160, 80), -degrees, 1 + degrees / 2000), (320, 240))

    tracker = Tracker()
    tracker.add(turned(0), true_outline(45))
    last = follow(tracker, map(turned, range(4, 401, 4)))[-1]
    assert last.pose[2:] == pytest.approx([np.radians(400), 1.2], abs=0.05)


def test_a_target_half_out_of_the_image_is_followed():
    last = follow(started(first=scene(0)[:, :150]), (scene(index)[:, :150] for index in range(1, 41)))[-1]
    assert holds(last, true_outline(40), 3)


def test_a_new_resolution_rescales_the_track():
    images = (cv2.resize(scene(index), None, fx=2, fy=2) if index > 5 else scene(index) for index in range(1, 15))
    assert holds(follow(started(), images)[-1], 2 * true_outline(14) + 0.5, 2)


def test_in_the_dark_it_coasts_is_lost_and_then_finds_the_target_elsewhere():
    tracker = started()
    follow(tracker, map(scene, range(1, 10)))
    dark = follow(tracker, [np.zeros((240, 320, 3), np.uint8)] * 300, 10)
    assert [each.status for each in dark[:25] + dark[35:]] == [Status.COASTING] * 25 + [Status.LOST] * 265
    assert dark[20].covariance[0, 0] > 10 * dark[0].covariance[0, 0]
    assert all(map(is_sane, dark[::10]))
    last = follow(tracker, map(scene, range(70, 85)), 310)[-1]
    assert holds(last, true_outline(84), 1.5) and last.target_id == 0


def test_a_search_leaves_nothing_for_the_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        tracker = started()
        assert follow(tracker, [np.zeros((240, 320, 3), np.uint8)] * 50)[-1].status is Status.LOST
        tracker.remove(0)
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_lookalikes_of_another_colour_or_shape_are_refused():
    image, colour = scene(30), scene(0)[70, 70].tolist()
    image[:120] = cv2.inpaint(image, cv2.dilate(true_mask(30), np.ones((7, 7))), 3, cv2.INPAINT_TELEA)[:120]
    cv2.circle(image, (220, 60), 28, colour, cv2.FILLED)
    assert Status.TRACKING not in {each.status for each in follow(started(), [image] * 120)}


def test_a_saved_target_is_found_turned_and_smaller(tmp_path):
    save_target(tmp_path / "kite.json", started().target(0))
    tracker, turn = Tracker(), cv2.getRotationMatrix2D((160, 120), 130, 0.75)
    tracker.add_target(load_target(tmp_path / "kite.json"))
    assert tracker.estimates()[0].status is Status.LOST
    last = follow(tracker, [cv2.warpAffine(scene(40), turn, (320, 240))] * 90)[-1]
    assert holds(last, cv2.transform(true_outline(40)[None], turn)[0])


def test_a_saved_target_is_found_in_another_light():
    tracker = Tracker()
    tracker.add_target(started().target(0))
    dim = cv2.multiply(scene(40), (0.75, 0.65, 0.55, 0))
    assert holds(follow(tracker, [dim] * 200)[-1], true_outline(40))


def test_two_targets_never_hold_one_object():
    tracker = started()
    assert tracker.add(scene(0), true_outline(0) + 1) == 1
    counts = [
        [each.status for each in tracker.update(scene(at), at / 30)].count(Status.TRACKING) for at in range(1, 60)
    ]
    assert set(counts) == {1}, counts


def test_an_outline_that_touches_itself_is_accepted():
    mask = cv2.line(true_mask(0), (100, 66), (125, 66), 255)
    tracker = Tracker()
    tracker.add(scene(0), outline_from_mask(mask)[::-1])
    assert holds(follow(tracker, map(scene, range(1, 10)))[-1], true_outline(9), 4)


@pytest.mark.parametrize(
    ("outline", "reason"),
    [([], "empty"), ([[0, 0], [9, 9], [20, 20]], "no area"), (KITE + 900, "off the"), (KITE * np.nan, "finite")],
)
def test_a_bad_outline_is_refused_and_the_rest_go_on(outline, reason):
    tracker = started()
    with pytest.raises(ValueError, match=reason):
        tracker.add(scene(0), outline)
    with pytest.raises(ValueError, match="go back"):
        tracker.update(scene(1), -1)
    assert tracker.ids == [0] and holds(follow(tracker, [scene(1)])[0], true_outline(1))


SIZES = st.tuples(st.integers(1, 300), st.integers(1, 300))


@given(
    st.lists(st.tuples(st.floats(-60, 300), st.floats(-60, 300)), min_size=2, max_size=9),
    st.booleans(),
    st.lists(st.tuples(st.none() | SIZES, st.sampled_from([0, 1e-7, 0.03, 0.03, 2, 1e6])), min_size=4, max_size=8),
)
def test_any_outline_sizes_and_stamps_give_sane_estimates(outline, closed, steps):
    tracker, stamp = Tracker(), 0.0
    try:
        tracker.add(scene(0), outline, closed=closed)
    except ValueError as error:
        assert any(reason in str(error) for reason in ("no area", "too short", "off the"))
    for index, (size, interval) in enumerate(steps):
        stamp += interval
        assert all(map(is_sane, tracker.update(cv2.resize(scene(9 * index), size or (320, 240)), stamp)))


def test_running_tracks_take_live_settings_and_keep_the_others():
    tracker = started()
    follow(tracker, map(scene, range(1, 8)))
    fixed = {
        "measure.normals": 16,
        "measure.sigma": 40,
        "shape.space": "similarity",
        "motion.a": [0.5],
        "motion.b": [1],
    }
    tracker.configure(updated(Config(), {**fixed, "particles": 50, "motion.jolts": False}))
    last = follow(tracker, map(scene, range(8, 20)), 8)[-1]
    assert holds(last, true_outline(19)) and len(last.cloud()[1]) == 50 * len(last.modes)


@pytest.mark.parametrize("wrong", ["old", "new"])
@pytest.mark.parametrize("scale", [1.15, 0.85])
def test_of_a_track_and_a_polygon_that_would_replace_it_the_right_outline_wins(wrong, scale):
    def outline(index, loose):
        return (true_outline(index) - true_outline(index).mean(axis=0)) * (scale if loose else 1) + true_outline(
            index
        ).mean(axis=0)

    tracker = Tracker()
    tracker.add(scene(0), outline(0, wrong == "old"))
    follow(tracker, map(scene, range(1, 10)))
    assert tracker.add(scene(9), outline(9, wrong == "new"), 9 / 30, replace=0) == 0
    assert holds(follow(tracker, map(scene, range(10, 15)), 10)[-1], true_outline(14))
