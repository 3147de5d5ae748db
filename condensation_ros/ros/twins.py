"""Telling that an object is already tracked. Outlines are (K, 2) pixels, and each function gives an id or None."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ..core import Config, Estimate, Picture, Status, Target, Tracker
from ..core.shape.geometry import area, distance_to_curve, outline_error

SAME = 0.6  # Overlap of areas. A click and a box on one object agree this well; a part and its whole do not.
NEAR = 4.0  # Pixels by which a click may miss an outline, and two open curves may differ.
GRID = 128  # Cells along the longer side, in which areas are compared.
LOOKS = 10  # Frames' worth of searching for a saved target among the tracked ones.


def under(point: Sequence[float], seen: Sequence[Estimate]) -> int | None:
    """Return the smallest target that a point is in or next to."""
    x, y = map(float, point)
    hit = [
        each
        for each in seen
        if distance_to_curve(np.array([[x, y]]), each.outline, each.closed)[0] <= NEAR
        or (each.closed and cv2.pointPolygonTest(each.outline.astype(np.float32), (x, y), False) > 0)
    ]
    return min(hit, key=lambda each: area(each.outline)).target_id if hit else None


def outlined(outline: np.ndarray, closed: bool, seen: Sequence[Estimate]) -> int | None:
    """Return the target that has nearly this outline."""
    scores = {
        each.target_id: _overlap(outline, each.outline) - SAME
        if closed
        else NEAR - outline_error(outline, each.outline, closed)
        for each in seen
        if each.closed == closed
    }
    return max(scores, key=scores.__getitem__) if scores and max(scores.values()) >= 0 else None


def taught_alike(saved: Target, targets: Mapping[int, Target]) -> int | None:
    """Return the target that a file was saved from, or that was loaded from it. It may be lost."""
    if not saved.views:
        return None
    view = saved.views[0]
    for key, target in targets.items():
        own = target.views[0]
        # Neighbours can share a crop, so the outline in it counts too.
        if np.array_equal(own.image, view.image) and outline_error(own.outline, view.outline, saved.closed) < 1:
            return key
    return None


def recognised(saved: Target, picture: Picture, config: Config, seen: Sequence[Estimate]) -> int | None:
    """Return the target on which a search for a saved one ends. The tracker itself passes over taken places."""
    if not seen:
        return None
    trial = Tracker(config)
    trial.add_target(saved)
    for look in range(LOOKS):
        (found,) = trial.update(picture, look / 30)
        if found.status is Status.TRACKING:
            return outlined(found.outline, found.closed, seen)
    return None


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    both = np.vstack([one, other])
    corner, cell = both.min(axis=0), np.ptp(both, axis=0).max() / (GRID - 1)
    a, b = (
        cv2.fillPoly(np.zeros((GRID, GRID), np.uint8), [np.round((each - corner) / cell).astype(np.int32)], 1)
        for each in (one, other)
    )
    return np.count_nonzero(a & b) / np.count_nonzero(a | b)
