"""Bring a mode to a fraction of a pixel, and solve for what particles do not sample: perspective and bends.

Fresh normals are read at the mode. Each votes for the best place near the outline, and regularised least squares
moves the outline toward the votes. This is repeated with a narrowing idea of near, so that clutter drops out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .cues.contour import ContourCues
from .cues.lines import Lines
from .picture import Picture
from .shape import TILTS, Shape

REACH = 8  # Samples.
WIDTHS = (3.0, 2.0, 1.3)  # Samples: how far a vote may be from the outline, round by round.
VOTE_ERROR = 0.7  # Samples, for a perfect score.
TILT_SIZE, TILT_CHANGE = 0.15, 0.02  # Radii: the usual tilt, and its usual change in a frame.
BEND_SIZE, BEND_CHANGE = 0.01, 0.004  # Likewise, for a rigid object's bends.
_PLACES = np.arange(-REACH + 1, REACH, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Fit:
    state: np.ndarray  # (D,)
    shape: Shape
    precision: np.ndarray  # (D, D) of the state


def refine(
    picture: Picture,
    cues: ContourCues,
    spacing: float,
    start: np.ndarray,
    prior: Fit,
    give: float,
) -> Fit:
    """Return the fit nearest to the state `start`. `give` is 0 for no deformation, and 1 for a rigid object's."""
    shape, size = prior.shape, len(start)
    points, normals = shape.normals(start[None])
    lines = Lines(picture, points, normals, spacing, REACH)
    heights, places = _peaks(cues.combined(cues.scores(lines), lines)[0])
    rows = (shape.jacobian(start, give > 0) * (normals[0].conj()[:, None] / spacing)).real
    stiffness, pull = np.zeros((rows.shape[1],) * 2), np.zeros(rows.shape[1])
    stiffness[:size, :size], pull[:size] = prior.precision, prior.precision @ (prior.state - start)
    if give:
        is_tilt = np.arange(len(shape.solved)) < TILTS
        to_rest = np.where(is_tilt, TILT_SIZE**-2, (give * BEND_SIZE) ** -2)
        to_last = np.where(is_tilt, TILT_CHANGE**-2, (give * BEND_CHANGE) ** -2)
        stiffness[size:, size:], pull[size:] = np.diag(to_rest + to_last), -to_rest * shape.solved
    change, each = np.zeros(len(pull)), np.arange(len(rows))
    for width in WIDTHS:
        votes = heights * np.exp(np.maximum(((places - (rows @ change)[:, None]) / width) ** 2 / -2, -20))
        best = votes.argmax(axis=1)
        weighted = rows.T * (votes[each, best] / VOTE_ERROR) ** 2
        precision = weighted @ rows + stiffness
        change = np.linalg.solve(precision, weighted @ places[each, best] + pull)
    shape = shape.deformed(shape.solved + change[size:]) if give else shape
    return Fit(start + change[:size], shape, precision[:size, :size])


def _peaks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the height of each local maximum in scores (M, places), or 0, and its place to a fraction of a sample."""
    before, middle, after = scores[:, :-2], scores[:, 1:-1], scores[:, 2:]
    is_peak = (middle >= before) & (middle > after)
    return middle * is_peak, _PLACES + is_peak * (after - before) / (2 * np.abs(2 * middle - before - after) + 1e-6)
