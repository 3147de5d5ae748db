"""A solid's silhouette changes slowly as the view turns, in ways that no flat shape can. The body follows that.

A clear step in colour just beside the outline draws it, a fraction of a sample at a time, so an occluder sweeps by
too fast to be followed. A part that is stranded, as when a dark object behind a dark target drew it off, seeks its
edge on longer normals. Where nothing draws it, the body returns to its taught form. While most of it has that form, no
part is drawn in from an edge there: a silhouette that shrinks leaves none, so the step is of something within a rim.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ...shape.folds import without_loops
from ...shape.space import Shape
from ...shape.spline import POINTS
from .cues import Crossing, Reading
from .edges import Edges

REACH = 3.2  # Samples from the outline within which a step draws it.
CLEAR = 0.35  # The colour cue's score for a clear step.
PULL = 0.3  # Share of the misfit made good in a frame,
FASTEST = 1.0  # up to this many samples.
RETURN = 0.003  # Share of the way back to the taught form in a frame.
HANDOVER = 0.05  # Share of the change's affine part that goes to the pose in a frame.
EVENING = 0.1  # Share of its roughness that the change loses in a frame.
WIDTH = 0.7  # Of one normal's influence, in gaps between normals.
BARE, CERTAIN = 0.3, 0.68  # A normal that scores under the first goes to any place that scores over the second.
HELD, STRAYED = 0.6, 2.0  # One that scores less, and is more samples from the taught form, goes back toward it,
LIKELY, GAIN = 0.4, 0.1  # to a place with this score, and this much more than its own,
OVERSHOOT = 1.5  # up to this many times as far as the taught form.
STRAIN, RELAXATIONS = 0.7, 6  # The change in a side, as a share of it, from which it gives way; in so many rounds.
SLACK = 1.0  # Samples. A nearer step is the fit's to make good, which is finer.
EDGE = 0.5  # The edge cue's score, for a plain one.
UNCHANGED = 0.8  # With this share of the outline at its taught form, that form is still the body's.
FEWEST = 4  # Fewer stranded normals are not worth the longer lines.


def reshaped(
    shape: Shape, state: np.ndarray, taught: Shape, crossing: Crossing, pace: float, read_far: Callable[[], Reading]
) -> Shape:
    """Return a shape `pace` frames on, given how it crossed the lines that it was fitted to.

    `read_far` reads longer lines, with their middles on the outline.
    """
    space = shape.space
    change, normals = shape.rest - taught.rest, crossing.lines.spacing * shape.normals(state)[1]
    # A sample along each normal, in the body's coordinates. A foreshortened body is stretched many times over.
    outward = shape.in_body(state, normals)
    homeward = -(shape.in_image(state, change.take(space.probes)) / normals).real
    misfits = _stranded(_misfits(crossing), homeward, crossing, read_far)
    if np.mean(np.abs(homeward) < STRAYED) > UNCHANGED:
        misfits[(misfits < np.minimum(homeward - STRAYED, 0)) & (homeward > -1) & _on_edge(homeward, crossing)] = 0
    moves = outward * np.minimum(np.maximum(min(PULL * pace, 1) * misfits, -FASTEST * pace), FASTEST * pace)
    change += _spread(space.probes.tobytes(), space.closed).dot(moves.view(float).reshape(-1, 2)).view(complex)[:, 0]
    change += min(EVENING * pace, 1) * ((change[space.ahead] + change[space.behind]) * 0.5 - change)
    tangents = taught.rest[space.ahead] - taught.rest[space.behind]
    for _ in range(RELAXATIONS):  # Where it is squeezed toward a fold, or drawn into a spike, it gives way.
        strain = np.abs(change[space.ahead] - change[space.behind]) / (np.abs(tangents) + 1e-9)
        if strain.max() < STRAIN:
            break
        change += (
            (strain[space.ahead] + strain + strain[space.behind] > 3 * STRAIN)
            * 0.5
            * ((change[space.ahead] + change[space.behind]) / 2 - change)
        )
    # What the pose could do is handed back to it. The two would otherwise drift apart, each undoing the other.
    change -= min(HANDOVER * pace, 1) * space.poses.dot(change.dot(space.poses.conj()))
    rest = taught.rest + (1 - RETURN * pace) * change
    # In a loop, inside and outside change places, so every step would draw it further out.
    return space.shape(without_loops(rest) if space.closed else rest, shape.solved)


def _misfits(crossing: Crossing) -> np.ndarray:
    """Return the samples (M,) from the outline to a clear step in colour beside it; 0 where there is none."""
    reading, away = crossing.reading, crossing.away()
    colour = reading.scores[reading.names.index("colour"), 0]
    near = (colour + reading.combined[0]) * np.exp((away * away).astype(np.float32) * (-0.5 / REACH**2))
    best = near.argmax(axis=1) + np.arange(0, colour.size, colour.shape[1])
    clear = (colour.take(best) > CLEAR) & crossing.lines.visible[0]
    return away.take(best) * (clear & (np.abs(away.take(best)) > SLACK))


def _on_edge(offsets: np.ndarray, crossing: Crossing) -> np.ndarray:
    """Tell where there is an edge some samples (M,) from the outline, on a normal and the two beside it."""
    edges = (Edges().score(crossing.lines) * (np.abs(crossing.away() - offsets[:, None]) < REACH / 2)).max(axis=1)
    return np.convolve(edges, np.ones(3), "same") > 3 * EDGE


def _stranded(
    misfits: np.ndarray, homeward: np.ndarray, crossing: Crossing, read_far: Callable[[], Reading]
) -> np.ndarray:
    """Return the misfits, with those of stranded normals sought anew. `homeward` (M,) samples is the taught form."""
    support = crossing.support
    bare, strayed = (support < BARE) & crossing.lines.visible[0], (support < HELD) & (np.abs(homeward) > STRAYED)
    if np.count_nonzero(bare | strayed) < FEWEST:
        return misfits
    far = read_far()
    scores, away = far.combined[0], np.arange(-far.lines.reach, far.lines.reach + 1)
    along = away * np.sign(homeward)[:, None]
    returning = strayed[:, None] & (along > 1) & (along < OVERSHOOT * np.abs(homeward)[:, None] + REACH)
    better = scores > np.maximum(support + GAIN, LIKELY)[:, None]
    scores = scores * ((returning & better) | (bare[:, None] & (scores > CERTAIN)))
    return np.where(scores.any(axis=1), away[scores.argmax(axis=1)], misfits)


@lru_cache(maxsize=128)
def _spread(indices: bytes, closed: bool) -> np.ndarray:
    """Return the (POINTS, M) matrix that spreads a value on each normal smoothly along the outline."""
    count = len(probes := np.frombuffer(indices, np.intp))
    apart = np.subtract.outer(np.arange(POINTS), probes) * count / POINTS
    weights = np.exp(-0.5 * (((apart + count / 2) % count - count / 2 if closed else apart) / WIDTH) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)
