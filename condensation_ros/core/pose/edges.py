"""Where the image's edges lie along a flat target's outline, to a small fraction of a pixel.

The tracked outline is a smooth curve through what was taught. A pose is fitted to the edges themselves.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import Picture, read
from ..shape.geometry import as_complex, as_xy, resample

MOST = 400  # Normals. Up to that, there is one for each pixel of the outline.
STEP, REACH = 0.5, 6  # Pixels between samples on a normal; samples from the outline within which its edge is sought.
BLUR = 4  # Samples on either side of an edge over which it rises.
NEARNESS = 2.0  # Pixels from the outline at which an edge counts for 0.6 of its strength.
FAINT, PLAIN = 3.0, 12.0  # Grey levels a pixel: less is no edge; and an edge this steep counts half.


def edges_along(picture: Picture, outline: np.ndarray, closed: bool) -> np.ndarray:
    """Return (n, 3): x and y of the edge on each of an outline's (K, 2) normals, and its weight, 0 if there is none."""
    length = cv2.arcLength(outline.astype(np.float32), closed)
    points = as_complex(resample(outline, int(min(max(length, 64), MOST)), closed))
    tangents = np.roll(points, -1) - np.roll(points, 1) if closed else np.gradient(points)
    normals = 1j * tangents / (np.abs(tangents) + 1e-12)
    offsets = STEP * np.arange(-REACH - BLUR - 1, REACH + BLUR + 2)
    colours = read(picture, points[:, None] + normals[:, None] * offsets).astype(np.float32)
    slopes, offsets = (colours[:, 2:] - colours[:, :-2]) / (2 * STEP), offsets[1:-1]
    strengths = np.sqrt(np.einsum("nkc,nkc->nk", slopes, slopes) / 3)
    peaks = strengths * (strengths >= cv2.dilate(strengths, np.ones((1, 3), np.uint8)))
    peaks = (peaks * np.exp(-0.5 * (offsets / NEARNESS) ** 2))[:, BLUR:-BLUR]
    each, best = np.arange(len(points)), peaks.argmax(axis=1) + BLUR
    # Only change toward the edge's own step in colour counts, so a neighbour of another colour hardly draws it.
    rise = np.maximum(np.einsum("nkc,nc->nk", slopes, slopes[each, best]), 0)
    place = offsets[best]
    for _ in range(3):
        weights = rise * np.maximum(1 - ((offsets - place[:, None]) / (BLUR * STEP)) ** 2, 0) * rise
        place = weights @ offsets / (weights.sum(axis=1) + 1e-9)
    found, strength = as_xy(points + normals * place), strengths[each, best]
    on_image = ((found > BLUR * STEP) & (found < np.array(picture.size) - 1 - BLUR * STEP)).all(axis=1)
    usable = on_image & (strength > FAINT) & peaks.any(axis=1)
    return np.column_stack([found, usable * strength**2 / (strength**2 + PLAIN**2)])
