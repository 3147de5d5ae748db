"""Where targets are in space, from camera_info and what is known of their size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Estimate, Status
from ..core.pose.camera import Camera
from ..core.pose.flat import Pose, PoseSolver, bearing

NO_CAMERA_INFO = "no camera_info has arrived"
NO_SIZE = "its real size is unknown (give target.width), so only its bearing is published"


@dataclass(frozen=True, eq=False)
class Location:
    """One target in the camera's optical frame."""

    target_id: int
    bearing: np.ndarray | None = None  # (3,) unit vector
    pose: Pose | None = None
    problem: str = ""  # why there is no pose


class Calibration:
    """The newest camera_info. It may come at any rate, so it is read only when it is needed and has changed."""

    def __init__(self) -> None:
        self.message: Any = None
        self._read: tuple[Any, ...] = ()
        self._camera: Camera | None = None

    def camera(self, size: tuple[int, int], rectified: bool) -> Camera:
        """Return the camera for images of this size, or raise a ValueError that says why there is none."""
        if (info := self.message) is None:
            raise ValueError(NO_CAMERA_INFO)
        k, d = (np.reshape(info.p, (3, 4))[:, :3].ravel(), ()) if rectified else (info.k, info.d)
        roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
        binning = (info.binning_x, info.binning_y)
        fields = (
            tuple(k),
            tuple(d),
            "" if rectified else info.distortion_model,
            (info.width, info.height),
            binning,
            roi,
        )
        if self._camera is None or fields != self._read:
            self._camera, self._read = Camera.from_calibration(*fields), fields
        self._camera.check_size(size)
        return self._camera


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
