"""The frames of a track that are most worth a keyframe."""

from __future__ import annotations

from dataclasses import dataclass

DOUBTFUL = 0.25  # A frame with less doubt is left alone.
PAUSE = 5  # Frames with less that end a stretch.
LISTED = 5


@dataclass
class Stretch:
    target: int
    first: int
    last: int
    total: float = 0.0  # of its frames' doubts
    moment: float = 0.0

    @property
    def middle(self) -> int:
        """A keyframe here, at the centre of the doubt, mends the most."""
        return round(self.moment / self.total)


class Doubts:
    """Gathers doubtful frames into stretches, and keeps the gravest."""

    def __init__(self) -> None:
        self._open: dict[int, Stretch] = {}
        self._ended: list[Stretch] = []

    def add(self, frame: int, target: int, doubt: float, keyframe: bool) -> None:
        stretch = self._open.get(target)
        if stretch and (keyframe or frame - stretch.last > PAUSE):
            self._ended = _gravest([*self._ended, self._open.pop(target)])
        if doubt >= DOUBTFUL and not keyframe:
            stretch = self._open.setdefault(target, Stretch(target, frame, frame))
            stretch.last, stretch.total, stretch.moment = frame, stretch.total + doubt, stretch.moment + doubt * frame

    def gravest(self) -> list[Stretch]:
        return _gravest([*self._ended, *self._open.values()])


def _gravest(stretches: list[Stretch]) -> list[Stretch]:
    return sorted(stretches, key=lambda each: -each.total)[:LISTED]
