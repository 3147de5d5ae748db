"""The find_target action, through the node's process."""

import itertools

import pytest
from recordings import camera_info, scene, true_outline
from rig import TRACKER, frames, outline_of, still

from condensation_ros.core import Status
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.target_file import save_target
from condensation_ros.ros.pipeline import Pipeline
from condensation_ros.ros.settings import Settings, TargetSettings

pytestmark = pytest.mark.ros
SUCCEEDED, CANCELED, ABORTED = 4, 5, 6  # action_msgs/GoalStatus


class Goal:
    def __init__(self, rig, client, **fields):
        from condensation_ros.action import FindTarget

        self._rig, self.feedback = rig, []
        sent = client.send_goal_async(FindTarget.Goal(**fields), lambda each: self.feedback.append(each.feedback))
        rig.until(sent.done)
        self.handle = sent.result()
        self.answer = self.handle.get_result_async()

    def running(self):
        self._rig.until(lambda: self.feedback)
        return self

    def end(self):
        self._rig.until(self.answer.done)
        return self.answer.result().status, self.answer.result().result

    def aborted(self):
        status, result = self.end()
        assert status == ABORTED and result.state.status == Status.LOST and not result.has_pose
        return result.message


@pytest.fixture
def find(rig):
    from condensation_ros.action import FindTarget
    from rclpy.action import ActionClient

    client = ActionClient(rig.node, FindTarget, f"{TRACKER}/find_target")
    rig.callback(client.destroy)

    def send(**fields):
        rig.until(client.server_is_ready)
        return Goal(rig, client, **fields)

    return send


@pytest.fixture
def dock(tmp_path):
    """The lower kite, which is 0.6 m away."""
    teacher = Pipeline(Settings(), [TargetSettings(outline=tuple(true_outline(40, 1).ravel()), width=0.148)])
    teacher.calibrate(camera_info())
    teacher.track(scene(40), 0.0)
    save_target(tmp_path / "dock.json", teacher.target(0))
    return str(tmp_path / "dock.json")


def test_a_goal_succeeds_with_the_state_and_the_pose(rig, find, dock):
    from sensor_msgs.msg import CameraInfo

    states = rig.listen("state")
    rig.start()
    camera, calibration = rig.publisher(), rig.publisher("camera_info", "sensor_msgs/msg/CameraInfo")

    def play(condition):
        rig.feed(camera, still(0, until=condition, start=len(states)), states)

    play(lambda: states)
    goal = find(file=dock, select=True).running()
    assert (goal.feedback[0].target_id, goal.feedback[0].status) == (1, Status.LOST)
    play(lambda: "no camera_info" in goal.feedback[-1].message)
    calibration.publish(CameraInfo(width=320, height=240, k=camera_info().k, distortion_model="plumb_bob"))
    play(goal.answer.done)
    status, result = goal.end()
    assert status == SUCCEEDED and outline_error(outline_of(result.state), true_outline(0, 1)) < 2
    assert result.has_pose and result.pose.pose.position.z == pytest.approx(0.6, rel=0.05)
    assert result.pose.header == result.state.header

    for fields, key, has_pose in [({"file": dock}, 1, True), ({"target_id": 0}, 0, False)]:
        play((goal := find(**fields)).answer.done)
        status, result = goal.end()
        assert (status, result.state.target_id, result.has_pose) == (SUCCEEDED, key, has_pose)
    assert "size is unknown" in result.message and states[-1].target_id == 1


def test_a_goal_that_fails_says_why_and_leaves_no_target_behind(rig, find, dock):
    from condensation_ros.srv import RemoveTarget, SelectTarget

    node = rig.start({})
    assert "no images" in find(file=dock, timeout=0.3).aborted()
    first = find(file=dock).running()
    for fields, reason in [
        ({}, "either"),
        ({"file": dock, "target_id": 1}, "either"),
        ({"target_id": 9}, "no target 9"),
        ({"file": dock + "x"}, "dock.jsonx"),
        ({"file": dock, "timeout": float("nan")}, "timeout"),
    ]:
        assert reason in find(**fields).aborted()
    assert not first.answer.done()
    second = find(file=dock).running()
    assert "preempted" in first.aborted()
    third = find(target_id=second.feedback[0].target_id).running()
    assert "preempted" in second.aborted()
    third.handle.cancel_goal_async()
    assert third.end()[0] == CANCELED
    assert "there are no targets" in rig.call(SelectTarget, "select_target").message

    goal = find(file=dock).running()
    rig.call(RemoveTarget, "remove_target", target_id=RemoveTarget.Request.ALL)
    assert "removed" in goal.aborted()
    goal = find(file=dock).running()
    rig.transition("deactivate")
    assert "deactivated" in goal.aborted() and "not active" in find(file=dock).aborted()
    rig.transition("activate")
    goal = find(file=dock).running()
    assert node.stop() == 0 and "Traceback" not in node.log
    assert "deactivated" in goal.aborted()


def test_a_first_target_can_be_waited_for_before_any_image(rig, find, dock):
    states = rig.listen("state")
    rig.start({"target.file": dock})
    goal, camera = find(target_id=0, timeout=1.5), rig.publisher()
    (dark,) = frames([0])
    dark.data[:] = 0
    rig.feed(camera, itertools.takewhile(lambda _: not goal.answer.done(), itertools.repeat(dark)), states)
    assert "timed out after 1.5 s" in goal.aborted()
    rig.feed(camera, frames(range(1, 30)), states)
    assert (states[-1].target_id, states[-1].status) == (0, Status.TRACKING)
