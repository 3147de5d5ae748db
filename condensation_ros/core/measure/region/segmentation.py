"""The outline of a target that bends too freely for a spline, such as an animal: found pixel by pixel.

Dense optical flow carries the last frame's region into this one. Each pixel then votes by its colour, by the
colours near it, and by whether it moves as the background does. The votes are smoothed within the image's edges, and
the outline is traced round what remains. So it cannot fold, and it is held to the area that the pose implies.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ...picture import Picture, inverted, lookup, mapped, on_image, warped
from ...shape.geometry import area, as_xy, filled, resample
from ...shape.place import Place
from .votes import COARSE, local_votes, motion_votes, palette_bins

PIXELS = 9000  # In a patch. With fewer, limbs are lost.
MARGIN = 0.4  # Round the outline, as a share of its half-extent.
DEEPEST = 4.0  # Pixels within the carried region, beyond which depth says no more.
HABIT_RATE = 0.05  # In a frame.
TELLING = 0.6  # A network is heeded fully once it votes this much higher in the region than outside it.
CENTRING = 0.5  # Of its lean toward one side, as when the light or the background has changed, this much is taken off.
EDGE = 100.0  # Squared grey levels: smoothing stops at edges with more variance than this.
REACH = 21  # Pixels. Parts that an occluder cuts off are remembered within a square this wide.


class Weights(NamedTuple):
    """What each vote counts for, in log odds. They were chosen on DAVIS 2016's training clips."""

    carried: float  # the region that the flow brings
    depth: float  # each pixel of depth in it or distance from it
    colour: float
    local: float
    motion: float
    habit: float  # where the region has usually been
    taught: float  # the taught outline, in this pose
    area: float  # for each factor of e that the region is short of its expected area
    bias: float  # Smoothing eats thin parts; this gives them back.
    learned: float = 0.0  # a network's


PLAIN = Weights(carried=1.5, depth=0.3, colour=0.8, local=1.0, motion=1.0, habit=0.5, taught=0.7, area=3.0, bias=0.15)
AIDED = Weights(
    carried=0.5, depth=0, colour=0.75, local=0.3, motion=0.35, habit=0, taught=0, area=2.0, bias=0, learned=2.6
)


class Patch:
    """An upright part of an image round an outline (K, 2), with about `count` square pixels."""

    def __init__(self, picture: Picture, outline: np.ndarray, count: int = PIXELS) -> None:
        x, y, width, height = cv2.boundingRect(outline.astype(np.float32))
        sides = [side + MARGIN * math.sqrt(width * height) + 2 for side in (width, height)]
        pitch = max(1.0, math.sqrt(sides[0] * sides[1] / count))
        columns, rows = self.size = tuple(4 * min(max(round(side / pitch / 4), 8), 128) for side in sides)
        left, top = x + (width - 1 - (columns - 1) * pitch) / 2, y + (height - 1 - (rows - 1) * pitch) / 2
        self.frame = np.array([[pitch, 0, left], [0, pitch, top], [0, 0, 1]])
        self.inverse = inverted(self.frame)
        self.grid, self.places = warped(self.size, np.eye(3)), warped(self.size, self.frame)
        pixels = picture.sample(self.places)
        self.grey, self.bins = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), palette_bins(pixels)
        self.coarse = COARSE.take(self.bins)
        self.visible = on_image(picture, self.places)

    def filled(self, outline: np.ndarray) -> np.ndarray:
        """Return 1 inside an outline (K, 2) in the image's pixels, and 0 outside it."""
        return filled(mapped(self.inverse, outline), self.grey.shape)


Voter = Callable[[Patch], np.ndarray]  # It gives each pixel a vote, which is positive for the object.


@dataclass(frozen=True, eq=False)
class Segmentation:
    patch: Patch
    outline: np.ndarray  # (K, 2) pixels
    frame: np.ndarray  # (3, 3) the body's, in this image
    belonging: np.ndarray  # of each of the patch's pixels, 0..1
    habit: np.ndarray  # its running mean

    @classmethod
    def within(cls, picture: Picture, place: Place) -> Segmentation:
        outline, frame = as_xy(place.outline), place.shape.frame(place.state)
        patch = Patch(picture, outline)
        inside = patch.filled(outline)
        return cls(patch, outline, frame, inside, inside)

    def followed(self, picture: Picture, place: Place, odds: Voter, learned: Voter | None = None) -> Segmentation:
        """Return the region in a new image, in which the body has a place.

        `odds` gives each pixel's own vote, and `learned` that of a network.
        """
        taught, frame = as_xy(place.outline), place.shape.frame(place.state)
        motion = frame @ inverted(self.frame)
        moved = mapped(motion, self.outline)
        patch = Patch(picture, np.vstack([moved, taught]) if learned else moved)  # A network can win back lost parts.
        back = (self.patch.inverse @ inverted(motion) @ patch.frame)[:2]
        unmoved = cv2.transform(patch.grid, back)
        before = lookup(self.patch.grey, unmoved)
        flow = _dense_flow(patch.grey, before)
        sources = cv2.transform(patch.grid + flow, back)
        carried, habit = (
            cv2.remap(field, places, None, cv2.INTER_LINEAR)
            for field, places in ((self.belonging, sources), (self.habit, unmoved))
        )
        inside = (carried > 0.5).astype(np.uint8)
        within, without = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (inside, 1 - inside))
        depth = np.minimum(within, DEEPEST) - np.minimum(without, 3 * DEEPEST)
        old_bins = lookup(self.patch.coarse, sources, cv2.INTER_NEAREST)
        shortfall = min(max(math.log((area(taught) + 1) / (area(moved) + 1)), -1), 1)
        weights, advice = _advised(learned(patch), carried, patch.visible) if learned else (PLAIN, 0.0)
        votes = (
            weights.carried * (2 * carried - 1)
            + weights.depth * depth
            + weights.colour * odds(patch)
            + weights.local * local_votes(old_bins, patch.coarse, carried)
            + weights.motion * motion_votes(before, patch.grey, patch.grid, flow, carried, patch.visible & (depth < -3))
            + 2 * weights.habit * habit
            + 2 * weights.taught * cv2.blur(patch.filled(taught), (7, 7))
            + advice
            + np.float32(weights.bias + weights.area * shortfall - weights.habit - weights.taught)
        )
        votes = np.where(patch.visible, guided(votes, patch.grey), 2 * carried - 1.5)
        outline = traced(votes)
        outline = moved if outline is None else respaced(mapped(patch.frame, outline), moved)
        belonging = cv2.dilate(patch.filled(outline), np.ones((REACH, REACH), np.uint8)) / (
            1 + np.exp(-votes.clip(-20, 20))
        )
        return Segmentation(patch, outline, frame, belonging, habit + HABIT_RATE * (belonging - habit))


def _advised(votes: np.ndarray, carried: np.ndarray, visible: np.ndarray) -> tuple[Weights, np.ndarray]:
    """Return the weights, and a network's log odds. It is heeded as far as it tells the region from the rest."""
    own, other = ((votes * each).sum() / (each.sum() + 1) for each in (carried * visible, (1 - carried) * visible))
    trust = min(max(float(own - other) / TELLING, 0), 1)
    weights = Weights(*(plain + trust * (aided - plain) for plain, aided in zip(PLAIN, AIDED)))
    return weights, weights.learned * (votes - CENTRING * (own + other) / 2)


def _dense_flow(grey: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Return where in `before` each pixel was. A solver is kept for one call only, as it adapts itself to a size."""
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(1)
    solver.setGradientDescentIterations(8)
    return solver.calc(grey, before, None)


def guided(votes: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The guided filter of He, Sun and Tang: round each pixel, the votes become linear in the image."""
    guide, box = grey.astype(np.float32), (3, 3)
    mean_guide, mean_votes = cv2.blur(guide, box), cv2.blur(votes, box)
    variance = cv2.blur(guide * guide, box) - mean_guide * mean_guide
    slope = (cv2.blur(guide * votes, box) - mean_guide * mean_votes) / (variance + EDGE)
    return cv2.blur(slope, box) * guide + cv2.blur(mean_votes - slope * mean_guide, box)


def traced(votes: np.ndarray) -> np.ndarray | None:
    """Return the outline of the largest part with positive votes, unless that is a speck."""
    inside = (cv2.resize(votes, None, fx=2, fy=2) > 0).astype(np.uint8)
    largest = max(cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=area, default=None)
    return (largest[::-1, 0] - 0.5) / 2 if largest is not None and area(largest) > 100 else None


def respaced(outline: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Respace an outline so that its points are nearest to those of the previous one."""
    count, few = len(previous), previous[::16]
    twice = np.tile(resample(outline, count), (2, 1))
    turns = twice.take(np.add.outer(np.arange(count), np.arange(0, count, 16)), axis=0).reshape(count, -1)
    first = int((turns @ (few - few.sum(axis=0) / len(few)).ravel()).argmax())
    return twice[first : first + count]
