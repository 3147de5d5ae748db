"""What the smoother keeps of one target in one frame."""

from __future__ import annotations

from dataclasses import dataclass

from ..estimate import Estimate
from .blending import Span


@dataclass(eq=False)
class Moment:
    time: float  # seconds, always rising
    forward: Estimate | None  # None before the target's first keyframe
    given: bool = False  # It is a keyframe, so `forward` is certain: TRACKING, or LOST if the target is absent.
    backward: Estimate | None = None  # from the next keyframe
    span: Span | None = None  # the keyframes on either side, if it has a backward estimate

    @property
    def passes(self) -> list[Estimate]:
        return [each for each in (self.forward, self.backward) if each]
