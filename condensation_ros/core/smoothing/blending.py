"""One outline from the forward and the backward one. Where they differ, the keyframes' colours decide."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..measure.region.segmentation import Patch, guided, respaced, traced
from ..measure.region.votes import BINS, Votes, local_votes
from ..picture import Picture, lookup, mapped

# What each vote counts for, in log odds: a logistic regression on half of DAVIS 2016's training clips.
OUTLINES, FRESH = 2.1, 2.24  # Depth in the two outlines; and more for one that has only just left its keyframe.
COLOUR, LOCAL = 0.82, 0.66  # The keyframes' colours: anywhere in them, and near the pixel's place.
SHAPE, BIAS = -0.53, -0.33  # The local vote leans on a keyframe's shape, which is stale.
FRESHNESS = 0.15  # Seconds.
FINE = 20000  # Pixels in a patch. With as few as the live outline has, overlap is 0.01 less.
DEEPEST = 6.0  # Patch pixels. Deeper in an outline, or further from it, is no surer.
RARE = 1e-4  # Share of the pixels under which a colour says little.


class KeyLook:
    """The target's pixels in a keyframe, and those round it."""

    def __init__(self, picture: Picture, outline: np.ndarray, time: float) -> None:
        patch = Patch(picture, outline, FINE)
        self.time, self._bins, self._inside = time, patch.coarse, patch.filled(outline)
        self._colours = Votes(BINS, RARE).after(patch.bins, self._inside, patch.visible, 1).odds
        self._centre, self._spread = _moments(self._inside)

    def votes(self, patch: Patch, region: np.ndarray) -> np.ndarray:
        """Return the log odds of a patch's pixels, with the keyframe stretched over a rough region in it."""
        centre, spread = _moments(region)
        sources = ((patch.grid - centre) * self._spread / spread + self._centre).astype(np.float32)
        inside = cv2.remap(self._inside, sources, None, cv2.INTER_LINEAR)
        nearby = local_votes(lookup(self._bins, sources, cv2.INTER_NEAREST), patch.coarse, inside)
        return COLOUR * self._colours.take(patch.bins) + LOCAL * nearby + SHAPE * (2 * cv2.blur(inside, (9, 9)) - 1)


@dataclass(frozen=True, eq=False)
class Span:
    start: KeyLook | None  # None if the target was first found by a search
    end: KeyLook
    arrivals: tuple[float, float]  # the forward outline's overlap with the end, and the backward one's with the start

    def progress(self, time: float) -> float:
        """From 0 at the start to 1 at the end."""
        return (time - self.start.time) / (self.end.time - self.start.time) if self.start else 0.5

    def drifts(self, time: float) -> np.ndarray:
        """Return how far off (2,) the forward and the backward outline may be: each strays towards its miss."""
        late = self.progress(time)
        return np.array([late, 1 - late]) * (1.05 - np.array(self.arrivals)) ** 2 + 0.003


def blended(picture: Picture, outlines: Mapping[int, np.ndarray], span: Span, time: float) -> np.ndarray:
    """Return an outline (M, 2) from the forward one, which has the key 0, the backward one, or both."""
    passes, (first, *_), late = list(outlines), outlines.values(), span.progress(time)
    patch = Patch(picture, np.vstack(list(outlines.values())), FINE)
    regions = np.array([patch.filled(each) for each in outlines.values()])
    ages = np.array([time - span.start.time if span.start else np.inf, span.end.time - time])[passes]
    nearness, trust = np.array([1 - late, late])[passes] + 1e-6, 1 / span.drifts(time)[passes]
    weights = OUTLINES * trust / trust.sum() + FRESH * np.exp(-ages / FRESHNESS)
    depths = np.tensordot(weights.astype(np.float32), [_depth(each) for each in regions], 1)
    rough = np.tensordot((nearness / nearness.sum()).astype(np.float32), regions, 1)
    looks = (1 - late) * (span.start or span.end).votes(patch, rough) + late * span.end.votes(patch, rough)
    votes = guided((depths + looks + BIAS).astype(np.float32), patch.grey)
    outline = traced(np.where(patch.visible, votes, depths))
    return first if outline is None else respaced(mapped(patch.frame, outline), first)


def _depth(region: np.ndarray) -> np.ndarray:
    """From -1 far outside a region to 1 deep in it."""
    inside = region.astype(np.uint8)
    within, without = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (inside, 1 - inside))
    return np.clip((within - without) / DEEPEST, -1, 1)


def _moments(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a region's centre (2,) and its spread (2,) across and down."""
    moments = cv2.moments(region)
    x, y, across, down = np.array([moments[name] for name in ("m10", "m01", "mu20", "mu02")]) / (moments["m00"] + 1e-6)
    return np.array([x, y]), np.sqrt(np.array([across, down]) + 1)
