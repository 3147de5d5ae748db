"""Stiffness follows the evidence: a target is rigid while a stiff spline explains its outline, and soft otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from .belief import Belief
from .geometry import as_xy
from .observer import Observation, Observer
from .picture import Picture
from .region import Region

RIGID, RIGID_AGAIN = 0.42, 0.5  # Contour evidence. Rigid objects give over 0.5, and animals under 0.4 within frames.
RIGIDITY_RATE = 0.3
RETRY = 5  # Frames between two tries of the rigid shape on a soft target.
YOUNG = 20  # Frames. A target that was rigid for longer is more probably hidden than soft,
DISTINCT, YOUNG_DISTINCT = 0.6, 0.2  # so its colours must stand out by more from those round it,
INTACT, YOUNG_INTACT = 0.8, 0.5  # and a larger share of that contrast must still be there.


class Softness:
    def __init__(self, observer: Observer) -> None:
        self._observer, self._appearance = observer, observer.appearance
        self._shape = self._appearance.taught.belief.shape  # The last rigid one.
        self._rigidity = 1.0
        self._frames = 0

    @property
    def rigid(self) -> bool:
        return self._rigidity > RIGID

    def review(
        self,
        before: Belief,
        found: Observation,
        picture: Picture,
        lately_seen: bool,
        look: Callable[[Belief], Observation],
    ) -> Observation:
        """Return the leader's observation, or one of the other kind. `look` observes anew from another belief."""
        self._frames += 1
        if found.measured.region:
            return self._stiffened(found, picture) if self._frames % RETRY == 0 else found
        first = self._frames == 1
        self._rigidity += (found.evidence.outline - self._rigidity) * (1 if first else RIGIDITY_RATE)
        distinct = YOUNG_DISTINCT if self._frames < YOUNG else DISTINCT
        if self.rigid or not lately_seen or not self._appearance.palette or self._appearance.usual_contrast < distinct:
            return found
        self._shape = before.shape
        return look(replace(before, region=self._appearance.region)) if first else self._softened(found, picture)

    def _softened(self, found: Observation, picture: Picture) -> Observation:
        appearance, belief = self._appearance, found.measured
        assert appearance.palette
        region = Region.within(picture, as_xy(belief.shape.outline(belief.state)), belief.shape.frame(belief.state))
        contrast = region.contrast(appearance.palette)
        if contrast < (YOUNG_INTACT if self._frames < YOUNG else INTACT) * appearance.usual_contrast:
            return found
        evidence = replace(found.evidence, outline=contrast, reading=None)
        measured, confidence = replace(belief, region=region, precision=None), appearance.confidence(evidence)
        return replace(found, measured=measured, evidence=evidence, confidence=confidence, surprise=math.inf)

    def _stiffened(self, found: Observation, picture: Picture) -> Observation:
        belief = found.measured
        rigid = self._observer.verify(replace(belief, shape=self._shape, region=None), belief.state, picture)
        if rigid.evidence.outline < RIGID_AGAIN:
            return found
        self._rigidity, size = rigid.evidence.outline, len(belief.state)
        rigid.measured.value[size:] = belief.value[size:]
        return rigid
