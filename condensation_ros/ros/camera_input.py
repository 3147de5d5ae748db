"""The node's camera: finding its topics, matching its QoS, and keeping up with it."""

from __future__ import annotations

import itertools
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from .calibration import Lens
from .decoding import CAMERA_INFO, COMPRESSED, IMAGE
from .endpoints import MatchedSubscription
from .settings import InputSettings
from .topics import camera_info_topic

DEPTH = 10  # Frames that may wait while a target is being added.
CATCH_UP = 0.03  # Seconds of work on waiting frames. Beyond that, only the newest is taken.
SILENCE = 5.0  # Seconds without an image before a warning.


class CameraInput:
    """Gives `on_frame` each image to track, with the wall time at which it was sent. The first `look` subscribes."""

    def __init__(self, node: Any, settings: InputSettings, on_frame: Callable[[Any, float], None]) -> None:
        self.settings = settings
        self.received = self.skipped = 0
        self.heard = time.monotonic()  # when the last image came
        self.warning = ""
        self._node = node
        self._on_frame = on_frame
        self._images = MatchedSubscription(node, self._arrived, DEPTH)
        self._info = MatchedSubscription(node, None, 1, latch=True)
        self._base = node.resolve_topic_name("image")
        self._open = self._announced = False
        self._sequence = 0
        self._costs = deque([0.0] * 3, maxlen=3)  # Seconds. Their median passes over a frame that starts a target.
        self.info_topic = camera_info_topic(node)

    @property
    def topic(self) -> str:
        return self._images.topic or self._base

    def look(self) -> None:
        """Follow changes in who publishes what, and warn if the camera is silent."""
        if not self._open:
            self._open, self.heard = True, time.monotonic()
        self._info.match(CAMERA_INFO, self.info_topic)
        if self._images.match_first(self._options(), self.settings.reliability) or not self._images.publishers:
            self._announced, self._sequence = False, 0
        if self._images.publishers and not self._announced:
            self._announced = True
            qos = "reliable" if self._images.reliable else "best effort"
            self._node.get_logger().info(
                f"Taking {'raw' if self._images.kind == IMAGE else 'compressed'} images from {self.topic}, {qos}."
            )
        warning = self._silence() if time.monotonic() - self.heard > SILENCE else ""
        if warning and warning != self.warning:
            self._node.get_logger().warning(warning)
        self.warning = warning

    def close(self) -> None:
        self._images.close()
        self._info.close()
        self._open, self.warning = False, ""

    def poll(self) -> None:
        """Track the images that are waiting, if any."""
        if waiting := next(self._images.take(), None):
            self._arrived(*waiting)

    def camera_info(self) -> Lens | None:
        """Return the newest camera_info if one has come since the last call. It never holds up an image."""
        return next((Lens(message, self._base) for message, _ in self._info.take()), None)

    def _options(self) -> list[tuple[str, str]]:
        if self._base.endswith("/compressed"):
            return [(COMPRESSED, self._base)]
        options = {"raw": [(IMAGE, self._base)], "compressed": [(COMPRESSED, self._base + "/compressed")]}
        options["compressed"].append((COMPRESSED, self._base))
        return options.get(self.settings.transport) or options["raw"] + options["compressed"]

    def _silence(self) -> str:
        start = f"No image on {self.topic} for {SILENCE:g} s"
        if self._images.publishers:
            forced = self.settings.reliability == "reliable"
            return f"{start}, though it has a publisher." + " Try input.reliability: auto." * forced
        topics = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if {IMAGE, COMPRESSED} & set(kinds) and "/image_annotated" not in name and self._node.count_publishers(name)
        ]
        if not topics:
            return f"{start}, and no image topic exists. Is the camera running, with the same ROS_DOMAIN_ID?"
        return f"{start}. The image topics are {', '.join(sorted(topics))}; choose one with image:=TOPIC."

    def _arrived(self, message: Any, info: dict) -> None:
        """Track waiting frames in order as far as time allows, and then the newest. Few are held at once."""
        frames = map(self._counted, itertools.chain([(message, info)], self._images.take()))
        # Until costs are known there is room for all, so the frame that the first outline belongs to is tracked.
        room = int(CATCH_UP / max(sorted(self._costs)[1], CATCH_UP / DEPTH))
        for frame in itertools.islice(frames, room):
            self._track(*frame)
        for passed, frame in deque(enumerate(frames), maxlen=1):
            self.skipped += passed
            self._track(*frame)

    def _track(self, image: Any, info: dict) -> None:
        started = time.perf_counter()
        self._on_frame(image, info.get("source_timestamp", 0) / 1e9 or time.time())
        self._costs.append(time.perf_counter() - started)

    def _counted(self, frame: tuple[Any, dict]) -> tuple[Any, dict]:
        missed = self._missed(frame[1].get("publication_sequence_number"))
        self.heard, self.received, self.skipped = time.monotonic(), self.received + 1 + missed, self.skipped + missed
        return frame

    def _missed(self, sequence: int | None) -> int:
        """Count the frames before this one that the network or a full queue lost, where the middleware tells."""
        previous, self._sequence = self._sequence, sequence or 0
        return max(0, self._sequence - previous - 1) if previous and self._images.publishers == 1 else 0
