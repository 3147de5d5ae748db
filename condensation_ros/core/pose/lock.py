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
from .fit import CUTOFF, ON_CURVE, Fit, nearest, onto_edges, projected

SPAN = 2  # An edge's direction is that between the edges this many before and after it.
SUPPORT = 0.25  # Share of the outline on which the true shape must meet an edge.
LOOSER, SCATTER_RATE = (2.0, 0.03), 0.02  # Times the usual scatter, and pixels more, of another shape; its rate.
OUTLIERS = (3.0, 1.5, 0.5)  # Pixels at which an edge begins to be an outlier, round by round.
FINEST = (4.0, 0.12)  # Times the usual scatter, and the least pixels, at which an edge begins to be an outlier.
BESIDE = (8.0, 3.0)  # An edge runs beside the shape from this many times the scatter, up to this many pixels.
NEARLY_ALL = 0.9  # Of the edges near the shape, which are never taken for outliers if they usually lie so.
CODED = 0.75  # Pixels by which a video's halved chroma may shift a whole run of edges.
STRAINED = 0.15  # The most of those that a pose may have, for each edge that is on the shape.
FIRMNESS = 0.0005  # Of the whole outline's hold on a homography, which a first pose's edges keep in every direction.
MEMORY = 0.3  # Seconds for which a pose is a start for the next.
ALIKE = 0.08  # Radii. Two poses whose images are anywhere further apart take different edges for the target's.
AS_MANY = 0.95  # Of the best pose's edges, which a like one must have too.
PATIENCE = 1.0  # Seconds for which the pose that has been followed stands against one that explains more edges.
INDEPENDENT = 0.25  # Share of the edges that count as independent: neighbours err together.
DOUBT = 0.006  # Of the range: the largest standard deviation of a position that rests on a part of the outline.
_TOO_LITTLE = "too little of the target's true shape lies on the image's edges"


class _Edges:
    """Those of an image's edges (n, 3) that were found, as viewing rays."""

    def __init__(self, edges: np.ndarray, camera: Camera) -> None:
        found, self.count, self.focal = edges[edges[:, 2] > 0], len(edges), camera.focal
        if len(found) < SUPPORT * self.count:
            raise ValueError(_TOO_LITTLE)
        self.rays = as_complex(camera.rays(found[:, :2]))
        runs = np.roll(self.rays, -SPAN) - np.roll(self.rays, SPAN)
        self.runs = runs * found[:, 2] / (np.abs(runs) + 1e-15)


class Lock:
    """Holds one target's true shape, a dense path (K,) in metres, on the edges of image after image."""

    def __init__(self, curve: np.ndarray) -> None:
        self._curve, self._moves = curve, _homography_moves(curve)
        self._scatter = self._roughness = 0.0  # the usual ones
        self._last: Fit | None = None
        self._stamp, self._velocity = -math.inf, np.zeros(3)  # seconds, and metres a second
        self._agreed = -math.inf  # the last stamp at which no other pose contested the one that is followed

    def fits(self, starts: list[Fit], edges: np.ndarray, camera: Camera, stamp: float) -> list[Fit]:
        """Return the poses that the edges (n, 3) allow, the best first, or raise a ValueError that says why none.

        `starts` are the poses that fit the tracked outline.
        """
        seen = _Edges(edges, camera)
        fits = self._refined(starts, seen, OUTLIERS)
        if fits:
            fault = self._strain(fits[0]) or self._slack(fits[0], seen.count)
        else:
            fault = _TOO_LITTLE if starts else "the outline is no view of the target's true shape"
        followed = self._followed(seen, stamp)
        alike = [each for each in fits if followed and self._is_like(each, followed) and not self._strain(each)]
        if not followed or fault or fits[0] in alike or len(fits[0].support) <= len(followed.support):
            self._agreed = stamp
        if followed and stamp - self._agreed < PATIENCE:
            enough = AS_MANY * max(len(each.support) for each in (followed, *alike))
            if fault or fits[0] not in alike or len(fits[0].support) < enough:
                fits = sorted((each for each in (followed, *alike) if len(each.support) >= enough), key=_error)
        elif fault:
            if self._last and not self._slack(self._last, seen.count):
                self._last = None  # It had all its sides, so a false one may have crept off with it.
            raise ValueError(fault)
        self._keep(fits[0], stamp, seen.count)
        return fits

    def _refined(self, starts: list[Fit], seen: _Edges, outliers: tuple[float, ...]) -> list[Fit]:
        """Bring poses onto the edges, as tightly as those usually allow, or else as they now do; the best first."""
        fits, given = [], (self._curve, seen.rays, seen.runs, seen.focal)
        for loose in filter(None, (onto_edges(each, *given, outliers) for each in starts)):
            for scatter in (self._scatter, loose.scatter):
                finest = max(FINEST[0] * scatter, self._leeway(loose))
                tight = onto_edges(loose, *given, [finest]) if finest < OUTLIERS[-1] else loose
                if tight and len(tight.support) >= SUPPORT * seen.count:
                    # A false side strains the loose fit, which the scatter is to show. The tight one would hide that.
                    fits.append(replace(tight, scatter=loose.scatter))
                    break
        return sorted(fits, key=_error)

    def _leeway(self, fit: Fit) -> float:
        """Return the pixels within which no edge is an outlier: as is usual, or else as in this fit."""
        return max(FINEST[1], self._roughness or _roughness(fit))

    def _followed(self, seen: _Edges, stamp: float) -> Fit | None:
        """Return the pose that goes on from the last one, if any does."""
        if self._last and 0 <= stamp - self._stamp < MEMORY:
            start = replace(self._last, position=self._last.position + self._velocity * (stamp - self._stamp))
            # Wide rounds mend a poor prediction, but may reach a false side.
            for outliers in (OUTLIERS, OUTLIERS[-1:]):
                for fit in self._refined([start], seen, outliers):
                    if not self._strain(fit):
                        return fit
        return None

    def _strain(self, fit: Fit) -> str:
        """Return why a fit seems to have taken something else's edge for a side; empty if it does not."""
        if self._scatter and fit.scatter > LOOSER[0] * self._scatter + LOOSER[1]:
            return f"its edges fit its true shape far worse than before: by {fit.scatter:.2f} px"
        near = fit.misses[fit.misses < BESIDE[1]]
        off = max(BESIDE[0] * np.median(near), CUTOFF * self._leeway(fit))
        if off < ON_CURVE and np.count_nonzero(near > off) > STRAINED * len(fit.support):  # Only crisp edges can tell.
            return "some edges run beside its true shape, as those of something that hides it would"
        return ""

    def _slack(self, fit: Fit, count: int) -> str:
        """Return why a fit to some of `count` edges could not show such a strain; empty if it could."""
        shown, whole = self._moves[fit.support], self._moves
        shown, whole = shown.T @ shown / count + 1e-5 * np.eye(8), whole.T @ whole / len(whole) + 1e-5 * np.eye(8)
        if np.linalg.eigvals(np.linalg.solve(whole, shown)).real.min() < FIRMNESS:
            return "too few of its sides show to start a pose from"
        return ""

    def _keep(self, fit: Fit, stamp: float, count: int) -> None:
        """Go on from a pose. One that is in doubt is refused, but still says which edges are the target's."""
        last, interval, self._last, self._stamp = self._last, stamp - self._stamp, fit, stamp
        if not self._slack(fit, count):
            self._scatter += SCATTER_RATE * (fit.scatter - self._scatter) if self._scatter else fit.scatter
            self._roughness += (SCATTER_RATE if self._roughness else 1) * (_roughness(fit) - self._roughness)
        elif self._doubt(fit) > DOUBT:
            raise ValueError("what shows of its edges does not fix its pose, as when a whole side is hidden")
        self._velocity = (fit.position - last.position) / interval if last and 0 < interval < MEMORY else np.zeros(3)

    def _is_like(self, one: Fit, other: Fit) -> bool:
        first, second = (projected(self._curve, each.rotation, each.position) for each in (one, other))
        return bool(np.abs(first[::4] - second[nearest(first[::4], second)[0]]).max() < ALIKE * second.std())

    def _doubt(self, fit: Fit) -> float:
        """Return the position's standard deviation, as a share of the range."""
        variance = max(fit.scatter, self._scatter) ** 2 / (INDEPENDENT * len(fit.support))
        covariance = np.linalg.inv(fit.information / variance + np.eye(6))
        # Face-on, a tilt changes the apparent size only by its square, which the covariance leaves out.
        axes = fit.rotation[:, :2]
        tilt = np.trace(axes.T @ covariance[3:, 3:] @ axes)
        return math.sqrt(np.trace(covariance[:3, :3]) / (fit.position @ fit.position) + tilt**2)


def _roughness(fit: Fit) -> float:
    """Return the pixels within which nearly all edges near the shape lie; 0 if that is more than a codec explains."""
    roughness = float(np.quantile(np.append(fit.misses[fit.misses < BESIDE[1]], fit.scatter), NEARLY_ALL))
    return roughness if roughness < CODED else 0.0


def _error(fit: Fit) -> float:
    return fit.error


def _homography_moves(curve: np.ndarray) -> np.ndarray:
    """Return (K - 1, 8): how each side of a path (K,) moves across itself with the parameters of a homography."""
    points = (curve[:-1] - curve.mean()) / curve.std()
    x, y, ones = points.real, points.imag, np.ones(len(points))
    moves = np.array([ones, x, y, 1j * ones, 1j * x, 1j * y, points * x, points * y])
    return (moves * np.exp(-1j * np.angle(np.diff(curve)))).imag.T
