"""From a tracked outline to a bearing, or to the metric pose of a flat target.

A target's own frame has x right and y down as seen from its front, and z into it. So a target that is upright
and face-on has no rotation in the camera's optical frame.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..estimate import Estimate
from ..shape.geometry import (
    arc_lengths,
    as_complex,
    as_xy,
    centroid,
    checked_outline,
    outline_error,
    resample,
    signed_area,
)
from ..status import Status
from .camera import Camera
from .fit import Fit, fit_both, nearest, on_plane
from .lock import Lock
from .pose import Pose

__all__ = ["Camera", "Pose", "PoseSolver", "bearing", "metric_outline"]

CURVE_POINTS, SEEN_POINTS = 300, 64  # On the true shape, and on the outline that is fitted to it.
MIN_VISIBLE = 0.6  # Share of the outline. The rest is the tracker's guess, and is left out of the fit.
MAX_MISFIT = (0.6, 0.02)  # Pixels, plus a share of the outline's radius. Beyond it, this is some other shape.
MOST, FAR = 0.9, 3.0  # So much of the outline must be within so many times that: a triangle fits any three sides.
EDGE_ERROR = 0.15  # Pixels: the least error to assume, however well the curve fits.
INDEPENDENT_POINTS = 6  # Neighbouring points of a smooth outline err together.
EDGE_BIAS = 0.15  # Pixels by which a whole outline may lie inside or outside the true edge.
TILT_LIMIT = 0.35  # Radians. Near face-on, tilt barely changes the image, but this much would show.
STEADINESS = 2.0  # Log odds in favour of the tilt nearer to the last frame's, where no edges are locked on.
MEASURED = 0.25  # Seconds for which a normal from depth is good enough to choose between the two.
RIVAL = 1.0  # Pixels. A mirrored tilt that fits the outline this much worse is not tried on the edges.
TURNS = 16  # Tried in matching the true shape to the outline.
ANCHOR_RATE = 0.02  # In a frame: slow, as the edges' pose may stray for a moment before it is refused.
SLIP = 0.2  # Radii. A pose that puts the outline further from its anchors is another turn of a symmetric shape.
RETRY = 1.0  # Seconds between such matchings while the shape does not fit.


def bearing(estimate: Estimate, camera: Camera) -> np.ndarray:
    """Return the unit vector (3,) toward the outline's centroid."""
    ray = np.append(camera.rays(estimate.pose[:2]), 1)
    return ray / np.linalg.norm(ray)


def metric_outline(outline: np.ndarray, width: float, camera: Camera | None = None, closed: bool = True) -> np.ndarray:
    """Return the true shape, in metres about its centroid, of an outline (K, 2) that was taught face-on.

    `width` is its real extent from left to right as taught. A camera takes the lens's distortion out.
    """
    if not 0 < width < np.inf:
        raise ValueError(f"a target's width must be a positive number of metres, not {width}")
    flat = checked_outline(outline, closed)
    if camera is not None:
        # A side that is straight in the image is curved on the target.
        flat = camera.focal * camera.rays(flat if len(flat) > 50 else _with_midpoints(flat, closed))
    if np.ptp(flat[:, 0]) < 1:
        raise ValueError("the outline has no width")
    return (flat - centroid(flat, closed)) * width / np.ptp(flat[:, 0])


class PoseSolver:
    """Finds one flat target's pose in each frame.

    `metric` (K, 2) is its true outline in metres; the first point and the winding are free, and the origin is the
    pose's origin. `symmetry` counts the turns that map it onto itself: 1 for none, 0 for a circle.
    """

    def __init__(self, metric: np.ndarray, closed: bool = True) -> None:
        points = np.array(metric, float)
        if not points.size or not 0 < (extent := np.ptp(points, axis=0).max()) < np.inf:
            raise ValueError("the outline in metres must be finite (x, y) points with some extent")
        drawn = checked_outline((points - points[0]) * 500 / extent, closed)
        dense = resample(drawn if not closed or signed_area(drawn) > 0 else drawn[::-1], CURVE_POINTS, closed)
        if np.linalg.svd(dense - dense.mean(axis=0), compute_uv=False)[1] < 5 * np.sqrt(CURVE_POINTS):
            raise ValueError("the outline in metres is nearly a straight line, which has no pose")
        self.symmetry = _symmetry(dense) if closed else 1
        self._closed = closed
        self._curve = as_complex(arc_lengths(dense, closed)[0] * extent / 500 + points[0])
        self._lock = Lock(self._curve)
        self._template = np.empty((0, 2))
        self._anchors = np.empty(0, complex)
        self._matched_at, self._confirmed = -np.inf, False  # The anchors are confirmed once they have given a pose.
        self._normal: np.ndarray | None = None
        self._measured: tuple[np.ndarray, float] | None = None

    @property
    def caveat(self) -> str:
        """What this shape cannot show, for users; empty if nothing."""
        if self.symmetry == 0:
            return "the outline is a circle: its spin is unknown, and its tilt has two answers"
        if self.symmetry > 1:
            return (
                f"the outline is symmetric: its spin is known only to a multiple of {360 / self.symmetry:.0f} degrees"
            )
        return ""

    def solve(self, estimate: Estimate, camera: Camera) -> Pose:
        """Return the pose, or raise a ValueError that says why there is none."""
        if estimate.status != Status.TRACKING:
            self._normal = None
            raise ValueError(f"the target is {estimate.status.name}")
        chosen = np.unique(np.linspace(0, len(estimate.outline) - 1, SEEN_POINTS).round().astype(int))
        visible = camera.sees(estimate.outline[chosen])
        if visible.mean() < MIN_VISIBLE:
            raise ValueError("too much of the target is off the image for a pose")
        seen = as_complex(camera.rays(estimate.outline[chosen[visible]]))
        radius = camera.focal * float(np.std(seen))
        known = np.array_equal(self._template, estimate.template)
        fits = fit_both(self._curve, self._anchors[visible], seen, camera.focal) if known else []
        doubted = not (self._confirmed and _is_view(fits, radius))
        if not known or (doubted and abs(estimate.stamp - self._matched_at) > RETRY):
            self._template, self._matched_at = estimate.template.copy(), estimate.stamp
            self._anchors, self._confirmed = self._match(estimate, chosen, camera, visible), False
            fits = fit_both(self._curve, self._anchors[visible], seen, camera.focal)
        if estimate.edges is not None:
            starts = [each for each in fits if each.error < fits[0].error + RIVAL] if _is_view(fits, radius) else []
            try:
                fits = self._lock.fits(starts, estimate.edges, camera, estimate.stamp)
            except ValueError:
                if not (estimate.patterned and starts):
                    raise
                path = np.append(self._anchors, self._anchors[0])
                fits = fit_both(path, self._anchors[visible], seen, camera.focal) or fits
            else:
                self._normal = None  # The lock has weighed the last pose already.
                if estimate.patterned:
                    self._anchor(fits[0], seen, visible)
        elif not _is_view(fits, radius):
            miss = f": it is {fits[0].error:.1f} px off" if fits else ""
            raise ValueError(f"the outline is no view of the target's true shape{miss}")
        self._confirmed = True
        return self._choose(fits, radius, estimate.stamp)

    def face(self, normal: np.ndarray, stamp: float) -> None:
        """Take the plane's normal (3,) as depth has measured it. It settles the two-fold tilt for a moment."""
        self._measured = (normal, stamp)

    def _anchor(self, fit: Fit, seen: np.ndarray, visible: np.ndarray) -> None:
        """Learn where on the plane the outline's points lie, from a pose that the edges gave.

        A pattern holds the outline as it was taught, which may be pixels from the true shape.
        """
        moves = on_plane(seen, fit.rotation, fit.position) - self._anchors[visible]
        if np.abs(moves).mean() < SLIP * self._curve.std():
            self._anchors[visible] += ANCHOR_RATE * moves

    def _match(self, estimate: Estimate, chosen: np.ndarray, camera: Camera, visible: np.ndarray) -> np.ndarray:
        """Return the place on the true shape of each chosen point. Of equal fits, the one upright as taught wins."""
        outline, taught = estimate.outline[chosen], as_complex(estimate.template[chosen])
        seen = as_complex(camera.rays(outline[visible]))
        # With their stretch taken out, two views of a flat shape differ by little more than a turn.
        round_curve = _unstretched(self._curve, as_xy(self._curve), False)
        round_seen = _unstretched(as_complex(outline), estimate.outline, self._closed)
        upright = np.exp(1j * np.angle(np.vdot(round_seen, taught - taught.mean())))
        options = []
        for turn in upright * np.exp(2j * np.pi * np.arange(TURNS) / TURNS):
            anchors = self._curve[nearest(round_seen * turn, round_curve)[0]]
            fits = fit_both(self._curve, anchors[visible], seen, camera.focal)
            if fits:
                anchors[visible] = fits[0].anchors
            spin = abs(np.angle(np.vdot(anchors - anchors.mean(), taught)))
            options.append((fits[0].error if fits else np.inf, spin, anchors))
        good = 1.2 * min(error for error, _, _ in options) + EDGE_ERROR
        return min((option for option in options if option[0] <= good), key=lambda option: option[1])[2]

    def _choose(self, fits: list[Fit], radius: float, stamp: float) -> Pose:
        """Pick one of the two tilts, and widen the covariance by the chance that it is the other."""
        variance = max(fits[0].error, EDGE_ERROR) ** 2 / INDEPENDENT_POINTS
        best, other = fits[0], min(fits, key=lambda each: each.rotation[:, 2] @ fits[0].rotation[:, 2])
        odds = (other.error**2 - best.error**2) / (2 * variance)
        apart = (other.rotation - best.rotation)[:, 2]
        if self._measured and abs(stamp - self._measured[1]) < MEASURED:
            best, other, odds = (other, best, np.inf) if apart @ self._measured[0] > 0 else (best, other, np.inf)
        elif self._normal is not None and odds < STEADINESS and apart @ self._normal > 0:
            best, other, odds = other, best, -odds
        self._normal = normal = best.rotation[:, 2]
        doubt = 1 / (1 + np.exp(min(odds, 50)))
        gap = np.append(other.position - best.position, cv2.Rodrigues(other.rotation @ best.rotation.T)[0])
        limits = np.repeat([np.linalg.norm(best.position), TILT_LIMIT], 3)
        covariance = np.linalg.inv(best.information / variance + np.diag(limits**-2)) + doubt * np.outer(gap, gap)
        middle = best.position + best.rotation[:, :2] @ as_xy(self._curve).mean(axis=0)
        covariance[:3, :3] += np.outer(middle, middle) * (EDGE_BIAS / radius) ** 2
        if self.symmetry == 0:
            spin = np.append(np.cross(normal, best.position - middle), normal)
            covariance += np.outer(spin, spin) * np.pi**2 / 3
        ambiguous = bool(doubt > 0.05 and other.rotation[:, 2] @ normal < np.cos(np.radians(5)))
        return Pose(best.position, best.rotation, (covariance + covariance.T) / 2, best.error, ambiguous)


def _with_midpoints(outline: np.ndarray, closed: bool) -> np.ndarray:
    path = as_complex(arc_lengths(outline, closed)[0])
    places = np.arange(0, len(path) - 1 + (not closed) / 8, 1 / 8)
    return as_xy(np.interp(places, np.arange(len(path)), path))


def _unstretched(points: np.ndarray, outline: np.ndarray, closed: bool) -> np.ndarray:
    """Map points (M,) so that the outline (K, 2) would be centred, with unit spread in every direction."""
    even = resample(outline, CURVE_POINTS, closed)
    spreads, axes = np.linalg.eigh(np.cov(even.T))
    return as_complex((as_xy(points) - even.mean(axis=0)) @ (axes / np.sqrt(spreads + 1e-15)) @ axes.T)


def _symmetry(outline: np.ndarray) -> int:
    points = as_complex(outline - centroid(outline))

    def survives(angle: float) -> bool:
        return outline_error(as_xy(points), as_xy(points * np.exp(1j * angle))) < 0.01 * float(np.std(points))

    return 0 if survives(1.0) and survives(2.0) else next(n for n in range(12, 0, -1) if survives(2 * np.pi / n))


def _is_view(fits: list[Fit], radius: float) -> bool:
    """Tell whether the best of some fits shows an outline, of a radius in pixels, to be a view of the true shape."""
    tolerance = MAX_MISFIT[0] + MAX_MISFIT[1] * radius
    return bool(fits and fits[0].error < tolerance and np.quantile(fits[0].misses, MOST) < FAR * tolerance)
