"""From a target's hypotheses to the Estimate that users get."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .association import Candidate
from .config import Config
from .estimate import Estimate, Mode
from .filter.particles import resampled
from .hypothesis import Hypothesis
from .picture import MAX_SIDE
from .pose.edges import edges_along
from .shape.folds import unfolded
from .shape.geometry import as_xy, centroid, enclosed
from .shape.place import Place
from .shape.spline import POINTS
from .status import Status

FORM_ERROR = 0.3  # Radians, and log size, for each radius by which an outline's centre errs.
SWELL = 0.05  # Pixels.
_SWELLS = SWELL * (1 + 0.1 * np.sin(2.4 * np.arange(POINTS)))  # Uneven, so that no two sides lie exactly on one line.
UNKNOWN_ANGLE, UNKNOWN_SIZE = math.pi**2 / 3, 0.25  # Variances, while LOST.


def report(
    key: int,
    stamp: float,
    status: Status,
    candidates: Sequence[Candidate],
    last: Place,
    size: tuple[int, int] | None,
    config: Config,
) -> Estimate:
    """With no candidate left, the outline is the `last` one seen. While LOST, the covariance spans the image."""
    hypotheses = [each.hypothesis for each in candidates]
    clouds = [_Cloud(each.place, each.particles.states, each.particles.weights, each.error) for each in hypotheses]
    clouds = clouds or [_Cloud(last, last.state[None], np.ones(1), 0.0)]
    shares = [each.share + 1e-12 for each in candidates] or [1.0]
    masses = [share / sum(shares) for share in shares]
    modes = tuple(Mode(each.pose, each.outline, mass) for each, mass in zip(clouds, masses))
    place, pose = clouds[0].place, modes[0].pose
    units = np.array([1, 1, 1, pose[3]])
    if status is Status.LOST:
        spans = np.square(size or (MAX_SIDE, MAX_SIDE)) / 3
        velocity, covariance = np.zeros(4), np.diag([*spans, UNKNOWN_ANGLE, UNKNOWN_SIZE])
    else:
        velocity, covariance = hypotheses[0].velocity[:4] * units, clouds[0].covariance()

    def cloud() -> tuple[np.ndarray, np.ndarray]:
        rng, parts = np.random.default_rng(0), []
        for each, mass in zip(clouds, masses):
            chosen = np.arange(max(len(each.weights), config.particles * (len(each.weights) == 1))) % len(each.weights)
            changes = each.changes(chosen, rng)[:, :4].T.copy()  # Contiguous: see Shape.coefficients.
            poses = np.column_stack([each.pose[:3] + changes[:3].T, each.pose[3] * np.exp(changes[3])])
            parts.append((poses, mass * each.weights[chosen] * len(each.weights) / len(chosen)))
        return np.concatenate([poses for poses, _ in parts]), np.concatenate([weights for _, weights in parts])

    def samples(count: int) -> tuple[np.ndarray, np.ndarray]:
        """They are drawn by weight, so each then counts the same."""
        rng = np.random.default_rng(0)
        counts = np.bincount(resampled(np.array(masses), count, rng), minlength=len(clouds)).tolist()
        return np.concatenate([each.outlines(own, rng) for each, own in zip(clouds, counts)]), np.ones(count) / count

    return Estimate(
        target_id=key,
        stamp=stamp,
        status=status,
        confidence=candidates[0].confidence if candidates else 0.0,
        closed=place.shape.space.closed,
        outline=modes[0].outline,
        template=as_xy(place.shape.space.template),
        pose=pose,
        velocity=velocity,
        covariance=covariance * units * units[:, None],
        shape=place.state.copy(),
        modes=modes,
        cloud=cloud,
        samples=samples,
        **(_seen(hypotheses[0], modes[0].outline) if status is Status.TRACKING else {}),
    )


def _seen(hypothesis: Hypothesis, outline: np.ndarray) -> dict[str, Any]:
    """Return what poses and masks need of the newest image."""
    appearance, space, frame = hypothesis.appearance, hypothesis.place.shape.space, hypothesis.frame
    return {
        "surface": appearance.depth.surface if frame and appearance.depth.saw(frame) else None,
        "region": appearance.region.pixels if appearance.region and hypothesis.place.traced is not None else None,
        "edges": edges_along(frame.picture, outline, space.closed) if frame and space.flat else None,
        "patterned": hypothesis.place.exact and appearance.contour.patterned > 0,
    }


class _Cloud:
    """One mode's particles. They do not sample the outline's bends, so each stands for a spread of outlines."""

    def __init__(self, place: Place, states: np.ndarray, weights: np.ndarray, error: float) -> None:
        self.place, self.weights, self._states, space = place, weights, states, place.shape.space
        self._errors = np.array([error * place.radius] * 2 + [error * FORM_ERROR] * 2)
        points = place.outline
        if place.traced is not None:  # A thin limb's two sides lie on one line, where rounding would make them cross.
            ring = np.concatenate([points[-1:], points, points[:1]])
            points = points + _SWELLS * space.normals(ring[2:] - ring[:-2])
        points = unfolded(points) if space.closed else points
        self.outline, (area, centre) = as_xy(points), enclosed(points)
        middle = (centre.real, centre.imag) if space.closed and area > 1e-9 else centroid(self.outline, False)
        scale = math.sqrt(area / space.area) if space.closed else math.exp(place.state[3])
        self.pose = np.array([*middle, place.state[2], scale])

    def covariance(self) -> np.ndarray:
        """Of x, y, theta and log scale."""
        changes = self._states.T[:4].copy() - self.place.state[:4, None]
        covariance = (changes * self.weights).dot(changes.T)
        covariance.ravel()[::5] += self._errors * self._errors + 1e-8
        return covariance

    def changes(self, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return how some particles' outlines differ from the mode's, as changes of state (n, D)."""
        changes = self._states[chosen] - self.place.state
        changes[:, :4] += self._errors * rng.standard_normal((len(chosen), 4))
        return changes

    def outlines(self, count: int, rng: np.random.Generator) -> np.ndarray:
        place = self.place
        shape = place.shape if place.traced is None else place.shape.reaching(place.state, place.traced)
        return as_xy(shape.outline(place.state + self.changes(resampled(self.weights, count, rng), rng)))
