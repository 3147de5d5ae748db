"""Which of the objects that are followed is the target: a Markov chain over the modes, and "none of these".

Plain resampling lets all but one mode die within a few frames, as a sharp likelihood makes much of tiny differences.
So each mode keeps its own particles, and only their masses compete. A mode with next to no mass is a distractor:
it is followed so that it cannot be taken for the target later.

One object looks much the same from frame to frame, so its likeness to the target is not fresh evidence in each. It
counts once in the posterior, and passes only slowly into the masses that are carried forward.
"""

from __future__ import annotations

import math

import numpy as np

DRIFT, SWITCH = 0.01, 0.8  # A second: the rate at which a mode slips off its object, and more if that is unclear.
SWAP = 6.0  # A second: the rate at which two modes exchange objects while one hides the other.
ENTRY = 0.12  # A second: the rate at which a target that was none of them turns out to be one.
INDEPENDENT = 2.2  # Seconds after which an object's look is fresh evidence.
SUREST = 6.0  # No look is surer than these log odds.
# The model's own log odds are too sure. A logistic fit on labelled clips gave weights for them, for clarity, and a bias.
CALIBRATION, SLIGHTEST = (0.7, 2.4, -1.25), 0.01


def carried(
    masses: np.ndarray, likeness: np.ndarray, clarity: np.ndarray, touching: np.ndarray, interval: float
) -> np.ndarray:
    """Return the prior masses (K,) of modes `interval` seconds later. What they leave of 1 is "none of these".

    `likeness` (K,) is each one's log-likelihood ratio for being the target, `clarity` (K,) how plainly it shows, and
    `touching` (K, K) how far two of them could be mixed up; both from 0 to 1.
    """
    if touching.any():
        swaps = touching * -np.expm1(-SWAP * interval * (1 - np.minimum(clarity, clarity[:, None]))) / 2
        swaps /= max(swaps.sum(axis=1).max(), 1)
        masses = masses + swaps @ masses - swaps.sum(axis=1) * masses
    masses = masses * np.exp(-interval * (DRIFT + SWITCH * (1 - clarity)))
    masses = masses + (1 - masses.sum()) * -np.expm1(-ENTRY * interval) / max(len(masses), 1)
    return posterior(masses, likeness * min(interval / INDEPENDENT, 1))


def posterior(masses: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """Return prior masses (K,) after a log-likelihood ratio (K,) for each against "none of these"."""
    weighed = masses * np.exp(likeness)
    return weighed / (weighed.sum() + max(1 - masses.sum(), 1e-6))


def calibrated(chance: float, clarity: float) -> float:
    """Return how often a mode with this posterior, that shows so plainly, really is the target."""
    power, plainly, bias = CALIBRATION
    weight = (chance + 1e-9) ** power * math.exp(plainly * clarity + bias)
    return weight / (weight + max(1 - chance, SLIGHTEST) ** power)
