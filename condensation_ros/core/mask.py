"""The pixels at which targets show."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from .depth_map import DepthMap
from .estimate import Estimate
from .picture import warped
from .shape.geometry import filled
from .status import Status

MOST = 255  # Labels that a byte holds.
HOLE = 11  # Pixels. A hole in the depth goes with most of what is known in a square this wide.


def label_image(estimates: Sequence[Estimate], size: tuple[int, int], depth: DepthMap | None = None) -> np.ndarray:
    """Return uint8 (height, width): 0, or the place in `estimates` of the TRACKING target that shows there, plus 1.

    With `depth`, what is before or behind a target is left out. Where two overlap, the nearer or else the surer shows.
    """
    labels = np.zeros(size[::-1], np.uint8)
    tracked = [(label, each) for label, each in enumerate(estimates[:MOST], 1) if each.status is Status.TRACKING]
    tracked.sort(key=lambda pair: (-pair[1].surface.middle if pair[1].surface else -np.inf, pair[1].confidence))
    for label, estimate in tracked:
        outline, region = estimate.outline, estimate.region
        corners = outline if region is None else warped(region[0].shape[::-1], region[1])[[0, -1], [0, -1]]
        low = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int)
        width, height = (np.minimum(np.ceil(corners.max(axis=0)) + 1, size).astype(int) - low).tolist()
        if min(width, height) < 1:
            continue
        if region is None:
            path = outline if estimate.closed else np.vstack([outline, outline[::-1]])
            shows = filled(path - low, (height, width)) > 0
        else:
            to_box = region[1][:2] - np.column_stack([np.zeros((2, 2)), low])
            shows = cv2.warpAffine(region[0], to_box, (width, height)) > 0.5
        if depth and estimate.surface:
            logs = depth.logs(warped((width, height), np.column_stack([np.eye(2), low])))
            own, unknown = estimate.surface.holds(logs), np.isnan(logs)
            sides = np.where(unknown, 0, 2 * own - 1).astype(np.float32)
            shows &= own | (unknown & (cv2.boxFilter(sides, -1, (HOLE, HOLE), normalize=False) >= 0))
        labels[low[1] : low[1] + height, low[0] : low[0] + width][shows] = label
    return labels
