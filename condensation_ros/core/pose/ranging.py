"""The position of any object, and the plane and true shape of a flat one, from depth."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..depth_map import DepthMap
from ..estimate import Estimate
from ..shape.geometry import as_complex, centroid
from ..status import Status
from .camera import Camera
from .pose import Pose
from .surface import Samples, Surface

RANGE_ERROR = 0.004  # Share of the range by which a sensor errs over a whole object.
RELIEF = 0.25  # Of an object's extent in depth, by which the median moves as the view changes.
UNKNOWN_ANGLE = np.pi**2 / 3  # The variance of an angle that may be anything.
PLANE_POINTS, ROUNDS = 40, 3  # The fewest samples that a plane is fitted to; rounds of leaving out the worst.
BULGE = 0.04  # Of its radius, RMS: a surface that curves more is no plane.
WHOLE = 0.8  # Share of a flat target's known depths that must be its own, for its shape to be measured.


@dataclass(frozen=True, eq=False)
class Reading:
    """What one depth image says of a target."""

    pose: Pose  # of its centre. The rotation is its plane's if it has one, but is not vouched for.
    surface: Surface
    planar: bool
    whole: bool  # Nothing hides it.


class Ranger:
    """Finds one target in depth image after depth image."""

    def __init__(self) -> None:
        self._surface: Surface | None = None
        self._size = 0.0  # the log of its range times its scale

    def read(self, estimate: Estimate, depth: np.ndarray | DepthMap, camera: Camera) -> Reading:
        """Return what the depth of an estimate's own image says, or raise a ValueError that says why that is nothing.

        The position is on the ray through the outline's centroid, at the median depth of the object's visible pixels;
        for a planar object, where that ray meets the plane.
        """
        if estimate.status is not Status.TRACKING:
            raise ValueError(f"the target is {estimate.status.name}")
        depth = depth if isinstance(depth, DepthMap) else DepthMap(depth, camera.size)
        samples, stamp = Samples(depth, as_complex(estimate.outline), estimate.closed), estimate.stamp
        last = replace(estimate.surface, time=stamp) if estimate.surface else self._surface
        hint = None if estimate.surface or not last else self._size - np.log(estimate.pose[3])
        surface = last.followed(samples, stamp, hint) if last else Surface.found(samples, stamp)
        if surface is None:
            raise ValueError("depth shows too little of the target: it is out of range, hidden, or gives no return")
        self._surface, self._size = surface, surface.middle + np.log(estimate.pose[3])
        own = surface.holds(samples.inside)
        ray = np.append(camera.rays(estimate.pose[:2]), 1)
        plane = _plane(camera.rays(samples.pixels[own]), np.exp(samples.inside[own]))
        distance, relief = np.exp(surface.middle), RELIEF * (surface.back - surface.front)
        rotation = np.eye(3)
        if plane is not None and plane @ ray > 0 and surface.holds(-np.log(plane @ ray)):
            distance, rotation = 1 / (plane @ ray), _facing(plane, estimate, camera)
        else:
            plane = None
        position, covariance = distance * ray, np.eye(6) * UNKNOWN_ANGLE
        covariance[:3, :3] = np.outer(position, position) * (RANGE_ERROR**2 + relief**2)
        covariance[:2, :2] += (estimate.covariance[:2, :2] + np.eye(2) / 4) * (distance / camera.focal) ** 2
        hidden = np.count_nonzero(samples.inside < surface.expected(stamp)[0]) / len(own)
        whole = bool(hidden < 1 - WHOLE and camera.sees(estimate.outline).all())
        return Reading(Pose(position, rotation, covariance, 0.0, False, False), surface, plane is not None, whole)


def true_shape(reading: Reading, estimate: Estimate, camera: Camera) -> np.ndarray:
    """Return a flat target's outline (K, 2) in metres, about its centroid, or raise a ValueError."""
    if not (reading.planar and reading.whole):
        raise ValueError("its shape is not yet measured: depth must show it whole, and as a plane")
    flat = _on_plane(estimate.outline, reading.pose.rotation[:, 2], reading.pose.position, camera)
    flat = flat @ reading.pose.rotation[:, :2]
    return flat - centroid(flat, estimate.closed)


def _plane(rays: np.ndarray, depths: np.ndarray) -> np.ndarray | None:
    """Return p (3,) with p . point = 1 for depths (n,) on rays (n, 2), or None if they are no plane.

    A plane is linear in inverse depth, in which a sensor's noise is even too.
    """
    if len(depths) < PLANE_POINTS:
        return None
    u, v = ((rays - rays.mean(axis=0)) / (spread := rays.std(axis=0) + 1e-9)).T
    if spread.min() < spread.max() / 10:
        return None
    terms, inverse = np.column_stack([rays, np.ones(len(u)), u * u, u * v, v * v]), 1 / depths
    kept = np.ones(len(u), bool)
    for _ in range(ROUNDS):
        curved = terms @ np.linalg.lstsq(terms[kept], inverse[kept], rcond=None)[0]
        misses = np.abs(curved - inverse)
        kept = misses <= 4 * np.median(misses)
    plane = np.linalg.lstsq(terms[kept, :3], inverse[kept], rcond=None)[0]
    bulge = np.std((curved - terms[:, :3] @ plane)[kept]) / inverse.mean()
    rough = np.std(misses) / inverse.mean()
    return plane if max(bulge, rough / 4) < BULGE * np.hypot(*spread) else None


def _facing(plane: np.ndarray, estimate: Estimate, camera: Camera) -> np.ndarray:
    """Return the rotation whose z goes into a plane, and whose x is the taught outline's."""
    normal = plane / np.linalg.norm(plane)
    across = np.cross((0, 1, 0), normal)
    across /= np.linalg.norm(across)
    upright = np.column_stack([across, np.cross(normal, across), normal])
    seen = as_complex(_on_plane(estimate.outline, normal, normal, camera) @ upright[:, :2])
    taught = as_complex(estimate.template)
    spin = np.angle(np.vdot(taught - taught.mean(), seen))
    return upright @ np.array([[np.cos(spin), -np.sin(spin), 0], [np.sin(spin), np.cos(spin), 0], [0, 0, 1]])


def _on_plane(pixels: np.ndarray, normal: np.ndarray, point: np.ndarray, camera: Camera) -> np.ndarray:
    rays = np.column_stack([camera.rays(pixels), np.ones(len(pixels))])
    return rays * (point @ normal / (rays @ normal))[:, None]
