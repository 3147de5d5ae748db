"""Isard and Blake's two-pass smoother (ECCV 1998): weighted samples are weighed again by what came after them.

The samples of each frame stay where they are. The forward pass finds how well each follows from the earlier ones, and
the backward pass how well it leads to the later ones. A target may be unseen in a frame, so here a sample may follow
one that is several frames older, and a frame's weights may sum to less than 1.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

Transition = Callable[[slice, slice], np.ndarray]  # Log densities (earlier, later) between two runs of samples.


def smoothed_weights(
    times: np.ndarray, log_odds: np.ndarray, transition: Transition, reach: float, pinned: tuple[bool, bool]
) -> np.ndarray:
    """Return the chance (N,) that the target's path goes through each sample.

    `times` (N,) rise, and are equal within a frame. `log_odds` (N,) weigh each sample against an unseen target. Samples
    over `reach` seconds apart say nothing of each other. If an end is `pinned`, the path goes through its frame.
    """
    starts = np.flatnonzero(np.diff(times, prepend=-np.inf))
    frames = [slice(*each) for each in zip(starts, [*starts[1:], len(times)])]
    oldest = times.searchsorted(times[starts] - reach)
    forward, totals, links = np.zeros(len(times)), np.full(len(times) + 1, -np.inf), []
    for now, first in zip(frames, oldest):
        links.append(transition(slice(first, now.start), now))
        begun = -np.inf if pinned[0] and now.start else 0.0
        arriving = _sum(forward[first : now.start, None] + links[-1], np.logaddexp(totals[first], begun))
        forward[now] = log_odds[now] + arriving
        totals[now.stop] = _sum(forward[now], totals[now.start])
    backward = np.full(len(times), -np.inf if pinned[1] else 0.0)
    backward[frames[-1]] = 0
    beyond = np.full(len(times) + 1, -np.inf)  # By sample: what is open to all before it, as it is out of their reach.
    onward = -np.inf
    for now, first, link in zip(frames[::-1], oldest[::-1], links[::-1]):
        onward = np.logaddexp(onward, beyond[now.stop])
        backward[now] = np.logaddexp(backward[now], onward)
        leaving = log_odds[now] + backward[now]
        backward[first : now.start] = _sum((link + leaving).T, backward[first : now.start])
        beyond[first] = _sum(leaving, beyond[first])
    total = _sum(forward[frames[-1]], -np.inf) if pinned[1] else np.logaddexp(totals[-1], -np.inf if pinned[0] else 0)
    return np.exp(forward + backward - total)


def _sum(logs: np.ndarray, more: np.ndarray | float) -> np.ndarray:
    """Add along the first axis, and then `more`, all as logarithms."""
    return np.logaddexp(np.logaddexp.reduce(logs, axis=0, initial=-np.inf), more)
