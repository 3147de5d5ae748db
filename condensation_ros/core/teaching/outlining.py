"""An object's outline from one gesture: a box round it, or a click on it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..picture import Picture, as_picture
from ..shape.geometry import MAX_COORDINATE, arc_lengths, area
from .closeup import ELLIPSE, Closeup, stray
from .paths import flood

MIN_SIDE = 4  # Pixels.
PULL = 0.1  # Of a path of edges toward the box's ellipse.
CRISP = 0.74  # Mean edge strength of a rim or a clean silhouette.
SAME = 0.85  # Two outlines that overlap this much differ only in detail.
SMALLEST_CLICKED, SIZE_STEP = 32, 1.6  # A click tries boxes from this many pixels, each this much larger.
CLICK_PULL, CLICK_GROWTH = 0.02, 0.08  # A click's path is hardly pulled; its box is then grown by this on each side.
# Weights beside edge strength in choosing among a click's paths: distinct colours, roundness, and the log of area.
CLICK_WEIGHTS = (0.6, 0.2, 0.02)
NOISE, MIN_STRENGTH = 0.3, 0.4  # The edge strength that a path reaches in noise alone, and that a click must find.


def checked_box(box: Sequence[float], size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the first pixel and the sides of the part of a box that is on the image, or raise a ValueError."""
    try:
        x, y, width, height = values = np.array(box, float).reshape(4)
    except (TypeError, ValueError):
        raise ValueError("a box must be four numbers: x, y, width, height") from None
    if not (np.abs(values) <= MAX_COORDINATE).all():
        raise ValueError(f"a box's numbers must be finite and within {MAX_COORDINATE:g} pixels")
    if min(width, height) < MIN_SIDE:
        raise ValueError(f"the box is {width:g}x{height:g} pixels; each side must be at least {MIN_SIDE}")
    corner = np.maximum(values[:2], 0)
    sides = np.minimum(values[:2] + values[2:], size) - corner
    if sides.min() < MIN_SIDE:
        raise ValueError(f"the box at ({x:g}, {y:g}) lies off the {size[0]}x{size[1]} image")
    return corner, sides


def outline_from_box(image: np.ndarray | Picture, box: Sequence[float]) -> np.ndarray:
    """Return the outline (K, 2) of the object that fills a box (x, y, w, h), whose first pixel is (x, y).

    Where the image shows no such object, this is the box's ellipse.
    """
    picture = as_picture(image)
    view = Closeup(picture, *checked_box(box, picture.size))
    if (flooded := flood(view.pixels)) is not None and stray(flooded) < 1:
        return view.snapped(flooded)
    ring = view.ring(PULL)
    cut = view.cut(ring)
    region = view.foreground(cut, ring)
    if region is None or view.strength(region) < NOISE:
        return view.snapped(ELLIPSE)
    tidy = [
        each
        for each in (cut, ring)
        if each is not None and view.overlap(each, region) > SAME and view.strength(each) > CRISP
    ]
    return view.snapped(max([region, *tidy], key=view.strength))


def outline_from_point(image: np.ndarray | Picture, point: Sequence[float]) -> np.ndarray:
    """Return the outline (K, 2) of the most distinct object round a pixel (x, y). Its middle is the best place."""
    picture = as_picture(image)
    try:
        place = np.array(point, float).reshape(2)
    except (TypeError, ValueError):
        raise ValueError("a point must be two numbers: x, y") from None
    if not ((place >= -0.5) & (place <= np.array(picture.size) - 0.5)).all():
        raise ValueError(
            f"the point ({place[0]:g}, {place[1]:g}) lies off the {picture.size[0]}x{picture.size[1]} image"
        )
    smallest = max(SMALLEST_CLICKED, max(picture.size) / 20)
    options = []
    for side in smallest * SIZE_STEP ** np.arange(8):
        view = Closeup(picture, place + 0.5 - side / 2, np.full(2, side))
        for path in (view.ring(CLICK_PULL), flood(view.pixels)):
            if path is not None and (strength := view.strength(path)) > MIN_STRENGTH:
                roundness = 4 * np.pi * area(path) / arc_lengths(path)[1][-1] ** 2
                merit = np.dot(CLICK_WEIGHTS, (view.distinctness(path), roundness, np.log(area(path) * side**2)))
                options.append((strength + merit, view.origin + path * view.step))
        if side > 1.2 * min(picture.size):
            break
    if not options:
        raise ValueError(f"no object stands out at ({place[0]:g}, {place[1]:g}); give a box or an outline")
    outline = max(options, key=lambda option: option[0])[1]
    sides = np.ptp(outline, axis=0) + 1
    return outline_from_box(picture, (*(outline.min(axis=0) - CLICK_GROWTH * sides), *(1 + 2 * CLICK_GROWTH) * sides))
