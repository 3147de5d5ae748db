"""Is this the kind of thing that was taught? A network knows it turned or relit, but not from another of its kind."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

# Rounded from a fit on labelled walkers and boxes.
WEIGHT, UNRELATED = 7.0, 0.35  # Log odds for a likeness of 1 more; the likeness that says nothing.
VOUCHED = 2.0  # It lifts no look above these log odds, as a stranger of the same kind is just as like.

Description: TypeAlias = np.ndarray | None  # None where the network had no say.


def described(features: np.ndarray, bands: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, as one unit vector, the sum in each band of the features (K, C) of a body's weighted points (K,)."""
    pooled = (((np.unique(bands)[:, None] == bands) * weights).astype(np.float32) @ features).ravel()
    return pooled / (np.linalg.norm(pooled) + np.float32(1e-6))


def revised(odds: float, seen: Description, taught: Description, others: Iterable[Description]) -> float:
    """Return the log odds that a look is the target's, given its description, the taught one, and other objects'."""
    if seen is None or taught is None:
        return odds
    gain = WEIGHT * float(seen @ taught - max([UNRELATED, *(seen @ each for each in others if each is not None)]))
    return min(odds + gain, max(odds, VOUCHED))
