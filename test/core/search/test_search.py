import cv2
import numpy as np
import pytest
from recordings import scene, true_outline

from condensation_ros.core import Status, Tracker
from condensation_ros.core.measure.region.model import Region
from condensation_ros.core.search.identity import Identity
from condensation_ros.core.shape.geometry import outline_error


def searched(image, frames=30):
    teacher, tracker = Tracker(), Tracker()
    tracker.add_target(teacher.target(teacher.add(scene(0), true_outline(0))))
    return [tracker.update(image, index / 30)[0] for index in range(frames)]


@pytest.mark.parametrize(("degrees", "scale"), [(0, 0.5), (180, 1), (77, 2), (250, 0.7), (130, 1.4)])
def test_a_saved_target_is_found_within_a_second_at_any_angle_and_size(degrees, scale):
    turn = cv2.getRotationMatrix2D(tuple(true_outline(45).mean(axis=0)), degrees, scale) + np.array(
        [[0, 0, 0], [0, 0, 40]]
    )
    last = searched(cv2.warpAffine(scene(45), turn, (320, 240), borderMode=cv2.BORDER_REPLICATE))[-1]
    assert (
        last.status is Status.TRACKING
        and outline_error(last.outline, cv2.transform(true_outline(45)[None], turn)[0]) < 2
    )


def test_nothing_is_found_in_a_scene_without_the_target():
    image = scene(200)
    image[120:] = scene(40)[120:]  # The same shape in another colour.
    assert {each.status for each in searched(image, 60)} == {Status.LOST}


def test_a_stored_view_of_another_object_counts_against_it(window):
    region = Region(window())
    identity, paler = Identity(window(), region), window(cv2.add(scene(0), (50, 40, 0, 0)))
    own, other = (identity.look(each, each.state, region) for each in (window(), paler))
    before = identity.likeness(other)
    identity.learn(0.35, True, own, [other])
    assert identity.likeness(other) < min(before - 2, 0) < 2 < identity.likeness(own)


def test_a_view_is_kept_only_once_the_track_has_lasted_without_doubt(window):
    region = Region(window())
    changed = window(cv2.add(scene(0), (50, 40, 0, 0)))
    gains = []
    for doubt_every in (2, 100):
        identity = Identity(window(), region)
        look = identity.look(changed, changed.state, region)
        for index in range(1, 12):
            identity.learn(0.35, index % doubt_every > 0, look, [])
        gains.append(identity.likeness(look))
    assert gains[1] > gains[0] + 1
