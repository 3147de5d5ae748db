"""Outlines from a pretrained segmenter's masks."""

from __future__ import annotations

from typing import Protocol

import cv2
import numpy as np

from ..picture import Picture, read
from ..shape.geometry import checked_outline, outline_from_mask
from .gesture import Candidate
from .paths import snap, untangled

SNAP_CELLS = 0.5  # How far an outline may move to an edge, in cells of the mask. Farther, it finds the wrong ones.
WHOLE_WEIGHT = 0.25  # Of the log of area, beside quality: a lone click more often means the whole object than a part.
SURE = 0.9  # The expected overlap under which masks of real objects often need correcting.
SMALLEST = 16  # Pixels. A smaller mask is a speck.


class Segmenter(Protocol):
    def __call__(
        self, image: np.ndarray, box: np.ndarray | None, points: np.ndarray, inside: np.ndarray
    ) -> list[tuple[np.ndarray, float]]:
        """Return masks for a BGR image, each with its expected overlap with the object, 0..1.

        `box` (2, 2) is its first and last pixel. `inside` (N,) tells which of `points` (N, 2) lie on the object.
        A mask is float32 log odds, of any size, stretched over the whole image.
        """


def segmented(
    picture: Picture,
    segmenter: Segmenter,
    box: tuple[np.ndarray, np.ndarray] | None,
    points: np.ndarray,
    inside: np.ndarray,
) -> list[Candidate]:
    """Return the segmenter's answers to a box's first pixel and sides, and to points, the likeliest first."""
    width, height = picture.size
    image = read(picture, np.arange(width, dtype=np.float32) + 1j * np.arange(height, dtype=np.float32)[:, None])
    corners = None if box is None else np.array([box[0], box[0] + box[1] - 1])
    last = np.array(picture.size) - 0.5
    columns, rows = np.clip(points.round(), 0, (width - 1, height - 1)).astype(int).T
    found = []
    for odds, quality in segmenter(image, corners, points, inside):
        mask = cv2.resize(odds, picture.size) > 0
        if mask.sum() < SMALLEST:
            continue
        reach = max(1.0, SNAP_CELLS * width / odds.shape[1], SNAP_CELLS * height / odds.shape[0])
        outline = untangled(np.clip(snap(picture, _outline(mask), reach), -0.5, last))
        disobeyed = int((mask[rows, columns] != inside).sum())
        merit = quality - disobeyed + (WHOLE_WEIGHT * np.log(mask.sum()) if box is None and len(points) == 1 else 0)
        doubt = "it goes against a click" if disobeyed else "the segmenter is unsure of it" if quality < SURE else ""
        found.append((merit, Candidate(checked_outline(outline), doubt)))
    return [candidate for _, candidate in sorted(found, key=lambda each: -each[0])]


def _outline(mask: np.ndarray) -> np.ndarray:
    try:
        return outline_from_mask(mask)
    except ValueError:  # Its pieces are scattered, so the largest stands for them.
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        return outline_from_mask(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())
