"""Keep a closed outline from crossing itself. Points are x + iy."""

from __future__ import annotations

from functools import lru_cache

import numpy as np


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
    count = len(points)
    ring = np.concatenate([points, points[:1]]) - points.sum() / count
    starts, ends, below = ring[:-1], ring[1:], ring.imag > 0
    if (ends * starts.conj()).imag.min() > 0 and np.count_nonzero(below[1:] != below[:-1]) == 2:
        return None  # Once round its centre, and never back.
    # Sides can cross only if their middles are within the longest side's length. All such pairs are one product.
    sides, middles = ends - starts, (starts + ends) * 0.5
    halves, ones = (middles * middles.conj()).real * -0.5, np.ones(count)
    terms = np.array([halves, middles.real, middles.imag, ones], np.float32)
    nearness = terms[:4].T.dot(terms[[3, 1, 2, 0]])
    near = nearness > np.float32(-0.5 * np.abs(sides).max() ** 2 + 1e-5 * halves.min())
    one, other = np.divmod((near & _later(count)).ravel().nonzero()[0], count)
    pairs = np.array([one, other])
    turned, away = sides.take(pairs).conj(), starts.take(pairs[::-1]) - starts.take(pairs)
    straddles = (turned * away).imag * (turned * (away + sides.take(pairs[::-1]))).imag < -1e-12
    crossed = (straddles[0] & straddles[1]).nonzero()[0]
    return (int(one[crossed[0]]), int(other[crossed[0]])) if len(crossed) else None


@lru_cache(maxsize=4)
def _later(count: int) -> np.ndarray:
    """Return (count, count): whether one side comes after another, and does not adjoin it."""
    later = np.triu(np.ones((count, count), bool), 2)
    later[0, -1] = False
    return later
