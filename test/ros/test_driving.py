"""Selecting, clicking and managing the node, as a robot's software and its operator do."""

import signal

import numpy as np
import pytest
from recordings import EPOCH, true_outline
from rig import FIRST, TRACKER, frames

from condensation_ros.core import Status
from condensation_ros.core.shape.geometry import centroid, outline_error

pytestmark = pytest.mark.ros


def said(message):
    return message.target_id, message.status


def test_the_single_outputs_follow_the_selected_target_and_tell_of_its_removal(rig):
    from condensation_ros.srv import AddTarget, RemoveTarget, SelectTarget

    arrays, states, offsets = map(rig.listen, ("states", "state", "offset"))
    rig.start()
    camera = rig.publisher()
    rig.feed(camera, frames(range(2)), offsets)
    added = rig.call(AddTarget, "add_target", point=[72.0, 180.0])
    assert outline_error(np.reshape(added.outline, (-1, 2)), true_outline(1, 1)) < 2 and not added.already_tracked
    rig.feed(camera, frames([2]), offsets)
    assert "no target 7" in rig.call(SelectTarget, "select_target", target_id=7).message
    assert rig.call(SelectTarget, "select_target", target_id=1).success
    rig.feed(camera, frames([3]), offsets)
    seen, truth = offsets[-1], true_outline(3, 1)
    assert [seen.x, seen.y] == pytest.approx(centroid(truth) / (320, 240) - 0.5, abs=0.01)
    assert [seen.width, seen.height, seen.size] == pytest.approx([74 / 320, 54 / 240, 0.228], abs=0.025)

    assert rig.call(RemoveTarget, "remove_target", target_id=1).success
    rig.feed(camera, frames(range(4, 7)), arrays)
    assert rig.call(AddTarget, "add_target", point=[82.0, 188.0]).target_id == 2
    rig.feed(camera, frames([7]), offsets)
    assert not rig.call(AddTarget, "add_target", box=[1.0, 1.0, 0.0, 0.0], replace=True).success
    again = rig.call(AddTarget, "add_target", outline=true_outline(7).ravel().tolist(), replace=True)
    assert (again.target_id, again.already_tracked) == (0, True)
    rig.feed(camera, frames([8]), arrays)
    rig.until(lambda: len(arrays) == 9)
    assert [each.target_id for each in arrays[-1].states] == [0]
    assert rig.call(AddTarget, "add_target", point=[86.0, 190.0], select=True).target_id == 3
    assert rig.call(RemoveTarget, "remove_target", target_id=RemoveTarget.Request.ALL).success

    seen, lost = Status.TRACKING, Status.LOST
    expected = [*[(0, seen)] * 3, (1, seen), (1, lost), (2, seen), (2, lost), (0, seen), (3, lost)]
    rig.until(lambda: min(len(states), len(offsets)) >= len(expected))
    assert list(map(said, states)) == list(map(said, offsets)) == expected
    assert offsets[-1].size == 0
    rig.feed(camera, frames([9]), arrays)
    assert not arrays[-1].states


def test_clicks_start_and_select_targets(rig):
    from geometry_msgs.msg import Point, PointStamped

    arrays, states = rig.listen("states"), rig.listen("state")
    node = rig.start({})
    camera, stamped = rig.publisher(), rig.publisher("click", "geometry_msgs/msg/PointStamped")
    viewer = rig.publisher(f"{TRACKER}/image_annotated/compressed_mouse_left", "geometry_msgs/msg/Point")
    rig.feed(camera, frames(range(25)), arrays)

    def click(publisher, message):
        count = node.log.count("A click")
        publisher.publish(message)
        rig.until(lambda: node.log.count("A click") > count)

    late = PointStamped(point=Point(x=60.0, y=70.0))  # The kite has left that pixel since.
    late.header.stamp.sec = EPOCH
    ahead = PointStamped(point=Point(x=122.0, y=60.0))
    ahead.header.stamp.sec = EPOCH + 100
    for index, (publisher, message, target) in enumerate(
        [
            (stamped, late, 0),
            (viewer, Point(x=120.0, y=172.0), 1),
            (viewer, Point(x=float("nan")), 1),
            (viewer, Point(x=900.0, y=10.0), 1),
            (stamped, ahead, 0),
        ],
        25,
    ):
        click(publisher, message)
        rig.feed(camera, frames([index]), states)
        assert said(states[-1]) == (target, Status.TRACKING)
        assert [states[-1].x, states[-1].y] == pytest.approx(centroid(true_outline(index, target)), abs=3)
    assert node.log.count("A click was refused") == 2 and len(arrays[-1].states) == 2


def test_a_camera_that_stops_or_sends_only_bad_frames_is_told_once(rig):
    from image_messages import as_rclpy

    arrays, states = rig.listen("states"), rig.listen("state")
    rig.start({**FIRST, "coast": 0.3})
    camera = rig.publisher()
    rig.feed(camera, frames([0]), states)
    (bad,) = frames([1])
    bad.encoding = "unknown"

    def send_until_lost():
        camera.publish(as_rclpy(bad))
        return len(states) == len(arrays) == 2

    rig.until(send_until_lost)
    rig.pause(1)
    rig.feed(camera, frames([2]), states)
    assert [each.status for each in states[:3]] == [Status.TRACKING, Status.LOST, Status.TRACKING]
    assert arrays[1].states[0].status == Status.LOST and states[1].header == states[0].header


def test_an_inactive_node_takes_no_images_and_finds_its_targets_afterwards(rig):
    states = rig.listen("state")
    node = rig.start({**FIRST, "autostart": False})
    assert rig.transition("activate") == (False, "unconfigured")
    assert rig.transition("configure") == (True, "inactive")
    assert not rig.node.count_subscribers(f"{rig.namespace}/image")
    assert rig.transition("activate") == (True, "active")
    camera = rig.publisher()
    rig.feed(camera, frames(range(3)), states)
    assert rig.transition(number=1) == (False, "active")  # Nav2's manager asks by number: configure.
    for start, away, back in [
        (60, ["deactivate"], ["activate"]),
        (20, ["deactivate", "cleanup"], ["configure", "activate"]),
    ]:
        assert all(rig.transition(label)[0] for label in away)
        rig.until(lambda: states[-1].status == Status.LOST and not camera.get_subscription_count())
        assert all(rig.transition(label)[0] for label in back)
        rig.until(camera.get_subscription_count)
        rig.pause(0.4)
        rig.feed(camera, frames(range(start, start + 30)), states)
        assert said(states[-1]) == (0, Status.TRACKING)
        assert states[-1].x == pytest.approx(centroid(true_outline(start + 29))[0], abs=2)
    assert rig.transition("shutdown") == (True, "finalized")
    rig.until(lambda: states[-1].status == Status.LOST)
    assert node.stop() == 0 and "Traceback" not in node.log


def test_a_node_that_is_ended_says_lost(rig):
    states, node = rig.listen("state"), rig.start()
    rig.feed(rig.publisher(), frames([0]), states)
    assert node.stop(signal.SIGTERM) == 0
    rig.until(lambda: states[-1].status == Status.LOST)
