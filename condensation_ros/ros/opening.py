"""Knowing a recording's beginning when it comes round again.

Stamps alone cannot tell a looping bag from a clock that was set or a camera that restarted. In a loop, the very same
pixels come back with the very same stamps.
"""

from __future__ import annotations

from .decoding import Frame

KEPT = 15  # Frames. A player's subscribers often miss the first few of a lap.


class Opening:
    """The first frame, in which the first outlines lie, and the checksums of those that followed it."""

    def __init__(self, frame: Frame, stamp: int) -> None:
        self.frame, self.stamp = frame, stamp
        self._checksums = {stamp: frame.checksum()}
        self._previous = self._latest = stamp
        self._returning = False

    def comes_again(self, frame: Frame, stamp: int) -> bool:
        """Take each later frame, and tell whether a new lap has begun."""
        previous, self._previous = self._previous, stamp
        if stamp > self._latest:
            self._latest, self._returning = stamp, False
            if len(self._checksums) < KEPT:
                self._checksums[stamp] = frame.checksum()
            return False
        if stamp == previous:
            return False
        seen = stamp in self._checksums and self._checksums[stamp] == frame.checksum()
        # Any frame but the first may just have been sent twice, so it takes the next one to be sure.
        if seen and (stamp == self.stamp or (self._returning and previous < stamp < self._latest)):
            self._latest, self._returning = stamp, False
            return True
        self._returning = True
        return False
