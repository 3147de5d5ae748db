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


@dataclass(frozen=True, eq=False)
class Fit:
    state: np.ndarray  # (D,)
    shape: Shape
    precision: np.ndarray  # (D, D) of the state
    offsets: np.ndarray  # (M,) samples: where the outline crosses the lines that were read


def refine(reading: Reading, shape: Shape, start: np.ndarray, prior: np.ndarray, spread: np.ndarray, free: int) -> Fit:
    """Return the fit nearest to the state `start`, given a `prior` state and its standard deviations, all (D,).

    The reading is of the outline at `start`. The first `free` of the shape's tilt and bends are solved for too.
    """
    lines, size = reading.lines, len(start)
    heights, places = peaks(reading.combined[0])
    moves = shape.jacobian(start, lines.normals[0] * (1 / lines.spacing), free)
    to_rest, to_both = _stiffness(size, free, shape.space.is_learned)
    firmness, stiffness = 0.5 / (spread * spread), to_both.copy()
    stiffness.ravel()[: size * (size + free + 1) : size + free + 1] = firmness
    pull = np.concatenate([firmness * (prior - start), -to_rest * shape.solved[:free]])
    rows, shifts = np.arange(0, places.size, places.shape[1]), np.zeros(len(places))
    for width in WIDTHS:
        away = places - shifts.astype(np.float32).repeat(places.shape[1]).reshape(places.shape)
        votes = heights - away * away * width**-2
        best = votes.argmax(axis=1) + rows
        weighted = moves * np.exp(votes.take(best).astype(float))
        precision, force = weighted.dot(moves.T) + stiffness, weighted.dot(places.take(best)) + pull
        change = cv2.solve(precision, force[:, None], flags=cv2.DECOMP_CHOLESKY)[1].ravel()
        shifts = change.dot(moves)
    shape = shape.deformed(shape.solved[:free] + change[size:]) if free else shape
    return Fit(start + change[:size], shape, precision[:size, :size], shifts)


@cache
def _stiffness(size: int, free: int, is_learned: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the precisions (free,) that hold the tilt and the bends to none; and a matrix for a whole fit, which
    holds them to their last values too."""
    usual = [(BEND_SIZE if is_learned else TILT_SIZE, TILT_CHANGE)] * TILTS + [(BEND_SIZE, BEND_CHANGE)] * free
    to_rest, to_last = np.array(usual)[:free].T ** -2.0
    return to_rest, np.diag(np.r_[np.zeros(size), to_rest + to_last])


def peaks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log weight of each local maximum in scores (M, places), and its place to a fraction of a sample."""
    (inner, places), flat = _grid(*scores.shape), scores.ravel()
    padded = np.concatenate([flat[:1], flat, flat[:1]])
    rise, fall = flat - padded[:-2], flat - padded[2:]
    is_peak = ((rise >= 0) & (fall > 0) & inner).astype(np.float32)
    heights = 2 * np.log(flat * is_peak * (1 / VOTE_ERROR) + 1e-15)
    places = places + is_peak * (rise - fall) / (2 * np.abs(rise + fall) + 1e-6)
    return heights.reshape(scores.shape), places.reshape(scores.shape)


@cache
def _grid(count: int, places: int) -> tuple[np.ndarray, np.ndarray]:
    """Return which places of all lines in a row are not at a line's end, and their samples from mid-line."""
    offsets = np.tile(np.arange(places, dtype=np.float32) - places // 2, count)
    return np.abs(offsets) < places // 2, offsets
