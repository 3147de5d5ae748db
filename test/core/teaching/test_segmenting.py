import cv2
import numpy as np
import pytest

from condensation_ros.core import Gesture, candidates, outline_from_box, outline_from_point
from condensation_ros.core.shape.geometry import outline_error

BLANK = np.full((240, 320, 3), 90, np.uint8)
WHOLE, PART = (60, 40, 200, 160), (140, 100, 40, 40)


def corners(x, y, width, height):
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)]) - 0.5


def answering(*answers):
    """Return a segmenter whose masks are these lists of boxes, at a quarter of the image's size."""
    masks = []
    for boxes, quality in answers:
        masks.append((np.full((60, 80), -8, np.float32), quality))
        for x, y, width, height in np.reshape(boxes, (-1, 4)).astype(int) // 4:
            masks[-1][0][y : y + height, x : x + width] = 8
    return lambda *prompts: masks


def test_a_coarse_mask_is_snapped_to_the_edges():
    image = BLANK.copy()
    image[39:201, 59:261], image[100:201, 120:200] = 200, 90
    segmenter = answering(([(60, 40, 200, 60), (60, 40, 60, 160), (200, 40, 60, 160)], 0.95))
    outline = outline_from_box(image, (59, 39, 202, 162), segmenter=segmenter)
    assert np.median(outline[outline[:, 1] < 42, 1]) == pytest.approx(38.5, abs=0.6)  # The mask's is at 40.


def test_a_click_means_the_whole_rather_than_a_slightly_surer_part():
    segmenter = answering((PART, 0.97), (WHOLE, 0.85), ([], 0.99))
    whole, part = candidates(BLANK, Gesture(inside=[(160, 120)]), segmenter)
    assert outline_error(whole.outline, corners(*WHOLE)) < 1 and "unsure" in whole.doubt
    assert outline_error(part.outline, corners(*PART)) < 1 and not part.doubt


def test_a_mask_that_goes_against_a_click_comes_last_and_is_doubted():
    gesture = Gesture(inside=[(160, 120)], outside=[(80, 60)])
    part, whole = candidates(BLANK, gesture, answering((WHOLE, 0.99), (PART, 0.9)))
    assert outline_error(part.outline, corners(*PART)) < 1 and "against a click" in whole.doubt


def test_a_crisp_rim_beats_a_mask_of_part_of_it():
    image = cv2.circle(BLANK.copy(), (160, 120), 60, (220, 220, 220), cv2.FILLED, cv2.LINE_AA)
    outline = outline_from_box(image, (100, 60, 121, 121), segmenter=answering(((100, 60, 120, 80), 0.99)))
    assert np.abs(np.linalg.norm(outline - (160, 120), axis=1) - 60.5).max() < 1.5


def test_of_pieces_far_apart_the_largest_is_outlined():
    outline = outline_from_point(BLANK, (40, 40), segmenter=answering(([(20, 20, 48, 48), (260, 180, 40, 40)], 0.9)))
    assert outline_error(outline, corners(20, 20, 48, 48)) < 1


@pytest.mark.parametrize(
    ("gesture", "segmenter", "reason"),
    [
        (Gesture(outside=[(5, 5)]), answering(), "give a box"),
        (Gesture(WHOLE, [(99, 99)]), None, "without a segmenter"),
        (Gesture(WHOLE, [(999, 99)]), answering(), "off the"),
        (Gesture(inside=[(99, 99)]), answering(([], 0.9)), "no object"),
    ],
)
def test_a_gesture_that_gives_nothing_is_refused_with_the_reason(gesture, segmenter, reason):
    with pytest.raises(ValueError, match=reason):
        candidates(BLANK, gesture, segmenter)
