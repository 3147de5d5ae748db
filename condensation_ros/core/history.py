"""Recent frames, each with where every track then was. Detections and clicks refer to frames that are past."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from .estimate import Estimate
from .picture import Picture
from .shape.extents import extent_of

MAX_FRAMES, MAX_PIXELS = 600, 160_000_000  # 480 MB of BGR, or 19 frames of 3840x2160.
SAME_STAMP = 1e-4  # Seconds. Stamps pass through floating point on their way here.


@dataclass(eq=False)
class KeptFrame:
    picture: Picture
    stamp: float
    extents: dict[int, np.ndarray] = field(default_factory=dict)  # By id: left, top, right, bottom.


class History(deque[KeptFrame]):
    """The oldest frame comes first."""

    def keep(self, frame: KeptFrame, seconds: float) -> None:
        """Append a frame, and drop those that are older by more than this, or that do not fit."""
        if self and self[-1].picture.size != frame.picture.size:
            self.clear()
        self.append(frame)
        room = min(max(MAX_PIXELS // math.prod(frame.picture.size), 1), MAX_FRAMES)
        while len(self) > room or frame.stamp - self[0].stamp > seconds + SAME_STAMP:
            self.popleft()

    def nearest(self, stamp: float) -> int:
        """Return which frame has a stamp. Where that frame was skipped, its nearest neighbour stands in."""
        if not self:
            raise ValueError("no frame has arrived yet")
        age, kept = self[-1].stamp - stamp, self[-1].stamp - self[0].stamp
        if not age >= -SAME_STAMP:
            raise ValueError(f"its stamp is {-age:.3f} s after the newest frame's")
        if age > kept + SAME_STAMP:
            raise ValueError(f"its stamp is {age:.3f} s before the newest frame's, and only {kept:.3f} s are kept")
        return int(np.argmin([abs(frame.stamp - stamp) for frame in self]))

    def place(self, key: int, index: int) -> np.ndarray:
        """Return a track's extent in a frame. Frames that it ran through to catch up have no record of it."""
        known = [frame for frame in self if key in frame.extents]
        stamps, sides = [frame.stamp for frame in known], np.array([frame.extents[key] for frame in known]).T
        return np.array([np.interp(self[index].stamp, stamps, side) for side in sides])

    def outline_at(self, estimate: Estimate, stamp: float) -> np.ndarray:
        """Return a track's newest outline, moved and stretched to where the track was at a recent stamp."""
        key = estimate.target_id
        if not self or stamp >= self[-1].stamp or key not in self[-1].extents:
            return estimate.outline
        now, then = extent_of(estimate.outline), self.place(key, self.nearest(stamp))
        return then[:2] + (estimate.outline - now[:2]) * (then[2:] - then[:2]) / (now[2:] - now[:2])
