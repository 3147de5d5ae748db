"""From the stamps that cameras and bags really give to a time that always moves forward.

A stamp that jumps, back or far ahead, is doubted: its frame is tracked as if it were the next one. The stamp after it
then tells whether that was a glitch, or whether time goes on from there. A zero among real stamps says nothing.
"""

from __future__ import annotations

import enum
from typing import Any

SECOND = 10**9  # Stamps are whole nanoseconds, so that an interval does not depend on the epoch.
MAX_GAP = 2 * SECOND  # No motion can be predicted across more, unless the camera is always this slow.
SLOWEST = 600 * SECOND  # Between the frames of a time-lapse camera.


class Tick(enum.Enum):
    IN_ORDER = enum.auto()
    REPEATED = enum.auto()
    DOUBTED = enum.auto()
    JUMPED = enum.auto()  # The doubted stamp was right, and time goes on from there.


class Clock:
    """The tracker's time, which is 0 at the first frame."""

    def __init__(self, first: int) -> None:
        self.interval = 0  # between the last two stamps that were in order; 0 until there are two
        self._time = 0
        self._offset = first  # stamp minus time
        self._last = first  # the last stamp that was believed
        self._leap = 0  # from the stamp before the doubted one to it
        self._doubted: int | None = None

    @property
    def time(self) -> float:
        return self._time / SECOND

    @property
    def stamp(self) -> float:
        """The newest frame's stamp in seconds, or what stands in for it."""
        return (self._time + self._offset) / SECOND

    def time_of(self, stamp: int) -> float:
        """Return the time of a recent stamp."""
        return self.time if stamp == self._last else (stamp - self._offset) / SECOND

    def advance(self, stamp: int, rate: float) -> Tick:
        """Take the next frame's stamp. `rate`, in Hz, is assumed where stamps say nothing."""
        nominal = round(SECOND / rate)
        if stamp in (0, self._last, self._doubted):
            self._time += nominal
            return Tick.REPEATED
        if 0 < stamp - self._last <= max(MAX_GAP, 5 * self.interval):
            return self._follow(self._last, stamp, nominal, Tick.IN_ORDER)
        # A camera that is always slow shows it by a second leap like the first.
        if self._doubted is not None and 0 < stamp - self._doubted <= max(MAX_GAP, 5 * self.interval, 5 * self._leap):
            self._offset = self._doubted - self._time
            return self._follow(self._doubted, stamp, nominal, Tick.JUMPED)
        self._leap = min(stamp - (self._last if self._doubted is None else self._doubted), SLOWEST)
        self._doubted = stamp
        # Half a step, so that the next true stamp is still ahead.
        self._time += max(1, min(self.interval or nominal, nominal) // 2)
        return Tick.DOUBTED

    def _follow(self, previous: int, stamp: int, nominal: int, tick: Tick) -> Tick:
        self.interval = stamp - previous
        self._last, self._doubted = stamp, None
        due = stamp - self._offset
        # Guessed steps may have run ahead of the stamps; short ones let the stamps catch up.
        self._time = due if due > self._time else self._time + max(1, min(self.interval // 2, nominal))
        return tick


def nanoseconds(stamp: Any) -> int:
    """Read a builtin_interfaces/Time."""
    return stamp.sec * SECOND + stamp.nanosec
