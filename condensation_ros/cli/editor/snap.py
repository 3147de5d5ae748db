"""Moves a polygon that was drawn by hand onto the image's edges, keeping its corners."""

from __future__ import annotations

import itertools

import numpy as np

from ...core.picture import ArrayPicture, read
from ...core.shape.geometry import as_complex, as_xy

ALONG = np.linspace(0.1, 0.9, 24)  # Where a side is read. Nearer its ends, the next side's edge would interfere.
STEPS = 16  # Offsets tried each way, at each end of a side and at its middle.
MIN_CONTRAST = 6.0  # Grey levels. A side with no stronger edge in reach stays as drawn.
STRAIGHT = 0.97  # A straight side is preferred to a bowed one unless it scores less than this share of it.


def snapped(image: np.ndarray, corners: np.ndarray, closed: bool, reach: float) -> np.ndarray:
    """Return the (M, 2) outline near (K, 2) corners. Each side may shift, tilt and bow by `reach` pixels."""
    points = as_complex(corners)
    starts, ends = (points, np.roll(points, -1)) if closed else (points[:-1], points[1:])
    normals = 1j * (ends - starts) / np.abs(ends - starts)
    picture = ArrayPicture(image)
    first, last, bow = np.array([_fit_side(picture, *side, reach) for side in zip(starts, ends, normals)]).T

    # A corner goes where its two sides meet. Where they are nearly parallel, it moves only across them.
    before = np.roll(np.arange(len(points)), 1) if closed else np.maximum(np.arange(len(points)) - 1, 0)
    after = np.minimum(np.arange(len(points)), len(normals) - 1)
    across = as_xy(np.column_stack([normals[before], normals[after]]))
    offsets = np.column_stack([last[before], first[after]])
    if not closed:
        offsets[0], offsets[-1] = first[0], last[-1]
    points = points + as_complex((np.linalg.pinv(across, 0.3) @ offsets[..., None])[..., 0])

    shares = np.linspace(0, 1, 8, endpoint=False)
    spans = (np.roll(points, -1) - points)[: len(normals)]
    sides = points[: len(normals), None] + np.outer(spans, shares) + np.outer(normals * bow, 4 * shares * (1 - shares))
    return as_xy(sides.ravel() if closed else np.append(sides, points[-1]))


def _fit_side(picture: ArrayPicture, start: complex, end: complex, normal: complex, reach: float) -> np.ndarray:
    """Return the offsets along `normal` of a side's start and end, and its bow, that give the strongest edge."""
    offsets = np.linspace(-2 * reach, 2 * reach, 4 * STEPS + 1)
    places = (start + (end - start) * ALONG)[:, None] + normal * offsets
    # Two widths together peak at the middle of both a sharp edge and a blurred one.
    steps = sum(
        read(picture, places + gap * normal) / 2 - read(picture, places - gap * normal) / 2 for gap in (0.5, 1.5)
    )
    contrast = np.linalg.norm(steps, axis=2) / np.sqrt(3)
    span = range(-STEPS, STEPS + 1)
    choices = np.array(list(itertools.product(span, span, span[::2])))
    paths = np.rint(choices @ np.array([1 - ALONG, ALONG, 4 * ALONG * (1 - ALONG)])).astype(int) + 2 * STEPS
    scores = contrast[np.arange(len(ALONG)), paths].mean(axis=1)
    scores[choices[:, 2] != 0] *= STRAIGHT
    return choices[scores.argmax()] * reach / STEPS if scores.max() > MIN_CONTRAST else np.zeros(3)
