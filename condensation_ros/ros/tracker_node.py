"""The tracker node: wiring between ROS and the Pipeline."""

from __future__ import annotations

import time
from typing import Any

from rclpy.clock import Clock, ClockType

from . import process
from .camera_input import CameraInput
from .clicks import ClickInput
from .depth.input import DepthInput
from .detector import DetectorInput
from .diagnostics import Diagnostics
from .finding import Finder
from .lifecycle import Lifecycle
from .node_parameters import NodeParameters
from .notices import NO_TARGET
from .outputs import Outputs
from .pipeline import Pipeline
from .result import Result
from .services import Services
from .settings import NODE_NAME, Settings, is_ours
from .stamps import SECOND

TICK = 0.1  # Seconds between looks at the graph while no images come, and between an action's feedbacks.
IDLE_TICK = 0.5  # In its place while the node is not active.
REPORT = 1.0  # Seconds between diagnostics, and between looks while images come.
LEAST_SILENCE = 0.25  # Seconds. With a shorter `coast`, the usual gap between two images would pass for their end.


class TrackerNode:
    """Parameters, targets and services last as long as the process. Inputs are subscribed to only while active."""

    def __init__(self, node: Any) -> None:
        parameters = NodeParameters(node, Settings(), is_ours)
        settings, log = parameters.values, node.get_logger()
        self._log = log
        # rclpy allows each calling place one severity, and takes two lambdas on a line for one place.
        self._pipeline = Pipeline(settings, report=log.warning, inform=log.info)
        self._pipeline.roster.begin([])
        self._outputs = Outputs(node, self._pipeline)
        self._lifecycle = Lifecycle(node, self._activate, self._deactivate)
        self._finder = Finder(node, self._pipeline, lambda: self._lifecycle.active, self._outputs.follow)
        Services(node, self._pipeline, self._outputs.follow)
        self._camera = CameraInput(node, settings.input, self._on_frame)
        self._depth = DepthInput(node, self._pipeline, self._on_settled)
        # The camera is last, for it may start as soon as it sees a subscriber.
        clicks = ClickInput(node, self._pipeline, self._outputs.follow)
        self._inputs = (DetectorInput(node, self._pipeline), clicks, self._depth, self._camera)
        self._diagnostics = Diagnostics(node, self._pipeline, self._camera, self._depth)
        parameters.apply = self._configure
        self._reported = time.monotonic()
        self._tracked: float | None = None  # when the last frame was, unless their end has been told since
        # A steady clock runs without /clock, even with use_sim_time.
        self._timer = node.create_timer(IDLE_TICK, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        if settings.autostart:
            node.trigger_configure()
            node.trigger_activate()
        else:
            log.info("Waiting to be configured and activated, as autostart is false.")
        if not (settings.target.places or settings.target.file or settings.detections.subscribe):
            log.info(NO_TARGET)

    def close(self) -> None:
        self._lifecycle.on_shutdown()

    def _activate(self) -> str:
        self._pipeline.pause()  # Of targets that were taught meanwhile, on images of their own.
        for each in self._inputs:
            each.look()
        self._timer.timer_period_ns = round(TICK * SECOND)
        self._timer.reset()
        return f"Waiting for images on {self._camera.topic}."

    def _deactivate(self) -> str:
        self._fall_silent()
        self._finder.abort("the node was deactivated")
        for each in self._inputs:
            each.close()
        self._pipeline.pause()
        self._timer.timer_period_ns = round(IDLE_TICK * SECOND)
        return "Inactive: taking no images."

    def _fall_silent(self) -> None:
        self._tracked = None
        self._depth.forget()
        self._outputs.all_lost()

    def _configure(self, settings: Settings) -> None:
        self._pipeline.configure(settings)
        self._camera.settings = settings.input

    def _on_frame(self, image: Any, sent: float) -> None:
        self._depth.poll()
        started = time.perf_counter()
        if (result := self._pipeline.process(image)) is None:
            return
        self._outputs.states(image.header, result)
        self._diagnostics.note(result, time.perf_counter() - started, time.time() - sent)
        if info := self._camera.camera_info():
            self._pipeline.calibrate(info)
        held = self._depth.hold(image.header, result)
        self._finder.see(image.header, result)
        self._outputs.rest(image.header, result, held)
        self._tracked = time.monotonic()

    def _on_settled(self, header: Any, result: Result) -> None:
        self._finder.see(header, result)
        self._outputs.settled(header, result)
        self._diagnostics.note_depth(result)

    def _on_tick(self) -> None:
        now = time.monotonic()
        if due := now - self._reported >= REPORT:
            self._reported = now
        if not self._lifecycle.active:
            if due:
                self._diagnostics.publish_inactive()
            return
        self._depth.release()
        if self._is_overdue():
            self._camera.poll()  # Images may be waiting behind a slow request.
        if self._is_overdue():
            self._log.warning("The images have stopped, so no target is in sight.", throttle_duration_sec=10)
            self._fall_silent()
        self._finder.tick(silent=self._tracked is None)
        if due or now - self._camera.heard > TICK:
            for each in self._inputs:
                each.look()
        if due:
            self._diagnostics.publish(pose_wanted=bool(self._outputs.wanted() & {"pose", "pose_covariance", "tf"}))

    def _is_overdue(self) -> bool:
        limit = max(self._pipeline.settings.coast, LEAST_SILENCE)
        return self._tracked is not None and time.monotonic() - self._tracked >= limit


def main() -> int:
    def work(node: Any) -> None:
        process.spin(node, last=TrackerNode(node).close)

    return process.run(NODE_NAME, work, managed=True)
