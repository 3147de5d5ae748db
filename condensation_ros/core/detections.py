"""Fill in between a slow detector's results.

A detection describes a frame that is already past. So recent frames are kept, each with where every track then
was. A detection is matched on its own frame, and the track that it starts or corrects is run forward from there.
Other tracks are not touched, so nothing is rolled back.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .estimate import Estimate, Status
from .parameters import Group, parameter
from .picture import Picture, as_picture
from .shape.geometry import checked_outline
from .teaching.outlining import checked_box, outline_from_box

if TYPE_CHECKING:
    from .tracker import Tracker

MAX_FRAMES, MAX_PIXELS = 600, 160_000_000  # In the buffer: 480 MB of BGR, or 19 frames of 3840x2160.
MAX_DETECTIONS = 100  # Taken from one message, and waiting for their frame.
MATCH = 0.2  # Overlap of bounding boxes from which a detection and a track are one object.
# From this overlap a track is left as it is, with all that it has learned. A box is rougher than a polygon.
AGREE, BOX_AGREES = 0.85, 0.7
SAME_STAMP = 1e-4  # Seconds. Stamps pass through floating point on their way here.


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
class _Frame:
    picture: Picture
    stamp: float
    extents: dict[int, np.ndarray] = field(default_factory=dict)  # By id: left, top, right, bottom.


class DetectionFeed:
    """Call `update` in place of the tracker's own, and `offer` with each of the detector's results.

    Frames are kept without copying, so do not write into one after giving it.
    """

    def __init__(self, tracker: Tracker, config: DetectionConfig | None = None) -> None:
        self.tracker = tracker
        self.config = config or DetectionConfig()
        self.labels: dict[int, str] = {}  # The class of each track that a detection started.
        self.outcomes: list[Outcome] = []  # Of the detections that the last `update` took up.
        self._frames: deque[_Frame] = deque()
        self._waiting: deque[Detection] = deque(maxlen=MAX_DETECTIONS)
        self._detected: dict[int, float] = {}  # When each track was last matched.
        self._lost_since: dict[int, float] = {}

    def offer(self, detections: Sequence[Detection]) -> None:
        """Queue detections, the most certain first. The first `update` at or after their stamp takes them up."""
        self._waiting.extend(detections[:MAX_DETECTIONS])

    def update(self, image: np.ndarray | Picture, stamp: float) -> list[Estimate]:
        """Track one frame, take up the detections that are due, and end the tracks that have expired."""
        frame = _Frame(as_picture(image), stamp)
        estimates = list(self.tracker.update(frame.picture, stamp))
        self._keep(frame)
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
        self.outcomes = [outcome for at in sorted(due) for outcome in self._take(due[at], at)]
        return list(self.tracker.estimates()) if due or len(self.tracker) != before else estimates

    def since(self, stamp: float) -> list[tuple[Picture, float]]:
        """Return the kept frame with a stamp and all later ones, or raise a ValueError if it is not kept."""
        return [(frame.picture, frame.stamp) for frame in list(self._frames)[self._index(stamp) :]]

    def _keep(self, frame: _Frame) -> None:
        frames = self._frames
        if frames and frames[-1].picture.size != frame.picture.size:
            frames.clear()
        frames.append(frame)
        room = min(max(MAX_PIXELS // math.prod(frame.picture.size), 1), MAX_FRAMES)
        while len(frames) > room or frame.stamp - frames[0].stamp > self.config.history + SAME_STAMP:
            frames.popleft()

    def _note(self, estimates: Sequence[Estimate]) -> None:
        """Record where the tracks are in the newest frame, and since when they are lost."""
        frame = self._frames[-1]
        frame.extents = {each.target_id: _extent(each.outline) for each in estimates}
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
        del self.labels[key], self._frames[-1].extents[key]

    def _index(self, stamp: float) -> int:
        """Return which kept frame has a stamp. Where that frame was skipped, its nearest neighbour stands in."""
        if not self._frames:
            raise ValueError("no frame has arrived yet")
        age, kept = self._frames[-1].stamp - stamp, self._frames[-1].stamp - self._frames[0].stamp
        if not age >= -SAME_STAMP:
            raise ValueError(f"its stamp is {-age:.3f} s after the newest frame's")
        if age > kept + SAME_STAMP:
            raise ValueError(f"its stamp is {age:.3f} s before the newest frame's, and only {kept:.3f} s are kept")
        return int(np.argmin([abs(frame.stamp - stamp) for frame in self._frames]))

    def _take(self, detections: list[Detection], stamp: float) -> list[Outcome]:
        """Apply the detections of one frame."""
        try:
            index = self._index(stamp)
        except ValueError as error:
            return [Outcome(each, None, str(error)) for each in detections]
        outcomes, extents = {}, {}
        for detection in detections:
            try:
                extents[detection] = _checked_extent(detection, self._frames[index].picture.size)
            except ValueError as error:
                outcomes[detection] = Outcome(detection, None, str(error))
        matches = self._match(extents, index)
        # Matched tracks first, so that none of them is displaced by a new one.
        for detection in sorted(extents, key=lambda each: each not in matches):
            try:
                key, action = self._apply(detection, extents[detection], matches.get(detection), index)
                outcomes[detection] = Outcome(detection, key, action)
            except ValueError as error:
                outcomes[detection] = Outcome(detection, None, str(error))
        return [outcomes[each] for each in detections]

    def _match(self, extents: dict[Detection, np.ndarray], index: int) -> dict[Detection, int]:
        """Pair detections with tracks, one to one, the best overlap first."""
        places = {key: self._place(key, index) for key in self._frames[-1].extents}
        pairs = [
            (_overlap(extent, place), detection, key)
            for detection, extent in extents.items()
            for key, place in places.items()
            if not detection.label or self.labels.get(key, "") in ("", detection.label)
        ]
        matches: dict[Detection, int] = {}
        for overlap, detection, key in sorted(pairs, key=lambda pair: -pair[0]):
            if overlap >= MATCH and detection not in matches and key not in matches.values():
                matches[detection] = key
        return matches

    def _place(self, key: int, index: int) -> np.ndarray:
        """Return a track's extent in a kept frame. Frames that it ran through to catch up have no record of it."""
        known = [frame for frame in self._frames if key in frame.extents]
        stamps, sides = [frame.stamp for frame in known], np.array([frame.extents[key] for frame in known]).T
        return np.array([np.interp(self._frames[index].stamp, stamps, side) for side in sides])

    def _apply(self, detection: Detection, extent: np.ndarray, key: int | None, index: int) -> tuple[int, str]:
        frame, *later = list(self._frames)[index:]
        displaced, agreed = None, AGREE if detection.box is None else BOX_AGREES
        if key is None:
            for other in self._frames[-1].extents:
                if _overlap(extent, self._place(other, index)) >= AGREE and other not in self._lost_since:
                    raise ValueError(f"track {other} already follows that object")
            displaced = self._displaced(frame.stamp)
        elif key not in self._lost_since and _overlap(extent, self._place(key, index)) >= agreed:
            self._detected[key] = frame.stamp
            return key, "confirmed"
        outline = detection.outline if detection.box is None else outline_from_box(frame.picture, detection.box)
        assert outline is not None
        since = [(each.picture, each.stamp) for each in later]
        new = self.tracker.add(frame.picture, outline, frame.stamp, since=since, replace=key)
        if displaced is not None:
            self._end(displaced)
        if key is None or key in self.labels:
            self.labels[new] = detection.label or self.labels.get(new, "")
        for each in later:
            each.extents.pop(new, None)
        self._note(self.tracker.estimates())
        frame.extents[new], self._detected[new] = extent, frame.stamp
        return new, "started" if key is None else "corrected"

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
    return _extent(checked_outline(detection.outline, size=size))


def _extent(outline: np.ndarray) -> np.ndarray:
    axes = outline.T.copy()  # NumPy is ten times as quick along rows.
    return np.concatenate([axes.min(axis=1), axes.max(axis=1) + 1])


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    """Intersection over union of two extents."""
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))
