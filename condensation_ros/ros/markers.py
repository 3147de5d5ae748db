"""Outlines and particles as markers in the camera's optical frame, for RViz's 3D view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ..core import Estimate, Status
from ..core.pose.camera import Camera
from ..media.drawing import SAMPLE_COLOUR, STATUS_COLOURS
from .locating import Location

DEPTH = 1.0  # Metres at which a target with no pose is shown.
MAX_PARTICLES = 200  # Each is a Python object here, and more would look the same.
LINE, DOT = 0.004, 0.003  # Widths, as shares of the distance.


def nominal_camera(size: tuple[int, int]) -> Camera:
    """Stand in for a camera with no calibration: one that sees 53 degrees across."""
    width, height = size
    return Camera.from_calibration([width, 0, width / 2, 0, width, height / 2, 0, 0, 1], (), "", size)


def markers(header: Any, estimates: Sequence[Estimate], locations: Sequence[Location], camera: Camera) -> Any:
    drawn = [Marker(header=header, action=Marker.DELETEALL)]
    for estimate, location in zip(estimates, locations):
        poses, _ = estimate.cloud()
        particles = poses[:: -(-len(poses) // MAX_PARTICLES) or 1, :2]
        distance = float(location.pose.position[2]) if location.pose else DEPTH
        shapes = [("particles", Marker.POINTS, particles, DOT, SAMPLE_COLOUR)]
        if estimate.status is not Status.LOST:
            path = np.vstack([estimate.outline, estimate.outline[: int(estimate.closed)]])
            shapes.append(("outline", Marker.LINE_STRIP, path, LINE, STATUS_COLOURS[estimate.status]))
        for name, kind, pixels, width, (blue, green, red) in shapes:
            marker = Marker(header=header, ns=name, id=estimate.target_id, type=kind, lifetime=Duration(sec=2))
            marker.scale = Vector3(x=width * distance, y=width * distance if kind == Marker.POINTS else 0.0)
            marker.color = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
            marker.points = [Point(x=x, y=y, z=z) for x, y, z in _in_space(pixels, location, camera).tolist()]
            drawn.append(marker)
    return MarkerArray(markers=drawn)


def _in_space(pixels: np.ndarray, location: Location, camera: Camera) -> np.ndarray:
    """Return where each pixel's ray meets the target's plane."""
    rays = np.column_stack([camera.rays(pixels), np.ones(len(pixels))])
    if location.pose is None:
        return rays * DEPTH
    normal, depth = location.pose.rotation[:, 2], location.pose.position[2]
    # A stray particle's ray may run along the plane.
    return rays * np.clip(location.pose.position @ normal / (rays @ normal + 1e-12), depth / 4, 4 * depth)[:, None]
