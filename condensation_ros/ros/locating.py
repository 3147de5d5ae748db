"""Where targets are in space, from camera_info, and from depth or what is known of their size."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import Estimate, Status
from ..core.depth_map import DepthMap
from ..core.pose.camera import Camera
from ..core.pose.flat import Pose, PoseSolver, bearing
from ..core.pose.ranging import Ranger, Reading, true_shape
from .roster import Roster

NO_SIZE = "its real size is unknown (give target.width), so only its bearing is published"
AGREEMENT = 0.08  # Share of the range by which depth and a true shape may differ. Sensors err by a few percent.
REMEMBERED = 0.5  # Seconds for which that check holds for images without depth.


@dataclass(frozen=True, eq=False)
class Location:
    """One target in the camera's optical frame."""

    target_id: int
    bearing: np.ndarray | None = None  # (3,) unit vector
    pose: Pose | None = None
    problem: str = ""  # why there is no pose


class Locator:
    """Locates one of a roster's targets in frame after frame."""

    def __init__(self, roster: Roster, report: Callable[[str], None]) -> None:
        self._roster = roster
        self._report = report
        self._solver: PoseSolver | None = None
        self._ranger = Ranger()
        self._checked = (1.0, -np.inf)  # the range by the true shape as a share of that by depth, and the stamp

    def locate(self, estimate: Estimate, camera: Camera, depth: DepthMap | None = None, absence: str = "") -> Location:
        """`depth` is that of the estimate's own image. `absence` says why there is none, if there should be."""
        direction = bearing(estimate, camera) if estimate.status is Status.TRACKING else None
        reading, problem = None, absence or NO_SIZE
        if depth:
            try:
                reading = self._ranger.read(estimate, depth, camera)
            except ValueError as error:
                problem = str(error)
        try:
            if solver := self._solver or self._new_solver(estimate, camera, reading):
                return Location(estimate.target_id, direction, self._solved(solver, estimate, camera, reading))
        except ValueError as error:
            return Location(estimate.target_id, direction, problem=str(error))
        return Location(estimate.target_id, direction, reading.pose if reading else None, "" if reading else problem)

    def _new_solver(self, estimate: Estimate, camera: Camera, reading: Reading | None) -> PoseSolver | None:
        key = estimate.target_id
        if reading and self._roster.is_unmeasured(key):
            with contextlib.suppress(ValueError):  # Until then, it has a position like any other object.
                self._roster.measure(key, true_shape(reading, estimate, camera))
        if (metric := self._roster.metric(key, camera)) is not None:
            self._solver = PoseSolver(metric, estimate.closed)
            if self._solver.caveat:
                self._report(f"Target {key}: {self._solver.caveat}.")
        return self._solver

    def _solved(self, solver: PoseSolver, estimate: Estimate, camera: Camera, reading: Reading | None) -> Pose:
        if reading and reading.planar:
            solver.face(reading.pose.rotation[:, 2], estimate.stamp)
        pose = solver.solve(estimate, camera)
        if reading:
            normal = pose.rotation[:, 2]
            self._checked = (float(pose.position @ normal / (reading.pose.position @ normal)), estimate.stamp)
        ratio, stamp = self._checked
        if abs(ratio - 1) > AGREEMENT and abs(estimate.stamp - stamp) < REMEMBERED:
            raise ValueError(f"its size and its depth disagree: the size puts it {ratio:.2f} times as far away")
        return pose
