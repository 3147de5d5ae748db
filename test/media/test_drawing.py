import numpy as np
import pytest
from estimates import estimate_at

from condensation_ros.core import Status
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


def test_a_long_message_wraps_onto_more_lines():
    rows = [(annotate(BLANK, [], message) != 100).any(axis=(1, 2)).sum() for message in ("", "word", "word " * 25)]
    assert rows == [0, 24, 44]


@pytest.mark.parametrize("shape", [(1, 1), (20, 3000), (480, 640, 3)])
@pytest.mark.parametrize("x", [-1e9, -20, 630, 1e9])
def test_any_image_and_any_position_can_be_drawn(shape, x):
    estimates = [estimate_at(x, 10, target_id=number, rival=(-x, x), spread=5) for number in range(5)]
    assert annotate(np.zeros(shape, np.uint8), estimates, "message").shape == (*shape[:2], 3)
