"""Propose where the target has gone, from sparse optical flow within it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from .belief import Sighting
from .shape.geometry import as_xy
from .shape.spline import rings
from .window import Window, mapped

RINGS = ((0.95, 16), (0.7, 12), (0.35, 8))  # Copies of the outline, by their size and their number of points.
TOLERANCE = 0.8  # Window pixels within which a point agrees with the others.
QUORUM = 0.3  # Share of the points that must agree. The rest may be on an occluder, or seen through a ring.
_SIZES, _ALONG = rings(*RINGS)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


def follow_flow(before: Sighting, now: Window) -> np.ndarray | None:
    """Return the state (D,) of a sighting, moved as most of the object has since, or None."""
    state, shape = before.belief.state, before.belief.shape
    centre = shape.body.mean()
    body = as_xy(centre + _SIZES * (shape.body[_ALONG] - centre))
    points, starts = mapped(shape.frame(state), body), mapped(before.source, body).astype(np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.window.grey, now.grey, starts, None, winSize=(8, 8), maxLevel=2, criteria=_STOP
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
