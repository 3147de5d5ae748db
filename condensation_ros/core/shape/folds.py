"""Keep a closed outline from crossing itself. Points are x + iy."""

from __future__ import annotations

import numpy as np

from .geometry import as_xy


def unfolded(points: np.ndarray) -> np.ndarray:
    """Return the same points (K,) with every crossing undone, by reversing the shorter way round between its sides.

    Each reversal shortens the outline, so this ends.
    """
    for _ in range(len(points)):
        if (crossing := _crossing(points)) is None:
            break
        between, points = _between(*crossing, len(points)), points.copy()
        points[between] = points[between[::-1]]
    return points


def without_loops(points: np.ndarray) -> np.ndarray:
    """Return as many points (K,), with those of each loop laid straight across its neck instead."""
    for _ in range(len(points) // 8):
        if (crossing := _crossing(points)) is None:
            break
        loop, points = _between(*crossing, len(points)), points.copy()
        points[loop] = np.linspace(points[loop[0] - 1], points[(loop[-1] + 1) % len(points)], len(loop) + 2)[1:-1]
    return points


def _between(first: int, last: int, count: int) -> np.ndarray:
    """Return the points on the shorter way round between two sides."""
    return (
        np.arange(first + 1, last + 1)
        if 2 * (last - first) <= count
        else np.arange(last + 1, first + 1 + count) % count
    )


def _crossing(points: np.ndarray) -> tuple[int, int] | None:
    """Return two sides that cross, if any do."""
    starts = points - points.mean()
    ends = np.concatenate([starts[1:], starts[:1]])
    turns = np.angle(ends * starts.conj())
    if turns.min() > 0 and turns.sum() < 7:  # Once round its centre, and never back.
        return None
    sides, middles = ends - starts, as_xy((starts + ends) / 2).astype(np.float32)
    # Sides can cross only if their middles are within the longest side's length. All such pairs are one product.
    halves = (middles * middles).sum(axis=1, keepdims=True) / 2
    nearness = np.hstack([middles, -halves, halves * 0 + 1]) @ np.hstack([middles, halves * 0 + 1, -halves]).T
    one, other = np.divmod(
        np.flatnonzero(nearness > -0.5 * np.abs(sides).max() ** 2 - 1e-5 * halves.max()), len(points)
    )
    one, other = one[one + 1 < other], other[one + 1 < other]

    def straddles(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (sides[a].conj() * (starts[b] - starts[a])).imag * (
            sides[a].conj() * (ends[b] - starts[a])
        ).imag < -1e-12

    crossed = np.flatnonzero(straddles(one, other) & straddles(other, one))
    return (int(one[crossed[0]]), int(other[crossed[0]])) if len(crossed) else None
