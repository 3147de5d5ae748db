"""Fit a flat curve of known size to its image.

OpenCV's planar PnP (IPPE) gives the two poses that a plane's image allows. It trusts each point to be where it
was taught, but a tracked point may slide along the outline. So each pose is then refined against the curve
itself, and only distances across the curve count. Points are complex, x + iy: metres on the plane, and
(x / z, y / z) in the image.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..shape.geometry import as_xy

MAX_STEPS = 10
SETTLED = 0.02  # Pixels, RMS: a step that moves the curve less than this is the last.
OUTLIER = 1.0  # Pixels. A point this far off the curve, as at a rounded corner, has half the weight.
EDGE_OUTLIERS = (3.0, 1.5, 0.5)  # In its place for edges, round by round.
CUTOFF = 2.0  # Times that distance, an edge has no weight at all.
ON_CURVE = 1.0  # Pixels within which a point supports a pose.
CORNER = (2.0, 0.5)  # Pixels and radians. An edge so near to such a turn of the curve is left out.
DAMPING = 0.1  # Keeps still what the curve cannot show, such as a circle's spin.
EDGE_DAMPING = 2.0  # In its place for edges, of which a whole side may be missing.


@dataclass(frozen=True, eq=False)
class Fit:
    rotation: np.ndarray  # (3, 3) plane to camera
    position: np.ndarray  # (3,) metres
    anchors: np.ndarray  # (M,) the place on the plane's curve of each seen point
    error: float  # pixels, RMS across the curve, with outliers tempered
    information: np.ndarray  # (6, 6) of position and rotation, from one point with an error of one pixel
    support: np.ndarray  # (n,) for each point that lies on the curve, which of its sides that is
    scatter: float  # pixels: their median distance from it


def fit_both(curve: np.ndarray, anchors: np.ndarray, seen: np.ndarray, focal: float) -> list[Fit]:
    """Return up to two poses of a dense path (K,), the best first. `anchors` (M,) roughly match `seen` (M,)."""
    # IPPE's tests for degeneracy are absolute, so it is given an object of unit size.
    size = np.abs(anchors - anchors.mean()).max()
    points = np.column_stack([anchors.real, anchors.imag, np.zeros(len(anchors))]) / size
    _, turns, shifts, _ = cv2.solvePnPGeneric(points, as_xy(seen), np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
    starts = [(turn, size * shift.ravel()) for turn, shift in zip(turns, shifts) if np.isfinite(turn + shift).all()]
    fits = (_refine(curve, seen, focal, cv2.Rodrigues(turn)[0], shift) for turn, shift in starts)
    return sorted((fit for fit in fits if fit is not None), key=lambda fit: fit.error)


def nearest(points: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each point, the nearest side of a dense path and how far along it the point lies, 0..1."""
    middles, sides = as_xy((path[1:] + path[:-1]) / 2), np.diff(path)
    side = np.argmin((middles**2).sum(axis=1) / 2 - as_xy(points) @ middles.T, axis=1)
    return side, np.clip(((points - path[side]) / (sides[side] + 1e-15)).real, 0, 1)


def onto_edges(fit: Fit, curve: np.ndarray, edges: np.ndarray, trust: np.ndarray, focal: float) -> Fit | None:
    """Bring a pose onto the image's edges (n,), each trusted (n,) from 0 to 1. Some are those of other things."""
    found: Fit | None = fit
    for outlier in EDGE_OUTLIERS:
        found = found and _refine(curve, edges, focal, found.rotation, found.position, trust, outlier)
    return found


def _refine(
    curve: np.ndarray,
    seen: np.ndarray,
    focal: float,
    rotation: np.ndarray,
    shift: np.ndarray,
    trust: np.ndarray | None = None,
    outlier: float = OUTLIER,
) -> Fit | None:
    """Gauss-Newton steps on the distances across the curve. None if the plane passes behind the camera."""
    flat, rays = as_xy(curve), as_xy(seen)
    for _ in range(MAX_STEPS):
        arms = flat @ rotation[:, :2].T
        x, y, z = (arms + shift).T
        if not z.min() > 0:
            return None
        image = (x + 1j * y) / z
        side, along = nearest(seen, image)
        span = math.ceil(CORNER[0] / (focal * np.abs(np.diff(image)).mean()))
        normals = 1j * np.exp(1j * np.angle(image[side + 1] - image[side]))
        misses = focal * ((seen - image[side]) * normals.conj()).real
        nx, ny = normals.real * focal / z[side], normals.imag * focal / z[side]
        nz = -(nx * rays[:, 0] + ny * rays[:, 1])
        ax, ay, az = arms[side].T
        jacobian = np.array([nx, ny, nz, ay * nz - az * ny, az * nx - ax * nz, ax * ny - ay * nx])
        weights = 1 / (1 + (misses / outlier) ** 2) / len(seen)
        if trust is not None:  # An occluder's edge must have no say at all; and blur rounds a corner off.
            turns = np.angle(np.diff(image).take([side - span, side + span], mode="wrap") * (1j * normals.conj()))
            near = np.maximum(1 - (misses / (CUTOFF * outlier)) ** 2, 0) ** 2
            weights = near * trust * (np.abs(turns).max(axis=0) < CORNER[1]) / len(seen)
        information = jacobian * weights @ jacobian.T
        damping = DAMPING * np.diag([1e-3, 1e-3, 1e-3, 1, 1, 1]) * (1 + 10 * np.mean(misses**2))
        if trust is not None:
            damping = EDGE_DAMPING * np.diag([shift[2] ** -2] * 3 + [1] * 3)
        step = np.linalg.solve(information + damping, jacobian @ (weights * misses))
        rotation, shift = cv2.Rodrigues(step[3:])[0] @ rotation, shift + step[:3]
        if step @ information @ step < (SETTLED * outlier) ** 2:
            break
    left = misses - step @ jacobian
    error = OUTLIER * np.sqrt(np.expm1(np.mean(np.log1p((left / OUTLIER) ** 2))))
    anchors, support = curve[side] + along * (curve[side + 1] - curve[side]), np.abs(left) < ON_CURVE
    scatter = float(np.median(np.abs(left[support]))) if support.any() else ON_CURVE
    return Fit(rotation, shift, anchors, float(error), information, side[support], scatter)
