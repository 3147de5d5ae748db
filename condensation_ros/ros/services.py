"""Adding, selecting, removing, saving and searching for targets. Each service answers with success or the reason."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile

from ..core import Status
from ..media.files import expanded
from ..media.target_file import is_target_file, save_target
from ..srv import AddTarget, RemoveTarget, SaveTarget, SearchTarget, SelectTarget
from .endpoints import as_array
from .pipeline import Pipeline
from .refusals import attempt
from .settings import TargetSettings
from .stamps import nanoseconds

DEPTH = 1000  # Requests that may wait, as for ROS's parameter services. The usual 10 loses the rest unanswered.


class Services:
    """`changed` is called after each request."""

    def __init__(self, node: Any, pipeline: Pipeline, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._log = node.get_logger()
        self._pipeline = pipeline
        for kind, name, act in (
            (AddTarget, "add_target", self._add),
            (RemoveTarget, "remove_target", self._remove),
            (SaveTarget, "save_target", self._save),
            (SearchTarget, "search_target", self._search),
            (SelectTarget, "select_target", self._select),
        ):
            answer = functools.partial(self._answer, name, act)
            node.create_service(kind, f"~/{name}", answer, qos_profile=QoSProfile(depth=DEPTH))

    def _answer(self, name: str, act: Callable[[Any, Any], str], request: Any, response: Any) -> Any:
        response.message = attempt(self._log, name, lambda: act(request, response))
        response.success = not response.message
        self._changed()
        return response

    def _add(self, request: Any, response: Any) -> str:
        given = TargetSettings(
            outline=request.outline,
            box=request.box,
            point=request.point,
            file=request.file,
            closed=not request.open_curve,
            width=request.width,
            metric=request.metric,
            flat=request.flat,
            label=request.label,
        )
        image = request.image if request.image.encoding or request.image.data else None
        roster, known = self._pipeline.roster, self._pipeline.tracker.ids
        key = self._pipeline.add(given, nanoseconds(request.stamp), image)
        if request.select or request.replace:
            roster.select(key)
        if request.replace:
            roster.remove_all(but=key)
        response.target_id, response.already_tracked = key, key in known
        if (estimate := roster.estimate(key)) and estimate.status is not Status.LOST:
            response.outline = as_array(estimate.outline.astype(float).ravel())
        return f"That object is already target {key}." if key in known else f"Added target {key}."

    def _select(self, request: Any, _: Any) -> str:
        self._pipeline.roster.select(request.target_id)
        return f"Selected target {request.target_id}."

    def _remove(self, request: Any, _: Any) -> str:
        if request.target_id == request.ALL:
            self._pipeline.roster.remove_all()
            return "Removed every target."
        self._pipeline.roster.remove(request.target_id)
        return f"Removed target {request.target_id}."

    def _save(self, request: Any, _: Any) -> str:
        if not request.file:
            raise ValueError("give the file to write")
        path = expanded(request.file)
        # Any peer on the network may call this.
        if path.exists() and not is_target_file(path):
            raise ValueError(f"{request.file} exists and is not a target file, so it is never replaced")
        if path.exists() and not request.overwrite:
            raise ValueError(f"{request.file} exists; set overwrite to replace it")
        save_target(path, self._pipeline.target(request.target_id))
        return f"Saved target {request.target_id} in {path.absolute()}."

    def _search(self, request: Any, _: Any) -> str:
        if not len(self._pipeline.tracker):
            raise ValueError("there is no target to search for")
        every = request.target_id == request.ALL
        self._pipeline.tracker.search(None if every else request.target_id)
        return "Searching for every target." if every else f"Searching for target {request.target_id}."
