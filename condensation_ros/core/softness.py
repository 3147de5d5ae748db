"""Stiffness follows the evidence: a target is rigid while a stiff spline explains its outline, and soft otherwise.

The evidence is the fit of the better half of the normals. An occluder spoils some of a rigid outline's normals and
leaves the rest exact; a body that bends spoils them all.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .appearance import Evidence
from .belief import Belief
from .cues.contour import at_outline
from .observer import Observation, Observer
from .picture import Picture
from .shape.geometry import as_xy, distance_to_curve

# One that has long been rigid is more probably hidden than soft, so each limit moves from one value to the other.
AGEING = 15.0  # Frames.
PROVEN = 30  # Frames. One that was rigid for so long keeps its age, though its outline grows faint.
FAINT_AGE = 5  # A faint outline never proves a target rigid, so it gets no older than this.
FIT = (0.82, 0.6)  # Below this fit a target is soft,
GLIMPSE = (-0.2, 0.25)  # if its outline still has this much confidence,
DISTINCT = (0.2, 0.6)  # its colours usually have this much contrast,
INTACT = (0.45, 0.7)  # and this share of that is there now.
FAILING = 0.6  # With less confidence the rigid shape is failing, however well a part of it fits.
SHARP = 0.5  # A target whose contour evidence is usually above this is then hidden or blurred instead.
WEAK = 0.44  # Contour evidence. With more, a target is rigid whatever its fit.
AGAIN = 0.08  # How far above the limit the rigid shape must fit, for a soft target to be rigid again.
AS_BEFORE = 0.7  # Or this confidence in it, for one that has long been rigid.
EXACT, MOST = 0.015, 0.6  # Radii, and share of the outline. A body that bends misses by more within five frames.
RATE = 0.3  # At which both follow a frame's.
RETRY = 5  # Frames between two tries of the rigid shape.


class Softness:
    def __init__(self, observer: Observer) -> None:
        self._observer, self._appearance = observer, observer.appearance
        self._shape = self._appearance.taught.belief.shape  # The last rigid one.
        self._fit = self._strength = 1.0
        self._bends = False  # It was soft while young, so a later spell of rigidity proves nothing.
        self._frames, self._age = 0, 0.0  # in all, and while rigid

    @property
    def is_proven(self) -> bool:
        """Whether the target has long been rigid."""
        return self._age > PROVEN

    def _limit(self, limits: tuple[float, float]) -> float:
        young, old = limits
        return old + (young - old) * math.exp(-self._age / AGEING)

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
            self._bends |= self._age < AGEING
            return self._stiffened(found, picture) if self._frames % RETRY == 0 else found
        if not lately_seen or (before.shape.space.is_learned and self.is_proven):
            return found
        first = self._frames == 1
        ageing = self.is_proven or (self._appearance.crisp and not self._bends)
        self._age = min(self._age + 1, math.inf if ageing else FAINT_AGE)
        self._strength += (found.evidence.outline - self._strength) * (1 if first else RATE)
        if found.evidence.outline > WEAK:
            self._fit += (FIT[0] - self._fit) * (1 if first else RATE)
            return found
        self._fit += (_fit(found.evidence) - self._fit) * (1 if first else RATE)
        failing = found.confidence < FAILING and (self._bends or self._appearance.usual_contour < SHARP)
        fits = (self._fit > self._limit(FIT) or self._strength > WEAK) and not failing
        if fits or found.confidence < self._limit(GLIMPSE):
            return found
        if self._appearance.usual_contrast < self._limit(DISTINCT):
            return found
        self._shape = before.shape
        return look(replace(before, region=self._appearance.region)) if first else self._softened(found, picture)

    def _softened(self, found: Observation, picture: Picture) -> Observation:
        appearance, belief = self._appearance, found.measured
        assert appearance.palette
        region = belief.enclosed(picture)
        contrast = region.contrast(appearance.palette.votes)
        if contrast < self._limit(INTACT) * appearance.usual_contrast:
            return found
        evidence = replace(found.evidence, outline=contrast, reading=None)
        measured, confidence = replace(belief, region=region, precision=None), appearance.confidence(evidence)
        return replace(found, measured=measured, evidence=evidence, confidence=confidence, surprise=math.inf)

    def _stiffened(self, found: Observation, picture: Picture) -> Observation:
        belief = found.measured
        rigid = self._observer.verify(replace(belief, shape=self._shape, region=None), picture)
        fit, as_before = _fit(rigid.evidence), self.is_proven and rigid.confidence >= AS_BEFORE
        if _agrees(rigid.measured, belief):
            fit = 1.0
        elif fit < self._limit(FIT) + AGAIN and not as_before:
            return found
        self._fit, self._strength, size = fit, rigid.evidence.outline, len(belief.state)
        rigid.measured.value[size:] = belief.value[size:]
        return rigid


def _agrees(rigid: Belief, soft: Belief) -> bool:
    """Tell whether most of a rigid outline lies just where the pixels put a soft one."""
    assert soft.region
    misses = distance_to_curve(as_xy(rigid.shape.normals(rigid.state)[0][::2]), soft.region.outline)
    return bool(np.mean(misses < EXACT * rigid.shape.size(rigid.state)) >= MOST)


def _fit(evidence: Evidence) -> float:
    assert evidence.reading and evidence.offsets is not None
    matches = np.sort(at_outline(evidence.reading.cue("profile"), evidence.offsets))
    return float(matches[len(matches) // 2 :].mean())
