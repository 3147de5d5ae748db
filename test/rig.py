"""Real nodes as processes, and a node in this process that feeds them and listens over DDS."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import time

import numpy as np
from image_messages import as_rclpy, image_message
from recordings import EPOCH, scene, true_outline

PATIENCE = 40.0  # Seconds. It only bounds a failure; nothing is timed.
TRACKER = "condensation_tracker"
FIRST = {"target.outline": true_outline(0).ravel().tolist()}
# Tests pause between images for as long as the machine makes them, which must not pass for a dead camera.
UNHURRIED = {"use_sim_time": False, "coast": 60}
_NUMBERS = itertools.count()


class Process:
    def __init__(self, command, log):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, start_new_session=True)

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGINT):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE)

    def kill(self):
        """End it and its children. A killed node would leave its shared memory behind, so it is asked first."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.stop()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)


class Rig(contextlib.ExitStack):
    def __init__(self, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        super().__init__()
        self.folder, self.namespace = folder, f"/rig_{os.getpid()}_{next(_NUMBERS)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace)
        self.callback(self.node.destroy_node)
        self.processes = []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._subscriptions = []

    def run(self, *command):
        self.processes.append(Process([str(word) for word in command], self.folder / f"{next(_NUMBERS)}.log"))
        self.callback(self.processes[-1].kill)
        return self.processes[-1]

    def start(self, values=FIRST, *arguments, executable="tracker_node", inner=""):
        file = self.folder / f"{next(_NUMBERS)}.yaml"
        file.write_text(json.dumps({"/**": {"ros__parameters": {**UNHURRIED, **values}}}))
        place = f"__ns:={self.namespace}{inner}"
        return self.run(executable, "--ros-args", "-r", place, "--params-file", file, *arguments)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting:\n" + "\n".join(each.log for each in self.processes)
            self._executor.spin_once(0.01)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def listen(self, name, kind=None, node=TRACKER):
        """Return the list that fills with one of the tracker's outputs, or with any topic of a given type."""
        from condensation_ros.ros.endpoints import TYPES
        from condensation_ros.ros.outputs import TOPICS

        heard, topic = [], name if kind else f"{node}/{name}"
        self._subscriptions.append(self.node.create_subscription(TYPES[kind or TOPICS[name]], topic, heard.append, 200))
        return heard

    def publisher(self, topic="image", kind="sensor_msgs/msg/Image", qos=10):
        """Return a publisher once it has a subscriber, and all that is listened to has a publisher."""
        from condensation_ros.ros.endpoints import TYPES

        made = self.node.create_publisher(TYPES[kind], topic, qos)
        self.until(made.get_subscription_count)
        self.until(lambda: all(self.node.count_publishers(each.topic_name) for each in self._subscriptions))
        self.pause(0.4)  # For the other side to match too.
        return made

    def feed(self, camera, messages, heard):
        """Send each image once the last has been answered, so that none is skipped."""
        for message in messages:
            count = len(heard)
            camera.publish(as_rclpy(message))
            self.until(lambda count=count: len(heard) > count)

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, f"{TRACKER}/{name}")
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def transition(self, label="", number=0):
        """Ask for a lifecycle transition, and return whether it was made and the state after it."""
        from lifecycle_msgs.msg import Transition
        from lifecycle_msgs.srv import ChangeState, GetState

        made = self.call(ChangeState, "change_state", transition=Transition(id=number, label=label)).success
        return made, self.call(GetState, "get_state").current_state.label


def frames(indices, **options):
    return [image_message(scene(index), stamp=EPOCH + index / 30, **options) for index in indices]


def still(index, until, start=None):
    """Give one picture again and again, a frame's time apart, until a condition holds."""
    deadline = time.monotonic() + PATIENCE
    for number in itertools.count(index + 1 if start is None else start):
        if until():
            return
        assert time.monotonic() < deadline, "gave up waiting"
        yield image_message(scene(index), stamp=EPOCH + number / 30)


def outline_of(state):
    return np.column_stack([state.outline_x, state.outline_y])
