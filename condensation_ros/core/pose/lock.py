"""Which pose to believe, of those that fit the edges along a flat target's outline.

Something that hides a part of the target brings edges of its own, and the tracked outline may take one for a side.
So more is asked of a first pose than of one that goes on from the last image. A first pose needs edges that fix a
homography: that has two more degrees of freedom than a pose, so a false side shows as a misfit. After that, the last
pose says which edges are the target's, and they need only fix the pose, as three sides of a rectangle mostly do.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..shape.geometry import as_complex
from .camera import Camera
from .fit import CUTOFF, Fit, onto_edges, projected

SPAN = 2  # An edge's direction is that between the edges this many before and after it.
SUPPORT = 0.3  # Share of the outline on which the true shape must meet an edge.
LOOSER, SCATTER_RATE = (2.0, 0.03), 0.02  # Times the usual scatter, and pixels more, of another shape; its rate.
OUTLIERS = (3.0, 1.5, 0.5)  # Pixels at which an edge begins to be an outlier, round by round.
FINEST = (4.0, 0.12)  # Times the usual scatter, and the least pixels, at which an edge begins to be an outlier.
BESIDE = (8.0, 3.0)  # An edge runs beside the shape from this many times the scatter, up to this many pixels.
STRAINED = 0.15  # The most of those that a pose may have, for each edge that is on the shape.
FIRMNESS = 0.0005  # Of the whole outline's hold on a homography, which a first pose's edges keep in every direction.
MEMORY = 0.3  # Seconds for which a pose is a start for the next.
ALIKE = 0.04  # Radii, RMS. Two poses whose images are further apart take different edges for the target's.
PATIENCE = 1.0  # Seconds for which the pose that has been followed stands against one that explains more edges.
INDEPENDENT_EDGES = 6  # Neighbouring edges err together.
DOUBT = 0.01  # Of the range: the largest standard deviation of a position that rests on a part of the outline.
_TOO_LITTLE = "too little of the target's true shape lies on the image's edges"
_NO_VIEW = "the outline is no view of the target's true shape"


class Lock:
    """Holds one target's true shape, a dense path (K,) in metres, on the edges of image after image."""

    def __init__(self, curve: np.ndarray) -> None:
        self._curve, self._moves = curve, _homography_moves(curve)
        self._scatter = 0.0  # the usual one
        self._last: Fit | None = None
        self._stamp, self._velocity = -math.inf, np.zeros(3)  # seconds, and metres a second
        self._agreed = -math.inf  # the last stamp at which no other pose contested the one that is followed

    def fits(self, starts: list[Fit], edges: np.ndarray, camera: Camera, stamp: float) -> list[Fit]:
        """Return the poses that the edges (n, 3) allow, the best first, or raise a ValueError that says why none.

        `starts` are the poses that fit the tracked outline.
        """
        found, count = edges[:, 2] > 0, len(edges)
        if np.count_nonzero(found) < SUPPORT * count:
            raise ValueError(_TOO_LITTLE)
        rays = as_complex(camera.rays(edges[found, :2]))
        runs = np.roll(rays, -SPAN) - np.roll(rays, SPAN)
        runs *= edges[found, 2] / (np.abs(runs) + 1e-15)

        def refined(starts: list[Fit], outliers: tuple[float, ...] = OUTLIERS) -> list[Fit]:
            """A false side strains the loose fit, which the scatter is to show. The tight one would hide that."""
            fits = []
            for loose in filter(None, (onto_edges(each, *seen, outliers) for each in starts)):
                tight = onto_edges(loose, *seen, [finest]) if finest < OUTLIERS[-1] else loose
                if tight and len(tight.support) >= SUPPORT * count:
                    fits.append(replace(tight, scatter=loose.scatter))
            return sorted(fits, key=lambda fit: fit.error)

        seen, finest = (self._curve, rays, runs, camera.focal), max(FINEST[0] * self._scatter, FINEST[1])
        fits = refined(starts)
        fault = self._strain(fits[0]) or self._slack(fits[0], count) if fits else _TOO_LITTLE if starts else _NO_VIEW
        # The wide rounds make up for a poor prediction, but may also reach a false side.
        tries = (each for outliers in (OUTLIERS, OUTLIERS[-1:]) for each in refined(self._predicted(stamp), outliers))
        if followed := next((each for each in tries if not self._strain(each)), None):
            alike = [each for each in fits if self._apart(each, followed) < ALIKE and not self._strain(each)]
            contested = not fault and fits[0] not in alike and len(fits[0].support) > len(followed.support)
            self._agreed = self._agreed if contested else stamp
            if (fault or fits[0] not in alike) and stamp - self._agreed < PATIENCE:
                fits = sorted([followed, *alike], key=lambda fit: fit.error)
                self._keep(fits[0], stamp)
                if self._doubt(fits[0]) > DOUBT:
                    raise ValueError("what shows of its edges does not fix its pose, as when a whole side is hidden")
                return fits
        if fault:
            if self._last and not self._slack(self._last, count):
                self._last = None  # It had all its sides, so a false one may have crept off with it.
            raise ValueError(fault)
        self._keep(fits[0], stamp)
        self._scatter += SCATTER_RATE * (fits[0].scatter - self._scatter) if self._scatter else fits[0].scatter
        return fits

    def _strain(self, fit: Fit) -> str:
        """Return why a fit seems to have taken something else's edge for a side; empty if it does not."""
        if self._scatter and fit.scatter > LOOSER[0] * self._scatter + LOOSER[1]:
            return f"its edges fit its true shape far worse than before: by {fit.scatter:.2f} px"
        near = fit.misses[fit.misses < BESIDE[1]]
        beside = np.count_nonzero(near > max(BESIDE[0] * np.median(near), CUTOFF * FINEST[1]))
        if beside > STRAINED * len(fit.support):
            return "some edges run beside its true shape, as those of something that hides it would"
        return ""

    def _slack(self, fit: Fit, count: int) -> str:
        """Return why a fit to some of `count` edges could not show such a strain; empty if it could."""
        shown, whole = self._moves[fit.support], self._moves
        shown, whole = shown.T @ shown / count + 1e-5 * np.eye(8), whole.T @ whole / len(whole) + 1e-5 * np.eye(8)
        if np.linalg.eigvals(np.linalg.solve(whole, shown)).real.min() < FIRMNESS:
            return "too few of its sides show to start a pose from"
        return ""

    def _predicted(self, stamp: float) -> list[Fit]:
        """Return the last pose as it has moved since, unless that is too long ago."""
        if not (self._last and 0 <= stamp - self._stamp < MEMORY):
            return []
        return [replace(self._last, position=self._last.position + self._velocity * (stamp - self._stamp))]

    def _keep(self, fit: Fit, stamp: float) -> None:
        interval, self._velocity = stamp - self._stamp, np.zeros(3)
        if self._last and 0 < interval < MEMORY:
            self._velocity = (fit.position - self._last.position) / interval
        self._last, self._stamp = fit, stamp

    def _apart(self, one: Fit, other: Fit) -> float:
        first, second = (projected(self._curve, each.rotation, each.position) for each in (one, other))
        return float(np.sqrt(np.mean(np.abs(first - second) ** 2)) / second.std())

    def _doubt(self, fit: Fit) -> float:
        """Return the position's standard deviation, as a share of the range."""
        variance = max(fit.scatter, self._scatter) ** 2 / INDEPENDENT_EDGES
        covariance = np.linalg.inv(fit.information / variance + np.eye(6))
        # Face-on, a tilt changes the apparent size only by its square, which the covariance leaves out.
        axes = fit.rotation[:, :2]
        tilt = np.trace(axes.T @ covariance[3:, 3:] @ axes)
        return math.sqrt(np.trace(covariance[:3, :3]) / (fit.position @ fit.position) + tilt**2)


def _homography_moves(curve: np.ndarray) -> np.ndarray:
    """Return (K - 1, 8): how each side of a path (K,) moves across itself with the parameters of a homography."""
    points = (curve[:-1] - curve.mean()) / curve.std()
    x, y, ones = points.real, points.imag, np.ones(len(points))
    moves = np.array([ones, x, y, 1j * ones, 1j * x, 1j * y, points * x, points * y])
    return (moves * np.exp(-1j * np.angle(np.diff(curve)))).imag.T
