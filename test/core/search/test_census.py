import cv2
import numpy as np
from recordings import scene, true_mask, true_outline

from condensation_ros.core import Tracker
from condensation_ros.core.frame import Frame
from condensation_ros.core.picture import as_picture
from condensation_ros.core.search.census import Census


def census_of(image):
    tracker = Tracker()
    tracker.add(image, true_outline(0))
    taught = tracker._tracks[0].candidates[0].hypothesis.appearance.sighting
    return Census(taught), taught.place, Frame(as_picture(image))


def test_it_finds_a_twin_and_never_the_target_itself():
    image, shift = scene(0), np.float32([[1, 0, 170], [0, 1, 90]])
    twin, mask = (cv2.warpAffine(each, shift, image.shape[1::-1]) for each in (image, true_mask(0)))
    census, target, frame = census_of(cv2.copyTo(twin, mask, image.copy()))
    found = [place for _ in range(4) if (place := census.run(frame, target, np.random.default_rng(0)))]
    assert min(abs(each.centre - target.centre - (170 + 90j)) for each in found) < 4
    assert all(abs(each.centre - target.centre) > target.radius for each in found)


def test_it_looks_less_often_as_time_goes_on():
    census, target, frame = census_of(scene(0))
    looked = []
    for index in range(600):
        if census.due():
            census.run(frame, target, np.random.default_rng(0))
            looked.append(index)
    assert looked[3] < 30 and min(np.diff(looked[-5:])) > 20
