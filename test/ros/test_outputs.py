"""Pose, markers, TF and detections, through the node's process."""

import cv2
import numpy as np
import pytest
from image_messages import as_rclpy
from recordings import camera_info, true_mask, true_outline
from rig import FIRST, frames, outline_of, still

from condensation_ros.core.shape.geometry import centroid, outline_error

pytestmark = pytest.mark.ros
SIZED = {**FIRST, "target.width": 0.148}  # 74 px at a focal length of 300 px: 0.6 m away.


def info(focal=1):
    from sensor_msgs.msg import CameraInfo

    return CameraInfo(width=320, height=240, k=focal * camera_info().k, distortion_model="plumb_bob")


def stamp_of(image):
    from builtin_interfaces.msg import Time

    return Time(sec=image.header.stamp.sec, nanosec=image.header.stamp.nanosec)


def test_a_pose_needs_a_calibration_and_a_tracked_target(rig):
    states, poses, spreads, bearings, markers = map(
        rig.listen, ("state", "pose", "pose_covariance", "bearing", "markers")
    )
    node = rig.start(SIZED)
    camera, calibration = rig.publisher(), rig.publisher("camera_info", "sensor_msgs/msg/CameraInfo")
    rig.feed(camera, frames(range(3)), markers)
    rig.until(lambda: "no camera_info" in node.log)
    calibration.publish(info(0))
    rig.pause(0.2)
    rig.feed(camera, frames(range(3, 6)), markers)
    rig.until(lambda: "calibrat" in node.log)
    assert not poses and not bearings and states[-1].status == states[-1].TRACKING
    calibration.publish(info())
    rig.pause(0.2)
    rig.feed(camera, frames(range(6, 10)), markers)
    rig.until(lambda: len(poses) == len(spreads) == len(bearings) == 4)
    ray, at, toward = (
        np.append((centroid(true_outline(9)) - (160, 120)) / 300, 1),
        poses[-1].pose.position,
        bearings[-1].vector,
    )
    assert [at.x, at.y, at.z] == pytest.approx(0.6 * ray, rel=0.04)
    assert [toward.x, toward.y, toward.z] == pytest.approx(ray / np.linalg.norm(ray), abs=0.003)
    assert 0 < spreads[-1].pose.covariance[14] < 0.01
    (line,) = (each for each in markers[-1].markers if each.ns == "outline")
    assert np.mean([point.z for point in line.points]) == pytest.approx(at.z, abs=0.02)
    (dark,) = frames([10])
    dark.data[:] = 0
    rig.feed(camera, [dark], markers)
    rig.pause(0.2)
    assert len(poses) == 4


def test_the_pose_goes_out_on_tf(rig):
    pytest.importorskip("tf2_msgs")
    states, heard = rig.listen("state"), rig.listen("/tf", "tf2_msgs/msg/TFMessage")
    rig.start({**SIZED, "pose.tf": True})
    camera = rig.publisher()
    rig.publisher("camera_info", "sensor_msgs/msg/CameraInfo").publish(info())
    rig.feed(camera, frames(range(10)), states)
    rig.until(lambda: heard)
    (transform,) = heard[-1].transforms
    assert (transform.header.frame_id, transform.child_frame_id) == ("camera", "target_0")
    assert transform.transform.translation.z == pytest.approx(0.6, rel=0.04)


def test_a_late_polygon_starts_a_track_on_its_own_frame(rig):
    from geometry_msgs.msg import Point32, PolygonStamped

    arrays, sent, polygon = rig.listen("states"), frames(range(20)), PolygonStamped()
    rig.start({})
    camera, detector = rig.publisher(), rig.publisher("polygons", "geometry_msgs/msg/PolygonStamped")
    rig.feed(camera, sent[:17], arrays)
    polygon.header.stamp, polygon.polygon.points = stamp_of(sent[1]), [Point32(x=x, y=y) for x, y in true_outline(1)]
    detector.publish(polygon)
    rig.pause(0.3)
    rig.feed(camera, sent[17:], arrays)
    assert outline_error(outline_of(arrays[-1].states[0]), true_outline(19)) < 1


def test_detections_are_filtered_by_class_and_tracks_go_out_as_detections(rig):
    messages = pytest.importorskip("vision_msgs.msg")
    kind, sent, found = "vision_msgs/msg/Detection2DArray", frames(range(20)), messages.Detection2DArray()
    tracks = rig.listen("condensation_tracker/tracks", kind)
    rig.start({"detections.subscribe": True, "detections.publish": True, "detections.classes": ["kite"]})
    camera, detector = rig.publisher(), rig.publisher("detections", kind)
    rig.feed(camera, sent[:17], tracks)
    found.header.stamp = stamp_of(sent[1])
    for which, name in enumerate(["bird", "kite"]):
        x, y, width, height = map(float, cv2.boundingRect(true_mask(1, which)))
        one = messages.Detection2D(results=[messages.ObjectHypothesisWithPose()])
        one.results[0].hypothesis.class_id, one.results[0].hypothesis.score = name, 0.9
        one.bbox.center.position.x, one.bbox.center.position.y = x + width / 2, y + height / 2
        one.bbox.size_x, one.bbox.size_y = width, height
        found.detections.append(one)
    detector.publish(found)
    rig.pause(0.3)
    rig.feed(camera, sent[17:], tracks)
    (track,) = tracks[-1].detections
    assert (track.id, track.results[0].hypothesis.class_id) == ("0", "kite")
    centre, truth = track.bbox.center.position, true_outline(19, 1)
    assert [centre.x, centre.y] == pytest.approx((truth.min(axis=0) + truth.max(axis=0)) / 2, abs=3)


def test_the_node_takes_image_rect_for_rectified_and_says_so(rig):
    states, poses = rig.listen("state"), rig.listen("pose")
    node, lens = rig.start(SIZED, "-r", "image:=front/image_rect_color"), info()
    lens.d, lens.p, lens.k[[0, 4]] = [-0.35, 0.0, 0.0, 0.0, 0.0], camera_info().p, 360
    camera = rig.publisher("front/image_rect_color")
    rig.publisher("front/camera_info", "sensor_msgs/msg/CameraInfo").publish(lens)
    rig.feed(camera, frames(range(10)), states)
    # Slow discovery may bring the camera_info after those frames.
    rig.feed(camera, still(9, until=lambda: poses), states)
    rig.until(lambda: poses and "taken as rectified" in node.log)
    assert poses[-1].pose.position.z == pytest.approx(0.6, rel=0.03)


def test_a_calibrated_node_outlives_a_warning(rig):
    states, poses, node = rig.listen("state"), rig.listen("pose"), rig.start(SIZED)
    camera = rig.publisher()
    rig.publisher("camera_info", "sensor_msgs/msg/CameraInfo").publish(info())
    rig.feed(camera, still(0, until=lambda: poses), states)
    (broken,) = frames([1])
    broken.encoding = "unheard_of"
    camera.publish(as_rclpy(broken))
    rig.until(lambda: "Skipped a bad frame" in node.log or node.popen.poll())
    assert "taken as raw" in node.log and node.stop() == 0
