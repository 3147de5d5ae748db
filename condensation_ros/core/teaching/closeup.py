"""A box and its surroundings as a small patch, so that the cost of outlining does not grow with the image."""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import Picture, as_pairs, lookup
from ..shape.geometry import area, as_complex, as_xy, checked_outline, resample
from .foreground import foreground_odds, spanning
from .gesture import MIN_SIDE
from .paths import best_path, cut, normals, patch, smoothed, snap, traced, untangled

SIDE, MARGIN = 64, 14  # A box fills this much of the patch, whatever its shape, with this much round it.
MIN_FILL = 0.15  # Share of its box. Only a thin, slanted object fills less, and that is more often a bad cut.
# How far an outline's extent may stay from a side of the box, and their centres from each other, as shares of it.
MAX_GAP, MAX_SHIFT = 0.2, 0.07
EVEN = 0.4  # A loose box leaves at least this share of its widest gap on every side.
BEND = 0.02  # Cost of a path stepping one pixel outward or inward between neighbouring rays.
COLOUR_WEIGHT = 0.15  # Of one pixel's colour on a ray, against a full edge at the ray's end.
LEVELS = 13  # Of each channel in a colour histogram.
SENSOR_NOISE = 2.0  # Grey levels a pixel: gradients this weak are no edges.
GROWTH = 0.08  # Of a guess on each side, for a box in which it can be outlined anew.
CHORD_ENDS = 96  # Places on an outline where a chord may start or end, about 2 pixels apart.
CHORD_EDGE, CHORD_GAIN = 0.4, 0.1  # The edge strength that a chord needs nearly all along, and its lead on the stretch.
SHADING = 2.0  # Pixels of the patch. A change more gradual than this is shading, and no side of an object.
SHARP_GAIN = 1.5  # Taking the shading away also weakens a sharp edge by about this much.
SNAP_REACH = 1.5  # Pixels of the patch.

_RADII = np.arange(5, 0.72 * SIDE)
_RAYS = np.exp(2j * np.pi * np.arange(96) / 96)
_MIDDLE = ((SIDE - 1) / 2 + MARGIN) * (1 + 1j)
_OFFSETS = _RAYS[:, None] * _RADII
_BEYOND = np.abs(as_xy(_OFFSETS)).max(axis=2) > SIDE / 2 + 1
_BOX = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
ELLIPSE = as_xy(_MIDDLE + _RAYS * SIDE / 2)


class Closeup:
    """A box and its surroundings as a patch. Outlines here are in the patch's pixels."""

    def __init__(self, picture: Picture, corner: np.ndarray, sides: np.ndarray) -> None:
        self.picture, self.step = picture, sides / SIDE
        self.origin = corner - 0.5 - (MARGIN - 0.5) * self.step
        self.limits = np.maximum(corner - 1, -0.5), np.minimum(corner + sides, np.array(picture.size) - 0.5)
        self.pixels = patch(picture, self.origin, self.step, SIDE + 2 * MARGIN)
        self._sharp = SHARP_GAIN * (self.pixels - cv2.GaussianBlur(self.pixels.astype(np.float32), (0, 0), SHADING))
        self.bins = _bins(self.pixels)
        slopes = np.array(np.gradient(self.pixels.astype(np.float32), axis=(0, 1)))
        self.usual_edge = float(np.linalg.norm(slopes, axis=3).mean()) + SENSOR_NOISE

    @classmethod
    def round(cls, picture: Picture, outline: np.ndarray) -> Closeup:
        """Return the closeup of a loose box round an outline in the image."""
        low, high = outline.min(axis=0), outline.max(axis=0) + 1
        slack = np.maximum(GROWTH * (high - low), MIN_SIDE)
        corner = np.maximum(low - slack, 0)
        return cls(picture, corner, np.minimum(high + slack, picture.size) - corner)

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
        labels[_BOX] = np.where(self.region(guess), cv2.GC_PR_FGD, cv2.GC_PR_BGD)[_BOX]
        return cut(self.pixels, labels)

    def foreground(self, cut: np.ndarray | None, ring: np.ndarray, spans: bool = True) -> np.ndarray | None:
        """Return the outline of the pixels that are likely the object's, given two guesses at it, if there are any."""
        guess = np.zeros(self.bins.shape) if cut is None else self.region(cut)
        odds = foreground_odds(self.pixels, MARGIN, guess, self.region(ring))[_BOX]
        region = spanning(odds) if spans else (odds > 0).astype(np.uint8)
        return None if region is None else traced(np.pad(region, MARGIN))

    def strength(self, outline: np.ndarray) -> float:
        """Return the mean edge strength along an outline, 0..1."""
        points = smoothed(as_complex(resample(outline, 100)), 1.0)
        return float(self._edges(points[None], normals(points)).mean())

    def straightened(self, outline: np.ndarray) -> np.ndarray:
        """Return an outline with each stretch that follows no edge, as round a shadow, cut off along a straight one."""
        points = as_complex(resample(outline, CHORD_ENDS))
        weakness = 1 - self._edges(points[None], normals(points), sharp=True)[0]
        starts, spans = np.indices((CHORD_ENDS, CHORD_ENDS // 3 - 2)).reshape(2, -1) + np.array([[0], [3]])
        chords = points[(starts + spans) % CHORD_ENDS] - points[starts]
        along = points[starts, None] + chords[:, None] * np.linspace(0.1, 0.9, 12)
        edges = self._edges(along, 1j * np.exp(1j * np.angle(chords[:, None])), sharp=True)
        totals = np.cumsum(np.r_[0, weakness, weakness])
        gains = totals[starts + spans] - totals[starts] - spans * (1 - edges.mean(axis=1) + CHORD_GAIN)
        gains[np.quantile(edges, 0.15, axis=1) < CHORD_EDGE] = 0
        kept = np.ones(CHORD_ENDS, bool)
        for best in np.argsort(-gains)[: (gains > 0).sum()]:
            stretch = (starts[best] + np.arange(spans[best] + 1)) % CHORD_ENDS
            if kept[stretch].all():
                kept[stretch[1:-1]] = False
        return outline if kept.all() else as_xy(points[kept])

    def distinctness(self, outline: np.ndarray) -> float:
        """Return how little the colours inside an outline overlap with those in a band outside it, 0..1."""
        region = self.region(outline)
        band = cv2.dilate(region, np.ones((15, 15), np.uint8)) - region
        return 1 - float(np.sqrt(_histogram(self.bins, region) * _histogram(self.bins, band)).sum())

    def overlap(self, one: np.ndarray, other: np.ndarray) -> float:
        """Return the intersection over union of two outlines' regions."""
        first, second = self.region(one), self.region(other)
        return float((first & second).sum() / max((first | second).sum(), 1))

    def depth(self, outline: np.ndarray, point: np.ndarray) -> float:
        """Return how far inside an outline a pixel of the image lies: from 0 outside it, to 1 at its deepest."""
        depths = cv2.distanceTransform(self.region(outline), cv2.DIST_L2, 3)
        column, row = np.clip(self.in_patch(point).round().astype(int), 0, len(depths) - 1)
        return float(depths[row, column] / depths.max())

    def in_patch(self, outline: np.ndarray) -> np.ndarray:
        return (outline - self.origin) / self.step

    def in_image(self, outline: np.ndarray) -> np.ndarray:
        return self.origin + outline * self.step

    def snapped(self, outline: np.ndarray) -> np.ndarray:
        """Return an outline in the image's pixels, on its edges."""
        points = snap(self.picture, self.in_image(outline), SNAP_REACH * max(self.step.max(), 1))
        return checked_outline(untangled(np.clip(points, *self.limits)))

    def region(self, outline: np.ndarray) -> np.ndarray:
        return cv2.fillPoly(np.zeros(self.bins.shape, np.uint8), [np.round(outline).astype(np.int32)], 1)

    def _edges(self, points: np.ndarray, across: np.ndarray, sharp: bool = False) -> np.ndarray:
        """Return the edge strength, 0..1, at points (H, W) in the directions of unit normals, both as x + iy."""
        pixels = self._sharp if sharp else self.pixels
        outer, inner = (lookup(pixels, as_pairs(points + side * across)) for side in (1, -1))
        edges = np.linalg.norm(outer.astype(np.float32) - inner, axis=2) / 2
        return edges / (edges + self.usual_edge)


def stray(outline: np.ndarray) -> float:
    """Return how badly an outline in the patch fills the box. Under 1 is within the limits."""
    gaps = _gaps(outline)
    stray = max(gaps.max() / MAX_GAP, np.abs(gaps[0] - gaps[1]).max() / 2 / MAX_SHIFT)
    return float(stray) if area(outline) > MIN_FILL * SIDE**2 else np.inf


def is_framed(outline: np.ndarray) -> bool:
    """Tell whether the box is a loose one round an outline in the patch, with like room on every side."""
    gaps = _gaps(outline)
    return bool(gaps.min() > EVEN * gaps.max() > 0 and stray(outline) < 1)


def _gaps(outline: np.ndarray) -> np.ndarray:
    """Return the room (2, 2) before and after an outline, in x and y, as shares of the box."""
    return np.array([outline.min(axis=0) - MARGIN, MARGIN + SIDE - 1 - outline.max(axis=0)]) / SIDE


def _bins(colours: np.ndarray) -> np.ndarray:
    return (colours.astype(int) * LEVELS // 256) @ LEVELS ** np.arange(3)


def _histogram(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(bins.ravel(), weights.ravel(), LEVELS**3) / max(weights.sum(), 1e-9)
