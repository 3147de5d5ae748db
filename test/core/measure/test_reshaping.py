"""A solid's outline follows its silhouette, and nothing else."""

import cv2
import numpy as np
from recordings import scene

from condensation_ros.core import Status, Tracker
from condensation_ros.core.shape.geometry import outline_error

WALL = scene(200)


def lobed(depth):
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    points = (60 + 8 * np.cos(3 * angles) + depth * np.sin(5 * angles)) * np.exp(1j * angles)
    return np.column_stack([points.real + 160, points.imag + 120])


def painted(outline, colour=(40, 90, 235)):
    return cv2.fillPoly(WALL.copy(), [np.int32(np.round(16 * outline))], colour, cv2.LINE_AA, shift=4)


def last_of(images, outline):
    tracker = Tracker()
    tracker.add(images[0], outline)
    return [tracker.update(image, index / 30)[0] for index, image in enumerate(images[1:], 1)][-1]


def test_a_solid_that_has_turned_while_it_was_away_is_taken_back_in_its_new_form():
    last = last_of([painted(lobed(0))] * 30 + [WALL] * 110 + [painted(lobed(5))] * 25, lobed(0))
    assert last.status is Status.TRACKING and outline_error(last.outline, lobed(5)) < 1.5


def test_what_comes_into_view_within_a_rim_does_not_draw_the_outline_in():
    def image(index):
        inside, paper = painted(lobed(0)), np.zeros(WALL.shape[:2], np.uint8)
        cv2.circle(paper, (160, 224 - index // 10), 40, 1, cv2.FILLED)
        inside[(paper > 0) & (inside != WALL).any(axis=2)] = (90, 90, 90)
        return cv2.polylines(inside, [np.int32(np.round(lobed(0)))], True, (20, 20, 20), 2, cv2.LINE_AA)

    last = last_of([image(index) for index in range(250)], lobed(0))
    assert last.status is Status.TRACKING and outline_error(last.outline, lobed(0)) < 1.8
