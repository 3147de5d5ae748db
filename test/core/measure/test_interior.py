import cv2
import numpy as np
import pytest

from condensation_ros.core import Config, Tracker
from condensation_ros.core.parameters import updated
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.scenes.textures import mottle

SQUARE = np.array([[100, 70], [200, 70], [200, 170], [100, 170]], np.float32)
PATTERN = np.clip(110 + 30 * mottle(np.random.default_rng(0), (320, 240), 12, 2), 0, 255).astype(np.uint8)


def box(corners, side):
    """A patterned top, and a side face of its mean grey that is `side` pixels wide, before a bright wall."""
    image = np.full((240, 320), 230, np.uint8)
    face = np.array([corners[0], corners[3], corners[3] - (side, 0), corners[0] - (side, 0)])
    cv2.fillPoly(image, [face.round().astype(np.int32)], 110)
    top = cv2.warpPerspective(PATTERN, cv2.getPerspectiveTransform(SQUARE, corners), (320, 240))
    inside = cv2.fillPoly(np.zeros_like(image), [corners.round().astype(np.int32)], 1)
    return cv2.GaussianBlur(np.where(inside, top, image), (3, 3), 0.7)


@pytest.mark.parametrize("settings", [{}, {"shape.deform": False}])
def test_a_flat_top_takes_perspective_and_does_not_spill_onto_a_side(settings):
    tracker = Tracker(updated(Config(), settings))
    tracker.add(box(SQUARE, 0), SQUARE, flat=True)
    for index in range(1, 41):
        corners = (SQUARE + index * np.array([[0.3, 0], [-0.3, 0], [0, 0], [0, 0]])).astype(np.float32)
        (estimate,) = tracker.update(box(corners, index / 2), index / 30)
    assert outline_error(estimate.outline, corners) < 1


def test_an_outline_that_may_not_bend_still_takes_perspective():
    tracker = Tracker(updated(Config(), {"shape.deform": False}))
    tracker.add(box(SQUARE, 0), SQUARE)
    for index in range(1, 41):
        corners = (SQUARE + index * np.array([[0.3, 0], [-0.3, 0], [0, 0], [0, 0]])).astype(np.float32)
        (estimate,) = tracker.update(box(corners, 0), index / 30)
    assert outline_error(estimate.outline, corners) < 1
