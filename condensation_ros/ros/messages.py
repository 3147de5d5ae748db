"""Results as ROS messages. The same code fills rclpy's classes for the node and rosbags' for a bag."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core import Estimate, Status
from .locating import Location
from .result import Result

PACKAGE = "condensation_ros"


def definitions() -> dict[str, str]:
    """Return the text of each of our messages, by type name."""
    package = Path(__file__).parents[1]
    files = sorted((package / "definitions").glob("*.msg")) or sorted((package.parent / "msg").glob("*.msg"))
    return {f"{PACKAGE}/msg/{file.stem}": file.read_text() for file in files}


class Messages:
    """`types` gives a class by its name, such as std_msgs/msg/Header. `sequence` makes an array into a field."""

    def __init__(self, types: Mapping[str, Any], sequence: Callable[[np.ndarray], Any] = np.ascontiguousarray) -> None:
        self._types = types
        self._sequence = sequence

    def state(self, header: Any, estimate: Estimate, label: str = "") -> Any:
        modes = [
            self._own("ContourMode", mass=float(mode.mass), **_pose(mode.pose), **self._outline(mode.outline))
            for mode in estimate.modes
        ]
        return self._own(
            "ContourState",
            header=header,
            target_id=int(estimate.target_id),
            label=label,
            status=int(estimate.status),
            confidence=float(estimate.confidence),
            **_pose(estimate.pose),
            **_pose(estimate.velocity, "_velocity"),
            covariance=np.array(estimate.covariance, float).ravel(),
            **self._outline(estimate.outline),
            closed=bool(estimate.closed),
            shape=self._floats(estimate.shape),
            modes=modes,
        )

    def states(self, header: Any, result: Result) -> Any:
        states = [self.state(header, each, result.labels.get(each.target_id, "")) for each in result.estimates]
        return self._own("ContourStateArray", header=header, states=states)

    def offset(self, header: Any, estimate: Estimate, size: tuple[int, int]) -> Any:
        """`size` is the image's width and height."""
        shares = np.r_[(estimate.pose[:2] + 0.5) / size - 0.5, np.ptp(estimate.outline, axis=0) / size]
        x, y, width, height = [0.0] * 4 if estimate.status is Status.LOST else shares.tolist()
        fields = {"x": x, "y": y, "width": width, "height": height, "size": (width * height) ** 0.5}
        ids = {"target_id": int(estimate.target_id), "status": int(estimate.status)}
        return self._own("ImageOffset", header=header, **ids, **fields)

    def particles(self, header: Any, result: Result) -> Any:
        clouds = [np.column_stack(each.cloud()) for each in result.estimates]
        ids = np.repeat([each.target_id for each in result.estimates], [len(cloud) for cloud in clouds] or 0)
        columns = np.concatenate([np.empty((0, 5)), *clouds]).T
        fields = {name: self._floats(column) for name, column in zip(("x", "y", "theta", "scale", "weight"), columns)}
        return self._own("ParticleCloud", header=header, target_id=self._sequence(ids.astype(np.int32)), **fields)

    def image(self, header: Any, pixels: np.ndarray) -> Any:
        """`pixels` are BGR or grey."""
        (height, width), encoding = pixels.shape[:2], "bgr8" if pixels.ndim == 3 else "mono8"
        layout = {"height": height, "width": width, "encoding": encoding, "is_bigendian": 0, "step": pixels[0].size}
        return self._types["sensor_msgs/msg/Image"](header=header, **layout, data=self._sequence(pixels.reshape(-1)))

    def compressed(self, header: Any, bgr: np.ndarray, quality: int = 80) -> Any:
        data = self._sequence(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].reshape(-1))
        # The format as image_transport writes it.
        kind = self._types["sensor_msgs/msg/CompressedImage"]
        return kind(header=header, format="bgr8; jpeg compressed bgr8", data=data)

    def bearing(self, header: Any, location: Location) -> Any:
        """Return None if the target has no bearing."""
        if location.bearing is None:
            return None
        return self._geometry("Vector3Stamped", header=header, vector=self.vector("Vector3", location.bearing))

    def pose(self, header: Any, location: Location) -> Any:
        """Return None if the target has no pose."""
        placed = self.placement(location)
        return placed and self._geometry("PoseStamped", header=header, pose=placed.pose)

    def pose_covariance(self, header: Any, location: Location) -> Any:
        """Return None if the target has no pose."""
        placed = self.placement(location)
        return placed and self._geometry("PoseWithCovarianceStamped", header=header, pose=placed)

    def placement(self, location: Location) -> Any:
        """Return a PoseWithCovariance, or None."""
        if (pose := location.pose) is None:
            return None
        position, orientation = self.vector("Point", pose.position), self.vector("Quaternion", pose.quaternion)
        placed = self._geometry("Pose", position=position, orientation=orientation)
        return self._geometry("PoseWithCovariance", pose=placed, covariance=pose.covariance.flatten())

    def vector(self, kind: str, values: np.ndarray) -> Any:
        """Return a geometry_msgs Point, Vector3 or Quaternion."""
        return self._geometry(kind, **dict(zip("xyzw", values.tolist())))

    def _own(self, kind: str, **fields: Any) -> Any:
        return self._types[f"{PACKAGE}/msg/{kind}"](**fields)

    def _geometry(self, kind: str, **fields: Any) -> Any:
        return self._types[f"geometry_msgs/msg/{kind}"](**fields)

    def _floats(self, values: np.ndarray) -> Any:
        return self._sequence(np.asarray(values, float))

    def _outline(self, outline: np.ndarray) -> dict[str, Any]:
        return {"outline_x": self._floats(outline[:, 0]), "outline_y": self._floats(outline[:, 1])}


def _pose(values: np.ndarray, suffix: str = "") -> dict[str, float]:
    return {name + suffix: float(value) for name, value in zip(("x", "y", "theta", "scale"), values.tolist())}
