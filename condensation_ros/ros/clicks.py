"""An operator's clicks on the image. Each selects the object under it, and starts tracking it if need be."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .endpoints import MatchedSubscription
from .pipeline import Pipeline
from .refusals import attempt
from .stamps import nanoseconds

POINT, STAMPED = "geometry_msgs/msg/Point", "geometry_msgs/msg/PointStamped"
# rqt_image_view appends _mouse_left to the topic that it shows, transport and all. Its points are the image's pixels.
TOPICS = {"click": STAMPED, "~/image_annotated_mouse_left": POINT, "~/image_annotated/compressed_mouse_left": POINT}
DEPTH = 3  # Outlining holds up the images, so of a burst of clicks only the last ones count.


class ClickInput:
    """`changed` is called after each click."""

    def __init__(self, node: Any, pipeline: Pipeline, changed: Callable[[], None]) -> None:
        self._log = node.get_logger()
        self._pipeline = pipeline
        self._changed = changed
        self._inputs = {
            (kind, node.resolve_topic_name(topic)): MatchedSubscription(node, self._arrived, DEPTH)
            for topic, kind in TOPICS.items()
        }

    def look(self) -> None:
        for (kind, topic), subscription in self._inputs.items():
            subscription.match(kind, topic)
            self._pipeline.has_clicks |= kind == STAMPED and subscription.publishers > 0

    def close(self) -> None:
        for subscription in self._inputs.values():
            subscription.close()

    def _arrived(self, message: Any, _: dict) -> None:
        stamped = hasattr(message, "header")
        point, stamp = (message.point, nanoseconds(message.header.stamp)) if stamped else (message, 0)

        def act() -> str:
            return f"A click selected target {self._pipeline.click((point.x, point.y), stamp)}."

        reason = attempt(self._log, "A click", act)
        self._pipeline.notify(reason and f"The click was refused: {reason}")
        self._changed()
