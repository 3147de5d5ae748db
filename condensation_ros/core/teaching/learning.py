"""Learn how an object's outline varies and moves, from recorded outlines.

The outlines are matched point for point and aligned, which gives each a pose. Principal components of what the
pose leaves unexplained give the shape model. The series of poses and shape coordinates gives the motion model.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..shape.geometry import as_complex, as_xy, centroid, checked_outline
from ..shape.matching import align, match
from ..target import ShapeModel, Target
from .motion import learn_motion

POINTS = 128  # On a learned outline: enough for five fingers.
VARIANCE = 0.98  # The share of shape variance to keep.
MAX_MODES = 16  # Each one is a dimension for the particles to search.
MAX_OUTLINES = 20_000  # Over ten minutes at 30 Hz; matching takes about 30 KB for each.
NOISE_FLOOR = 0.15  # Pixels, RMS. A mode that moves the outline less than this is rounding, not shape.


@dataclass(frozen=True, eq=False)
class Recording:
    """One object's outlines through time."""

    stamps: np.ndarray  # (T,) seconds
    outlines: Sequence[np.ndarray]  # each (K, 2) pixels; K, the first point and the winding may differ


@dataclass(frozen=True, eq=False)
class Learned:
    """A target with its models, and how well they fit."""

    target: Target
    shares: np.ndarray  # (Q,) each mode's share of the shape variance
    residual: float  # pixels, RMS: how far the outlines' points are from the model's nearest shapes


def learn(
    recordings: Sequence[Recording],
    closed: bool = True,
    variance: float = VARIANCE,
    max_modes: int = MAX_MODES,
    motion: bool = True,
) -> Learned:
    """Learn shape, and motion unless told not to. A `variance` of 1 spans every outline, as key frames ask."""
    if not 0 < variance <= 1:
        raise ValueError(f"the variance to keep must be above 0 and at most 1, not {variance}")
    if max_modes < 0:
        raise ValueError(f"the number of modes cannot be negative, as {max_modes} is")
    count = sum(len(recording.outlines) for recording in recordings)
    if not 2 <= count <= MAX_OUTLINES:
        raise ValueError(f"learning takes from 2 to {MAX_OUTLINES} outlines, not {count}")
    points = match([checked_outline(each, closed) for one in recordings for each in one.outlines], POINTS, closed)
    shape, states, shares, residual = _learn_shape(points, closed, variance, max_modes)
    if not motion and not len(shares):
        raise ValueError("the outlines all have the same shape, so there is no variation to learn")
    runs = []
    for recording, run in zip(recordings, np.split(states, np.cumsum([len(one.outlines) for one in recordings]))):
        run[:, 2] = np.unwrap(run[:, 2])
        runs.append((np.asarray(recording.stamps, float), run))
    model = learn_motion(runs) if motion else None
    return Learned(Target(as_xy(points[0]), closed, shape=shape, motion=model), shares, residual)


def _learn_shape(
    points: np.ndarray, closed: bool, variance: float, max_modes: int
) -> tuple[ShapeModel, np.ndarray, np.ndarray, float]:
    """Return the model of matched outlines (T, K), their states (T, 4 + Q), the modes' shares and the residual."""
    mean, centres, turns = align(points)
    changes = as_xy((points - centres[:, None]) / turns[:, None] - mean).reshape(len(points), -1)
    spreads, directions = np.linalg.eigh(changes.T @ changes / (len(points) - 1))
    spreads, directions = np.maximum(spreads[::-1], 0), directions[:, ::-1].T
    shares = spreads / max(spreads.sum(), 1e-12)
    wanted = (np.cumsum(shares) - shares < variance) & (spreads / len(mean) > NOISE_FLOOR**2)
    kept = min(int(wanted.sum()), max_modes)
    deviations, directions = np.sqrt(spreads[:kept]), directions[:kept]
    residual = float(np.sqrt(spreads[kept:].sum() / len(mean)))
    middle = as_complex(centroid(as_xy(mean), closed))
    poses = np.column_stack([as_xy(centres + turns * middle), np.angle(turns), np.log(np.abs(turns))])
    shape = ShapeModel(as_xy(mean - middle), (directions * deviations[:, None]).reshape(kept, len(mean), 2))
    return shape, np.hstack([poses, changes @ directions.T / deviations]), shares[:kept], residual
