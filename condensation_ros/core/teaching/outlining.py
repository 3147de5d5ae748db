"""An object's outline from a gesture, by edges and colour or by a pretrained segmenter."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..picture import Picture, as_picture
from ..shape.geometry import area, outline_error
from . import plain
from .closeup import Closeup, stray
from .gesture import Candidate, Gesture, checked_box, checked_point
from .segmenting import Segmenter, segmented

CONVEX = 0.96  # Share of its hull that a rim fills.
ALIKE = 1.0  # Pixels. Nobody would choose between outlines this close.


def outline_from_box(
    image: np.ndarray | Picture, box: Sequence[float], segmenter: Segmenter | None = None
) -> np.ndarray:
    """Return the outline (K, 2) of the object that fills a box (x, y, w, h), whose first pixel is (x, y).

    Where the image shows no such object, this is the box's ellipse.
    """
    return candidates(image, Gesture(box), segmenter)[0].outline


def outline_from_point(
    image: np.ndarray | Picture, point: Sequence[float], segmenter: Segmenter | None = None
) -> np.ndarray:
    """Return the outline (K, 2) of the most distinct object round a pixel (x, y). Its middle is the best place."""
    return candidates(image, Gesture(inside=[point]), segmenter)[0].outline


def candidates(image: np.ndarray | Picture, gesture: Gesture, segmenter: Segmenter | None = None) -> list[Candidate]:
    """Return at least one outline that a gesture may mean, the likeliest first, or raise a ValueError."""
    picture = as_picture(image)
    box = None if gesture.box is None else checked_box(gesture.box, picture.size)
    points = np.reshape([checked_point(each, picture.size) for each in (*gesture.inside, *gesture.outside)], (-1, 2))
    is_single = len(points) + (box is not None) == 1
    if box is None and not len(gesture.inside):
        raise ValueError("give a box round the object, or a point on it")
    if segmenter is None and not is_single:
        raise ValueError("without a segmenter, a gesture is one box or one point")

    found = []
    if segmenter is not None:
        found = segmented(picture, segmenter, box, points, np.arange(len(points)) < len(gesture.inside))
    if is_single and box is not None:
        view = Closeup(picture, *box)
        found = _merged(view, [plain.in_box(view)], found)
    elif is_single and (own := plain.round_point(picture, points[0])):
        found = _merged(Closeup.round(picture, own[0].outline), own, found)
    if not found:
        x, y = points[0]
        raise ValueError(f"no object stands out at ({x:g}, {y:g}); give a box or an outline")
    return [
        each
        for place, each in enumerate(found)
        if all(outline_error(each.outline, earlier.outline) > ALIKE for earlier in found[:place])
    ]


def _merged(view: Closeup, own: list[Candidate], masks: list[Candidate]) -> list[Candidate]:
    """Put a segmenter's outlines first, unless ours is a crisp rim. For a hoop, a segmenter gives the wire."""
    if not masks:
        return own
    rim, mask = (view.in_patch(each[0].outline) for each in (own, masks))
    is_convex = area(rim) > CONVEX * area(cv2.convexHull(rim.astype(np.float32)))
    leads = is_convex and view.strength(rim) > max(plain.CRISP, view.strength(mask) if stray(mask) < 1 else 0)
    return [own[0], *masks, *own[1:]] if leads else masks + own
