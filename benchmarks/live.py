"""A node under measurement, as a process. Run as a module, this is a viewer of all its outputs."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rclpy

from condensation_ros.ros.endpoints import MESSAGES, TYPES
from condensation_ros.ros.outputs import TOPICS
from condensation_ros.ros.process import use_dds_profile

IMAGE, STATE = TOPICS["image_annotated"], TOPICS["state"]
# The idle node imports nothing of ours but a message, so that its memory and start-up are rclpy's own.
RELAY = """
import rclpy
from condensation_ros.msg import ContourState
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("condensation_tracker")
states = node.create_publisher(ContourState, "~/state", 100)
node.create_subscription(Image, "image", lambda image: states.publish(ContourState(header=image.header)), 10)
rclpy.spin(node)
"""
VIEWER = [sys.executable, "-m", "benchmarks.live"]
SETTLE = 2.5  # Seconds for all sides to discover each other.
_NUMBERS = itertools.count()


def image_message(image: np.ndarray) -> Any:
    return MESSAGES.image(TYPES["std_msgs/msg/Header"](), image)


def stamped(message: Any, index: int) -> Any:
    """Make a message the frame with this number, at 30 Hz."""
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(10**9 + index * 10**9 // 30, 10**9)
    return message


class Link:
    """Sends a node images, and notes when each state comes back."""

    def __init__(self, node: Any, process: subprocess.Popen) -> None:
        self.node, self.process = node, process
        self.arrivals: list[tuple[float, Any]] = []
        self.camera = node.create_publisher(TYPES[IMAGE], "image", 10)
        node.create_subscription(TYPES[STATE], "condensation_tracker/state", self._arrived, 100)

    def wait(self, count: int, seconds: float) -> bool:
        """Wait for this many states in all, and tell whether they came in time."""
        end = time.perf_counter() + seconds
        while len(self.arrivals) < count and (left := end - time.perf_counter()) > 0:
            rclpy.spin_once(self.node, timeout_sec=left)
        if self.process.poll() is not None:
            raise SystemExit(f"the node ended with status {self.process.returncode}")
        return len(self.arrivals) >= count

    def pause(self, seconds: float) -> None:
        self.wait(sys.maxsize, seconds)

    def megabytes(self) -> float:
        """Return the resident memory, without the shared segment that images pass through."""
        rows = dict(line.split(":") for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        return sum(int(rows[name].split()[0]) for name in ("RssAnon", "RssFile")) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def _arrived(self, message: Any) -> None:
        self.arrivals.append((time.perf_counter(), message))


def tracker(outline: np.ndarray, features: bool = False) -> list[str]:
    values = {"target.outline": outline.astype(float).round(3).ravel().tolist(), "features": features}
    words = (word for name, value in values.items() for word in ("-p", f"{name}:={json.dumps(value)}"))
    return ["tracker_node", "--ros-args", *words, "--"]


@contextlib.contextmanager
def running(*commands: Sequence[str]) -> Iterator[Link]:
    """Run commands in a namespace of their own. The first is the node under measurement."""
    if not rclpy.ok():
        use_dds_profile()
        rclpy.init()
    namespace = f"/bench_{os.getpid()}_{next(_NUMBERS)}"
    node, quiet = rclpy.create_node("bench", namespace=namespace), {"stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as stack:
        stack.callback(node.destroy_node)
        place = ["--ros-args", "-r", f"__ns:={namespace}"]
        children = [stack.enter_context(subprocess.Popen([*each, *place], **quiet)) for each in commands]
        for child in children:
            stack.callback(child.send_signal, signal.SIGINT)
        yield Link(node, children[0])


def view() -> None:
    """Subscribe to every output, as RViz and a recorder would."""
    rclpy.init()
    node = rclpy.create_node("viewer")
    for name, kind in TOPICS.items():
        node.create_subscription(TYPES[kind], f"condensation_tracker/{name}", lambda _: None, 5, raw=True)
    rclpy.spin(node)


if __name__ == "__main__":
    sys.exit(view())
