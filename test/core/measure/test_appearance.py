"""Outlines that change: bodies that bend, and solids that show another side."""

import cv2
import numpy as np
import pytest
from recordings import scene

from condensation_ros.core import Status, Tracker
from condensation_ros.core.shape.geometry import area, outline_error

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
BACKGROUND, YELLOW = cv2.blur(scene(200), (9, 9)), (60, 200, 240)


def star(radii, x=160):
    return np.column_stack([x + radii * np.cos(ANGLES), 120 + radii * np.sin(ANGLES)])


def blob(index, x=160):
    return star(45 + 16 * np.cos(3 * ANGLES + index / 4) * np.cos(index / 7), x)


def drawn(outline):
    return cv2.fillPoly(BACKGROUND.copy(), [outline.round().astype(np.int32)], YELLOW)


def last_of(outline, images):
    tracker = Tracker()
    tracker.add(drawn(outline), outline)
    return [tracker.update(image, index / 30)[0] for index, image in enumerate(images, 1)][-1]


def test_a_soft_body_is_followed_without_growing():
    last, truth = last_of(blob(0, 90), (drawn(blob(index, 90 + 2 * index)) for index in range(1, 60))), blob(59, 208)
    assert last.status is Status.TRACKING and outline_error(last.outline, truth) < 3
    assert area(last.outline) == pytest.approx(area(truth), rel=0.2)


def test_a_part_that_is_left_without_an_edge_finds_it_again():
    body = 50 + 8 * np.cos(2 * ANGLES)
    handled = star(body + 14 * np.exp(-(((ANGLES - 2) / 0.35) ** 2)))
    last = last_of(handled, [drawn(handled)] * 40 + [drawn(star(body))] * 40)
    assert last.status is Status.TRACKING and outline_error(last.outline, star(body)) < 0.6


def test_a_soft_body_that_fades_away_is_not_replaced_by_the_background():
    shares = np.clip(np.linspace(1.2, -0.3, 300), 0, 1)
    images = (cv2.addWeighted(drawn(blob(at)), share, BACKGROUND, 1 - share, 0) for at, share in enumerate(shares, 1))
    assert last_of(blob(0), images).status is Status.LOST


def test_a_traced_outline_keeps_up_with_a_body_that_whips_round():
    def body(index):
        along = np.exp(1j * np.linspace(-1, 1, 30) * 1.3 * np.sin(index / 1.5)).cumsum() * 4
        points = np.column_stack([along.real, along.imag])
        return cv2.polylines(np.zeros((240, 320), np.uint8), [np.int32(points - points.mean(0) + (160, 120))], 0, 1, 20)

    def image(index):
        return np.where(body(index)[..., None], np.uint8([40, 90, 235]), scene(200))

    tracker, overlaps = Tracker(), []
    tracker.add(image(0), cv2.findContours(body(0), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0])
    for index in range(1, 40):
        outline = tracker.update(image(index), index / 30)[0].outline
        found = cv2.fillPoly(np.zeros((240, 320), np.uint8), [np.int32(outline.round())], 1)
        overlaps.append((found & body(index)).sum() / (found | body(index)).sum())
    assert np.mean(overlaps) > 0.86
