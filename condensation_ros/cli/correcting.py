"""Keyframes laid over the pipeline's results: each restarts its target there, or says that it is absent."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core import Estimate, Picture, Status
from ..core.smoothing.continuity import Continuity
from ..media.keyframes import Keyframe
from ..media.masks import read_mask
from ..ros.pipeline import Pipeline
from ..ros.result import Result
from ..ros.settings import TargetSettings
from ..ros.targets import one_request


@dataclass(frozen=True, eq=False)
class Take:
    """One frame on its way to the outputs."""

    frame: int
    result: Result
    logged: int  # ns
    header: Any  # of its image message; None for a video
    stamp: float  # seconds, as its estimates have it
    time: float  # the tracker's, in seconds
    given: dict[int, Estimate | None] = field(default_factory=dict)  # by keyframed target: what the tracker had instead
    doubts: dict[int, float] = field(default_factory=dict)  # by target, from 0 to 1


class Corrector:
    """A keyframe for the next free id starts a new target, with the label, size and so on of `base`."""

    def __init__(self, pipeline: Pipeline, keyframes: Sequence[Keyframe], base: TargetSettings) -> None:
        self._pipeline = pipeline
        self._base = base.anonymous()
        self.unused = dict(enumerate(keyframes))  # by their order
        self._single: dict[int, list[int]] = defaultdict(list)  # the orders of those in each frame
        self._ranges: list[int] = []
        for order, each in self.unused.items():
            (self._single[each.frame] if each.until == each.frame else self._ranges).append(order)
        self._keyframes = keyframes
        self._continuities: dict[int, Continuity] = {}
        self._outlines: dict[int, np.ndarray] = {}  # each target as it was last given
        self._seen: dict[int, Estimate] = {}  # each target as it was last TRACKING

    def targets(self) -> list[int]:
        """Return the ids that the track will have. The first frame must have been tracked."""
        ids = sorted({*self._pipeline.tracker.ids, *(each.target_id for each in self._keyframes)})
        if skipped := [key for at, key in enumerate(ids) if key != at]:
            raise ValueError(f"a keyframe is for target {skipped[0]}, but ids count from 0 and none may be left out")
        return ids

    def apply(self, frame: int, result: Result, logged: int, header: Any) -> Take:
        time = self._pipeline.roster.feed.frames[-1].stamp
        if result.renumbered is not None:
            self._continuities, self._seen = {}, {}
        estimates = {each.target_id: self.restated(each) for each in result.estimates}
        self._seen |= {key: each for key, each in estimates.items() if each.status is Status.TRACKING}
        given = {}
        for key, keyframe in sorted(self._due(frame).items()):
            given[key] = estimates.get(key)
            try:
                if estimate := self._corrected(keyframe, result.picture, time, estimates.get(key)):
                    estimates[key] = dataclasses.replace(estimate, stamp=self._pipeline.stamp)
            except ValueError as error:
                raise ValueError(f"the keyframe for target {key} in frame {frame}: {error}") from None
        roster = self._pipeline.roster
        news: dict[str, Any] = {"labels": roster.labels, "selected": roster.selected}
        news |= {"hint": ""} if self._keyframes else {}
        result = dataclasses.replace(result, estimates=[estimates[key] for key in sorted(estimates)], **news)
        doubts = {key: 1 - each.confidence for key, each in estimates.items() if key not in given}
        return Take(frame, result, logged, header, self._pipeline.stamp, time, given, doubts)

    def restated(self, estimate: Estimate) -> Estimate:
        continuity = self._continuities.get(estimate.target_id)
        return continuity(estimate) if continuity else estimate

    def backward(self, key: int, take: Take, earlier: Iterator[tuple[Picture, float]]) -> Iterator[Estimate]:
        """Follow a target that was just given in `take` into earlier frames, each with its time."""
        forward = self._pipeline.tracker
        tracker = forward.blank()
        tracker.add_target(forward.target(key), take.result.picture, self._outlines[key], -take.time)
        for picture, time in earlier:
            yield self.restated(dataclasses.replace(tracker.update(picture, -time)[0], target_id=key))

    def _due(self, frame: int) -> dict[int, Keyframe]:
        ranges = [at for at in self._ranges if self._keyframes[at].frame <= frame <= self._keyframes[at].until]
        orders = sorted([*ranges, *self._single.get(frame, ())])
        for order in orders:
            self.unused.pop(order, None)
        return {self._keyframes[order].target_id: self._keyframes[order] for order in orders}

    def _corrected(self, keyframe: Keyframe, picture: Picture, time: float, had: Estimate | None) -> Estimate | None:
        pipeline, key = self._pipeline, keyframe.target_id
        if not keyframe.place or (keyframe.mask and not read_mask(keyframe.mask).any()):
            if not had:
                return None
            pipeline.tracker.search(key)
            return self.restated(self._estimate(key))
        request = one_request(
            dataclasses.replace(self._base, closed=had.closed if had else self._base.closed, **keyframe.place)
        )
        outline = request.outline([(picture, time)], pipeline.interpret)
        assert outline is not None
        self._outlines[key] = outline
        if had:
            pipeline.tracker.correct(key, picture, outline, time)
            self._continuities[key] = Continuity(self._estimate(key), self._seen.get(key, had))
        elif key != len(pipeline.tracker):
            raise ValueError(f"target {len(pipeline.tracker)} has not begun yet: number targets as they first appear")
        else:
            pipeline.roster.start(request, [(picture, time)], outline)
        self._seen[key] = self.restated(self._estimate(key))
        return self._seen[key]

    def _estimate(self, key: int) -> Estimate:
        estimate = self._pipeline.roster.estimate(key)
        assert estimate
        return estimate
