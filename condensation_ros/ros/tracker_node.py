"""The tracker node: wiring between ROS and the Pipeline."""

from __future__ import annotations

import time
from typing import Any

from rclpy.clock import Clock, ClockType

from . import process
from .camera_input import CameraInput
from .detector import DetectorInput
from .diagnostics import Diagnostics
from .node_parameters import NodeParameters
from .outputs import Outputs
from .pipeline import NO_TARGET, Pipeline
from .services import Services
from .settings import NODE_NAME, Settings, is_ours

TICK = 0.1  # Seconds between looks at the graph while no images come.
REPORT = 1.0  # Seconds between diagnostics, and between looks while images come.


class TrackerNode:
    def __init__(self, node: Any) -> None:
        parameters = NodeParameters(node, Settings(), is_ours)
        settings, log = parameters.values, node.get_logger()
        self._pipeline = Pipeline(settings, report=lambda text: log.warning(text), inform=lambda text: log.info(text))
        self._outputs = Outputs(node, self._pipeline)
        self._detector = DetectorInput(node, self._pipeline)
        Services(node, self._pipeline)
        # Last, for a camera may start as soon as it sees a subscriber.
        self._camera = CameraInput(node, settings.input, self._on_frame)
        self._diagnostics = Diagnostics(node, self._pipeline, self._camera)
        parameters.apply = self._configure
        self._reported = time.monotonic()
        # A steady clock runs without /clock, even with use_sim_time.
        node.create_timer(TICK, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        log.info(f"Waiting for images on {self._camera.topic}.")
        if not (settings.target.places or settings.target.file or settings.detections.subscribe):
            log.info(NO_TARGET)

    def _configure(self, settings: Settings) -> None:
        self._pipeline.configure(settings)
        self._camera.settings = settings.input

    def _on_frame(self, image: Any, sent: float) -> None:
        started = time.perf_counter()
        if (result := self._pipeline.process(image)) is None:
            return
        self._outputs.states(image.header, result)
        self._diagnostics.note(result, time.perf_counter() - started, time.time() - sent)
        if info := self._camera.camera_info():
            self._pipeline.calibrate(info)
        self._outputs.rest(image.header, result)

    def _on_tick(self) -> None:
        now = time.monotonic()
        due = now - self._reported >= REPORT
        if due or now - self._camera.heard > TICK:
            self._camera.look()
            self._detector.look()
        if due:
            self._reported = now
            self._diagnostics.publish(pose_wanted=bool(self._outputs.wanted() & {"pose", "pose_covariance", "tf"}))


def main() -> int:
    def work(node: Any) -> None:
        TrackerNode(node)
        process.spin(node)

    return process.run(NODE_NAME, work)
