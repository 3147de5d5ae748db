"""How well a track matches masks, boxes or a stored track."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core import Status
from ..core.shape.extents import extent_of, overlap_of
from ..core.shape.geometry import outline_error, region_overlap
from .files import FilePath
from .images import list_images
from .masks import read_mask
from .numbers import read_rows
from .track_file import Record

Figures = dict[str, float]

FAULTS = ("missing", "extra", "missing_pose", "changed_id", "changed_label", "changed_selection")  # counts of frames
IN_SPACE = ("error_m", "worst_m", "error_deg", "worst_deg")
FIGURES = (
    *("frames", "missing", "error_px", "worst_px", "within_5px", "within_20px", "overlap"),
    *("wrong_lock", "false_loss", "same_status", *IN_SPACE, *FAULTS[1:]),
)
_WORST = {"worst_px": "error_px", "worst_m": "error_m", "worst_deg": "error_deg"}
_HITS = ("within_5px", "within_20px", "overlap")  # A LOST frame scores 0 in these, wherever its outline lies.
WRONG_OVERLAP = 0.3  # TRACKING with less overlap than this is a lock on something else.
SWAPPED = 0.5  # Overlap of boxes from which a track that has left its own object is on another target's.
_REACH = 1e4  # pixels. Wilder outlines are clipped, so that they can be rasterised.
_SHIFT = 4  # Regions are filled to a sixteenth of a pixel.


@dataclass(frozen=True, eq=False)
class MaskTruth:
    mask: np.ndarray  # uint8, non-zero on the object

    @property
    def outline(self) -> np.ndarray:
        # Unlike a target's first mask, a true one may be a speck with no area.
        contours = cv2.findContours(self.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        return max(contours, key=cv2.contourArea).reshape(-1, 2).astype(float)

    def compare(self, record: Record) -> Figures:
        region = _filled(record.outline, self.mask.shape)
        return _distances(record, self.outline) | {"overlap": _overlap(region, self.mask)}


@dataclass(frozen=True, eq=False)
class BoxTruth:
    box: np.ndarray  # x, y, w, h; it covers pixels x to x + w - 1

    @property
    def outline(self) -> np.ndarray:
        return self.box[:2] + (self.box[2:] - 1) * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])

    def compare(self, record: Record) -> Figures:
        ours = np.array([record.outline.min(axis=0), record.outline.max(axis=0) + 1])
        theirs = np.array([self.box[:2], self.box[:2] + self.box[2:]])
        common = np.minimum(ours[1], theirs[1]) - np.maximum(ours[0], theirs[0])
        shared = common.clip(0).prod()
        either = (ours[1] - ours[0]).prod() + self.box[2:].prod() - shared
        offset = np.linalg.norm(ours.mean(axis=0) - theirs.mean(axis=0))
        return {"within_20px": float(offset < 20), "overlap": shared / either}


@dataclass(frozen=True, eq=False)
class StoredTruth:
    stored: Record
    others: Sequence[Record] = ()  # the reference's other targets in that frame

    def compare(self, record: Record) -> Figures:
        figures = {"same_status": float(record.status is self.stored.status)} | self._published(record)
        if self.stored.status is Status.LOST:  # Its outline says nothing of where the object was.
            return figures
        figures |= _distances(record, self.stored.outline)
        if self.stored.closed:
            figures["overlap"] = region_overlap(record.outline, self.stored.outline, 256)
        if self.others and record.status is Status.TRACKING:
            extent = extent_of(record.outline)
            seen = [self.stored, *(each for each in self.others if each.status is Status.TRACKING)]
            own, *others = overlap_of(np.array([extent_of(each.outline) for each in seen]), extent)
            figures["changed_id"] = float(own < WRONG_OVERLAP and max(others, default=0) > SWAPPED)
        return figures

    def _published(self, record: Record) -> Figures:
        """Compare what version 1 lacks."""
        stored, figures = self.stored, {}
        if stored.label is not None and record.label is not None:
            figures["changed_label"] = float(record.label != stored.label)
        if stored.selected is not None and record.selected is not None:
            figures["changed_selection"] = float(record.selected != stored.selected)
        if stored.position is not None:
            figures["missing_pose"] = float(record.position is None)
            if record.position is not None:
                figures["error_m"] = math.dist(record.position, stored.position)
        if stored.orientation is not None and record.orientation is not None:
            chord = min(math.dist(sign * record.orientation, stored.orientation) for sign in (1, -1))
            figures["error_deg"] = math.degrees(4 * math.asin(chord / 2))
        return figures


Truth = MaskTruth | BoxTruth | StoredTruth


class Score:
    """Averages the figures of one target's frames as they come."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float, frames=0, missing=0)
        self._counts: dict[str, int] = defaultdict(int)
        self._worst: dict[str, float] = defaultdict(float)

    def add(self, record: Record | None, truth: Truth | None) -> Figures:
        """Return this frame's own figures. It is `missing` with no record, and `extra` with no truth."""
        figures: Figures = {"extra" if record else "missing": 1}
        if record and truth:
            figures = _judge(record, truth) | {"frames": 1}
        for name, value in figures.items():
            self._sums[name] += float(value)
            self._counts[name] += 1
        worst = {name: figures[mean] for name, mean in _WORST.items() if mean in figures}
        self._worst |= {name: max(self._worst[name], value) for name, value in worst.items()}
        return figures | worst

    def figures(self) -> Figures:
        found = {
            name: round(total) if name in ("frames", *FAULTS) else total / self._counts[name]
            for name, total in self._sums.items()
        } | self._worst
        return {name: found[name] for name in FIGURES if name in found}


def score(pairs: Iterable[tuple[Record | None, Truth]]) -> Figures:
    """Average the figures of one target's frames. A frame that the track lacks is counted as `missing`."""
    total = Score()
    for record, truth in pairs:
        total.add(record, truth)
    return total.figures()


def _judge(record: Record, truth: Truth) -> Figures:
    figures = truth.compare(record)
    tracking = record.status is Status.TRACKING
    if "overlap" in figures:
        figures["wrong_lock"] = float(tracking and figures["overlap"] < WRONG_OVERLAP)
    if figures.get("within_5px") and not isinstance(truth, StoredTruth):
        figures["false_loss"] = float(not tracking)
    if record.status is Status.LOST:
        figures |= {name: 0.0 for name in _HITS if name in figures}
    return figures


def _distances(record: Record, true_outline: np.ndarray) -> Figures:
    error = outline_error(np.clip(record.outline, -_REACH, _REACH), true_outline, record.closed)
    return {"error_px": error, "within_5px": float(error < 5)}


def _filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    corners = np.round(np.clip(outline, -_REACH, _REACH) * 2**_SHIFT).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 255, cv2.LINE_8, _SHIFT)


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    return cv2.countNonZero(cv2.min(a, b)) / max(1, cv2.countNonZero(cv2.max(a, b)))


def mask_files(folder: FilePath, numbered_from: int | None = None) -> dict[int, Path]:
    """Map frames to a folder's masks, by the last number in each name."""
    files: dict[int, Path] = {}
    for path in list_images(folder):
        if not (numbers := re.findall(r"\d+", path.stem)):
            raise ValueError(f"{path} has no frame number in its name")
        if (other := files.setdefault(int(numbers[-1]), path)) != path:
            raise ValueError(f"{other} and {path} have the same frame number")
    if not files:
        raise ValueError(f"{folder} holds no masks")
    if numbered_from is None and min(files) == 1:
        raise ValueError(f"the masks in {folder} start at 1: give --numbered-from 1 if that is the first frame, else 0")
    return {number - (numbered_from or 0): path for number, path in files.items()}


def read_mask_truths(folder: FilePath, numbered_from: int | None = None) -> Iterator[tuple[int, MaskTruth]]:
    """Give each frame's truth, in order. A blank mask gives none."""
    masks = ((frame, read_mask(path)) for frame, path in sorted(mask_files(folder, numbered_from).items()))
    return ((frame, MaskTruth(mask)) for frame, mask in masks if mask.any())


def read_box_truths(path: FilePath) -> Iterator[tuple[int, BoxTruth]]:
    """Give each frame's truth from a row to a frame. An empty box, or one of NaNs, gives none."""
    boxes = enumerate(read_rows(path, ("x", "y", "w", "h")))
    return ((frame, BoxTruth(box)) for frame, box in boxes if np.isfinite(box).all() and (box[2:] > 0).all())
