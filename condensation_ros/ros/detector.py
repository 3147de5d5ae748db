"""A detector's messages in, and the tracks out as detections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import Status
from ..core.detections import Detection
from .endpoints import MESSAGES, TYPES, MatchedSubscription
from .locating import Location
from .pipeline import Pipeline
from .result import Result
from .stamps import nanoseconds

POLYGON, DETECTIONS = "geometry_msgs/msg/PolygonStamped", "vision_msgs/msg/Detection2DArray"
DEPTH = 100  # A detector of polygons sends one message for each object.


class DetectorInput:
    """Takes the topics `polygons` and, if asked, `detections`."""

    def __init__(self, node: Any, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._inputs = {(POLYGON, node.resolve_topic_name("polygons")): MatchedSubscription(node, self._polygon, DEPTH)}
        if pipeline.settings.detections.subscribe:
            TYPES[DETECTIONS]  # A missing package is told at the start, and not on activation.
            self._inputs[DETECTIONS, node.resolve_topic_name("detections")] = MatchedSubscription(
                node, self._boxes, DEPTH
            )

    def look(self) -> None:
        for (kind, topic), subscription in self._inputs.items():
            subscription.match(kind, topic)
            self._pipeline.has_detector |= subscription.publishers > 0

    def close(self) -> None:
        for subscription in self._inputs.values():
            subscription.close()

    def _polygon(self, message: Any, _: dict) -> None:
        outline = np.array([[point.x, point.y] for point in message.polygon.points])
        self._pipeline.offer(nanoseconds(message.header.stamp), [Detection(None, outline=outline)])

    def _boxes(self, message: Any, _: dict) -> None:
        wanted = self._pipeline.settings.detections
        found = []
        for detection in message.detections:
            guesses = [(each.hypothesis.score, each.hypothesis.class_id) for each in detection.results]
            score, label = max(guesses, default=(1.0, ""))
            if score >= wanted.min_score and (not wanted.classes or label in wanted.classes):
                found.append((score, Detection(None, box=_upright(detection.bbox), label=label)))
        # Some detectors stamp only the detections, and leave the array's header empty.
        stamps = (nanoseconds(each.header.stamp) for each in (message, *message.detections))
        best_first = [detection for _, detection in sorted(found, key=lambda pair: -pair[0])]
        self._pipeline.offer(next(filter(None, stamps), 0), best_first)


def tracks(header: Any, result: Result, locations: Sequence[Location]) -> Any:
    """Return a Detection2DArray of the targets that are not lost."""
    found = TYPES[DETECTIONS](header=header)
    for estimate, location in zip(result.estimates, locations):
        if estimate.status is Status.LOST:
            continue
        detection = TYPES["vision_msgs/msg/Detection2D"](header=header, id=str(estimate.target_id))
        low, high, box = estimate.outline.min(axis=0), estimate.outline.max(axis=0), detection.bbox
        box.center.position.x, box.center.position.y = ((low + high) / 2).tolist()
        box.size_x, box.size_y = (high - low).tolist()
        guess = TYPES["vision_msgs/msg/ObjectHypothesisWithPose"]()
        guess.hypothesis.class_id = result.labels.get(estimate.target_id, "")
        guess.hypothesis.score = float(estimate.confidence)
        guess.pose = MESSAGES.placement(location) or guess.pose
        detection.results.append(guess)
        found.detections.append(detection)
    return found


def _upright(box: Any) -> tuple[float, float, float, float]:
    """Return x, y, width and height of the upright box around a BoundingBox2D, which may be turned."""
    cosine, sine = np.abs([np.cos(box.center.theta), np.sin(box.center.theta)])
    width, height = cosine * box.size_x + sine * box.size_y, sine * box.size_x + cosine * box.size_y
    return box.center.position.x - width / 2, box.center.position.y - height / 2, width, height
