"""Outlines from edges and colour alone.

A flood finds an object of one even colour. Otherwise the pixels' odds decide, with the votes of a graph cut and of the
best closed path of edges. Where one of those two is crisp and says nearly the same, or lies evenly within a
loose box, it is the better outline.
"""

from __future__ import annotations

import numpy as np

from ..picture import Picture
from .closeup import ELLIPSE, Closeup, is_framed, stray
from .gesture import Candidate
from .paths import flood

PULL, CLICK_PULL = 0.1, 0.02  # Of a path of edges toward the box's ellipse. A click does not say where that is.
NOISE, MIN_STRENGTH = 0.3, 0.4  # The edge strength that a path reaches in noise alone, and that a click must find.
CRISP = 0.74  # Mean edge strength of a rim or a clean silhouette.
SAME = 0.85  # Two outlines that overlap this much differ only in detail.
SMALLEST_CLICKED, SIZE_STEP = 32, 1.6  # A click tries boxes from this many pixels, each this much larger.
REFINED = 4  # So many of those guesses are outlined anew from their own boxes. More only cost time.
DISTINCT_WEIGHT, DEPTH_WEIGHT = 0.5, 0.4  # Beside edge strength: colours of its own, and a click well inside it.
BORDER, BORDER_WEIGHT = 2, 1.0  # What runs this close to the image's border is more often a table or a wall.
CLEAR_BOX, CLEAR_CLICK = 0.82, 0.95  # Under this clarity, most outlines of real objects need correcting.


def in_box(view: Closeup) -> Candidate:
    outline = _boxed(view, is_drawn=True)
    return Candidate(view.snapped(outline), _doubt(_clarity(view, outline), CLEAR_BOX))


def round_point(picture: Picture, point: np.ndarray) -> list[Candidate]:
    """Return the objects that stand out round a pixel (2,), the most distinct first."""
    guesses = []
    for side in max(SMALLEST_CLICKED, max(picture.size) / 20) * SIZE_STEP ** np.arange(8):
        view = Closeup(picture, point + 0.5 - side / 2, np.full(2, side))
        ring = view.ring(CLICK_PULL)
        for path in (ring, flood(view.pixels), view.foreground(view.cut(ring), ring, spans=False)):
            if path is not None and view.strength(path) > MIN_STRENGTH and view.depth(path, point):
                guesses.append((_merit(view, path, point), view.in_image(path)))
        if side > 1.2 * min(picture.size):
            break
    found = []
    for _, guess in sorted(guesses, key=lambda guess: -guess[0])[:REFINED]:
        view = Closeup.round(picture, guess)
        clarity = _clarity(view, outline := view.straightened(_boxed(view, is_drawn=False)))
        found.append((_merit(view, outline, point), Candidate(view.snapped(outline), _doubt(clarity, CLEAR_CLICK))))
    return [candidate for _, candidate in sorted(found, key=lambda each: -each[0])]


def _boxed(view: Closeup, is_drawn: bool) -> np.ndarray:
    """A box that was grown round a guess frames that guess by construction, so only a drawn one's room counts."""
    if (flooded := flood(view.pixels)) is not None and stray(flooded) < 1:
        return flooded
    ring = view.ring(PULL)
    cut = view.cut(ring)
    region = view.foreground(cut, ring)
    if region is None or view.strength(region) < NOISE:
        return ELLIPSE
    crisp = [each for each in (cut, ring) if each is not None and view.strength(each) > CRISP]
    fitting = [each for each in crisp if view.overlap(each, region) > SAME or (is_drawn and is_framed(each))]
    return max([region, *fitting], key=view.strength)


def _clarity(view: Closeup, outline: np.ndarray) -> float:
    return view.strength(outline) + DISTINCT_WEIGHT * view.distinctness(outline)


def _merit(view: Closeup, outline: np.ndarray, point: np.ndarray) -> float:
    """Return how likely it is that a click at a pixel of the image means an outline."""
    from_border = np.array(view.picture.size) / 2 - np.abs(view.in_image(outline) - np.array(view.picture.size) / 2)
    cropped = float((from_border < BORDER * view.step).any(axis=1).mean())
    return _clarity(view, outline) + DEPTH_WEIGHT * view.depth(outline, point) - BORDER_WEIGHT * cropped


def _doubt(clarity: float, enough: float) -> str:
    return "" if clarity >= enough else "it hardly stands out from its surroundings"
