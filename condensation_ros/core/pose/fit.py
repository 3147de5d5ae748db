"""Fit a flat curve of known size to its image.

OpenCV's planar PnP (IPPE) gives the two poses that a plane's image allows. It trusts each point to be where it
was taught, but a tracked point may slide along the outline. So each pose is then refined against the curve
itself, and only distances across the curve count. Points are complex, x + iy: metres on the plane, and
(x / z, y / z) in the image.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..shape.geometry import as_xy
from .course import Course

MAX_STEPS = 10
SETTLED = 0.02  # Pixels, RMS: a step that moves the curve less than this is the last.
OUTLIER = 1.0  # Pixels. A point this far off the curve, as at a rounded corner, has half the weight.
CUTOFF = 2.0  # Times that distance, an edge has no weight at all.
ON_CURVE = 1.0  # Pixels within which a point counts toward the scatter.
ASKEW = 0.25  # Radians to the curve. An edge that runs further from its way crosses it, or rounds a corner off.
STAIRS = 2  # The curve's way is taken over so many more sides each way: a shape traced from a mask has stairs.
RUN = 5  # So many edges in a row must lie on the curve. A stray one would settle what the others hold only loosely.
DAMPING = 0.1  # Keeps still what the curve cannot show, such as a circle's spin.
EDGE_DAMPING = 8.0  # In its place for edges, of which a whole side may be missing; for each square pixel of outlier.
_RUN = np.ones((1, RUN), np.uint8)


@dataclass(frozen=True, eq=False)
class Fit:
    rotation: np.ndarray  # (3, 3) plane to camera
    position: np.ndarray  # (3,) metres
    anchors: np.ndarray  # (M,) the place on the plane's curve of each seen point
    error: float  # pixels, RMS across the curve, with outliers tempered
    information: np.ndarray  # (6, 6) of position and rotation, from one point with an error of one pixel
    support: np.ndarray  # (n,) for each point that has a say in the pose, which side of the curve it lies on
    scatter: float  # pixels: the median distance of the points that lie near the curve
    misses: np.ndarray  # pixels: the distances of the points, or of those edges that run along the curve
    fused: bool = False  # It has weighed a course against the points.


def fit_both(curve: np.ndarray, anchors: np.ndarray, seen: np.ndarray, focal: float) -> list[Fit]:
    """Return up to two poses of a dense path (K,), the best first. `anchors` (M,) roughly match `seen` (M,)."""
    # IPPE's tests for degeneracy are absolute, so it is given an object of unit size.
    size = np.abs(anchors - anchors.mean()).max()
    points = np.column_stack([anchors.real, anchors.imag, np.zeros(len(anchors))]) / size
    _, turns, shifts, _ = cv2.solvePnPGeneric(points, as_xy(seen), np.eye(3), None, flags=cv2.SOLVEPNP_IPPE)
    starts = [(turn, size * shift.ravel()) for turn, shift in zip(turns, shifts) if np.isfinite(turn + shift).all()]
    fits = (_refine(curve, seen, focal, cv2.Rodrigues(turn)[0], shift, [OUTLIER]) for turn, shift in starts)
    return sorted((fit for fit in fits if fit is not None), key=lambda fit: fit.error)


def nearest(points: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each point, the nearest side of a dense path and how far along it the point lies, 0..1."""
    middles, sides = (path[1:] + path[:-1]) / 2 - path[0], path[1:] - path[:-1]
    terms = np.array([middles.real, middles.imag, (middles * middles.conj()).real / -2], np.float32)
    away = points - path[0]
    side = (np.array([away.real, away.imag, np.ones(len(away))], np.float32).T @ terms).argmax(axis=1)
    return side, ((points - path[side]) / (sides[side] + 1e-15)).real.clip(0, 1)


def onto_edges(
    fit: Fit,
    curve: np.ndarray,
    edges: np.ndarray,
    runs: np.ndarray,
    focal: float,
    outliers: Sequence[float],
    prior: tuple[Course, float] | None = None,
) -> Fit | None:
    """Bring a pose onto the image's edges (n,), of which some are those of other things.

    `runs` (n,) point along them, with their weights for lengths. `outliers` stand for OUTLIER, round by round.
    A `prior` is a course to weigh against the edges, and the variance of their mean in square pixels.
    """
    return _refine(curve, edges, focal, fit.rotation, fit.position, outliers, runs, prior)


def projected(curve: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return the image (K,) of points (K,) on a plane."""
    x, y, z = (as_xy(curve) @ rotation[:, :2].T + position).T
    return (x + 1j * y) / z


def on_plane(seen: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return the points (K,) on a plane that have this image (K,)."""
    x, y, w = np.linalg.solve(np.column_stack([rotation[:, :2], position]), [seen.real, seen.imag, np.ones(len(seen))])
    return (x + 1j * y) / w


def _refine(
    curve: np.ndarray,
    seen: np.ndarray,
    focal: float,
    rotation: np.ndarray,
    shift: np.ndarray,
    outliers: Sequence[float],
    runs: np.ndarray | None = None,
    prior: tuple[Course, float] | None = None,
) -> Fit | None:
    """Gauss-Newton steps on the distances across the curve. None if the plane passes behind the camera."""
    flat, held = as_xy(curve), prior[0].precision * prior[1] if prior else np.zeros((6, 6))
    for outlier in outliers:
        for _ in range(MAX_STEPS):
            arms = flat @ rotation[:, :2].T
            depths = arms[:, 2] + shift[2]
            if not depths.min() > 0:
                return None
            image = projected(curve, rotation, shift)
            side, along = nearest(seen, image)
            tangents = image[side + 1] - image[side]
            normals = 1j * tangents / (np.abs(tangents) + 1e-15)
            misses = focal * ((seen - image[side]) * normals.conj()).real
            # The slopes are the curve's. Taken at the seen points, their noise would draw a loose pose ever nearer.
            across = normals * (focal / depths[side])
            nx, ny, nz = across.real, across.imag, -(across * image[side].conj()).real
            ax, ay, az = arms[side].T
            jacobian = np.array([nx, ny, nz, ay * nz - az * ny, az * nx - ax * nz, ax * ny - ay * nx])
            if runs is None:
                weights = 1 / (1 + (misses / outlier) ** 2) / len(seen)
                damping = DAMPING * (1 + 10 * np.mean(misses**2)) * np.array([1e-3, 1e-3, 1e-3, 1, 1, 1])
            else:  # An occluder's edge must have no say at all.
                near = np.maximum(1 - (misses / (CUTOFF * outlier)) ** 2, 0) ** 2
                ways = image.take(side + 1 + STAIRS, mode="clip") - image.take(side - STAIRS, mode="clip")
                aligned = np.abs((runs * ways.conj()).imag) < ASKEW * np.abs(runs * ways)
                weights = cv2.morphologyEx((near * aligned)[None], cv2.MORPH_OPEN, _RUN)[0] * np.abs(runs) / len(seen)
                damping = EDGE_DAMPING * outlier**2 * np.array([shift[2] ** -2] * 3 + [1] * 3)
            information = jacobian * weights @ jacobian.T
            pull = jacobian @ (weights * misses) - (held @ prior[0].offset(rotation, shift) if prior else 0)
            step = np.linalg.solve(information + (held if prior else np.diag(damping)), pull)
            rotation, shift = cv2.Rodrigues(step[3:])[0] @ rotation, shift + step[:3]
            if step @ information @ step < (SETTLED * outlier) ** 2:
                break
    left = np.abs(misses - step @ jacobian)
    counted = left if runs is None else np.minimum(left, ON_CURVE)  # It is no merit to be near an occluder's edge.
    error = OUTLIER * np.sqrt(np.expm1(np.mean(np.log1p((counted / OUTLIER) ** 2))))
    anchors, near = curve[side] + along * (curve[side + 1] - curve[side]), left[left < ON_CURVE]
    scatter = float(np.median(near)) if len(near) else ON_CURVE
    left = left if runs is None else left[aligned]
    return Fit(rotation, shift, anchors, float(error), information, side[weights > 0], scatter, left, prior is not None)
