"""Which pose to believe, of those that fit the edges along a flat target's outline.

Something that hides a part of the target brings edges of its own, and the tracked outline may take one for a side.
So more is asked of a first pose than of one that goes on from the last image. A first pose needs edges that fix a
homography: that has two more degrees of freedom than a pose, so a false side shows as a misfit. After that, the last
pose says which edges are the target's, and they need only fix the pose, as three sides of a rectangle mostly do.
Where they hold it only loosely, its course steadies it.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..shape.geometry import as_complex
from .camera import Camera
from .course import Course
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
AS_MANY = 0.95  # Of the best pose's edges, which a rival must have too.
MARGIN = (0.03, 0.8)  # Pixels, and a factor, by which a like pose must fit better than the one that is followed.
PATIENCE = 1.0  # Seconds for which the pose that has been followed stands against one that explains more edges.
INDEPENDENT = 0.25  # Share of the edges that count as independent: neighbours err together.
DOUBT = 0.008  # Of the range: the largest standard deviation of a position that rests on a part of the outline.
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
        self._course: Course | None = None
        self._agreed = -math.inf  # the last stamp at which no other pose contested the one that is followed

    def fits(self, starts: list[Fit], edges: np.ndarray, camera: Camera, stamp: float) -> list[Fit]:
        """Return the poses that the edges (n, 3) allow, the best first, or raise a ValueError that says why none.

        `starts` are the poses that fit the tracked outline.
        """
        seen = _Edges(edges, camera)
        fits = _as_many(self._refined(starts, seen, OUTLIERS))
        if fits:
            fault = self._fault(fits[0], seen)
        else:
            fault = _TOO_LITTLE if starts else "the outline is no view of the target's true shape"
        course = self._course.at(stamp) if self._course and 0 <= stamp - self._course.stamp < MEMORY else None
        followed = self._followed(self._last, course, seen) if self._last and course else None
        alike = [each for each in fits if followed and self._is_like(each, followed) and not self._fault(each, seen)]
        if not followed or fault or fits[0] in alike or len(fits[0].support) <= len(followed.support):
            self._agreed = stamp
        if followed and stamp - self._agreed < PATIENCE:
            fits = _as_many(sorted([followed, *alike], key=lambda each: _handicapped(each, followed)))
        elif fault:
            if self._last and not self._slack(self._last, seen.count):
                self._last = None  # It had all its sides, so a false one may have crept off with it.
            raise ValueError(fault)
        if not (course and fits[0] is followed):
            course = Course.unknown(stamp, fits[0].rotation, fits[0].position)
        self._keep(fits[0], course, seen.count)
        return fits

    def _refined(self, starts: list[Fit], seen: _Edges, outliers: tuple[float, ...]) -> list[Fit]:
        """Bring poses onto the edges, as tightly as those usually allow, or else as they now do; the best first."""
        fits, given = [], (self._curve, seen.rays, seen.runs, seen.focal)
        for loose in filter(None, (onto_edges(each, *given, outliers) for each in starts)):
            for scatter in (self._scatter, loose.scatter):
                finest = max(FINEST[0] * scatter, self._leeway)
                tight = onto_edges(loose, *given, [finest]) if finest < OUTLIERS[-1] else loose
                if tight and len(tight.support) >= SUPPORT * seen.count:
                    # A false side strains the loose fit, which the scatter is to show. The tight one would hide that.
                    fits.append(replace(tight, scatter=loose.scatter))
                    break
        return sorted(fits, key=_error)

    @property
    def _leeway(self) -> float:
        """Pixels within which no edge is an outlier."""
        return max(FINEST[1], self._roughness)

    def _followed(self, last: Fit, course: Course, seen: _Edges) -> Fit | None:
        """Return the pose that goes on from the last one, if any does."""
        start = replace(last, rotation=course.rotation, position=course.position)
        # Wide rounds mend a poor prediction, but may reach a false side.
        for outliers in (OUTLIERS, OUTLIERS[-1:]):
            for fit in self._refined([start], seen, outliers):
                if self._slack(fit, seen.count):
                    fit = self._steadied(fit, seen, course)
                if not self._strain(fit):
                    return fit
        return None

    def _steadied(self, fit: Fit, seen: _Edges, course: Course) -> Fit:
        """Return a fit moved toward its course, as far as its edges allow; or as it is, if the two disagree."""
        finest = min(max(FINEST[0] * self._scatter, self._leeway), OUTLIERS[-1])
        fused = onto_edges(fit, self._curve, seen.rays, seen.runs, seen.focal, [finest], (course, self._variance(fit)))
        agrees = fused and len(fused.support) >= AS_MANY * len(fit.support)
        return replace(fused, scatter=fit.scatter) if fused and agrees else fit

    def _fault(self, fit: Fit, seen: _Edges) -> str:
        """Return why a fit is not to be believed by itself; empty if it is."""
        return self._strain(fit) or self._slack(fit, seen.count)

    def _strain(self, fit: Fit) -> str:
        """Return why a fit seems to have taken something else's edge for a side; empty if it does not."""
        if self._scatter and fit.scatter > LOOSER[0] * self._scatter + LOOSER[1]:
            return f"its edges fit its true shape far worse than before: by {fit.scatter:.2f} px"
        if fit.fused:  # It is on its course, so what runs beside it is what hides a side.
            return ""
        near = fit.misses[fit.misses < BESIDE[1]]
        off = max(BESIDE[0] * np.median(near), CUTOFF * self._leeway)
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

    def _keep(self, fit: Fit, course: Course, count: int) -> None:
        """Go on from a pose. One that is in doubt is refused, but still says which edges are the target's."""
        course = course.corrected(fit.rotation, fit.position, fit.information / self._variance(fit), fit.fused)
        self._last, self._course = fit, course
        if not self._slack(fit, count):
            self._scatter += SCATTER_RATE * (fit.scatter - self._scatter) if self._scatter else fit.scatter
            self._roughness += (SCATTER_RATE if self._roughness else 1) * (_roughness(fit) - self._roughness)
        elif _doubt(course) > DOUBT:
            raise ValueError("what shows of its edges does not fix its pose, as when a whole side is hidden")

    def _is_like(self, one: Fit, other: Fit) -> bool:
        first, second = (projected(self._curve, each.rotation, each.position) for each in (one, other))
        return bool(np.abs(first[::4] - second[nearest(first[::4], second)[0]]).max() < ALIKE * second.std())

    def _variance(self, fit: Fit) -> float:
        """Return that of the mean of a fit's edges, in square pixels."""
        return max(fit.scatter, self._scatter) ** 2 / (INDEPENDENT * len(fit.support))


def _doubt(course: Course) -> float:
    """Return the position's standard deviation, as a share of the range."""
    covariance, axes = course.covariance, course.rotation[:, :2]
    # Face-on, a tilt changes the apparent size only by its square, which the covariance leaves out.
    tilt = np.trace(axes.T @ covariance[3:6, 3:6] @ axes)
    return math.sqrt(np.trace(covariance[:3, :3]) / (course.position @ course.position) + tilt**2)


def _roughness(fit: Fit) -> float:
    """Return the pixels within which nearly all edges near the shape lie; 0 if that is more than a codec explains."""
    roughness = float(np.quantile(np.append(fit.misses[fit.misses < BESIDE[1]], fit.scatter), NEARLY_ALL))
    return roughness if roughness < CODED else 0.0


def _error(fit: Fit) -> float:
    return fit.error


def _handicapped(fit: Fit, followed: Fit) -> float:
    """Return a fit's error, less a margin for the one that is followed: of two that fit alike, that is the true one."""
    return (fit.error - MARGIN[0]) * MARGIN[1] if fit is followed else fit.error


def _as_many(fits: list[Fit]) -> list[Fit]:
    """Return those that rest on about as many edges as any does."""
    return [each for each in fits if len(each.support) >= AS_MANY * max(len(other.support) for other in fits)]


def _homography_moves(curve: np.ndarray) -> np.ndarray:
    """Return (K - 1, 8): how each side of a path (K,) moves across itself with the parameters of a homography."""
    points = (curve[:-1] - curve.mean()) / curve.std()
    x, y, ones = points.real, points.imag, np.ones(len(points))
    moves = np.array([ones, x, y, 1j * ones, 1j * x, 1j * y, points * x, points * y])
    return (moves * np.exp(-1j * np.angle(np.diff(curve)))).imag.T
