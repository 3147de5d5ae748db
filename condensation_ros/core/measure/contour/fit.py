"""Bring a mode to a fraction of a pixel, and solve for what particles do not sample: perspective and bends.

Fresh normals are read at the mode. Each votes for the best place near the outline, and regularised least squares
moves the outline toward the votes. This is repeated with a narrowing idea of near, so that clutter drops out.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ...shape.space import TILTS, Shape
from .cues import Reading

REACH = 8  # Samples.
WIDTHS = (3.0, 1.5, 1.0)  # Samples: how far a vote may be from the outline, round by round.
VOTE_ERROR = 0.7  # Samples, for a perfect score.
TILT_SIZE, TILT_CHANGE = 0.07, 0.02  # Radii: the usual tilt, and its usual change in a frame.
BEND_SIZE, BEND_CHANGE = 0.01, 0.004  # Likewise, for a rigid object's bends.
NO_BEND = 1e-5  # In its place for a flat object.


@dataclass(frozen=True, eq=False)
class Fit:
    state: np.ndarray  # (D,)
    shape: Shape
    precision: np.ndarray  # (D, D) of the state
    offsets: np.ndarray  # (M,) samples: where the outline crosses the lines that were read


def refine(
    reading: Reading, shape: Shape, start: np.ndarray, prior: np.ndarray, spread: np.ndarray, deform: bool
) -> Fit:
    """Return the fit nearest to the state `start`, given a `prior` state and its standard deviations, all (D,).

    The reading is of one outline, near `start`.
    """
    lines, size = reading.lines, len(start)
    heights, places = _peaks(reading.combined[0])
    along = lines.normals[0] / lines.spacing
    moves = shape.jacobian(start, along, deform)
    offsets = ((shape.coefficients(start) @ shape.probes - lines.points[0]) * along.conj()).real
    stiffness = 0.5 / spread**2
    pull = stiffness * (prior - start)
    if deform:
        to_rest, to_last = _stiffness(len(shape.solved), shape.space.is_learned, shape.space.flat)
        stiffness, pull = (
            np.concatenate([stiffness, to_rest + to_last]),
            np.concatenate([pull, -to_rest * shape.solved]),
        )
    stiffness, places = np.diag(stiffness), places - offsets.astype(np.float32)[:, None]
    rows, shifts = np.arange(0, places.size, places.shape[1]), np.zeros(len(offsets))
    for width in WIDTHS:
        away = places - shifts.astype(np.float32)[:, None]
        votes = heights * np.exp(np.maximum(away * away * (-0.5 / width**2), -20))
        best = votes.argmax(axis=1) + rows
        weighted = moves * (votes.take(best) / VOTE_ERROR) ** 2
        precision = weighted @ moves.T + stiffness
        force = weighted @ places.take(best) + pull
        change = cv2.solve(precision, force[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]
        shifts = change @ moves
    shape = shape.deformed(shape.solved + change[size:]) if deform else shape
    return Fit(start + change[:size], shape, precision[:size, :size], offsets + shifts)


@cache
def _stiffness(count: int, is_learned: bool, flat: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the precisions that hold the tilt and the bends to none, and to their last values."""
    bend = (NO_BEND, BEND_CHANGE) if flat else (BEND_SIZE, BEND_CHANGE)
    usual = np.array([(BEND_SIZE if is_learned else TILT_SIZE, TILT_CHANGE)] * TILTS + [bend] * (count - TILTS))
    return tuple(usual.T**-2.0)


def _peaks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the height of each local maximum in scores (M, places), or 0, and its place to a fraction of a sample."""
    before, middle, after = scores[:, :-2].copy(), scores[:, 1:-1].copy(), scores[:, 2:].copy()
    is_peak = (middle >= before) & (middle > after)
    places = np.arange(1 - scores.shape[1] // 2, scores.shape[1] // 2, dtype=np.float32)
    return middle * is_peak, places + is_peak * (after - before) / (2 * np.abs(2 * middle - before - after) + 1e-6)
