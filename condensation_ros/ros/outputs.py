"""The node's publishers. Each message is built only while someone listens, and the state goes first."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import Estimate, Status
from ..media.drawing import draw
from .detector import DETECTIONS, tracks
from .endpoints import MESSAGES, TYPES, advertise
from .locating import Location
from .markers import markers, nominal_camera
from .pacing import Pacing
from .pipeline import Pipeline
from .result import Result

TOPICS = {
    "state": "condensation_ros/msg/ContourState",
    "offset": "condensation_ros/msg/ImageOffset",
    "states": "condensation_ros/msg/ContourStateArray",
    "particles": "condensation_ros/msg/ParticleCloud",
    "pose": "geometry_msgs/msg/PoseStamped",
    "pose_covariance": "geometry_msgs/msg/PoseWithCovarianceStamped",
    "bearing": "geometry_msgs/msg/Vector3Stamped",
    "markers": "visualization_msgs/msg/MarkerArray",
    "mask": "sensor_msgs/msg/Image",
    "image_annotated": "sensor_msgs/msg/Image",
    "image_annotated/compressed": "sensor_msgs/msg/CompressedImage",
}
IN_SPACE = {"pose", "pose_covariance", "bearing", "markers", "tracks", "tf"}
IMAGE_DEPTH = 5  # A viewer that falls further behind misses pictures, and holds nothing up.


class Outputs:
    def __init__(self, node: Any, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._publishers = {
            name: advertise(node, kind, f"~/{name}", IMAGE_DEPTH if kind.endswith("Image") else 100)
            for name, kind in TOPICS.items()
        }
        if pipeline.settings.detections.publish:
            self._publishers["tracks"] = advertise(node, DETECTIONS, "~/tracks")
        if pipeline.settings.pose.tf:
            self._publishers["tf"] = advertise(node, "tf2_msgs/msg/TFMessage", "/tf", 100)
        self._newest: tuple[Any, Result] | None = None  # with its image's header
        self._followed: tuple[Estimate, str] | None = None  # the selected target, and its label
        self._compressed_due = 0.0
        self._pacing = Pacing()

    def wanted(self) -> set[str]:
        """Return the names of the outputs that have a subscriber."""
        return {name for name, publisher in self._publishers.items() if publisher.get_subscription_count()}

    def states(self, header: Any, result: Result) -> None:
        self._newest = (header, result)
        place = result.place_of(result.selected)
        self._follow(None if place is None else result.estimates[place], result.labels)
        if self._followed:
            self._say(*self._followed)
        if self._publishers["states"].get_subscription_count():
            self._publishers["states"].publish(MESSAGES.states(header, result))

    def follow(self) -> None:
        """Call this after a request. If it removed the selected target, a last state says that it is LOST."""
        roster = self._pipeline.roster
        self._follow(roster.estimate(roster.selected), roster.labels)

    def all_lost(self) -> None:
        """Say that the states have ended, so that nobody goes on acting on the last."""
        if self._newest:
            (header, result), roster = self._newest, self._pipeline.roster
            estimates = [_lost(each) for each in roster.tracker.estimates()]
            self.states(header, Result(result.picture, estimates, roster.labels, selected=roster.selected))
            if "tracks" in self._publishers:
                self._publishers["tracks"].publish(TYPES[DETECTIONS](header=header))

    def rest(self, header: Any, result: Result, held: bool = False) -> None:
        """Publish all but the states. If the frame is `held` for its depth, what needs that is left to `settled`."""
        wanted = self.wanted()
        locations = self._pipeline.locate(result) if wanted & IN_SPACE else []
        self._poses(header, result, locations, wanted)
        if "particles" in wanted:
            self._publishers["particles"].publish(MESSAGES.particles(header, result))
        if not held:
            self._views(header, result, locations, wanted)
        self._pictures(header, result, "image_annotated" in wanted, "image_annotated/compressed" in wanted)

    def settled(self, header: Any, result: Result) -> None:
        """Publish what waited for a frame's depth, apart from the pose of a target that has since been given up."""
        wanted, roster = self.wanted(), self._pipeline.roster
        # Depth that the tracker never saw is followed by locating, so that must not wait for a subscriber.
        locations = self._pipeline.locate(result) if result.depth or wanted & IN_SPACE else []
        ranged = [each for each in locations if each.pose and not each.pose.oriented]
        ranged = [each for each in ranged if each.target_id in roster.tracker.ids]
        self._poses(
            header, result, ranged, wanted - {"bearing"} if result.selected == roster.selected else wanted & {"tf"}
        )
        self._views(header, result, locations, wanted)

    def _poses(self, header: Any, result: Result, locations: Sequence[Location], wanted: set[str]) -> None:
        selected = next((each for each in locations if each.target_id == result.selected), None)
        for name in wanted & {"pose", "pose_covariance", "bearing"}:
            if selected and (message := getattr(MESSAGES, name)(header, selected)):
                self._publishers[name].publish(message)
        if "tf" in wanted and (transforms := [self._transform(header, each) for each in locations if each.pose]):
            self._publishers["tf"].publish(TYPES["tf2_msgs/msg/TFMessage"](transforms=transforms))

    def _views(self, header: Any, result: Result, locations: Sequence[Location], wanted: set[str]) -> None:
        if "mask" in wanted:
            self._publishers["mask"].publish(MESSAGES.image(header, result.mask()))
        if "tracks" in wanted:
            self._publishers["tracks"].publish(tracks(header, result, locations))
        # Between slower depth images, markers would leap to their nominal distance and back.
        if "markers" in wanted and (
            result.depth or not self._pipeline.depth.flowing or not self._pipeline.depth.paired
        ):
            try:
                camera = self._pipeline.camera()
            except ValueError:
                camera = nominal_camera(result.picture.size)
            self._publishers["markers"].publish(markers(header, result.estimates, locations, camera))

    def _follow(self, selected: Estimate | None, labels: dict[int, str]) -> None:
        if self._followed and self._followed[0].target_id not in self._pipeline.tracker.ids:
            self._say(_lost(self._followed[0]), self._followed[1])
        self._followed = (selected, labels.get(selected.target_id, "")) if selected else None

    def _say(self, estimate: Estimate, label: str) -> None:
        if self._newest is None:
            return
        (header, result), state, offset = self._newest, self._publishers["state"], self._publishers["offset"]
        if state.get_subscription_count():
            state.publish(MESSAGES.state(header, estimate, label))
        if offset.get_subscription_count():
            offset.publish(MESSAGES.offset(header, estimate, result.picture.size))

    def _transform(self, header: Any, location: Location) -> Any:
        assert location.pose
        frame = f"{self._pipeline.settings.pose.frame}_{location.target_id}"
        stamped = TYPES["geometry_msgs/msg/TransformStamped"](header=header, child_frame_id=frame)
        stamped.transform.translation = MESSAGES.vector("Vector3", location.pose.position)
        stamped.transform.rotation = MESSAGES.vector("Quaternion", location.pose.quaternion)
        return stamped

    def _pictures(self, header: Any, result: Result, raw: bool, compressed: bool) -> None:
        now, settings = time.monotonic(), self._pipeline.settings.output
        compressed = compressed and now >= self._compressed_due
        self._pacing.next_frame(self._pipeline.period)
        if not ((raw or compressed) and self._pacing.due):
            return
        started = time.thread_time()
        # Drawn within the message, which saves copying the whole image once more.
        image = MESSAGES.image(header, result.picture.bgr())
        picture = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        draw(picture, result.estimates, result.hint, result.selected)
        if raw:
            self._publishers["image_annotated"].publish(image)
        if compressed:
            period = 1 / settings.compressed_rate
            # Counting from when it was due keeps the mean rate, though frames never come exactly then.
            self._compressed_due = max(self._compressed_due, now - period / 2) + period
            message = MESSAGES.compressed(header, picture, settings.jpeg_quality)
            self._publishers["image_annotated/compressed"].publish(message)
        self._pacing.spent(time.thread_time() - started)


def _lost(estimate: Estimate) -> Estimate:
    return dataclasses.replace(estimate, status=Status.LOST, confidence=0.0, velocity=0 * estimate.velocity, modes=())
