import dataclasses
import json

import cv2
import numpy as np
import pytest
from depth_messages import RANGE, depth_message, depths, true_depth
from image_messages import as_rclpy
from recordings import EPOCH, camera_info, scene, true_mask, true_outline, write_bag
from rig import FIRST, frames

from condensation_ros.cli.main import main
from condensation_ros.core.parameters import updated
from condensation_ros.ros.depth.decoding import decode_depth
from condensation_ros.ros.pipeline import Pipeline
from condensation_ros.ros.settings import Settings

OUTLINE = ",".join(map(str, true_outline(0).ravel()))


def located(messages, **values):
    """Return the last location in three frames, of which the last ones have these depths."""
    pipeline = Pipeline(updated(Settings(), FIRST | values))
    pipeline.calibrate(camera_info())
    for image, depth in zip(frames(range(3)), messages):
        if depth:
            pipeline.depth.offer(depth)
        location = pipeline.locate(pipeline.process(image))[0]
    return location


@pytest.mark.parametrize("form", ["16UC1", "32FC1", "16UC1 png", "32FC1 png", "16UC1 rvl", "32FC1 rvl"])
def test_every_form_is_read(form):
    metres = np.random.default_rng(0).uniform(0.5, 4, (6, 9)).astype(np.float32)
    metres[0, :2] = metres[3, 4:] = np.nan
    message = depth_message(metres, form)
    read = decode_depth(message) / (1000 if "16" in form else 1)
    assert np.nan_to_num(read) == pytest.approx(np.nan_to_num(metres), abs=0.002)
    with pytest.raises(ValueError, match=r"short|broken"):
        decode_depth(dataclasses.replace(message, data=message.data[:40]))


def test_stale_depth_gives_no_position():
    assert located(depths(range(3))).pose.position[2] == pytest.approx(RANGE)
    stale = located([*depths(range(2)), None])
    assert stale.pose is None and "stamp" in stale.problem and stale.bearing is not None


def test_another_size_is_scaled_or_refused_and_another_frame_needs_leave():
    def last(metres, frame="camera", **values):
        message = depth_message(np.ascontiguousarray(metres), stamp=EPOCH + 2 / 30)
        message.header.frame_id = frame
        return located([None, None, message], **values)

    assert last(true_depth(2)[::2, ::2]).pose.position[2] == pytest.approx(RANGE)
    assert "320x180" in last(true_depth(2)[:180]).problem
    assert "frame ir" in last(true_depth(2), "ir").problem
    assert last(true_depth(2), "ir", **{"input.depth_aligned": True}).pose


def test_depth_measures_a_flat_target_and_refuses_a_wrong_width():
    pose = located(depths(range(3)), **{"target.flat": True}).pose
    assert pose.oriented and pose.position[2] == pytest.approx(RANGE, rel=0.03) and pose.rotation[2, 2] > 0.95
    assert "disagree" in located(depths(range(3)), **{"target.width": 0.2}).problem


def test_replay_pairs_depth_that_was_recorded_late(tmp_path):
    topics = {"/cam/image": frames(range(6)), "/cam/camera_info": [camera_info()] * 6}
    write_bag(tmp_path / "bag", topics | {"/cam/depth/compressedDepth": depths(range(-1, 5), "16UC1 png")})
    out = tmp_path / "track.jsonl"
    assert (
        main(["replay", str(tmp_path / "bag"), "--depth", "/cam/depth", "--outline", OUTLINE, "--out", str(out)]) == 0
    )
    poses = [json.loads(line).get("position_z") for line in out.read_text().splitlines()]
    assert poses == [pytest.approx(RANGE)] * 5 + [None]


def test_track_takes_one_depth_image_for_each_frame(tmp_path, capsys):
    for name in ("colour", "depth"):
        (tmp_path / name).mkdir()
    command = ["track", str(tmp_path / "colour"), "--depth", str(tmp_path / "depth"), "--outline", OUTLINE]
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"colour/{index}.png"), scene(index))
        assert main(command) != 0 and "give one each" in capsys.readouterr().err
        cv2.imwrite(str(tmp_path / f"depth/{index}.png"), (1000 * true_depth(index)).astype(np.uint16))
    assert main(command) == 0 and "has depth but no pose" in capsys.readouterr().err


@pytest.mark.ros
def test_late_depth_holds_up_no_state_and_then_gives_a_position_and_a_mask(rig):
    from sensor_msgs.msg import CameraInfo

    states, poses, masks = (rig.listen(name) for name in ("state", "pose_covariance", "mask"))
    rig.start(FIRST, "-r", "depth:=aligned")
    info = rig.publisher("camera_info", "sensor_msgs/msg/CameraInfo")
    depth, camera = rig.publisher("aligned/compressedDepth", "sensor_msgs/msg/CompressedImage"), rig.publisher()
    info.publish(CameraInfo(width=320, height=240, k=camera_info().k))
    for image, late in zip(frames(range(25)), depths(range(25), "32FC1 png")):
        rig.feed(camera, [image], states)
        depth.publish(as_rclpy(late))
        rig.until(lambda: len(masks) == len(states))
        if len(poses) > 2:
            break
    assert poses[-1].header in [each.header for each in states] and masks[-1].header == states[-1].header
    assert poses[-1].pose.pose.position.z == pytest.approx(RANGE, abs=0.005) and poses[-1].pose.covariance[35] > 3
    mask, truth = np.reshape(masks[-1].data, (240, 320)) == 1, true_mask(len(states) - 1) > 0
    assert masks[-1].encoding == "mono8" and (mask & truth).sum() / (mask | truth).sum() > 0.9
