"""Fill in between a slow detector's results.

A detection describes a frame that is already past. So recent frames are kept, each with where every track then
was. A detection is matched on its own frame, and the track that it starts or corrects is run forward from there.
Other tracks are not touched, so nothing is rolled back. Each frame does a bounded share of that work: the rest of
the newest result waits for the next frame, and what is older is dropped.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .estimate import Estimate
from .history import SAME_STAMP, History, KeptFrame
from .parameters import Group, parameter
from .picture import Picture, as_picture
from .shape.extents import extent_of, overlap_of
from .shape.geometry import checked_outline
from .status import Status
from .teaching.gesture import checked_box
from .teaching.outlining import outline_from_box

if TYPE_CHECKING:
    from .tracker import Tracker

MAX_DETECTIONS = 100  # Taken from one message, and waiting for their frame.
MATCH = 0.2  # Overlap of bounding boxes from which a detection and a track are one object.
ADOPT = 0.5  # A taught target with no label takes the class of the first detection that overlaps it this much.
# From this overlap a track is left as it is, with all that it has learned. A box is rougher than a polygon.
AGREE, BOX_AGREES = 0.85, 0.7
# Work, in steps of one track through one frame. No further track is started in a frame once it has done this much.
WORK, START_WORK = 24, 10
FLOOD, FLOOD_STEPS = 20, 5  # With more detections than this at once, a track catches up in this many long steps.
TOO_MANY = "more came than can be taken up"


@dataclass(frozen=True)
class DetectionConfig(Group):
    history: float = parameter(1.0, "How long frames are kept. A detection that comes later is dropped.", "s", 0, 10)
    max_tracks: int = parameter(10, "Most tracks that detections may start.", "", 1, 100)
    expiry: float = parameter(2.0, "A track that a detection started ends when lost for this long.", "s", 0, 3600)


@dataclass(frozen=True, eq=False)
class Detection:
    """An outline (K, 2), or else a box (x, y, w, h), in the pixels of the frame with this stamp."""

    stamp: float | None  # seconds; None for the newest frame
    outline: np.ndarray | None = None
    box: Sequence[float] | None = None
    label: str = ""  # Detections of different classes never share a track.


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of a detection."""

    detection: Detection
    target_id: int | None  # None if it was dropped
    action: str  # "started", "corrected", "confirmed", or why it was dropped


@dataclass(eq=False)
class _Batch:
    """The detections of one frame, and the tracks that others of that frame already have."""

    stamp: float
    detections: list[Detection]
    claimed: set[int] = field(default_factory=set)


class DetectionFeed:
    """Call `update` in place of the tracker's own, and `offer` with each of the detector's results.

    Frames are kept without copying, so do not write into one after giving it.
    """

    def __init__(self, tracker: Tracker, config: DetectionConfig | None = None) -> None:
        self.tracker = tracker
        self.config = config or DetectionConfig()
        self.labels: dict[int, str] = {}  # The class of each track that a detection started.
        self.classes: dict[int, str] = {}  # The class of each taught track, where it is known.
        self.outcomes: list[Outcome] = []  # Of the detections that the last `update` took up.
        self.frames = History()
        self._waiting: deque[Detection] = deque(maxlen=MAX_DETECTIONS)
        self._detected: dict[int, float] = {}  # When each track was last matched.
        self._lost_since: dict[int, float] = {}
        self._put_off = _Batch(0.0, [])
        self._work = 0
        self._flooded = False

    def offer(self, detections: Sequence[Detection]) -> int:
        """Queue detections, the most certain first, and return how many this pushes out of the queue.

        The first `update` at or after their stamp takes them up.
        """
        offered = len(self._waiting) + len(detections)
        self._waiting.extend(detections[:MAX_DETECTIONS])
        return offered - len(self._waiting)

    def update(self, image: np.ndarray | Picture, stamp: float) -> list[Estimate]:
        """Track one frame, take up the detections that are due, and end the tracks that have expired."""
        frame = KeptFrame(as_picture(image), stamp)
        estimates = list(self.tracker.update(frame.picture, stamp))
        self.frames.keep(frame, self.config.history)
        self._note(estimates)
        before = len(self.tracker)
        self._expire(stamp)
        due: dict[float, list[Detection]] = {}
        for _ in range(len(self._waiting)):
            detection = self._waiting.popleft()
            at = stamp if detection.stamp is None else detection.stamp
            if SAME_STAMP < at - stamp <= self.config.history:
                self._waiting.append(detection)
            else:
                due.setdefault(at, []).append(detection)
        batches = [self._put_off, *(_Batch(at, due[at]) for at in sorted(due))]
        batches = [batch for batch in batches if batch.detections]
        self.outcomes, self._work = [], 0
        self._flooded = sum(len(batch.detections) for batch in batches) > FLOOD
        for batch in batches:
            # The newest result has a share of its own, so that older ones cannot starve it.
            self.outcomes += self._take(batch, max(WORK, self._work + 1) if batch is batches[-1] else WORK)
        for batch in batches[:-1]:
            self.outcomes += [Outcome(each, None, TOO_MANY) for each in batch.detections]
        self._put_off = batches[-1] if batches else self._put_off
        return list(self.tracker.estimates()) if batches or len(self.tracker) != before else estimates

    def since(self, stamp: float) -> list[tuple[Picture, float]]:
        """Return the kept frame with a stamp and all later ones, or raise a ValueError if it is not kept."""
        return [(frame.picture, frame.stamp) for frame in list(self.frames)[self.frames.nearest(stamp) :]]

    def forget(self) -> None:
        """Drop the kept frames and the waiting detections, after a break in the images."""
        self.frames.clear()
        self._waiting.clear()
        self._put_off = _Batch(0.0, [])

    def _note(self, estimates: Sequence[Estimate]) -> None:
        """Record where the tracks are in the newest frame, and since when they are lost."""
        frame = self.frames[-1]
        frame.extents = {each.target_id: extent_of(each.outline) for each in estimates}
        lost = (each.target_id for each in estimates if each.status is Status.LOST)
        self._lost_since = {key: self._lost_since.get(key, frame.stamp) for key in lost}
        self.labels = {key: label for key, label in self.labels.items() if key in frame.extents}
        self._detected = {key: at for key, at in self._detected.items() if key in frame.extents}

    def _expire(self, stamp: float) -> None:
        for key, since in self._lost_since.items():
            if key in self.labels and stamp - since >= self.config.expiry:
                self._end(key)

    def _end(self, key: int) -> None:
        self.tracker.remove(key)
        del self.labels[key], self.frames[-1].extents[key]

    def _take(self, batch: _Batch, work: int) -> list[Outcome]:
        """Apply the detections of one frame. Those that would take this frame past `work` stay in the batch."""
        detections, batch.detections = batch.detections, []
        try:
            index = self.frames.nearest(batch.stamp)
        except ValueError as error:
            return [Outcome(each, None, str(error)) for each in detections]
        outcomes, extents = {}, {}
        for detection in detections:
            try:
                extents[detection] = _checked_extent(detection, self.frames[index].picture.size)
            except ValueError as error:
                outcomes[detection] = Outcome(detection, None, str(error))
        places = {key: self.frames.place(key, index) for key in self.frames[-1].extents}
        matches = self._match(extents, {key: place for key, place in places.items() if key not in batch.claimed})
        self._detected |= dict.fromkeys(matches.values(), self.frames[index].stamp)
        # Lost tracks first, so that none of them is displaced; then new objects, which corrections must not starve.
        for detection in sorted(extents, key=lambda each: (matches.get(each) not in self._lost_since, each in matches)):
            extent, key = extents[detection], matches.get(detection)
            try:
                if key is not None and self._agrees(detection, extent, key, places[key]):
                    action = "confirmed"
                elif self._work >= work:
                    batch.detections.append(detection)
                    continue
                else:
                    key, action = self._apply(detection, extent, key, index, places)
            except ValueError as error:
                outcomes[detection] = Outcome(detection, None, str(error))
                continue
            table = self.labels if key in self.labels else self.classes
            table[key] = table.get(key) or detection.label
            batch.claimed.add(key)
            outcomes[detection] = Outcome(detection, key, action)
        return [outcomes[each] for each in detections if each in outcomes]

    def _match(self, extents: dict[Detection, np.ndarray], places: dict[int, np.ndarray]) -> dict[Detection, int]:
        """Pair detections with tracks, one to one, the best overlap first."""
        every = np.reshape(list(extents.values()), (-1, 4))
        pairs = [
            (overlap, detection, key)
            for key, place in places.items()
            for detection, overlap in zip(extents, overlap_of(every, place).tolist())
            if overlap >= self._least_overlap(detection, key)
        ]
        matches: dict[Detection, int] = {}
        for _, detection, key in sorted(pairs, key=lambda pair: -pair[0]):
            if detection not in matches and key not in matches.values():
                matches[detection] = key
        return matches

    def _least_overlap(self, detection: Detection, key: int) -> float:
        """Return the overlap from which a detection is of this track's object."""
        known = self.labels.get(key) or self.classes.get(key)
        if not detection.label or known == detection.label:
            return MATCH
        return math.inf if known else MATCH if key in self.labels else ADOPT

    def _agrees(self, detection: Detection, extent: np.ndarray, key: int, place: np.ndarray) -> bool:
        enough = AGREE if detection.box is None else BOX_AGREES
        return key not in self._lost_since and bool(overlap_of(extent, place) >= enough)

    def _apply(
        self, detection: Detection, extent: np.ndarray, key: int | None, index: int, places: dict[int, np.ndarray]
    ) -> tuple[int, str]:
        """Start a track, or restart the one with this key. Return its id, and the outcome's action."""
        frame, *later = list(self.frames)[index:]
        displaced = None
        if key is None:
            for other, place in places.items():
                # A detector may give one object two classes, but a taught target is not its to rename.
                alike = other in self.labels or self._least_overlap(detection, other) < math.inf
                if alike and other not in self._lost_since and overlap_of(extent, place) >= AGREE:
                    raise ValueError(f"track {other} already follows that object")
            displaced = self._displaced(frame.stamp)
        stride = max(math.ceil(len(later) / FLOOD_STEPS), 1) if self._flooded else 1
        self._work += START_WORK + len(later)
        outline = detection.outline if detection.box is None else outline_from_box(frame.picture, detection.box)
        assert outline is not None
        since = [(each.picture, each.stamp) for each in later[::-stride][::-1]]
        before = None if key is None else self._outline(key)
        new = self.tracker.add(frame.picture, outline, frame.stamp, since=since, replace=key)
        if before is not None and np.array_equal(before, self._outline(new)):
            return new, "confirmed"  # The tracker kept the old track.
        if displaced is not None:
            self._end(displaced)
            del places[displaced]
        if key is None:
            self.labels[new] = detection.label
        for each in later:
            each.extents.pop(new, None)
        self._note(self.tracker.estimates())
        frame.extents[new], places[new], self._detected[new] = extent, extent, frame.stamp
        return new, "started" if key is None else "corrected"

    def _outline(self, key: int) -> np.ndarray:
        return next(each.outline for each in self.tracker.estimates() if each.target_id == key)

    def _displaced(self, stamp: float) -> int | None:
        """At the limit, return the track that gives way: one that is lost, or that the detector no longer reports."""
        if len(self.labels) < self.config.max_tracks:
            return None
        stale = [
            key for key in self.labels if key in self._lost_since or stamp - self._detected[key] > self.config.expiry
        ]
        if not stale:
            raise ValueError(f"detections have already started {len(self.labels)} tracks, which is the limit")
        return min(stale, key=lambda key: self._detected[key])


def _checked_extent(detection: Detection, size: tuple[int, int]) -> np.ndarray:
    if detection.box is not None:
        corner, sides = checked_box(detection.box, size)
        return np.concatenate([corner, corner + sides])
    if detection.outline is None:
        raise ValueError("it has neither an outline nor a box")
    return extent_of(checked_outline(detection.outline, size=size))
