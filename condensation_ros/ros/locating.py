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
from .calibration import SECOND_OF_PAIR, Calibration
from .result import Result
from .roster import Roster
from .settings import InputSettings

NO_SIZE = "its real size is unknown (give target.width, or depth), so only its bearing is published"
AGREEMENT = 0.08  # Share of the range by which depth and a true shape may differ. Sensors err by a few percent.
REMEMBERED = 0.5  # Seconds for which that check holds for images without depth.


@dataclass(frozen=True, eq=False)
class Location:
    """One target in the camera's optical frame."""

    target_id: int
    bearing: np.ndarray | None = None  # (3,) unit vector
    pose: Pose | None = None
    problem: str = ""  # why there is no pose


class Locators:
    """Keeps a Locator for each of a roster's targets."""

    def __init__(self, roster: Roster, calibration: Calibration, report: Callable[[str], None]) -> None:
        self._roster = roster
        self._calibration = calibration
        self._report = report
        self._each: dict[int, Locator] = {}

    def locate(self, result: Result, settings: InputSettings, absence: str) -> list[Location]:
        """`absence` is as for `Locator.locate`."""
        try:
            camera = self._calibration.camera(settings)
            if self._calibration.second_of_pair and not settings.own_frame:
                raise ValueError(SECOND_OF_PAIR)
        except ValueError as error:
            return [Location(each.target_id, problem=str(error)) for each in result.estimates]
        keys = [each.target_id for each in result.estimates]
        self._each = {key: self._each.get(key) or Locator(self._roster, self._report) for key in keys}
        return [self._each[each.target_id].locate(each, camera, result.depth, absence) for each in result.estimates]

    def forget(self, key: int | None = None) -> None:
        """Start afresh with one target, or with all."""
        self._each = {each: kept for each, kept in self._each.items() if key not in (None, each)}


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
