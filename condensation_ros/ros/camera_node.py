"""The camera node: publishes a video, a folder of frames, a camera, a bag or a generated scene."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import Header

from ..core.parameters import Group, describe, parameter
from ..media.files import expanded
from ..media.scenes import make_scene
from ..media.video import read_video
from . import process
from .decoding import CAMERA_INFO, COMPRESSED, IMAGE
from .depth.decoding import TRANSPORT
from .endpoints import MESSAGES, advertise
from .node_parameters import NodeParameters
from .stamps import SECOND
from .topics import base_topic, camera_info_topic

SETTLE = 2.0  # Seconds for the tracker's listeners to match it. Fast DDS repeats a missed announcement after one.
LAP_PAUSE = 0.1  # Seconds between laps.
MAX_LATE = 0.1  # Seconds. After a longer stall, playback goes on from there and does not rush to catch up.

DEPTH = "depth "  # Before the type of a depth message.

Item = tuple[str, Any, float]  # a message's type, the message, and its time in seconds from the start


@dataclass(frozen=True)
class CameraSettings(Group):
    video: str = parameter("", "A video file or a folder of frames.", live=False)
    device: int = parameter(-1, "Or a camera's number, as in /dev/video0.", "", -1, 1000, live=False)
    bag: str = parameter("", "Or a bag.", live=False)
    scene: str = parameter("", "Or the name of a generated scene.", live=False)
    topic: str = parameter("", "The bag's image topic, if it has several.", live=False)
    depth: str = parameter("", "The bag's depth topic, to be played on `depth`.", live=False)
    loop: bool = parameter(False, "Play again and again, with the same stamps.", live=False)
    wait_for: str = parameter("", "Start once the node of this name subscribes; if empty, once any does.", live=False)
    frame_id: str = parameter("camera", "The images' frame. A bag's keep their own.", live=False)


class Player:
    def __init__(self, node: Any, settings: CameraSettings) -> None:
        if sum([bool(settings.video), settings.device >= 0, bool(settings.bag), bool(settings.scene)]) != 1:
            raise ValueError("give exactly one of the parameters video, device, bag and scene")
        self._node = node
        self._settings = settings
        self._epoch = time.time_ns()
        self._publishers: dict[str, Any] = {}

    def play(self) -> None:
        while self._lap() and self._settings.loop and not process.stopping.wait(LAP_PAUSE):
            pass
        if not process.stopping.is_set():
            self._node.get_logger().info("The images have ended.")
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=2))

    def _lap(self) -> bool:
        """Play the source once. Return whether it ran to its end."""
        start = None
        for kind, message, at in self._items():
            if kind not in self._publishers:
                self._advertise(kind)
                start = None
            now = time.monotonic()
            if start is None or now - at > start + MAX_LATE:
                start = now - at
            if process.stopping.wait(start + at - now):
                return False
            self._publishers[kind].publish(message)
        if start is None:
            raise ValueError("there are no images to play")
        return True

    def _advertise(self, kind: str) -> None:
        """Before the first image of all, wait for the tracker, so that the first outline meets the first frame."""
        if kind.startswith(DEPTH):
            depth = self._node.resolve_topic_name("depth").removesuffix(f"/{TRANSPORT}")
            topic = depth if kind.endswith(IMAGE) else f"{depth}/{TRANSPORT}"
            self._publishers[kind] = advertise(self._node, kind.removeprefix(DEPTH), topic, 10)
            return
        # A remapping of `image` must carry its companions along.
        base = base_topic(self._node.resolve_topic_name("image"))
        topic = {IMAGE: base, COMPRESSED: f"{base}/compressed", CAMERA_INFO: camera_info_topic(self._node)}[kind]
        # A bag may hold one camera_info only, which is sent before the tracker listens.
        publisher = self._publishers[kind] = advertise(self._node, kind, topic, 10, latch=kind == CAMERA_INFO)
        if kind == CAMERA_INFO:
            return
        name = self._settings.wait_for
        self._node.get_logger().info(f"Waiting for {name or 'a node'} to subscribe to {publisher.topic_name}.")
        while not process.stopping.wait(0.02):
            names = [each.node_name for each in self._node.get_subscriptions_info_by_topic(publisher.topic_name)]
            if publisher.get_subscription_count() and (not name or name in names):
                process.stopping.wait(SETTLE)
                self._node.get_logger().info("Playing.")
                return

    def _items(self) -> Iterator[Item]:
        settings = self._settings
        if settings.bag:
            return _from_bag(expanded(settings.bag), settings.topic or None, settings.depth or None)
        if settings.scene:
            scene = make_scene(settings.scene)
            return (self._item(scene.frame(index), index * scene.period) for index in range(scene.length))
        if settings.video:
            return self._from_video(expanded(settings.video))
        return self._from_device(settings.device)

    def _from_video(self, path: Path) -> Iterator[Item]:
        video = read_video(path)
        yield from (self._item(*frame) for frame in video)
        if fault := video.damage or video.doubt:
            self._node.get_logger().warning(f"{fault}.")

    def _from_device(self, number: int) -> Iterator[Item]:
        capture = cv2.VideoCapture(number)
        if not capture.isOpened():
            raise ValueError(f"cannot open camera {number}: is /dev/video{number} there, readable and not in use?")
        while (taken := capture.read())[0]:
            # The camera sets the pace.
            yield IMAGE, self._item(taken[1], (time.time_ns() - self._epoch) / SECOND)[1], 0.0
        raise ValueError(f"camera {number} gives no more images")

    def _item(self, image: np.ndarray, at: float) -> Item:
        header = Header(frame_id=self._settings.frame_id)
        header.stamp.sec, header.stamp.nanosec = divmod(self._epoch + round(at * SECOND), SECOND)
        return IMAGE, MESSAGES.image(header, image), at


def _from_bag(path: Path, topic: str | None, depth: str | None) -> Iterator[Item]:
    from .bags.reader import Bag, Depth  # It needs rosbags, and says so.  # isort: skip
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    with Bag(path, topic, depth) as bag:
        for entry, logged in bag.messages():
            prefix, message = (DEPTH, entry.message) if isinstance(entry, Depth) else ("", entry)
            kind = message.__msgtype__
            yield prefix + kind, bytes(store.serialize_cdr(message, kind)), (logged - bag.start) / SECOND


def main() -> int:
    def work(node: Any) -> None:
        names = describe(CameraSettings)
        Player(node, NodeParameters(node, CameraSettings(), names.__contains__).values).play()

    return process.run("condensation_camera", work)
