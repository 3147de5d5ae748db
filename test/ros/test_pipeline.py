"""Time, calibration and teaching, in the pipeline that the node and the commands share."""

import dataclasses

import cv2
import numpy as np
import pytest
from image_messages import image_message
from recordings import EPOCH, camera_info, scene, true_mask, true_outline

from condensation_ros.core import Status
from condensation_ros.core.detections import Detection
from condensation_ros.core.parameters import updated
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.target_file import save_target
from condensation_ros.ros.calibration import Lens
from condensation_ros.ros.pipeline import Pipeline
from condensation_ros.ros.settings import Settings, TargetSettings

KITE = TargetSettings(outline=tuple(true_outline(0).ravel()), width=0.148)  # 0.6 m away


def play(pipeline, indices, stamps=None):
    stamps = [EPOCH + index / 30 for index in indices] if stamps is None else stamps
    return [pipeline.process(image_message(scene(index), stamp=stamp)) for index, stamp in zip(indices, stamps)]


def on_target(result, index, target=0):
    estimate = result.estimates[target]
    return estimate.status is Status.TRACKING and outline_error(estimate.outline, true_outline(index, target)) < 2


TIMES = np.arange(90) / 30
STAMPS = {
    "the clock steps back": EPOCH + TIMES - 60 * (TIMES >= 1.5),
    "the clock steps back to its start": EPOCH + TIMES % 1.5,
    "the clock steps ahead": 5 + TIMES + EPOCH * (TIMES >= 1.5),
    "the camera restarts": 0.1 + TIMES % 1.5,
    "the camera restarts from 0": TIMES % 1.5,
    "20 zeros": (EPOCH + TIMES) * (np.abs(np.arange(90) - 40.5) > 10),
    "70 zeros": (EPOCH + TIMES) * (np.abs(np.arange(90) - 45.5) > 35),
    "two glitches": np.concatenate([EPOCH + TIMES[:40], [3, 900], EPOCH + TIMES[42:]]),
}


@pytest.mark.parametrize("fault", STAMPS)
def test_a_continuous_video_is_followed_whatever_its_stamps_do(fault):
    results = play(Pipeline(Settings(), [KITE]), range(90), STAMPS[fault])
    assert [index for index, result in enumerate(results) if not on_target(result, index)] == []


def test_a_camera_that_restarts_on_another_view_never_claims_the_first_place():
    indices = [*range(20), *range(70, 110)]
    results = play(Pipeline(Settings(), [KITE]), indices, [0.1 + (n if n < 20 else n - 20) / 30 for n in range(60)])
    claimed = [(each, index) for each, index in zip(results, indices) if each.estimates[0].status is Status.TRACKING]
    assert all(on_target(*each) for each in claimed) and on_target(results[-1], 109)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 4), (3, 0)])
def test_a_loop_starts_again_though_its_first_frames_were_missed(first, second):
    pipeline = Pipeline(Settings(), [TargetSettings(outline=tuple(true_outline(first).ravel()))])
    play(pipeline, range(first, 60))
    lap = dict(enumerate(play(pipeline, range(second, 20)), second))
    assert all(on_target(lap[index], index) for index in range(max(first, second + 1), 20))


def test_a_frame_that_is_sent_twice_is_no_loop():
    pipeline = Pipeline(Settings(), [KITE], report=(heard := []).append)
    assert on_target(play(pipeline, [0, 1, 2, 3, 4, 3, 5, 6, 7])[-1], 7)
    assert heard == []


def located(info, topic, **changes):
    heard = []
    pipeline = Pipeline(updated(Settings(), changes), [KITE], inform=heard.append)
    pipeline.calibrate(Lens(info, topic))
    return [pipeline.locate(result)[0] for result in play(pipeline, range(40))][-1], heard


@pytest.mark.parametrize(
    ("topic", "changes"),
    [
        *[
            (f"/cam/{name}", {})
            for name in ("image_rect", "image_rect_color/compressed", "image_rect_raw", "rect/image")
        ],
        ("/cam/undistorted", {"input.rectified": True}),
    ],
)
def test_rectified_images_are_not_undistorted_again(topic, changes):
    lens = dataclasses.replace(camera_info(), d=np.array([-0.35, 0, 0, 0, 0]))
    lens.k[[0, 4]] = 360
    location, heard = located(lens, topic, **changes)
    assert location.pose.position[2] == pytest.approx(0.6, rel=0.03)
    assert len(heard) == 1 and "P describes" in heard[0]


@pytest.mark.parametrize("topic", ["/cam/image_raw", "/rect/image_raw", "/cam/direct", "/cam/image_unrect"])
def test_other_images_are_raw(topic):
    info = camera_info()
    info.p[[0, 5]] = 200
    location, heard = located(info, topic)
    assert location.pose.position[2] == pytest.approx(0.6, rel=0.03) and "K and D" in heard[0]


def test_a_stereo_pairs_second_camera_gives_no_pose_until_its_frame_is_known():
    info = camera_info()
    info.p[3] = -300 * 0.12
    location, _ = located(info, "/right/image_rect")
    assert (location.pose, location.bearing) == (None, None) and "stereo" in location.problem
    assert located(info, "/right/image_rect", **{"input.own_frame": True})[0].pose is not None


def test_the_true_shape_stays_the_one_first_taught():
    pipeline = Pipeline(Settings(), [KITE])
    pipeline.calibrate(camera_info())
    play(pipeline, range(3))
    taught = pipeline.target(0).metric
    pipeline.tracker.search()
    middle = true_outline(2).mean(axis=0)
    pipeline.offer(0, [Detection(None, outline=middle + (true_outline(2) - middle) * [0.65, 1])])
    play(pipeline, [3])
    assert pipeline.tracker.ids == [0] and np.array_equal(pipeline.target(0).metric, taught)


def test_a_saved_target_that_is_placed_on_an_old_frame_catches_up(tmp_path):
    pipeline = Pipeline(Settings(), [KITE])
    play(pipeline, range(25))
    save_target(tmp_path / "kite.json", pipeline.target(0))
    pipeline.roster.remove(0)
    given = TargetSettings(outline=tuple(true_outline(3).ravel()), file=str(tmp_path / "kite.json"))
    pipeline.add(given, EPOCH * 10**9 + 10**8)
    assert on_target(play(pipeline, [25])[0], 25)


@pytest.mark.parametrize("slack", [0, 14])
def test_a_detection_of_another_class_leaves_a_taught_target_alone(slack):
    pipeline = Pipeline(Settings(), [dataclasses.replace(KITE, label="dock")])
    play(pipeline, range(3))
    box = np.add(cv2.boundingRect(true_mask(2)), [-slack, -slack, 2 * slack, 2 * slack])
    pipeline.offer(0, [Detection(None, box=box, label="person")])
    (result,) = play(pipeline, [3])
    assert result.labels == {0: "dock", 1: "person"} and on_target(result, 3)


def test_each_label_of_a_mask_is_a_target(tmp_path):
    cv2.imwrite(mask := str(tmp_path / "labels.png"), true_mask(0) // 255 + true_mask(0, 1) // 255 * 200)
    result = play(Pipeline(Settings(), [TargetSettings(mask=mask)]), range(5))[-1]
    assert on_target(result, 4) and on_target(result, 4, 1)
    with pytest.raises(ValueError, match="has 2 labels"):
        Pipeline(Settings(), [TargetSettings(mask=mask, width=0.2)])


@pytest.mark.parametrize(("low", "high"), [(29315, 30815), (7000, 7900), (21000, 21400)])
def test_a_thermal_camera_is_tracked_through_a_saturated_patch(low, high):
    pipeline = Pipeline(Settings(), [TargetSettings(outline=tuple(true_outline(0, which).ravel())) for which in (0, 1)])
    for index in range(30):
        message = image_message(scene(index), "mono16", EPOCH + index / 30, top=high - low)
        values = message.data.view("<u2").reshape(240, 320)
        values += low
        values[:60, 240:] = 65535 if index in (0, 12) else values[:60, 240:]
        result = pipeline.process(message)
        assert on_target(result, index, 1) and np.ptp(result.picture.bgr()[100:]) > 100
