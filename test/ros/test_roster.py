"""The selected target, and objects that are added twice."""

import cv2
import numpy as np
import pytest
from image_messages import image_message
from recordings import EPOCH, camera_info, scene, true_mask, true_outline

from condensation_ros.core import Status
from condensation_ros.core.detections import Detection
from condensation_ros.core.shape.geometry import centroid
from condensation_ros.media.target_file import save_target
from condensation_ros.ros.notices import NONE_SELECTED
from condensation_ros.ros.pipeline import Pipeline
from condensation_ros.ros.settings import Settings, TargetSettings


def kite(which, index=0, **more):
    return TargetSettings(outline=tuple(true_outline(index, which).ravel()), **more)


def play(pipeline, indices):
    return [pipeline.process(image_message(scene(index), stamp=EPOCH + index / 30)) for index in indices][-1]


def started(*targets, frames=3):
    pipeline = Pipeline(Settings(), targets)
    play(pipeline, range(frames))
    return pipeline


def test_the_selection_passes_to_the_next_target_added_and_never_to_an_older_one():
    pipeline = started(kite(0), kite(1))
    assert pipeline.selected == 0
    pipeline.roster.remove(0)
    result = play(pipeline, [3])
    assert (result.selected, result.hint) == (None, NONE_SELECTED)
    assert pipeline.add(kite(0, 3)) == 2
    result = play(pipeline, [4])
    assert (result.selected, result.place_of(2)) == (2, 1)
    with pytest.raises(ValueError, match="no target 0"):
        pipeline.roster.select(0)


def test_the_selected_object_stays_selected_when_a_bag_loops():
    pipeline = started(kite(0))
    pipeline.roster.remove(pipeline.add(kite(1, 2)))
    pipeline.roster.select(pipeline.add(kite(1, 2, label="lower")))
    play(pipeline, range(3, 9))
    result = play(pipeline, [0])
    assert result.renumbered == {0: 0, 2: 1} and result.labels[result.selected] == "lower"


@pytest.mark.parametrize("index", [14, 1], ids=["now", "in an old frame"])
def test_an_object_that_is_marked_again_keeps_its_id(index):
    pipeline = started(kite(0), kite(1), frames=15)
    box = np.add(cv2.boundingRect(true_mask(index, 1)), [-4, -4, 8, 8])
    tail = true_outline(index, 1)[0] + (8, 0)
    for given in (kite(1, index), TargetSettings(box=tuple(box)), TargetSettings(point=tuple(tail))):
        assert pipeline.add(given, EPOCH * 10**9 + round(index / 30 * 1e9)) == 1
    assert (pipeline.tracker.ids, pipeline.selected) == ([0, 1], 0)


def test_a_part_of_a_target_is_another_target():
    middle = centroid(true_outline(2))
    assert started(kite(0)).add(TargetSettings(outline=tuple((middle + (true_outline(2) - middle) / 2).ravel()))) == 1


def test_a_file_is_loaded_once_though_its_target_is_lost(tmp_path):
    save_target(file := str(tmp_path / "kite.json"), started(kite(1)).target(0))
    pipeline = Pipeline(Settings())
    assert [pipeline.add(TargetSettings(file=file)) for _ in range(2)] == [0, 0]


def test_a_file_of_an_object_that_was_clicked_gives_it_its_size(tmp_path):
    for which in (0, 1):
        teacher = Pipeline(Settings(), [kite(which, 20, width=0.148)])
        teacher.calibrate(camera_info())
        play(teacher, [20])
        save_target(tmp_path / f"{which}.json", teacher.target(0))
    pipeline = started(TargetSettings(point=(70.0, 70.0)))
    pipeline.calibrate(camera_info())
    assert [pipeline.add(TargetSettings(file=str(tmp_path / f"{which}.json"))) for which in (0, 1)] == [0, 1]
    assert pipeline.locate(play(pipeline, range(3, 6)))[0].pose.position[2] == pytest.approx(0.6, rel=0.05)


def test_a_target_that_is_added_again_takes_the_new_width():
    pipeline = started(kite(0, width=0.3))
    pipeline.calibrate(camera_info())
    pipeline.locate(play(pipeline, [3]))
    assert pipeline.add(kite(0, 3, width=0.148)) == 0
    assert pipeline.locate(play(pipeline, [4]))[0].pose.position[2] == pytest.approx(0.6, rel=0.05)


def test_a_detected_track_that_is_clicked_keeps_its_class_and_no_longer_expires():
    pipeline = started()
    pipeline.offer(0, [Detection(None, box=cv2.boundingRect(true_mask(3)), label="kite")])
    assert play(pipeline, [3]).selected == 0
    assert pipeline.click((76.0, 75.0)) == 0
    for index in range(4, 50):
        result = pipeline.track(0 * scene(0), EPOCH + index / 10)
    assert result.labels == {0: "kite"} and result.estimates[0].status is Status.LOST


def test_a_target_on_trial_is_withdrawn_unless_someone_else_wants_it():
    pipeline = started()
    upper, lower = (pipeline.add(kite(which, 2), on_trial=True) for which in (0, 1))
    pipeline.add(kite(1, 2))
    for key in (upper, lower):
        pipeline.roster.withdraw(key)
    assert pipeline.tracker.ids == [lower]


def test_after_a_pause_nothing_is_outlined_on_the_old_image():
    pipeline = started(kite(0))
    pipeline.pause()
    with pytest.raises(ValueError, match="no image"):
        pipeline.click((74.0, 180.0))
    assert play(pipeline, range(50, 80)).estimates[0].pose[:2] == pytest.approx(centroid(true_outline(79)), abs=2)
