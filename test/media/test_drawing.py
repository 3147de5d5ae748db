import dataclasses

import numpy as np
import pytest
from estimates import circle, estimate_at

from condensation_ros.core import Status
from condensation_ros.media.captions import INK
from condensation_ros.media.drawing import MODE_COLOUR, STATUS_COLOURS, annotate

BLANK = np.full((480, 640, 3), 100, np.uint8)


def has_colour(image, colour):
    return (np.abs(image.astype(int) - colour).max(axis=2) < 30).any()


@pytest.mark.parametrize("status", Status)
def test_the_outline_and_the_status_line_take_the_statuss_colour(status):
    image = annotate(BLANK, [estimate_at(300, 200, status)])
    for part in (image[200:235, 265:335], image[:24]):
        assert [s for s, colour in STATUS_COLOURS.items() if has_colour(part, colour)] == [status]
    assert (BLANK == 100).all()


def test_other_modes_are_drawn():
    assert has_colour(annotate(BLANK, [estimate_at(300, 200, rival=(100, 300))])[300:335, 65:135], MODE_COLOUR)


def test_heavier_samples_are_drawn_more_strongly():
    blue = annotate(BLANK, [estimate_at(300, 200, spread=40)])[200, :, 0]
    assert 100 < blue[368:373].max() < blue[348:353].max()


def small(x, y, target_id=0):
    return dataclasses.replace(estimate_at(x, y, target_id=target_id), outline=circle(x, y, 7))


@pytest.mark.parametrize(
    "places",
    [
        [(30, 12)],
        [(320, 8)],
        [(300, 200), (300, 182), (300, 218)],
        [(x, y) for x in range(10, 640, 62) for y in (10, 28, 452, 470)],
    ],
    ids=["in the corner", "at the top", "stacked", "everywhere"],
)
def test_no_word_hides_a_small_target(places):
    estimates = [dataclasses.replace(small(*at, key), samples=lambda _: ([], [])) for key, at in enumerate(places)]
    image = annotate(BLANK, estimates, "A message", selected=0)
    assert all((image[y - 2 : y + 3, x - 2 : x + 3] == 100).all() for x, y in places)


def test_the_banner_moves_out_of_a_targets_way():
    assert (annotate(BLANK, [estimate_at(40, 20)])[0, 600:] == 50).all()


@pytest.mark.parametrize("selected", [0, 1, None])
def test_the_selected_target_has_corners(selected):
    image = annotate(BLANK, [estimate_at(200 + 200 * key, 200, target_id=key) for key in (0, 1)], selected=selected)
    assert [has_colour(image[230:240, x - 40 : x - 30], INK) for x in (200, 400)] == [selected == 0, selected == 1]


def test_a_long_message_wraps_onto_more_lines():
    rows = [(annotate(BLANK, [], message) != 100).any(axis=(1, 2)).sum() for message in ("", "word", "word " * 25)]
    assert rows == [0, 24, 44]


@pytest.mark.parametrize("shape", [(1, 1), (20, 3000), (480, 640, 3)])
@pytest.mark.parametrize("x", [-1e9, -20, 630, 1e9])
def test_any_image_and_any_position_can_be_drawn(shape, x):
    estimates = [estimate_at(x, 10, target_id=number, rival=(-x, x), spread=5) for number in range(5)]
    assert annotate(np.zeros(shape, np.uint8), estimates, "message").shape == (*shape[:2], 3)
