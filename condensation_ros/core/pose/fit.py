"""Fit a flat curve of known size to its image.

OpenCV's planar PnP (IPPE) gives the two poses that a plane's image allows. It trusts each point to be where it
was taught, but a tracked point may slide along the outline. So each pose is then refined against the curve
itself, and only distances across the curve count. Points are complex, x + iy: metres on the plane, and
(x / z, y / z) in the image.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..shape.geometry import as_xy

MAX_STEPS = 10
SETTLED = 0.02  # Pixels, RMS: a step that moves the curve less than this is the last.
OUTLIER = 1.0  # Pixels. A point this far off the curve, as at a rounded corner, has half the weight.
DAMPING = 0.1  # Keeps still what the curve cannot show, such as a circle's spin.


@dataclass(frozen=True, eq=False)
class Fit:
    rotation: np.ndarray  # (3, 3) plane to camera
    position: np.ndarray  # (3,) metres
    anchors: np.ndarray  # (M,) the place on the plane's curve of each seen point
    error: float  # pixels, RMS across the curve, with outliers tempered
    information: np.ndarray  # (6, 6) of position and rotation, from one point with an error of one pixel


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


def _refine(curve: np.ndarray, seen: np.ndarray, focal: float, rotation: np.ndarray, shift: np.ndarray) -> Fit | None:
    """Gauss-Newton steps on the distances across the curve. None if the plane passes behind the camera."""
    flat, rays = as_xy(curve), as_xy(seen)
    for _ in range(MAX_STEPS):
        arms = flat @ rotation[:, :2].T
        x, y, z = (arms + shift).T
        if not z.min() > 0:
            return None
        image = (x + 1j * y) / z
        side, along = nearest(seen, image)
        normals = 1j * np.exp(1j * np.angle(image[side + 1] - image[side]))
        misses = focal * ((seen - image[side]) * normals.conj()).real
        nx, ny = normals.real * focal / z[side], normals.imag * focal / z[side]
        nz = -(nx * rays[:, 0] + ny * rays[:, 1])
        ax, ay, az = arms[side].T
        jacobian = np.array([nx, ny, nz, ay * nz - az * ny, az * nx - ax * nz, ax * ny - ay * nx])
        weights = 1 / (1 + (misses / OUTLIER) ** 2) / len(seen)
        information = jacobian * weights @ jacobian.T
        damping = DAMPING * np.diag([1e-3, 1e-3, 1e-3, 1, 1, 1]) * (1 + 10 * np.mean(misses**2))
        step = np.linalg.solve(information + damping, jacobian @ (weights * misses))
        rotation, shift = cv2.Rodrigues(step[3:])[0] @ rotation, shift + step[:3]
        if step @ information @ step < SETTLED**2:
            break
    left = misses - step @ jacobian
    error = OUTLIER * np.sqrt(np.expm1(np.mean(np.log1p((left / OUTLIER) ** 2))))
    return Fit(rotation, shift, curve[side] + along * (curve[side + 1] - curve[side]), float(error), information)
