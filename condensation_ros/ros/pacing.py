"""How often to draw pictures, so that they do not hold up the states."""

from __future__ import annotations

import statistics
from collections import deque

FITS = 0.5  # Of the time between frames. A picture that costs less is done before the next frame comes.
SHARE = 0.1  # Of all time, for dearer pictures. Each delays the next frames, and its viewer takes as long again.
PERIODS = 30  # The shortest of so many is the camera's own. The others may span frames that drawing made us skip.


class Pacing:
    """Call `next_frame` for every frame, and `spent` after each that was drawn. Times are in seconds."""

    def __init__(self) -> None:
        self._periods: deque[float] = deque(maxlen=PERIODS)
        self._costs = deque([0.0] * 3, maxlen=3)  # Their median passes over one slow picture.
        self._rested = 0.0

    @property
    def due(self) -> bool:
        cost = statistics.median(self._costs)
        return cost <= FITS * min(self._periods) or cost <= SHARE * self._rested

    def next_frame(self, period: float) -> None:
        self._periods.append(period)
        self._rested += period

    def spent(self, cost: float) -> None:
        self._costs.append(cost)
        self._rested = 0.0
