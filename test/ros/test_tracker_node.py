"""The node as a process: its outputs, services and parameters."""

import cv2
import numpy as np
import pytest
from image_messages import image_message
from recordings import EPOCH, scene, true_outline
from rig import FIRST, TRACKER, frames, outline_of

from condensation_ros.core import Status
from condensation_ros.core.shape.geometry import centroid, outline_error
from condensation_ros.media.drawing import STATUS_COLOURS
from condensation_ros.media.masks import read_mask_outline
from condensation_ros.media.video import VideoWriter, read_video
from condensation_ros.ros.decoding import Decoder

pytestmark = pytest.mark.ros


def test_state_particles_and_picture_follow_the_truth(rig):
    states, clouds, pictures, small = map(
        rig.listen, ("state", "particles", "image_annotated", "image_annotated/compressed")
    )
    rig.start({**FIRST, "output.compressed_rate": 0.1})
    sent = frames(range(30))
    rig.feed(rig.publisher(), sent, clouds)
    rig.until(lambda: len(states) == 30 and pictures and small)
    for index, (image, state, cloud) in enumerate(zip(sent, states, clouds)):
        assert state.header == cloud.header
        assert (state.header.stamp.nanosec, state.header.frame_id) == (image.header.stamp.nanosec, "camera")
        assert state.status == state.TRACKING
        assert outline_error(outline_of(state), true_outline(index)) < 1
        assert [state.x, state.y] == pytest.approx(centroid(true_outline(index)), abs=1)
        assert (len(cloud.x), sum(cloud.weight)) == (200, pytest.approx(1))
        assert np.dot(cloud.weight, cloud.x) == pytest.approx(state.x, abs=2)
    assert np.mean([state.x_velocity for state in states[10:]]) == pytest.approx(60, abs=6)
    index = [state.header for state in states].index(pictures[-1].header)
    drawn = cv2.inRange(Decoder().decode(pictures[-1]).bgr(), *[STATUS_COLOURS[Status.TRACKING]] * 2)
    x, y = (true_outline(index)[2:].mean(axis=0)).astype(int)
    assert drawn[y - 2 : y + 3, x - 2 : x + 3].any()
    assert len(small) < 10
    assert Decoder().decode(small[0]).size == (320, 240)


def test_a_real_clip_is_tracked_through_the_node(rig, footage):
    clip = footage / "rigid" / "transparent-cup"
    states = rig.listen("state")
    rig.start({"target.mask": str(clip / "masks" / "00000.png")})
    video = read_video(next(clip.glob("video.*")))
    rig.feed(rig.publisher(), (image_message(image, stamp=1 + stamp) for image, stamp in video), states)
    truths = {int(path.stem): read_mask_outline(path) for path in (clip / "masks").iterdir()}
    assert np.mean([outline_error(outline_of(states[at]), truth) < 5 for at, truth in truths.items()]) >= 0.9


def test_playback_waits_so_that_the_first_outline_meets_the_first_frame(rig):
    with VideoWriter(rig.folder / "clip.avi") as video:
        for index in range(20):
            video.write(scene(index))
    states = rig.listen("state")
    camera = rig.start({"video": str(rig.folder / "clip.avi")}, executable="camera_node")
    rig.until(lambda: "Waiting" in camera.log)
    rig.pause(1)
    rig.start()
    rig.until(lambda: camera.popen.poll() == 0 and states and states[-1].x > 105)
    assert outline_error(outline_of(states[0]), true_outline(0)) < 1
    assert outline_error(outline_of(states[-1]), true_outline(19)) < 1.5


def test_services_add_save_search_and_remove(rig):
    from condensation_ros.srv import AddTarget, RemoveTarget, SaveTarget, SearchTarget

    arrays, file = rig.listen("states"), str(rig.folder / "kite.json")
    node = rig.start({})
    camera = rig.publisher()
    assert "No target" in node.log
    assert "no image has arrived" in rig.call(AddTarget, "add_target", point=[70.0, 70.0]).message
    rig.feed(camera, frames([0]), arrays)
    assert not arrays[0].states
    assert rig.call(AddTarget, "add_target", box=[30.0, 38.0, 86.0, 66.0]).target_id == 0
    assert rig.call(AddTarget, "add_target", point=[70.0, 180.0], label="lower").target_id == 1
    for fields, reason in [
        ({"box": [1.0, 1.0, 0.0, 0.0]}, "no area"),
        ({"outline": [9e2, 0.0, 1e3, 0.0, 1e3, 90.0]}, "off the"),
    ]:
        answer = rig.call(AddTarget, "add_target", **fields)
        assert not answer.success and reason in answer.message
    assert rig.call(SaveTarget, "save_target", target_id=1, file=file).success
    assert "exists" in rig.call(SaveTarget, "save_target", target_id=1, file=file).message
    assert rig.call(RemoveTarget, "remove_target", target_id=1).success
    assert "no target 1" in rig.call(RemoveTarget, "remove_target", target_id=1).message
    assert rig.call(AddTarget, "add_target", file=file).target_id == 2
    assert rig.call(SearchTarget, "search_target").success
    rig.feed(camera, frames(range(1, 20)), arrays)
    assert [state.status for state in arrays[1].states] == [Status.LOST] * 2
    for which, state in enumerate(arrays[-1].states):
        assert (state.target_id, state.status) == (2 * which, Status.TRACKING)
        assert outline_error(outline_of(state), true_outline(19, which)) < 2


def test_parameters_apply_live_or_are_refused(rig):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter

    def change(name, value):
        given = [Parameter(name, value=value).to_parameter_msg()]
        return rig.call(SetParameters, "set_parameters", parameters=given).results[0]

    clouds = rig.listen("particles")
    rig.start({"target.outline": true_outline(0).astype(int).ravel().tolist(), "coast": 2, "max_particles": 9})
    camera = rig.publisher()
    assert change("particles", 50).successful and change("coast", 3).successful
    assert all(word in change("particles", 1).reason for word in ("particles", "30000"))
    assert "coast" in change("coast", float("nan")).reason
    assert not change("seed", 4).successful
    rig.feed(camera, frames(range(3)), clouds)
    assert len(clouds[-1].x) == 50


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("partcles:=5", "nearest is particles"),
        ("motion.sped:=5.0", "nearest is motion.speed"),
        ("modes:=0", "modes must be a whole number from 1 to 16"),
        ("target.point:=[10, 20.5]", "decimal point"),
        ("target.file:=/no/such.json", "/no/such.json"),
        ("features_file:=/no/such.onnx", "onnx"),
    ],
)
def test_a_bad_setting_ends_the_node_with_its_reason(rig, setting, reason):
    node = rig.start({}, "-p", setting)
    rig.until(node.popen.poll)
    assert reason in node.log and "Traceback" not in node.log


def test_two_cameras_run_from_one_file(rig):
    file = rig.folder / "both.yaml"
    section = "{}/{}/{}:\n  ros__parameters:\n    target:\n      point: [70.0, {}]\n"
    sides = {"left": 70.0, "right": 180.0}
    file.write_text("".join(section.format(rig.namespace, side, TRACKER, y) for side, y in sides.items()))
    for side, y in sides.items():
        states = rig.listen("state", node=f"{side}/{TRACKER}")
        rig.start({}, "--params-file", file, inner=f"/{side}")
        rig.feed(rig.publisher(f"{side}/image"), frames([0]), states)
        assert states[0].y == pytest.approx(y, abs=2)
        assert states[0].header.stamp.sec == EPOCH
