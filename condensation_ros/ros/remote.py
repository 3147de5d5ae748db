"""A command's view of a running system: one image from a camera, and the tracker's add_target service."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

try:
    import rclpy

    from ..srv import AddTarget
except ImportError:
    raise ValueError("this needs ROS 2: source the workspace, or run it through scripts/exec") from None

from .camera_input import CameraInput
from .endpoints import MESSAGES, TYPES, as_array
from .settings import InputSettings, TargetSettings

PATIENCE = 10.0  # Seconds for discovery and an answer.
INFO_PATIENCE = 1.0  # Seconds more for a camera_info, which may never come.


class Remote:
    def __init__(self, topic: str | None) -> None:
        rclpy.init(args=[])
        remapping = ["--ros-args", "-r", f"image:={topic}"] if topic else []
        try:
            self._node = rclpy.create_node("condensation_select", cli_args=remapping)
        except RuntimeError:
            raise ValueError(f"'{topic}' is not a valid topic name") from None

    def frame(self) -> tuple[Any, Any]:
        """Return the camera's next image message, and its camera_info or None."""
        images: list[Any] = []
        camera = CameraInput(self._node, InputSettings(), lambda image, _: images.append(image))
        deadline, info = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline and not (images and info):
            camera.look()
            rclpy.spin_once(self._node, timeout_sec=0.1)
            info = camera.camera_info() or info
            deadline = min(deadline, time.monotonic() + INFO_PATIENCE) if images else deadline
        if not images:
            raise ValueError(camera.warning)
        return images[-1], info

    def add_target(self, node: str, image: np.ndarray, given: TargetSettings) -> int:
        """Teach the tracker with this full name an outline in a BGR image, and return the target's id."""
        client = self._node.create_client(AddTarget, f"/{node.strip('/')}/add_target")
        if not client.wait_for_service(PATIENCE):
            raise ValueError(f"no node answers {client.srv_name}: is the tracker running, under this name?")
        request = AddTarget.Request(
            outline=as_array(np.array(given.outline, float)),
            open_curve=not given.closed,
            width=given.width,
            metric=as_array(np.array(given.metric, float)),
            image=MESSAGES.image(TYPES["std_msgs/msg/Header"](), image),
        )
        call = client.call_async(request)
        rclpy.spin_until_future_complete(self._node, call, timeout_sec=PATIENCE)
        if not (call.done() and call.result().success):
            raise ValueError(call.result().message if call.done() else f"{client.srv_name} did not answer")
        return call.result().target_id

    def __enter__(self) -> Remote:
        return self

    def __exit__(self, *_: object) -> None:
        self._node.destroy_node()
        rclpy.try_shutdown()
