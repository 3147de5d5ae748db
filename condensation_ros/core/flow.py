"""Propose where the target has gone, from sparse optical flow within it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from .window import Window, mapped

RINGS = ((0.95, 16), (0.7, 12), (0.35, 8))  # Copies of the outline, by their size and their number of points.
TOLERANCE = 0.8  # Window pixels within which a point agrees with the others.
QUORUM = 0.3
_SIZES = np.concatenate([np.full(count, size) for size, count in RINGS])
_ALONG = np.concatenate([(np.arange(count) + size) / count for size, count in RINGS])
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


def follow_flow(before: Window, now: Window, state: np.ndarray, outline: np.ndarray) -> np.ndarray | None:
    """Return the state (D,) moved as most of the object has, or None. `outline` is its outline in `before`."""
    centre = outline.mean()
    points = centre + _SIZES * (outline[(_ALONG * len(outline)).astype(int)] - centre)
    points = points.view(float).reshape(-1, 2)
    starts = mapped(before.inverse, points).astype(np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, now.grey, starts, None, winSize=(8, 8), maxLevel=2, criteria=_STOP
    )
    found = found.ravel() > 0
    if found.sum() < QUORUM * len(points):
        return None
    tolerance = TOLERANCE * math.sqrt(abs(np.linalg.det(now.frame)))
    motion, agreed = cv2.estimateAffinePartial2D(
        points[found], mapped(now.frame, ends[found]), ransacReprojThreshold=tolerance, maxIters=50, refineIters=2
    )
    if motion is None or agreed.sum() < QUORUM * len(points):
        return None
    growth = math.hypot(motion[0, 0], motion[1, 0])
    if not 0.5 < growth < 2:
        return None
    moved = state.copy()
    moved[:2] = mapped(motion, state[:2])
    moved[2:4] += math.atan2(motion[1, 0], motion[0, 0]), math.log(growth)
    return moved
