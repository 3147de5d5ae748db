"""Which of the objects that are followed is the target: a Markov chain over the modes, and "none of these".

Plain resampling lets all but one mode die within a few frames, as a sharp likelihood makes much of tiny differences.
So each mode keeps its own particles, and only their masses compete. A mode with next to no mass is a distractor:
it is followed so that it cannot be taken for the target later.

One object looks much the same from frame to frame, so its likeness to the target is not fresh evidence in each. It
counts once in the posterior, and passes only slowly into the masses that are carried forward.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

DRIFT, SWITCH = 0.01, 0.8  # A second: the rate at which a mode slips off its object, and more if that is unclear.
SWAP = 6.0  # A second: the rate at which two modes exchange objects while one hides the other.
ENTRY = 0.12  # A second: the rate at which a target that was none of them turns out to be one.
INDEPENDENT = 2.2  # Seconds after which an object's look is fresh evidence.
SUREST = 6.0  # No look is surer than these log odds.
# The model's own log odds are too sure of a newcomer, and too quick to doubt a plain view of what was once claimed.
# From labelled clips: their weight, that of clarity for each of those two, and a bias.
CALIBRATION, SLIGHTEST = (0.7, (2.35, 4.1), -2.4), 0.01


Floats = Sequence[float]  # One for each mode. There are too few for arrays to pay.


def carried(
    masses: Floats, likeness: Floats, clarity: Floats, touching: Mapping[tuple[int, int], float], interval: float
) -> list[float]:
    """Return the prior masses of modes `interval` seconds later. What they leave of 1 is "none of these".

    `likeness` is each one's log-likelihood ratio for being the target, `clarity` how plainly it shows, and `touching`
    how far pairs of them could be mixed up; both from 0 to 1.
    """
    kept = list(masses)
    swaps = {
        pair: -math.expm1(-SWAP * interval * (1 - min(clarity[at] for at in pair))) * far / 2
        for pair, far in touching.items()
    }
    most = max([1, *(sum(rate for pair, rate in swaps.items() if at in pair) for at in range(len(kept)))])
    for (one, other), rate in swaps.items():
        moved = rate / most * (masses[other] - masses[one])
        kept[one], kept[other] = kept[one] + moved, kept[other] - moved
    kept = [mass * math.exp(-interval * (DRIFT + SWITCH * (1 - clear))) for mass, clear in zip(kept, clarity)]
    entry = (1 - sum(kept)) * -math.expm1(-ENTRY * interval) / max(len(kept), 1)
    return posterior([mass + entry for mass in kept], [each * min(interval / INDEPENDENT, 1) for each in likeness])


def posterior(masses: Floats, likeness: Floats) -> list[float]:
    """Return prior masses after a log-likelihood ratio for each against "none of these"."""
    weighed = [mass * math.exp(each) for mass, each in zip(masses, likeness)]
    total = sum(weighed) + max(1 - sum(masses), 1e-6)
    return [each / total for each in weighed]


def calibrated(chance: float, clarity: float, claimed: bool) -> float:
    """Return how often a mode with this posterior, that shows so plainly and was once `claimed` or not, is right."""
    power, plainly, bias = CALIBRATION
    weight = (chance + 1e-9) ** power * math.exp(plainly[claimed] * clarity + bias)
    return weight / (weight + max(1 - chance, SLIGHTEST) ** power)
