"""Upright bounding boxes, as left, top, right and bottom in pixels."""

from __future__ import annotations

import numpy as np


def extent_of(outline: np.ndarray) -> np.ndarray:
    """Return the extent (4,) of an outline (K, 2), which includes its last pixels."""
    axes = outline.T.copy()  # NumPy is ten times as quick along rows.
    return np.concatenate([axes.min(axis=1), axes.max(axis=1) + 1])


def overlap_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the intersection over union of extents (..., 4) with one extent."""
    shared = np.maximum(np.minimum(a[..., 2:], b[2:]) - np.maximum(a[..., :2], b[:2]), 0).prod(axis=-1)
    return shared / ((a[..., 2:] - a[..., :2]).prod(axis=-1) + (b[2:] - b[:2]).prod() - shared)
