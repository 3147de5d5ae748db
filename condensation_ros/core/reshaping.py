"""A solid's silhouette changes slowly as the view turns, in ways that no flat shape can. The body follows that.

Only a clear step in colour just beside the outline draws it, a fraction of a sample at a time, so an occluder
sweeps by too fast to be followed. Where nothing draws it, the body returns to its taught form.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from .cues.contour import Reading
from .shape import Shape
from .spline import POINTS

REACH = 3.2  # Samples from the outline within which a step draws it.
CLEAR = 0.35  # The colour cue's score for a clear step.
PULL = 0.3  # Share of the misfit made good in a frame,
FASTEST = 1.0  # up to this many samples.
RETURN = 0.003  # Share of the way back to the taught form in a frame.
EVENING = 0.1  # Share of its roughness that the change loses in a frame.
WIDTH = 0.7  # Of one normal's influence, in gaps between normals.


def reshaped(
    shape: Shape, taught: Shape, state: np.ndarray, reading: Reading, offsets: np.ndarray, pace: float
) -> Shape:
    """Return the shape `pace` frames on. In this state it crossed the reading's lines at `offsets` (M,) samples."""
    colour, space = reading.cue("colour"), shape.space
    away = np.arange(colour.shape[1]) - (offsets + reading.lines.reach)[:, None]
    near = (colour + reading.combined[0]) * np.exp(away * away * (-0.5 / REACH**2))
    best = near.argmax(axis=1) + np.arange(0, colour.size, colour.shape[1])
    misfit = away.take(best) * (colour.take(best) > CLEAR)
    moves = (min(PULL * pace, 1) * misfit).clip(-FASTEST * pace, FASTEST * pace)
    moves = _spread(len(colour), space.closed) @ moves * (reading.lines.spacing / math.exp(state[3]))
    change = shape.rest - taught.rest + shape.across / shape.radius * moves
    change += min(EVENING * pace, 1) * ((change[space.ahead] + change[space.behind]) / 2 - change)
    return space.shape(taught.rest + (1 - RETURN * pace) * change, shape.solved)


@cache
def _spread(count: int, closed: bool) -> np.ndarray:
    """Return the (POINTS, M) matrix that spreads a value on each normal smoothly along the outline."""
    apart = np.arange(POINTS)[:, None] * count / POINTS - np.arange(count) - 0.5
    weights = np.exp(-0.5 * (((apart + count / 2) % count - count / 2 if closed else apart) / WIDTH) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)
