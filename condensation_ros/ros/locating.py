"""Where targets are in space, from camera_info and what is known of their size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import Estimate, Status
from ..core.pose.camera import Camera
from ..core.pose.flat import Pose, PoseSolver, bearing

NO_SIZE = "its real size is unknown (give target.width), so only its bearing is published"


@dataclass(frozen=True, eq=False)
class Location:
    """One target in the camera's optical frame."""

    target_id: int
    bearing: np.ndarray | None = None  # (3,) unit vector
    pose: Pose | None = None
    problem: str = ""  # why there is no pose


class Locator:
    """Locates one target in frame after frame. `metric` gives its true outline, or None, once there is a camera."""

    def __init__(self, metric: Callable[[Camera], np.ndarray | None], report: Callable[[str], None]) -> None:
        self._metric = metric
        self._report = report
        self._solver: PoseSolver | None = None

    def locate(self, estimate: Estimate, camera: Camera) -> Location:
        direction = bearing(estimate, camera) if estimate.status is Status.TRACKING else None
        try:
            if self._solver is None:
                if (metric := self._metric(camera)) is None:
                    raise ValueError(NO_SIZE)
                self._solver = PoseSolver(metric, estimate.closed)
                if self._solver.caveat:
                    self._report(f"Target {estimate.target_id}: {self._solver.caveat}.")
            return Location(estimate.target_id, direction, self._solver.solve(estimate, camera))
        except ValueError as error:
            return Location(estimate.target_id, direction, problem=str(error))
