"""Quadratic B-splines, always evaluated at the same POINTS places, so that a curve is a matrix product."""

from __future__ import annotations

import numpy as np

from .geometry import arc_lengths, as_complex, resample, signed_area

POINTS = 256
MAX_SPANS, SHORTEST_SPAN = 80, 5.0  # Spans of fewer pixels would follow a mask's staircase.
CORNER_ANGLE = 0.6  # Radians. A mask's staircase turns less than this over a span.
_DENSE = 4 * POINTS


def places(count: int, closed: bool) -> np.ndarray:
    """Return evenly spaced parameters from 0 to 1."""
    return np.linspace(0, 1, count, endpoint=not closed)


def basis(at: np.ndarray, spans: int, closed: bool) -> np.ndarray:
    """Return the weight of each control point (len(at), C) at parameters from 0 to 1."""
    centres = np.arange(spans) if closed else np.arange(spans + 2) - 0.5
    away = np.abs(_between(at[:, None], centres / spans, closed)) * spans
    return np.where(away < 0.5, 0.75 - away**2, np.maximum(1.5 - away, 0) ** 2 / 2)


def fit_template(outline: np.ndarray, closed: bool) -> np.ndarray:
    """Return POINTS points, as x + iy, on the spline nearest to a polygon (K, 2). A closed one runs clockwise.

    The spline has a double knot at each of the polygon's corners, and one of the points lies there.
    """
    if closed and signed_area(outline) < 0:
        outline = np.roll(outline[::-1], 1, axis=0)
    along = arc_lengths(outline, closed)[1]
    spans = int(np.clip(along[-1] / SHORTEST_SPAN, 8, MAX_SPANS))
    dense = as_complex(resample(outline, _DENSE, closed))
    corners = _corners(dense, _DENSE // spans, closed)
    # A corner is at one of the polygon's own vertices.
    corners = np.unique(along[np.abs(along / along[-1] - corners[:, None]).argmin(axis=1)] / along[-1])

    def design(at: np.ndarray) -> np.ndarray:
        kinks = np.maximum(1 - np.abs(_between(at[:, None], corners, closed)) * spans * 0.7, 0) ** 2
        return np.hstack([basis(at, spans, closed), kinks])

    weights = design(places(_DENSE, closed))
    controls = np.linalg.solve(weights.T @ weights + 1e-9 * np.eye(weights.shape[1]), weights.T @ dense)
    at = places(POINTS, closed)
    at[np.abs(_between(at, corners[:, None], closed)).argmin(axis=1)] = corners
    return design(at) @ controls


def rings(*layout: tuple[float, int]) -> tuple[np.ndarray, np.ndarray]:
    """Lay points on copies of an outline, each of a size and a count. Return each point's size and its index."""
    sizes = np.concatenate([np.full(count, size) for size, count in layout])
    # Staggered by their sizes, so that the copies' points do not line up.
    along = np.concatenate([(np.arange(count) + size / 2) / count for size, count in layout])
    return sizes, (along * POINTS).astype(int)


def neighbours(index: np.ndarray, step: int, closed: bool, count: int = POINTS) -> np.ndarray:
    """Return the indices `step` further along a curve."""
    return (index + step) % count if closed else np.clip(index + step, 0, count - 1)


def _between(a: np.ndarray, b: np.ndarray, closed: bool) -> np.ndarray:
    return (a - b + 0.5) % 1 - 0.5 if closed else a - b


def _corners(dense: np.ndarray, span: int, closed: bool) -> np.ndarray:
    """Return the parameters at which a curve turns sharply, and more than anywhere else within a span."""
    index = np.arange(len(dense))
    ahead, behind = (dense[neighbours(index, step, closed, len(dense))] for step in (span, -span))
    turns = np.abs(np.angle((ahead - dense) * (dense - behind).conj() + 1e-12))
    nearby = turns[neighbours(index[:, None] + np.arange(-span, span + 1), 0, closed, len(dense))]
    return places(len(dense), closed)[(nearby.argmax(axis=1) == span) & (turns > CORNER_ANGLE)]
