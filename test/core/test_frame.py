"""What all targets share of an image: its exposure, the camera's motion and the background."""

import cv2
import numpy as np
import pytest
from recordings import scene, true_outline

from condensation_ros.core.frame import Frame
from condensation_ros.core.picture import as_picture, read
from condensation_ros.core.scenery import ALIKE, UNKNOWN
from condensation_ros.core.shape.geometry import as_complex, resample

POINTS = np.array([[20 + 20j, 200 + 120j, 70 + 70j]])


def last_of(images, outlines=lambda index: []):
    frame = None
    for index, image in enumerate(images):
        frame = Frame(as_picture(image), frame, index and 1 / 30)
        frame.surveyed().learn(outlines(index))
    return frame


def test_a_step_in_exposure_and_white_balance_is_undone():
    frame = last_of([scene(0), cv2.multiply(scene(0), (0.5, 0.6, 0.75, 0))])
    assert read(frame, POINTS) == pytest.approx(read(as_picture(scene(0)), POINTS).astype(int), abs=4)


def test_something_that_comes_into_view_is_no_step():
    covered = cv2.rectangle(scene(0), (0, 0), (110, 240), (230, 230, 230), cv2.FILLED)
    assert np.array_equal(read(last_of([scene(0), covered]), POINTS), read(as_picture(covered), POINTS))


def test_the_cameras_motion_is_found_though_objects_move():
    frame = last_of(np.roll(scene(index), (2 * index, -5 * index), (0, 1)) for index in range(4))
    assert frame.scenery.velocities(np.array([160, 120])) == pytest.approx(np.array([[-150, 60]] * 2), abs=8)


def test_a_moving_object_differs_from_the_background_and_a_still_target_never_joins_it():
    def change(frame, index):
        return frame.scenery.change(np.float32([[true_outline(index).mean(axis=0), (280, 120)]]))[0]

    on, beside = change(last_of(map(scene, range(50)), lambda at: [as_complex(resample(true_outline(at), 64))]), 49)
    assert UNKNOWN > on > ALIKE > beside
    assert change(last_of([scene(0)] * 20, lambda at: [as_complex(resample(true_outline(0), 64))]), 0)[0] == UNKNOWN
