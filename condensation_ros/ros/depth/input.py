"""The node's depth topic, and the frames that wait for it. States never do."""

from __future__ import annotations

import dataclasses
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ..decoding import COMPRESSED, IMAGE
from ..endpoints import MatchedSubscription
from ..pipeline import Pipeline
from ..result import Result
from .decoding import TRANSPORT
from .pairing import LATEST

QUEUE = 10
MOST_WAITING = 30  # Frames, however fast they come.


class DepthInput:
    """Gives `on_settled` each frame that had to wait, in order, once its depth has come or no longer will."""

    def __init__(self, node: Any, pipeline: Pipeline, on_settled: Callable[[Any, Result], None]) -> None:
        self._node, self._pipeline, self._on_settled = node, pipeline, on_settled
        self._subscription = MatchedSubscription(node, self._arrived, QUEUE)
        self._base = node.resolve_topic_name("depth")
        self._asked = self._base != node.resolve_topic_name("depth", only_expand=True)
        self._waiting: deque[tuple[Any, Result, float]] = deque()
        self._open = False

    @property
    def topic(self) -> str:
        """Empty unless depth was asked for, or is there."""
        return (self._subscription.topic or self._base) if self._asked or self._pipeline.depth.offered else ""

    @property
    def publishers(self) -> int:
        return self._subscription.publishers

    def look(self) -> None:
        options = [(IMAGE, self._base), (COMPRESSED, f"{self._base}/{TRANSPORT}"), (COMPRESSED, self._base)]
        named = self._base.endswith((f"/{TRANSPORT}", "/compressed"))
        self._subscription.match_first(options[-1:] if named else options, self._pipeline.settings.input.reliability)
        self._pipeline.depth.offered |= self._asked or self.publishers > 0
        self._open = True

    def close(self) -> None:
        self._subscription.close()
        self._open = False
        self.forget()

    def forget(self) -> None:
        self._waiting.clear()

    def poll(self) -> None:
        """Take the depth that has come, so that an image which is about to be tracked finds its own."""
        for message, _ in self._subscription.take() if self._open and self.publishers else ():
            self._pipeline.depth.offer(message)
        self.release()

    def hold(self, header: Any, result: Result) -> bool:
        """Keep a frame if its depth may yet come, and return whether it was kept."""
        depth = self._pipeline.depth
        if result.depth or not (self.publishers and depth.flowing) or depth.overtaken(header):
            self.release(everything=True)
            return False
        self._waiting.append((header, result, time.monotonic()))
        return True

    def release(self, everything: bool = False) -> None:
        while self._waiting:
            header, result, since = self._waiting[0]
            depth = self._pipeline.depth_for(header, result.picture.size)
            overdue = time.monotonic() - since > LATEST or len(self._waiting) > MOST_WAITING
            if not (depth or everything or overdue or self._pipeline.depth.overtaken(header)):
                return
            self._waiting.popleft()
            self._on_settled(header, dataclasses.replace(result, depth=depth, renumbered=None))

    def _arrived(self, message: Any, _: dict) -> None:
        self._pipeline.depth.offer(message)
        self.release()
