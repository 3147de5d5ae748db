"""One target's frames, held until enough of the future is known to improve on them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..estimate import Estimate
from ..picture import Picture
from ..shape.geometry import region_overlap
from ..status import CLAIMED, Status
from .blending import KeyLook, Span, blended
from .bridging import Timed, bridged
from .choosing import LONGEST_GAP, Choice, choose
from .moment import Moment
from .revision import pose_of, radius_of, redrawn, revised

EXACT = 0.05  # Radii of error in position under which an outline lies on the object's edges.
PROVED = 0.9  # Overlap with a keyframe or with the other pass, from which an exact outline is left as it is.
VOUCHED = 0.65  # Confidence from which later frames can settle a doubt. With less, the target is often hidden.


class Smoother:
    def __init__(self) -> None:
        self._held: list[Moment] = []
        self._anchor: list[Moment] = []  # The last seen frame that was released, from which the path must go on.
        self._key: KeyLook | None = None

    def add(self, time: float, estimate: Estimate | None, absent: bool = False) -> None:
        """Take the forward filter's estimate, or None if the target has not begun. `time` is seconds, and rises."""
        self._held.append(Moment(time, estimate and revised(estimate), absent))

    def add_keyframe(
        self, time: float, picture: Picture, given: Estimate, arrived: Estimate | None, backward: Iterable[Estimate]
    ) -> None:
        """Take a `given` outline, in a frame where the forward filter had `arrived` at another.

        `backward` are a filter's estimates from there into the earlier frames. As many are taken as are of use.
        """
        look, reached, returned = KeyLook(picture, given.outline, time), [], 0.0
        for moment, estimate in zip(reversed(self._held), backward):
            if moment.given:
                returned = _agreement(estimate, moment.forward)
                break
            moment.backward = revised(estimate, velocity=-estimate.velocity)
            reached.append(moment)
        span = Span(self._key, look, (_agreement(arrived, given), returned))
        for moment in reached:
            moment.span = span
        # A keyframe does not say how fast the target goes.
        agreed = arrived if arrived and _agreement(arrived, given) > 0.5 else given
        self._held.append(Moment(time, revised(given, velocity=agreed.velocity), given=True))
        self._key = look

    def release(self, count: int) -> Sequence[Callable[[Picture], tuple[Estimate | None, float]]]:
        """Settle the oldest frames. For each, return a function from its image to its estimate and doubt (0 to 1)."""
        moments, skipped = self._anchor + self._held, len(self._anchor)
        choices = choose(moments)
        seen = _claimed(
            [_seen(moment, choice) if choice else None for moment, choice in zip(moments, choices)], choices
        )
        filled = _filled(moments, seen)
        self._held, settled = self._held[count:], []
        for at in range(skipped, skipped + count):
            moment, estimate = moments[at], seen[at]
            if estimate and estimate.status is not Status.LOST:
                self._anchor = [Moment(moment.time, replace(estimate, confidence=1.0), given=True)]
            elif moment.given:
                self._anchor = []
            choice = None if at in filled else choices[at]
            settled.append(partial(_finished, filled.get(at) or estimate or _unseen(moment), moment, choice))
        return settled


def _finished(
    estimate: Estimate | None, moment: Moment, choice: Choice | None, picture: Picture
) -> tuple[Estimate | None, float]:
    if moment.given or not estimate:
        return estimate, 0.0
    agreement = _agreement(moment.forward, moment.backward)
    doubt = 1 - estimate.confidence * (agreement if len(moment.passes) == 2 else 1)
    return _outlined(estimate, moment, choice, agreement, picture) if choice else estimate, doubt


def _agreement(a: Estimate | None, b: Estimate | None) -> float:
    if not (a and b) or Status.LOST in (a.status, b.status):
        return 0.0
    return region_overlap(a.outline, b.outline)


def _is_exact(estimate: Estimate) -> bool:
    return math.sqrt(estimate.covariance[0, 0]) < EXACT * radius_of(estimate.outline)


def _seen(moment: Moment, choice: Choice) -> Estimate:
    """Return the best of the chosen samples. Of two passes, that is the one that has had less time to drift."""
    leaders = [each.estimate for each in choice.samples if each.leads]
    if not leaders:
        rival = choice.samples[0]
        doubtful = {"status": Status.COASTING, "confidence": rival.chance, "velocity": np.zeros(4)}
        spread = radius_of(rival.mode.outline) * np.array([0.25, 0.25, 0, 0]) + (0, 0, 0.2, 0.1 * rival.mode.pose[3])
        return redrawn(rival.estimate, rival.mode.outline, rival.mode.pose, covariance=np.diag(spread**2), **doubtful)
    if len(leaders) == 1 or not (moment.span and moment.forward and moment.backward):
        return leaders[0]
    late = moment.span.progress(moment.time)
    drifts = moment.span.drifts(moment.time)
    ranks = [
        (each.status is not Status.TRACKING, not _is_exact(each), drift) for each, drift in zip(moment.passes, drifts)
    ]
    best = moment.passes[ranks.index(min(ranks))]
    theta = (1 - late) * moment.forward.pose[2] + late * moment.backward.pose[2]
    pose = best.pose if _is_exact(best) else np.r_[best.pose[:2], theta, best.pose[3]]
    return redrawn(best, best.outline, pose, confidence=max(each.confidence for each in leaders))


def _claimed(seen: list[Estimate | None], choices: list[Choice | None]) -> list[Estimate | None]:
    """An object that was in doubt was the target, if it was followed without a break from one claim to the next."""
    claimed = list(seen)
    for _, group in itertools.groupby(range(len(seen)), lambda at: seen[at] is None):
        run = [(at, each, choice) for at in group if (each := seen[at]) and (choice := choices[at])]
        sure = [at for at, each, _ in run if each.status is Status.TRACKING]
        for at, each, choice in run:
            if each.status is not Status.TRACKING:
                vouched = sure and sure[0] < at < sure[-1] and each.confidence > VOUCHED and choice.chance > CLAIMED
                status = Status.TRACKING if vouched else Status.COASTING
                if vouched or each.status is not Status.LOST or (sure and at < sure[-1]):
                    claimed[at] = replace(each, status=status, confidence=CLAIMED if vouched else each.confidence)
    return claimed


def _filled(moments: list[Moment], seen: list[Estimate | None]) -> dict[int, Estimate]:
    """Bridge each gap that is short enough, and in which no keyframe says that the target is absent."""
    places = [at for at, each in enumerate(seen) if each and each.status is not Status.LOST]
    timed: list[Timed] = [(moments[at].time, each) for at in places if (each := seen[at])]
    filled: dict[int, Estimate] = {}
    for count, (last, following) in enumerate(itertools.pairwise(places), 1):
        gap = range(last + 1, following)
        short = moments[following].time - moments[last].time <= LONGEST_GAP
        if gap and short and not any(moments[at].given for at in gap):
            filled |= zip(gap, bridged(timed[:count], timed[count:], [moments[at].time for at in gap]))
    return filled


def _outlined(estimate: Estimate, moment: Moment, choice: Choice, agreement: float, picture: Picture) -> Estimate:
    """Trace a loose outline again, between keyframes."""
    if not (moment.span and estimate.closed):
        return estimate
    outlines = {each.filter - 1: each.mode.outline for each in choice.samples if each.leads}
    proof = max(*moment.span.arrivals, agreement)
    if not outlines or (_is_exact(estimate) and proof > PROVED):
        return estimate
    outline = blended(picture, outlines, moment.span, moment.time)
    pose = pose_of(outline, estimate.pose[2], estimate.template)
    moved = pose - estimate.pose  # The filter's own outline may yet have been the right one.
    return redrawn(estimate, outline, pose, covariance=estimate.covariance + np.outer(moved, moved))


def _unseen(moment: Moment) -> Estimate | None:
    """What a filter claimed there has turned out not to be the target."""
    estimate = next(iter(moment.passes), None)
    if estimate and estimate.status is Status.TRACKING:
        return replace(estimate, status=Status.COASTING, confidence=min(estimate.confidence, 0.5))
    return estimate
