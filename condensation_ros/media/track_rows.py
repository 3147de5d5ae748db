"""What a row of a track file holds. docs/formats.md describes each column."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Estimate
from ..core.pose.flat import Pose
from ..core.shape.extents import extent_of
from ..core.shape.geometry import area

VERSION = 2
POSITION = ("position_x", "position_y", "position_z")
ORIENTATION = ("orientation_x", "orientation_y", "orientation_z", "orientation_w")
_PLACEMENT = ("x", "y", "theta", "scale")
_IN_IMAGE = (
    *(name + suffix for suffix in ("", "_velocity", "_std") for name in _PLACEMENT),
    *("box_x", "box_y", "box_width", "box_height", "area"),
)
_BEARING = ("bearing_x", "bearing_y", "bearing_z", "azimuth_deg", "elevation_deg")
_POSE = (*POSITION, *ORIENTATION, "range", "range_std", "rotation_x_deg", "rotation_y_deg", "rotation_z_deg")
_VERSION_1 = (
    *("version", "frame", "stamp", "target_id", "status", "confidence", *_PLACEMENT),
    *("velocity", "covariance", "shape", "modes", "closed", "outline"),
)
# Version 1's columns keep their places, for programs that count them.
COLUMNS = (
    *_VERSION_1,
    *("label", "selected", "keyframe", "image_width", "image_height", *_IN_IMAGE[len(_PLACEMENT) :]),
    *(*_BEARING, *_POSE, "pose_covariance"),
)


@dataclass(frozen=True, eq=False)
class Details:
    """What is known of a target in a frame, beside its estimate."""

    label: str = ""
    selected: bool = False
    keyframe: bool = False
    size: tuple[int, int] | None = None  # the image's width and height
    bearing: np.ndarray | None = None  # (3,) unit vector
    pose: Pose | None = None

    @property
    def angles(self) -> tuple[float, float]:
        """The bearing in degrees, to the right and up; NaN if there is none."""
        x, y, z = np.full(3, np.nan) if self.bearing is None else self.bearing
        return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(-y, math.hypot(x, z)))

    @property
    def range(self) -> float:
        """Metres to the pose's origin; NaN if there is no pose."""
        return float(np.linalg.norm(self.pose.position)) if self.pose else math.nan


def cells(frame: int, estimate: Estimate, details: Details) -> list[Any]:
    """Return a value for each of COLUMNS. What is unknown is None."""
    modes = np.array([[*mode.pose.tolist(), mode.mass] for mode in estimate.modes]).reshape(-1, 5)
    extent, spread = extent_of(estimate.outline), np.sqrt(estimate.covariance.diagonal())
    box = [*extent[:2], *(extent[2:] - extent[:2]), area(estimate.outline) if estimate.closed else 0]
    row = {
        "version": VERSION,
        "frame": frame,
        "stamp": float(estimate.stamp),
        "target_id": int(estimate.target_id),
        "status": estimate.status.name,
        "confidence": round(float(estimate.confidence), 4),
        **{name: _rounded(getattr(estimate, name)) for name in ("velocity", "covariance", "shape")},
        "modes": _rounded(modes),
        "closed": bool(estimate.closed),
        "outline": estimate.outline.astype(float).round(3).tolist(),
        **{name: getattr(details, name) for name in ("label", "selected", "keyframe")},
        **dict(zip(("image_width", "image_height"), details.size or ())),
        **_named(_IN_IMAGE, [*estimate.pose, *estimate.velocity, *spread, *box]),
    }
    if details.bearing is not None:
        row |= _named(_BEARING, [*details.bearing, *details.angles])
    if pose := details.pose:
        along, quaternion = pose.position / details.range, pose.quaternion
        half = math.acos(min(quaternion[3], 1))
        turn = np.degrees(2 * quaternion[:3] / np.sinc(half / math.pi))
        range_std = math.sqrt(along @ pose.covariance[:3, :3] @ along)
        row |= _named(_POSE, [*pose.position, *quaternion, details.range, range_std, *turn])
        row["pose_covariance"] = _rounded(pose.covariance)
    return [row.get(name) for name in COLUMNS]


def _named(names: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return dict(zip(names, _rounded(np.array(values), 7), strict=True))


def _rounded(array: np.ndarray, digits: int = 6) -> list[Any]:
    return np.reshape([float(f"{value:.{digits}g}") for value in array.ravel().tolist()], array.shape).tolist()
