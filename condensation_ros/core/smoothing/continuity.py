"""A keyframe teaches its target afresh. This keeps theta, scale and the order of the points as they were before it."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..estimate import Estimate, Mode
from ..shape.geometry import area, as_complex
from ..shape.matching import TURN_COST
from .revision import radius_of

SAME_SHAPE = 0.99  # Correlation from which two outlines are one rigid shape, so that the turn between them is real.


def correspondence(outline: np.ndarray, other: np.ndarray, closed: bool) -> tuple[np.ndarray, float]:
    """Return the order (M,) in which an outline's points follow another's, and the radians by which it is turned."""
    a, b = (as_complex(each - each.mean(axis=0)) for each in (outline, other))
    likeness = np.fft.ifft(np.fft.fft(a) * np.fft.fft(b).conj()) if closed else np.array([a, a[::-1]]) @ b.conj()
    likeness /= np.linalg.norm(a) * np.linalg.norm(b) + 1e-12
    best = int(np.argmax(np.abs(likeness) + TURN_COST * np.cos(np.angle(likeness))))
    turn, points = float(np.angle(likeness[best])), np.arange(len(a))
    if abs(likeness[best]) < SAME_SHAPE:
        best, turn = int(likeness.real.argmax()), 0.0
    return np.roll(points, -best) if closed else points[:: 1 - 2 * best], turn


class Continuity:
    """Restates the estimates of a track that began as `fresh`, so that they go on from the one `before`."""

    def __init__(self, fresh: Estimate, before: Estimate) -> None:
        self._order, turn = correspondence(fresh.outline, before.outline, fresh.closed)
        self._template = before.template
        sizes = [math.sqrt(area(e.template)) if e.closed else radius_of(e.template) for e in (fresh, before)]
        self._factors = np.array([1, 1, 1, sizes[0] / sizes[1]])
        self._offsets = np.array([0, 0, before.pose[2] + turn - fresh.pose[2], 0])

    def __call__(self, estimate: Estimate) -> Estimate:
        order, factors, offsets = self._order, self._factors, self._offsets
        modes = tuple(Mode(each.pose * factors + offsets, each.outline[order], each.mass) for each in estimate.modes)

        def cloud() -> tuple[np.ndarray, np.ndarray]:
            poses, weights = estimate.cloud()
            return poses * factors + offsets, weights

        return replace(
            estimate,
            outline=modes[0].outline,
            template=self._template,
            pose=modes[0].pose,
            velocity=estimate.velocity * factors,
            covariance=estimate.covariance * np.outer(factors, factors),
            shape=np.r_[estimate.shape[:4] + offsets + np.log(factors), estimate.shape[4:]],
            modes=modes,
            cloud=cloud,
        )
