"""The example follower in a closed loop: its commands move the camera that the tracker looks through."""

import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_messages import as_rclpy, image_message
from recordings import EPOCH
from rig import TRACKER

from condensation_ros.core import Status

pytestmark = pytest.mark.ros
FOLLOWER = Path(__file__).parents[2] / "examples" / "follower.py"
RATE, COAST, FOCAL, SIZE = 30, 0.5, 260, (320, 240)
# Each is a colour, and an outline in metres that always faces the camera.
LOOKS = {
    "kite": ((40, 70, 235), np.array([[-0.25, 0], [-0.06, -0.25], [0.3, -0.03], [0.04, 0.25]])),
    "sign": ((235, 205, 50), np.array([[-0.25, 0.2], [0, -0.28], [0.25, 0.2]])),
    "pillar": ((150, 150, 150), np.array([[-0.3, -9], [0.3, -9], [0.3, 9], [-0.3, 9]])),
}
PANORAMA = cv2.resize(np.random.default_rng(0).integers(60, 110, (16, 110, 3), np.uint8), (1634, SIZE[1]))


class Robot:
    """Places are x + iy in metres, x ahead and y left at the start. The world stands still until a command comes."""

    def __init__(self, rig):
        self.rig, self.place, self.heading, self.frame = rig, 0j, 0.0, 0
        self.things = {"kite": 4 + 1j, "sign": 7 - 2.5j}
        self.commands, self.states = rig.listen("cmd_vel", "geometry_msgs/msg/Twist"), rig.listen("state")
        self.tracker = rig.start({"coast": COAST, "target.outline": self.outline("kite").ravel().tolist()})
        self.follower = rig.run("python3", FOLLOWER, "--ros-args", "-r", f"__ns:={rig.namespace}")
        rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/{TRACKER}/offset"))
        self.camera = rig.publisher()
        while not self.commands:  # Only a command shows that the three processes have all found each other.
            assert self.frame < 100, self.tracker.log + self.follower.log
            self.camera.publish(as_rclpy(self.image()))
            rig.pause(0.3)

    def seen(self, name):
        return (self.things[name] - self.place) * np.exp(-1j * self.heading)

    def outline(self, name):
        at = self.seen(name)
        return (LOOKS[name][1] - [at.imag, 0]) * FOCAL / at.real + np.divide(SIZE, 2)

    def image(self):
        image = np.roll(PANORAMA, round(self.heading * FOCAL), axis=1)[:, : SIZE[0]].copy()
        for name in sorted(self.things, key=lambda name: -self.seen(name).real):
            if self.seen(name).real > 0.2:
                cv2.fillPoly(image, [np.round(16 * self.outline(name)).astype(np.int32)], LOOKS[name][0], 16, 4)
        self.frame += 1
        return image_message(image, stamp=EPOCH + self.frame / RATE)

    def step(self):
        self.rig.feed(self.camera, [self.image()], self.commands)
        self.heading += self.commands[-1].angular.z / RATE
        self.place += self.commands[-1].linear.x * np.exp(1j * self.heading) / RATE

    def run(self, seconds, **speeds):
        """Move things at metres a second, and return whether the robot moved, frame by frame."""
        moved = []
        for _ in range(round(seconds * RATE)):
            self.things |= {name: self.things[name] + speed / RATE for name, speed in speeds.items()}
            self.step()
            moved.append(self.is_moving())
        return moved

    def is_moving(self):
        return bool(self.commands[-1].linear.x or self.commands[-1].angular.z)

    def faces(self, name):
        return abs(np.angle(self.seen(name))) < 0.05 and self.states[-1].status == Status.TRACKING


def test_a_robot_follows_through_an_occlusion_obeys_a_click_and_stops_for_a_loss(rig):
    from geometry_msgs.msg import Point

    robot = Robot(rig)
    robot.run(2)
    assert robot.faces("kite") and robot.place.real > 0.5

    robot.things["pillar"] = 3.2 - 0.1j
    before = len(robot.states)
    robot.run(3.5, kite=-0.6j)
    assert {state.status for state in robot.states[before:]} != {Status.TRACKING}
    del robot.things["pillar"]
    robot.run(1.5)
    assert robot.faces("kite") and {state.target_id for state in robot.states} == {0}

    robot.things["sign"] = robot.place + 5 * np.exp(1j * (robot.heading + 0.35))
    robot.step()
    clicks = rig.publisher(f"{TRACKER}/image_annotated_mouse_left", "geometry_msgs/msg/Point")
    x, y = robot.outline("sign").mean(axis=0).round()
    clicks.publish(Point(x=x, y=y))
    rig.until(lambda: "A click selected target 1" in robot.tracker.log)
    robot.run(2)
    assert robot.faces("sign") and robot.states[-1].target_id == 1

    # The camera dies. This is wall time, and a busy machine only adds to it, so the best of a few tries counts.
    delays = []
    while len(delays) < 5 and min(delays, default=np.inf) > COAST + 0.5:
        assert any(robot.run(0.3))
        died = time.monotonic()
        rig.until(lambda: not robot.is_moving() and robot.states[-1].status == Status.LOST)
        delays.append(time.monotonic() - died)
    assert min(delays) <= COAST + 0.5
    assert any(robot.run(0.3))

    del robot.things["sign"]
    robot.run(COAST + 0.5)
    rig.until(lambda: robot.states[-1].status == Status.LOST)
    assert not robot.is_moving() and not any(robot.run(1))
    assert robot.states[-1].target_id == 1


@pytest.mark.parametrize(("process", "number"), [("tracker", signal.SIGSTOP), ("follower", signal.SIGTERM)])
def test_the_robot_stops_when_a_process_hangs_or_ends(rig, process, number):
    robot = Robot(rig)
    assert any(robot.run(0.3))
    popen = getattr(robot, process).popen
    popen.send_signal(number)
    rig.callback(popen.send_signal, signal.SIGCONT)
    rig.until(lambda: not robot.is_moving())
    assert process == "tracker" or popen.wait() == 0


def test_the_follower_is_short():
    assert len(FOLLOWER.read_text().splitlines()) < 60
