"""An object's outline from one gesture: a box round it, or a click on it.

The work is done on a small patch, so its cost does not grow with the image. Three proposals cover most objects: a
flood, for those of one even colour; a graph cut, for those whose colours differ from their surroundings'; and the best
closed path of edges round the centre, for rims and all else. The winner is snapped to the image's own edges.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from ..picture import Picture, as_pairs, as_picture, lookup
from ..shape.geometry import MAX_COORDINATE, arc_lengths, area, as_complex, as_xy, checked_outline, resample
from .paths import best_path, cut, flood, normals, patch, smoothed, snap

MIN_SIDE = 4  # Pixels.
SIDE, MARGIN = 64, 14  # A box fills this much of the patch, whatever its shape, with this much round it.
MIN_FILL = 0.15  # Share of its box. Only a thin, slanted object fills less, and that is more often a bad cut.
# How far an outline's extent may stay from a side of the box, and their centres from each other, as shares of it.
MAX_GAP, MAX_SHIFT = 0.2, 0.07
CRISP, CRISP_SLACK = 0.72, 1.6  # An outline with this mean edge strength may stray this many times as far.
PULLS = (0.1, 0.4, 1.6)  # Toward the box's ellipse: the weakest that makes a path fill the box is used.
BEND = 0.02  # Cost of a path stepping one pixel outward or inward between neighbouring rays.
COLOUR_WEIGHT = 0.15  # Of one pixel's colour on a ray, against a full edge at the ray's end.
LEVELS = 13  # Of each channel in a colour histogram.
SMALLEST_CLICKED, SIZE_STEP = 32, 1.6  # A click tries boxes from this many pixels, each this much larger.
SENSOR_NOISE = 2.0  # Grey levels a pixel: gradients this weak are no edges.
SNAP_REACH = 1.5  # Pixels of the patch.
CLICK_PULL, CLICK_GROWTH = 0.02, 0.08  # A click's path is hardly pulled; its box is then grown by this on each side.
# Weights beside edge strength in choosing among a click's paths: distinct colours, roundness, and the log of area.
CLICK_WEIGHTS = (0.6, 0.2, 0.02)
MIN_STRENGTH = 0.4  # A path through noise alone reaches about 0.3.

_RADII = np.arange(5, 0.72 * SIDE)
_RAYS = np.exp(2j * np.pi * np.arange(96) / 96)
_MIDDLE = ((SIDE - 1) / 2 + MARGIN) * (1 + 1j)
_OFFSETS = _RAYS[:, None] * _RADII
_BEYOND = np.abs(as_xy(_OFFSETS)).max(axis=2) > SIDE / 2 + 1
_BOX = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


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
    view = _View(picture, *checked_box(box, picture.size))
    if (flooded := flood(view.pixels)) is not None and _stray(flooded) < 1:
        return view.snapped(flooded)
    ring = view.ring(PULLS[0])
    proposals = [each for each in (view.cut(ring), ring) if each is not None]
    choices = itertools.chain(
        (each for each in proposals if _stray(each) < 1),
        (each for each in proposals if _stray(each) < CRISP_SLACK and view.strength(each) > CRISP),
        (each for each in map(view.ring, PULLS[1:]) if _stray(each) < 1),
    )
    return view.snapped(next(choices, as_xy(_MIDDLE + _RAYS * SIDE / 2)))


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
        view = _View(picture, place + 0.5 - side / 2, np.full(2, side))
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


class _View:
    """A box and its surroundings as a patch. Outlines here are in the patch's pixels."""

    def __init__(self, picture: Picture, corner: np.ndarray, sides: np.ndarray) -> None:
        self.picture, self.step = picture, sides / SIDE
        self.origin = corner - 0.5 - (MARGIN - 0.5) * self.step
        self.limits = np.maximum(corner - 1, -0.5), np.minimum(corner + sides, np.array(picture.size) - 0.5)
        self.pixels = patch(picture, self.origin, self.step, SIDE + 2 * MARGIN)
        self.bins = _bins(self.pixels)
        slopes = np.array(np.gradient(self.pixels.astype(np.float32), axis=(0, 1)))
        self.usual_edge = float(np.linalg.norm(slopes, axis=3).mean()) + SENSOR_NOISE

    def ring(self, pull: float) -> np.ndarray:
        """Return the closed path round the centre that best follows edges and parts the box's colours from others."""
        colours = lookup(self.pixels, as_pairs(_MIDDLE + _OFFSETS))
        away = np.abs(_RADII / (SIDE / 2) - 1) / 0.3
        edges = np.linalg.norm(np.gradient(colours.astype(np.float32), axis=1), axis=2)
        score = edges / (edges + self.usual_edge) - pull * away**2 / (1 + away) - 1e3 * _BEYOND
        surroundings = np.ones(self.bins.shape)
        surroundings[_BOX] = 0
        bins, back = _bins(colours), _histogram(self.bins, surroundings)
        within = np.broadcast_to(np.clip(1 - _RADII / (SIDE / 2), 0, 0.4), bins.shape)
        for _ in range(2):
            front = _histogram(bins, within * _RADII)
            odds = ((front - back) / (front + back + 1e-3))[bins]
            radii = _RADII[best_path(score + COLOUR_WEIGHT * np.cumsum(odds, axis=1), BEND, 4)]
            within = radii[:, None] > _RADII
        return as_xy(_MIDDLE + _RAYS * smoothed(radii, 0.8))

    def cut(self, guess: np.ndarray) -> np.ndarray | None:
        labels = np.full(self.bins.shape, cv2.GC_BGD, np.uint8)
        labels[_BOX] = np.where(self._region(guess), cv2.GC_PR_FGD, cv2.GC_PR_BGD)[_BOX]
        return cut(self.pixels, labels)

    def strength(self, outline: np.ndarray) -> float:
        """Return the mean edge strength along an outline, 0..1."""
        points = smoothed(as_complex(resample(outline, 100)), 1.0)
        sides = lookup(self.pixels, as_pairs(points + np.array([[1], [-1]]) * normals(points))).astype(np.float32)
        edges = np.linalg.norm(sides[0] - sides[1], axis=1) / 2
        return float(np.mean(edges / (edges + self.usual_edge)))

    def distinctness(self, outline: np.ndarray) -> float:
        """Return how little the colours inside an outline overlap with those in a band outside it, 0..1."""
        region = self._region(outline)
        band = cv2.dilate(region, np.ones((15, 15), np.uint8)) - region
        return 1 - float(np.sqrt(_histogram(self.bins, region) * _histogram(self.bins, band)).sum())

    def snapped(self, outline: np.ndarray) -> np.ndarray:
        """Return an outline in the image's pixels, on its edges."""
        points = snap(self.picture, self.origin + outline * self.step, SNAP_REACH * max(self.step.max(), 1))
        return checked_outline(np.clip(points, *self.limits))

    def _region(self, outline: np.ndarray) -> np.ndarray:
        return cv2.fillPoly(np.zeros(self.bins.shape, np.uint8), [np.round(outline).astype(np.int32)], 1)


def _stray(outline: np.ndarray) -> float:
    """Return how badly an outline in the patch fills the box. Under 1 is within the limits."""
    gaps = np.array([outline.min(axis=0) - MARGIN, MARGIN + SIDE - 1 - outline.max(axis=0)]) / SIDE
    stray = max(gaps.max() / MAX_GAP, np.abs(gaps[0] - gaps[1]).max() / 2 / MAX_SHIFT)
    return float(stray) if area(outline) > MIN_FILL * SIDE**2 else np.inf


def _bins(colours: np.ndarray) -> np.ndarray:
    return (colours.astype(int) * LEVELS // 256) @ LEVELS ** np.arange(3)


def _histogram(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(bins.ravel(), weights.ravel(), LEVELS**3) / max(weights.sum(), 1e-9)
