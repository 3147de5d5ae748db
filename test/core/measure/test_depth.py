from dataclasses import replace

import numpy as np
import pytest
from recordings import scene as kite_scene
from recordings import true_mask

from benchmarks.depth import WITHIN, run
from condensation_ros.core import Config, Status, Tracker
from condensation_ros.core.depth_map import DepthMap, with_depth
from condensation_ros.core.frame import Frame
from condensation_ros.core.mask import label_image
from condensation_ros.core.measure.depth import Depth
from condensation_ros.core.picture import as_picture
from condensation_ros.core.pose.ranging import Ranger
from condensation_ros.core.shape.place import Place
from condensation_ros.media.scenes.rgbd import CAMERA, SIZE, make_depth_scene


def taught(name):
    scene, tracker = make_depth_scene(name), Tracker()
    image, depth, _ = scene.frame(0)
    tracker.add(image, scene.solids[0].pixels(0), depth=depth)
    return scene, tracker


@pytest.mark.parametrize("name", ["hidden", "ring", "camouflage"])
def test_the_position_is_the_objects_own(name):
    done = run(name, 1, Config(seed=1))
    assert done.held and np.mean(done.errors < WITHIN) >= 0.95
    assert done.overlaps.mean() > (0.65 if name == "ring" else 0.9)


@pytest.mark.parametrize("targets", [1, 2])
def test_twins_at_different_depths_are_not_swapped(targets):
    assert run("twins", 1, Config(seed=1), targets=targets).held


def test_the_same_look_at_twice_the_size_in_metres_is_not_the_target():
    scene, tracker = taught("approach")
    for index in range(1, 12):
        image, depth, _ = scene.frame(index)
        (estimate,) = tracker.update(image, index / 30, depth=depth * (1 + (index > 5)))
        assert (estimate.status is Status.TRACKING) == (index <= 5)


def test_depth_may_come_and_go_and_holes_give_no_position():
    scene, tracker = taught("approach")
    for index in range(1, 13):
        image, depth, _ = scene.frame(index)
        given = (depth, None, np.zeros(depth.shape, np.uint16), np.full_like(depth, np.nan))[index % 4]
        (estimate,) = tracker.update(image, index / 30, depth=given)
        assert estimate.status is Status.TRACKING
    pose = Ranger().read(estimate, depth, CAMERA).pose
    assert pose.position == pytest.approx(scene.solids[0].path[12], abs=0.02)
    assert not pose.oriented and np.diag(pose.covariance)[3:].min() > 3
    for nothing in (0, np.nan, np.inf, -np.inf):
        with pytest.raises(ValueError, match="too little"):
            Ranger().read(estimate, np.full_like(depth, nothing), CAMERA)


def test_a_traced_mask_leaves_out_a_gap_that_the_outline_encloses():
    (estimate,) = taught("approach")[1].estimates()
    belonging = np.ones((20, 20), np.float32)
    belonging[8:12, 8:12] = 0
    traced = type(estimate)(
        **{**vars(estimate), "region": (belonging, np.array([[2, 0, 100], [0, 2, 50], [0, 0, 1.0]]))}
    )
    mask = label_image([traced], SIZE)
    assert (mask[55, 105], mask[69, 119], mask[45, 105]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("depth", "reason"),
    [(np.ones((240, 320), np.uint8), "uint8"), (np.ones((240, 424), np.float32), "same view"), ([[1.0]], "array")],
)
def test_bad_depth_is_refused(depth, reason):
    with pytest.raises(ValueError, match=reason):
        DepthMap(depth, SIZE)


def test_depth_confirms_a_place_only_at_the_objects_own_range_and_size(window):
    def seen(metres, time, shift=(0, 0)):
        plain, depth = window(shift=shift), np.where(true_mask(0), metres, 3).astype(np.float32)
        before = Frame(as_picture(kite_scene(0)))
        return replace(plain, frame=Frame(with_depth(kite_scene(0), depth), before, time))

    def confirms(later, growth=0.0):
        return Depth(seen(1, 0)).confirms(later, Place(later.shape, later.state + growth * np.eye(6)[3]))

    assert confirms(seen(1.005, 0.03)) and not confirms(seen(1.3, 0.03))
    assert not confirms(seen(1, 0.03, (60, 0))) and not confirms(seen(1, 0.03), -0.4)
