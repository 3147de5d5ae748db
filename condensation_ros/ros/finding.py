"""The find_target action: waiting, on a caller's behalf, until a target is in sight."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from ..action import FindTarget
from ..core import Status
from .endpoints import MESSAGES
from .pipeline import Pipeline
from .refusals import attempt
from .result import Result
from .settings import TargetSettings
from .targets import one_request

INACTIVE = "the node is not active"
NO_IMAGES = "no images are coming"


@dataclass(eq=False)
class _Search:
    handle: Any
    done: Any  # a Future of the handle's method that ends the goal
    result: Any
    target_id: int = -1
    status: Status = Status.LOST
    obstacle: str = NO_IMAGES  # why it has not succeeded yet
    after: int = 0  # the number of the last frame before the goal
    began: float = field(default_factory=time.monotonic)


class Finder:
    """Runs one goal at a time. Every goal is accepted, for a rejection could not carry its reason.

    `changed` is called whenever a goal may have added, selected or removed a target.
    """

    def __init__(
        self, node: Any, pipeline: Pipeline, is_active: Callable[[], bool], changed: Callable[[], None]
    ) -> None:
        self._node = node
        self._pipeline = pipeline
        self._is_active = is_active
        self._changed = changed
        self._search: _Search | None = None
        ActionServer(
            node,
            FindTarget,
            "~/find_target",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def see(self, header: Any, result: Result) -> None:
        """Succeed if the target is in this frame. With a known size, or with depth, it must have its pose too."""
        if (search := self._search) is None or result.number <= search.after:
            return
        if result.renumbered is not None:
            search.target_id = result.renumbered.get(search.target_id, -1)
        if (place := result.place_of(search.target_id)) is None:
            return
        estimate, roster = result.estimates[place], self._pipeline.roster
        search.status, search.obstacle = estimate.status, "the target is not in sight"
        if estimate.status is not Status.TRACKING or search.handle.is_cancel_requested:
            return
        location = self._pipeline.locate(result)[place]
        if location.pose is None and (roster.has_size(search.target_id) or self._pipeline.depth.flowing):
            search.obstacle = f"the target is in sight, but has no pose: {location.problem}"
            return
        search.result.state = MESSAGES.state(header, estimate, result.labels.get(search.target_id, ""))
        if location.pose:
            search.result.has_pose, search.result.pose = True, MESSAGES.pose(header, location)
        (roster.select if search.handle.request.select else roster.keep)(search.target_id)
        self._end(search.handle.succeed, location.problem)

    def tick(self, silent: bool) -> None:
        """End the goal if it is over, and else give feedback. `silent` tells that the images have stopped."""
        if (search := self._search) is None:
            return
        if silent:
            search.status, search.obstacle = Status.LOST, NO_IMAGES
        elapsed, timeout = time.monotonic() - search.began, search.handle.request.timeout
        if search.handle.is_cancel_requested:
            self._end(search.handle.canceled, "cancelled")
        elif search.target_id not in self._pipeline.tracker.ids:
            self.abort("the target was removed")
        elif 0 < timeout <= elapsed:
            self.abort(f"timed out after {timeout:g} s: {search.obstacle}")
        else:
            fields = {"target_id": search.target_id, "status": int(search.status), "message": search.obstacle}
            search.handle.publish_feedback(FindTarget.Feedback(elapsed=elapsed, **fields))

    def abort(self, reason: str) -> None:
        if self._search:
            self._end(self._search.handle.abort, reason)

    async def _execute(self, handle: Any) -> Any:
        search = _Search(handle, Future(executor=self._node.executor), FindTarget.Result(), after=self._pipeline.frames)
        search.result.state.target_id = handle.request.target_id
        if reason := attempt(self._node.get_logger(), "find_target", lambda: self._begin(search)):
            search.result.message = reason
            handle.abort()
        else:
            (await search.done)()
        return search.result

    def _begin(self, search: _Search) -> str:
        """A goal that is refused leaves the running one alone."""
        goal, given = search.handle.request, TargetSettings(file=search.handle.request.file)
        if not self._is_active():
            raise ValueError(INACTIVE)
        if bool(goal.file) == (goal.target_id >= 0):
            raise ValueError("give either a target file or a target_id")
        if not goal.timeout >= 0:
            raise ValueError(f"the timeout must be seconds, or 0 for no limit, not {goal.timeout:g}")
        if goal.file:
            one_request(given)
        else:
            self._pipeline.target(goal.target_id)
        if self._search:
            handed_on = self._search.target_id == goal.target_id
            self._end(self._search.handle.abort, "preempted by a newer goal", withdraw=not handed_on)
        search.target_id = self._pipeline.add(given, on_trial=True) if goal.file else goal.target_id
        search.result.state.target_id, self._search = search.target_id, search
        self._changed()
        return f"Finding target {search.target_id}."

    def _end(self, how: Callable[[], None], message: str, withdraw: bool = True) -> None:
        search, self._search = self._search, None
        assert search
        if withdraw:
            self._pipeline.roster.withdraw(search.target_id)
        self._changed()
        search.result.message = message
        search.done.set_result(how)
