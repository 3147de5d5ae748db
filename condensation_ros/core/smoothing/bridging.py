"""Where a target was while it was unseen, from the frames on both sides: the mean of a Gaussian process."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..estimate import Estimate
from ..status import Status
from .continuity import correspondence
from .revision import body_of, placed, radius_of, redrawn

SUPPORT, MOST = 0.7, 24  # Seconds on either side that tell the course, and the most frames taken from them.
SWING = np.array([2.0, 2.0, 0.3, 0.1])  # Radii, radians and log size by which a path leaves a straight line,
SWAY = 1.5  # and the seconds in which it does so.
# Of that swing: the least error of a seen frame. Beside an occluder, angle and size are largely a guess.
NOISE = np.array([0.03, 0.03, 0.4, 0.6])

Timed = tuple[float, Estimate]


def bridged(before: Sequence[Timed], after: Sequence[Timed], times: Sequence[float]) -> list[Estimate]:
    """Return COASTING estimates at times between two runs of seen ones, which are in order."""
    (start, first), (end, last) = before[-1], after[0]
    known = [each for each in before[-MOST:] if each[0] >= start - SUPPORT]
    known += [each for each in after[:MOST] if each[0] <= end + SUPPORT]
    seen, wanted = np.array([time for time, _ in known]), np.array([start, *times, end])
    states = np.array([[*each.pose[:3], np.log(max(each.pose[3], 1e-6))] for _, each in known])
    radius = radius_of(first.outline)
    swings = SWING * (radius, radius, 1, 1)
    errors = np.array([each.covariance.diagonal() / (1, 1, 1, max(each.pose[3], 1e-6) ** 2) for _, each in known])
    noises = (errors / swings**2 + NOISE**2) / np.array([[max(each.confidence, 0.1) ** 2] for _, each in known])
    means, variances = np.empty((2, len(wanted), 4))
    for axis, values in enumerate(states.T):
        line = np.polyfit(seen - start, values, 1)
        across = _kernel(seen, wanted)
        gains = np.linalg.solve(_kernel(seen, seen) + np.diag(noises[:, axis]), across)
        means[:, axis] = np.polyval(line, wanted - start) + (values - np.polyval(line, seen - start)) @ gains
        variances[:, axis] = swings[axis] ** 2 * (1 + NOISE[axis] ** 2 - (gains * across).sum(axis=0))
    means[:, 3] = np.exp(means[:, 3])
    variances[:, 3] *= means[:, 3] ** 2
    velocities = np.gradient(means, wanted, axis=0)
    order = correspondence(last.outline, first.outline, first.closed)[0]
    bodies = body_of(first.outline, first.pose), body_of(last.outline[order], last.pose)
    return [
        redrawn(
            first,
            placed(bodies[0] + (bodies[1] - bodies[0]) * (time - start) / (end - start), pose),
            pose,
            velocity=velocity,
            covariance=np.diag(variance),
            status=Status.COASTING,
            confidence=0.0,
        )
        for time, pose, velocity, variance in zip(times, means[1:], velocities[1:], variances[1:])
    ]


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Matern's of order 3/2: the path has a velocity, which wanders."""
    apart = np.abs(a[:, None] - b) * 3**0.5 / SWAY
    return (1 + apart) * np.exp(-apart)
