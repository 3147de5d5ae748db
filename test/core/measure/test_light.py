import cv2
import numpy as np
import pytest
from recordings import scene, true_mask, true_outline

from condensation_ros.core import Status, Tracker
from condensation_ros.core.measure.light import light_since
from condensation_ros.core.measure.sighting import Sighting
from condensation_ros.core.shape.place import Place

GAINS = np.array([1.25, 0.9, 0.65])


def relit(image, share=1.0):
    return cv2.transform(image, np.diag(GAINS**share))


def test_a_change_counts_as_light_only_if_the_surroundings_share_it(window):
    place = Place(window().shape, window().state)
    sighting, repainted = Sighting.of(window(), place, None), cv2.copyTo(relit(scene(0)), true_mask(0), scene(0))
    assert light_since(sighting, window(relit(scene(0))).frame, place) == pytest.approx(np.log(GAINS), abs=0.05)
    assert light_since(sighting, window(repainted).frame, place) == pytest.approx(0, abs=0.03)


def test_a_target_is_taken_back_at_once_after_the_light_has_drifted():
    tracker = Tracker()
    tracker.add(scene(0), true_outline(0))
    for index in range(1, 80):
        image = scene(200 if 20 <= index < 70 else index % 70)
        (estimate,) = tracker.update(relit(image, np.clip((index - 20) / 50, 0, 1)), index / 30)
    assert estimate.status is Status.TRACKING and estimate.confidence > 0.9
