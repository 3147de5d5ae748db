"""The node's health, on /diagnostics and in the log."""

from __future__ import annotations

import statistics
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from ..core import Status
from .calibration import NO_CAMERA_INFO
from .camera_input import CameraInput
from .depth.input import DepthInput
from .endpoints import advertise
from .locating import Location
from .notices import NO_TARGET
from .pipeline import Pipeline
from .result import Result


class Diagnostics:
    def __init__(self, node: Any, pipeline: Pipeline, camera: CameraInput, depth: DepthInput) -> None:
        self._node = node
        self._pipeline = pipeline
        self._camera = camera
        self._depth = depth
        self._ranged: Result | None = None  # the newest frame with depth since the last report
        self._publisher = advertise(node, "diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")
        self._name = node.get_fully_qualified_name().lstrip("/")
        self._result: Result | None = None
        self._costs: list[float] = []
        self._delays: list[float] = []
        self._before = self._counts()
        self._logged: dict[int, tuple[Status, str]] = {}

    def note(self, result: Result, cost: float, delay: float) -> None:
        """Take a frame's result, its processing time, and the time from its sending to its state."""
        self._result = result
        self._costs.append(cost)
        self._delays.append(delay)
        self.note_depth(result)

    def note_depth(self, result: Result) -> None:
        self._ranged = result if result.depth else self._ranged

    def publish(self, pose_wanted: bool) -> None:
        """Report on the time since the last call."""
        self._send([self._input(), *self._depths(), *self._targets(pose_wanted)])

    def publish_inactive(self) -> None:
        self._result, self._before = None, self._counts()
        self._send([self._status("camera", DiagnosticStatus.OK, "The node is not active, and takes no images.", {})])

    def _counts(self) -> tuple[float, int, int, int]:
        return time.monotonic(), self._camera.received, self._camera.skipped, self._pipeline.bad

    def _send(self, statuses: list[Any]) -> None:
        array = DiagnosticArray(status=statuses)
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        self._costs, self._delays, self._ranged = [], [], None

    def _input(self) -> Any:
        camera, pipeline = self._camera, self._pipeline
        now = self._counts()
        seconds, received, skipped, bad = (new - old for new, old in zip(now, self._before))
        self._before = now
        if camera.warning:
            level, text = DiagnosticStatus.ERROR, camera.warning
        elif bad:
            level, text = DiagnosticStatus.WARN, f"Bad frames: {pipeline.last_bad}"
        elif skipped:
            level, text = DiagnosticStatus.WARN, "Frames are skipped: they come too fast, or are lost on the way."
        elif not camera.received:
            level, text = DiagnosticStatus.WARN, f"Waiting for the first image on {camera.topic}."
        elif not len(pipeline.tracker) and not pipeline.has_detector:
            level, text = DiagnosticStatus.WARN, pipeline.refusal or NO_TARGET
        else:
            level, text = DiagnosticStatus.OK, "Receiving images."
        values = {
            "topic": camera.topic,
            "input rate (Hz)": f"{received / seconds:.1f}",
            "processing time (ms)": _median(self._costs),
            "delay (ms)": _median(self._delays),
            "tracked frames": pipeline.frames,
            "skipped frames": camera.skipped,
            "bad frames": pipeline.bad,
            "dropped detections": pipeline.dropped,
        }
        return self._status("camera", level, text, values)

    def _depths(self) -> list[Any]:
        depth, topic = self._pipeline.depth, self._depth.topic
        if not topic:
            return []
        if depth.problem:
            level, text = DiagnosticStatus.ERROR, f"The {depth.problem}."
        elif not self._depth.publishers:
            level, text = DiagnosticStatus.WARN, f"Nothing publishes depth on {topic}."
        elif self._costs and not self._ranged:
            level, text = DiagnosticStatus.WARN, "No depth came in time with an image's stamp (see input.depth_slop)."
        else:
            level, text = DiagnosticStatus.OK, f"{depth.note or 'Waiting for depth'}."
        return [self._status("depth", level, text, {"topic": topic, "paired": depth.paired, "refused": depth.refused})]

    def _targets(self, pose_wanted: bool) -> list[Any]:
        if self._result is None:
            return []
        statuses, logged = [], {}
        ranged = {each.target_id: each for each in self._pipeline.locate(self._ranged)} if self._ranged else {}
        for estimate, location in zip(self._result.estimates, self._pipeline.locate(self._result)):
            key = estimate.target_id
            if estimate.status is Status.TRACKING and not location.pose:
                location = ranged.get(key, location)
            if key not in self._pipeline.tracker.ids:
                continue
            level = DiagnosticStatus.OK if estimate.status is Status.TRACKING else DiagnosticStatus.WARN
            values = {
                "label": self._result.labels.get(key, ""),
                "confidence": f"{estimate.confidence:.2f}",
                "pose": self._pose(location),
            }
            if self._camera.warning:
                statuses.append(self._status(f"target {key}", DiagnosticStatus.STALE, "No images.", values))
            else:
                statuses.append(self._status(f"target {key}", level, estimate.status.name, values))
            status, problem = self._logged.get(key, (None, ""))
            if estimate.status is not status:
                self._node.get_logger().info(f"Target {key} is {estimate.status.name}.")
            # What follows a colon holds figures, which change with every frame.
            cause = location.problem.partition(":")[0] if estimate.status is Status.TRACKING else problem
            if cause and cause != problem:
                text = f"Target {key} has no pose: {values['pose']}."
                if pose_wanted or self._pipeline.roster.has_size(key):
                    self._node.get_logger().warning(text)
                else:
                    self._node.get_logger().info(text)
            logged[key] = (estimate.status, cause)
        self._logged = logged
        return statuses

    def _pose(self, location: Location) -> str:
        if location.pose:
            return f"{location.pose.position[2]:.3f} m ahead" + ", with an ambiguous tilt" * location.pose.ambiguous
        return location.problem + f" on {self._camera.info_topic}" * (location.problem == NO_CAMERA_INFO)

    def _status(self, name: str, level: bytes, text: str, values: dict[str, Any]) -> Any:
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        name = f"{self._name}: {name}"
        return DiagnosticStatus(level=level, name=name, message=text, hardware_id=self._camera.topic, values=pairs)


def _median(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.2f}" if seconds else ""
