#!/usr/bin/env python3
"""Drive a wheeled robot after the selected target. It needs no calibration, and does not look for obstacles."""

import contextlib
import signal
import time

import rclpy
from condensation_ros.msg import ImageOffset
from geometry_msgs.msg import Twist
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

TURN_GAIN, MAX_TURN = 3.0, 1.0  # rad/s for an offset of the image's whole width; rad/s
DRIVE_GAIN, MAX_SPEED = 1.0, 0.4  # m/s for a target that looks vanishingly small; m/s
PATIENCE = 1.2  # Seconds. The tracker tells of a dead camera, but cannot tell of its own death.


class Follower(Node):
    def __init__(self) -> None:
        super().__init__("follower")
        self._size = self.declare_parameter("size", 0.25).value  # Come closer until the target looks this large.
        self._wheels = self.create_publisher(Twist, "cmd_vel", 1)
        self._moved: float | None = None  # when the last command to move went out
        self.create_subscription(ImageOffset, "condensation_tracker/offset", self._steer, 1)
        self.create_timer(0.1, self._watch)

    def stop(self) -> None:
        self._moved = None
        self._wheels.publish(Twist())

    def _steer(self, target: ImageOffset) -> None:
        if target.status != ImageOffset.TRACKING:
            return self.stop()
        command = Twist()
        command.angular.z = max(-MAX_TURN, min(-TURN_GAIN * target.x, MAX_TURN))
        command.linear.x = max(0.0, min(DRIVE_GAIN * (1 - target.size / self._size), MAX_SPEED))
        self._moved = time.monotonic()
        self._wheels.publish(command)

    def _watch(self) -> None:
        if self._moved is not None and time.monotonic() - self._moved > PATIENCE:
            self.stop()


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # So that a stop can still be sent after Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    follower = Follower()
    with contextlib.suppress(KeyboardInterrupt):
        rclpy.spin(follower)
    follower.stop()
    follower.destroy_node()
    rclpy.shutdown()
