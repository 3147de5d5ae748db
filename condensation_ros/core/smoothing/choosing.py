"""Which of the modes that the forward and the backward filter held was the target, in the light of all frames.

Each mode is one sample for the smoother. Its particles lie too close together for later frames to tell them apart.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimate import Estimate, Mode
from ..shape.geometry import as_complex
from ..status import Status
from .moment import Moment
from .revision import radius_of
from .two_pass import smoothed_weights

LONGEST_GAP = 5.0  # Seconds. Motion says nothing across more, and a longer gap is not filled in.
FAINTEST, SUREST = 0.1, 0.95  # Chances: a mode with less is no sample; none counts for more.
RIVAL = 0.9  # Of its mass: the chance that a mode other than the strongest shows the target.
BENEFIT = 1.0  # Log odds for any sample, as an outline in doubt is still better than a guess.
LASTING = 0.2  # Seconds for which a filter repeats one mistake, so that its frames count as one against motion.
JITTER, WANDER = 0.25, 1.0  # Radii by which a sample misses its prediction: at once, and more in each second.
HASTE = 0.3  # Likewise, as a share of the way that it was predicted to go.
COURSE = 1.5  # Seconds for which a velocity holds.
TAIL = 2.0  # Degrees of freedom of that miss: targets do dart.
LEAP = 3.0  # Times its usual miss, from which a filter in doubt may have changed to another object.
SAME = 1.1  # Radii within which two samples are on one object.


@dataclass(frozen=True, eq=False)
class Sample:
    moment: int
    filter: int  # 1 for the forward one, and 2 for the backward one
    estimate: Estimate
    mode: Mode
    chance: float  # by that pass alone

    @property
    def leads(self) -> bool:
        return self.mode is self.estimate.modes[0]


@dataclass(frozen=True, eq=False)
class Choice:
    samples: list[Sample]  # all on one object, the likeliest first
    chance: float  # that the path goes through them


def choose(moments: Sequence[Moment]) -> list[Choice | None]:
    """Return where the target was seen in each moment, if it was."""
    choices: list[Choice | None] = [None] * len(moments)
    cuts = sorted({0, len(moments) - 1, *(at for at, each in enumerate(moments) if each.given)})
    for first, last in list(itertools.pairwise(cuts)) or [(0, 0)]:
        if not (samples := [each for at in range(first, last + 1) for each in _samples(at, moments[at])]):
            continue
        pinned = [moments[at].given and samples[end].moment == at for at, end in ((first, 0), (last, -1))]
        period = (moments[last].time - moments[first].time) / max(last - first, 1)
        weights = _weights(samples, np.array([moments[each.moment].time for each in samples]), period, pinned)
        for at, group in itertools.groupby(zip(samples, weights.tolist()), lambda pair: pair[0].moment):
            choices[at] = _choice(sorted(group, key=lambda pair: -pair[1]))
    return choices


def _samples(at: int, moment: Moment) -> list[Sample]:
    found = [
        Sample(at, number, estimate, mode, RIVAL * mode.mass if rank else estimate.confidence)
        for number, estimate in enumerate((moment.forward, moment.backward), 1)
        if estimate
        for rank, mode in enumerate(estimate.modes[: 1 if moment.given else None])
    ]
    return [each for each in found if each.chance >= FAINTEST]


def _weights(samples: Sequence[Sample], times: np.ndarray, period: float, pinned: Sequence[bool]) -> np.ndarray:
    places = as_complex(np.array([each.mode.pose[:2] for each in samples]))
    velocities = as_complex(np.array([each.estimate.velocity[:2] * each.leads for each in samples]))
    radii = np.array([radius_of(each.mode.outline) for each in samples])
    chances = np.minimum([each.chance for each in samples], SUREST)
    moments, filters = np.array([(each.moment, each.filter * each.leads) for each in samples]).T
    claims = np.array([each.estimate.status is Status.TRACKING for each in samples])
    alone = filters.max() < 2
    power = max(LASTING / max(period, 1e-3), 1)

    def transition(old: slice, new: slice) -> np.ndarray:
        gaps = times[new] - times[old, None]
        way = (velocities[old, None] + velocities[new]) / 2 * gaps / (1 + gaps / COURSE)
        radius = (radii[old, None] + radii[new]) / 2
        spread = JITTER + WANDER * gaps + HASTE * np.abs(way) / radius
        misses = np.abs(places[new] - places[old, None] - way) / (radius * spread)
        vagueness = np.log((JITTER + WANDER * gaps) / (JITTER + WANDER * period))
        costs = power * ((TAIL / 2 + 1) * np.log1p(misses**2 / TAIL) + vagueness)
        # A filter has weighed its own steps with far better dynamics. They stand, unless another filter disputes them.
        own = alone & (moments[new] - moments[old, None] == 1) & (filters[new] * filters[old, None] > 0)
        return np.where(own & ((claims[new] & claims[old, None]) | (misses < LEAP)), 0, -costs)

    log_odds = np.log(chances / (1 - chances)) + BENEFIT
    return smoothed_weights(times, log_odds, transition, max(LONGEST_GAP, 2 * period), (pinned[0], pinned[1]))


def _choice(ranked: Sequence[tuple[Sample, float]]) -> Choice | None:
    best = ranked[0][0].mode
    reach = SAME * radius_of(best.outline)
    near = [pair for pair in ranked if math.dist(pair[0].mode.pose[:2], best.pose[:2]) < reach]
    chance = min(sum(weight for _, weight in near), 1.0)
    return Choice([sample for sample, _ in near], chance) if chance > 0.5 else None
