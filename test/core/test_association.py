"""Identity among like objects."""

import cv2
import numpy as np
import pytest
from recordings import scene

from condensation_ros.core import Config, Status, Tracker

WALL = cv2.blur(scene(200) + np.uint8(90), (5, 5))


def walker(image, x, index, trousers, coat=(35, 30, 30)):
    """Paint a figure in a dark coat, whose legs swing."""
    x, swing = round(x), round(9 * np.sin(index / 2))
    for side in (-1, 1):
        cv2.line(image, (x, 125), (x + side * swing, 160), trousers, 7)
    cv2.ellipse(image, (x, 110), (11, 22), 0, 0, 360, coat, cv2.FILLED)
    return cv2.circle(image, (x, 82), 7, (110, 140, 190), cv2.FILLED)


def play(paths, count, seed=0, board=None):
    """Follow the first of some walkers, each a function from the frame to x, at 10 Hz. Return each status and x."""

    def frame(index):
        image = WALL.copy()
        for path, clothes in zip(paths, [[(150, 80, 40)], [(40, 40, 45), (35, 35, 70)]]):
            walker(image, path(index), index, *clothes)
        return cv2.rectangle(image, *board, (120, 160, 110), cv2.FILLED) if board else image

    mask = walker(np.zeros_like(WALL), paths[0](0), 0, (1, 1, 1)).any(axis=2).astype(np.uint8)
    tracker = Tracker(Config(seed=seed))
    tracker.add(frame(0), cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0])
    return [tracker.update(frame(index), index / 10)[0] for index in range(1, count)]


def astray(estimates, path):
    return sum(
        each.status is Status.TRACKING and abs(each.pose[0] - path(at)) > 20 for at, each in enumerate(estimates, 1)
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_walker_who_passes_in_front_is_followed_as_another_and_does_not_take_the_track(seed):
    own, other = (lambda at: 40 + 4 * at), (lambda at: 290 - 4 * at)
    estimates = play([own, other], 60, seed)
    assert any(len(each.modes) > 1 for each in estimates)
    assert astray(estimates, own) == 0 and estimates[-1].status is Status.TRACKING


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_walker_is_not_replaced_by_one_who_stands_by(seed):
    own = lambda at: min(30 + 4 * at, 180)  # noqa: E731
    estimates = play([own, lambda at: max(320 - 4 * at, 225)], 70, seed, board=((160, 60), (200, 180)))
    assert astray(estimates, own) == 0 and estimates[-1].status is Status.LOST


def test_a_walker_who_has_left_is_lost_and_a_stranger_does_not_take_the_id():
    estimates = play([lambda at: 200 + 5 * at, lambda at: 540 - 5 * at], 80)
    assert estimates[15].status is Status.TRACKING and {each.status for each in estimates[30:]} == {Status.LOST}


def test_a_walker_keeps_its_size_behind_a_post():
    estimates = play([lambda at: 40 + 4 * at], 60, board=((150, 0), (172, 240)))
    assert estimates[-1].status is Status.TRACKING
    assert max(abs(each.shape[3]) for each in estimates) < 0.35 and abs(estimates[-1].shape[3]) < 0.15


def test_a_walker_who_returns_changed_is_taken_back_sooner_where_nobody_like_it_has_been_seen():
    def confidence(company):
        def frame(index, trousers):
            image = walker(WALL.copy(), 270 - index, index, (150, 80, 40)) if company else WALL.copy()
            return walker(image, 40 + index, index, trousers) if trousers else image

        mask = walker(np.zeros_like(WALL), 40, 0, (1, 1, 1)).any(axis=2).astype(np.uint8)
        tracker = Tracker()
        tracker.add(frame(0, (150, 80, 40)), cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0])
        for index in range(1, 70):
            trousers = (150, 80, 40) if index < 50 else None if index < 64 else (110, 90, 70)
            (estimate,) = tracker.update(frame(index, trousers), index / 10)
            assert estimate.status is not Status.TRACKING or abs(estimate.pose[0] - 40 - index) < 20
        return estimate.confidence

    assert 1 - confidence(company=True) > 3 * (1 - confidence(company=False))


@pytest.mark.parametrize("seed", range(4))
def test_a_plain_rigid_target_does_not_shrink_as_it_goes_behind_a_pillar(seed):
    kite = np.array([[-22, 0], [-5, -22], [26, -3], [4, 22]])

    def frame(index):
        image = cv2.fillPoly(WALL.copy(), [np.add(kite, (60 + index, 120))], (40, 70, 235), cv2.LINE_AA)
        return cv2.rectangle(image, (120, 0), (195, 240), (150, 150, 150), cv2.FILLED)

    tracker = Tracker(Config(seed=seed))
    tracker.add(frame(0), np.add(kite, (60, 120)))
    estimates = [tracker.update(frame(index), index / 30)[0] for index in range(1, 200)]
    assert estimates[100].status is not Status.TRACKING
    assert all(each.status is Status.TRACKING for each in estimates[-20:])
    assert min(each.pose[3] for each in estimates[:100]) > 0.8


@pytest.mark.parametrize("seed", range(2))
def test_a_target_that_has_been_seen_beside_its_twin_is_not_replaced_by_a_third(seed):
    def frame(index):
        image = WALL.copy()
        for x in (70 + index, 240) if index < 40 else (330 - 3 * (index - 50),) if index >= 50 else ():
            walker(image, x, index, (150, 80, 40))
        return image

    mask = walker(np.zeros_like(WALL), 70, 0, (1, 1, 1)).any(axis=2).astype(np.uint8)
    tracker = Tracker(Config(seed=seed))
    tracker.add(frame(0), cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0])
    statuses = [tracker.update(frame(index), index / 10)[0].status for index in range(1, 90)]
    assert statuses[35] is Status.TRACKING and Status.TRACKING not in statuses[42:]
