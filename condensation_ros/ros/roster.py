"""Which targets there are, what the user said of each, and which one is selected."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core import Estimate, Picture, Status, Target, Tracker
from ..core.detections import DetectionFeed
from ..core.pose.camera import Camera
from ..core.pose.flat import metric_outline
from . import twins
from .settings import Settings, TargetSettings, features_for
from .targets import Frames, Interpreter, Request


@dataclass(eq=False)
class _Entry:
    """A target that was taught, and not just detected."""

    request: Request
    label: str
    closed: bool
    face_on: np.ndarray  # The outline that `width` is of. A detection may restart the track from another view.
    width: float
    metric: np.ndarray | None


class Roster:
    """One target is selected: the first, until another is chosen.

    When the selected one ends, none is selected until the next is added. An older one never steps in unasked.
    `refuse` is told why one of the `first` targets does not fit its frame.
    """

    selected: int | None
    _unstarted: list[Request]  # of the first targets

    def __init__(
        self, settings: Settings, first: Sequence[Request], interpret: Interpreter, refuse: Callable[[str], None]
    ) -> None:
        self._first = first
        self._interpret = interpret
        self._refuse = refuse
        self._features = features_for(settings)
        self._reset(settings)

    @property
    def tracker(self) -> Tracker:
        return self.feed.tracker

    @property
    def labels(self) -> dict[int, str]:
        return self.feed.labels | {key: entry.label for key, entry in self._entries.items()}

    def begin(self, frames: Frames) -> None:
        """Start the first targets, unless that is done. With no frame, only if all of them are searched for."""
        if frames or not any(request.given.places for request in self._unstarted):
            self._start_all(self._unstarted, frames)
            self._unstarted = []

    def restart(self, settings: Settings, frames: Frames, camera: Camera | None) -> dict[int, int]:
        """Begin afresh, and search for the targets that were added since. Return their new ids by their old ones."""
        selected = self.selected
        again = {
            key: entry.request
            if entry.request in self._first
            else Request(TargetSettings(label=entry.label), self.target(key, camera))
            for key, entry in self._entries.items()
        }
        self._reset(settings)
        self.begin(frames)
        self._start_all([request for request in again.values() if request not in self._first], frames)
        keys = {entry.request: key for key, entry in self._entries.items()}
        renumbered = {key: keys[request] for key, request in again.items() if request in keys}
        if selected in renumbered:
            self.selected = renumbered[selected]
        return renumbered

    def update(self, picture: Picture, time: float) -> list[Estimate]:
        estimates = self.feed.update(picture, time)
        self._settle()
        return estimates

    def add(self, request: Request, frames: Frames, on_trial: bool = False) -> int:
        """Start a target on the first frame, or find that it is already tracked. Return its id either way.

        A new target that is `on_trial` ends with `withdraw`, unless someone has selected or added it since.
        """
        seen = self._seen(frames[0][1]) if frames else []
        key, outline = twins.under(request.given.point, seen) if request.given.point else None, None
        if key is None and (outline := request.outline(frames, self._interpret)) is not None:
            key = twins.outlined(outline, request.closed, seen)
        elif key is None and request.saved:
            key = twins.taught_alike(request.saved, {each: self.tracker.target(each) for each in self.tracker.ids})
            if key is None and frames:
                key = twins.recognised(request.saved, frames[0][0], self.tracker.config, seen)
        if key is None:
            key = self.start(request, frames, outline)
            self._on_trial |= {key} if on_trial else set()
            return key
        if outline is None:
            outline = next((each.outline for each in seen if each.target_id == key), self.tracker.target(key).outline)
        self._enter(key, request, outline if request.given.places or not request.saved else request.saved.outline)
        self._on_trial -= set() if on_trial else {key}
        if self.selected is None:
            self.selected = key
        return key

    def withdraw(self, key: int) -> None:
        if key in self._on_trial:
            self.remove(key)

    def keep(self, key: int) -> None:
        """End a target's trial."""
        self._on_trial.discard(key)

    def select(self, key: int) -> None:
        self.tracker.target(key)  # It refuses an unknown id, and lists the known ones.
        self.keep(key)
        self.selected = key

    def remove(self, key: int) -> None:
        self.tracker.remove(key)
        self.keep(key)
        for table in (self._entries, self.feed.classes):
            table.pop(key, None)
        self._settle()

    def remove_all(self, but: int | None = None) -> None:
        self._unstarted = []
        for key in set(self.tracker.ids) - {but}:
            self.remove(key)

    def estimate(self, key: int | None) -> Estimate | None:
        return next((each for each in self.tracker.estimates() if each.target_id == key), None)

    def target(self, key: int, camera: Camera | None) -> Target:
        """Return a target as it is saved, with its true shape if that is known."""
        return dataclasses.replace(self.tracker.target(key), metric=self.metric(key, camera))

    def sizes(self) -> dict[int, tuple[float, bytes]]:
        """Return what is known of each target's real size, in a form that compares."""
        return {
            key: (entry.width, b"" if entry.metric is None else entry.metric.tobytes())
            for key, entry in self._entries.items()
            if entry.width > 0 or entry.metric is not None
        }

    def has_size(self, key: int) -> bool:
        return key in self.sizes()

    def is_unmeasured(self, key: int) -> bool:
        """Tell whether a target is flat, and its true shape is left for depth to measure."""
        return key in self._entries and self.tracker.target(key).flat and not self.has_size(key)

    def measure(self, key: int, metric: np.ndarray) -> None:
        self._entries[key].metric = metric

    def metric(self, key: int, camera: Camera | None) -> np.ndarray | None:
        """Return a target's true outline in metres, if it is known."""
        if (entry := self._entries.get(key)) is None:
            return None
        return metric_outline(entry.face_on, entry.width, camera, entry.closed) if entry.width else entry.metric

    def _reset(self, settings: Settings) -> None:
        self.feed = DetectionFeed(Tracker(settings, self._features))
        self.selected = None
        self._entries: dict[int, _Entry] = {}
        self._unstarted = list(self._first)
        self._on_trial: set[int] = set()
        self._newest = -1  # the highest id so far

    def _settle(self) -> None:
        ids = self.tracker.ids
        if self.selected not in ids:
            self.selected = next((key for key in ids if key > self._newest), None)
        self._newest = max([self._newest, *ids])

    def _seen(self, time: float) -> list[Estimate]:
        """Return the targets that are in sight, each moved to where it was in the frame of this time."""
        tracked = (each for each in self.tracker.estimates() if each.status is Status.TRACKING)
        return [dataclasses.replace(each, outline=self.feed.frames.outline_at(each, time)) for each in tracked]

    def _start_all(self, requests: Sequence[Request], frames: Frames) -> None:
        for request in requests:
            try:
                self.start(request, frames, request.outline(frames, self._interpret))
            except ValueError as error:
                self._refuse(str(error))

    def start(self, request: Request, frames: Frames, outline: np.ndarray | None) -> int:
        key = request.start(self.tracker, frames, outline)
        self._enter(key, request, self.tracker.target(key).outline)
        self._settle()
        return key

    def _enter(self, key: int, request: Request, face_on: np.ndarray) -> None:
        """Take what a request says of a target. What it leaves out stays; a detected track no longer expires."""
        detected = self.feed.labels.pop(key, "")
        entry = self._entries.setdefault(key, _Entry(request, detected, request.closed, face_on, 0.0, None))
        entry.label = request.given.label or entry.label
        self.feed.classes[key] = entry.label or self.feed.classes.get(key, "")
        if request.flat:
            self.tracker.flatten(key)
        if request.given.width or request.metric is not None:
            entry.face_on, entry.width, entry.metric = face_on, request.given.width, request.metric
