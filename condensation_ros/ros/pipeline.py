"""What happens to a frame: the same in the live node, in a bag's replay and for a video."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Estimate, Gesture, Picture, Segmenter, Status, Target, Tracker, candidates
from ..core.detections import TOO_MANY, Detection, DetectionFeed
from ..core.pose.camera import Camera
from ..core.pose.flat import metric_outline
from ..media.drawing import annotate
from ..media.files import expanded
from ..media.video import Shot
from .calibration import SECOND_OF_PAIR, Calibration, Lens
from .decoding import Decoder, Frame
from .locating import Location, Locator
from .opening import Opening
from .settings import Settings, TargetSettings
from .stamps import SECOND, Clock, Tick, nanoseconds
from .targets import Request, requests

NO_TARGET = "No target: run `condensation select`, call ~/add_target, or start with target.outline or target.file."
IDLE_PIXELS = 5_000_000  # Of recent frames, kept while no detector needs them: 15 MB, half a second of 640x480.
REPORT_EVERY = 300  # Frames between two reports of one kind, about ten seconds.


@dataclass(frozen=True, eq=False)
class Result:
    """One tracked frame."""

    picture: Frame
    estimates: list[Estimate]
    labels: dict[int, str]  # by id, for the targets that have one
    hint: str = ""  # what to tell someone who looks at the image

    def annotated(self) -> np.ndarray:
        return annotate(self.picture.bgr(), self.estimates, self.hint)


class Pipeline:
    """Decodes, times and tracks one camera's frames. `report` is given warnings for the user, and `inform` news.

    The first targets are `targets`, or else settings.target. They start on the first good frame, and again each time
    that a bag loops. If one does not fit that frame, `refusal` says why, and the rest go on.
    """

    def __init__(
        self,
        settings: Settings,
        targets: Sequence[TargetSettings] | None = None,
        report: Callable[[str], None] = lambda text: None,
        inform: Callable[[str], None] = lambda text: None,
        segmenter: Segmenter | None = None,
    ) -> None:
        self.settings = settings
        self.frames = self.bad = 0  # tracked, and skipped as unreadable
        self.dropped = 0  # detections
        self.refusal = self.last_bad = ""
        self.has_detector = settings.detections.subscribe
        self._report = report
        self._segmenter = segmenter
        self._reported: dict[str, int] = {}
        self._first = [request for given in targets or [settings.target] for request in requests(given)]
        self._decoder = Decoder()
        self._calibration = Calibration(inform)
        self._clock: Clock | None = None
        self._opening: Opening | None = None
        self._size: tuple[int, int] | None = None  # of the newest frame
        self._locators: dict[int, Locator] = {}
        self._reset()

    @property
    def tracker(self) -> Tracker:
        return self._feed.tracker

    @property
    def period(self) -> float:
        """Seconds between the last two frames, or the nominal period."""
        return (self._clock.interval / SECOND if self._clock else 0) or 1 / self.settings.input.rate

    def configure(self, settings: Settings) -> None:
        self.tracker.configure(settings)
        self.settings = settings

    def calibrate(self, camera_info: Any) -> None:
        """Take a Lens, a bare CameraInfo, or None."""
        known = camera_info is None or isinstance(camera_info, Lens)
        self._calibration.lens = camera_info if known else Lens(camera_info)

    def process(self, message: Any) -> Result | None:
        """Track an Image or a CompressedImage. One that cannot be read is counted and reported, and gives None."""
        return self._take(lambda: message, nanoseconds(message.header.stamp))

    def play(self, shot: Shot) -> Result | None:
        """Likewise for a frame of a video or of a folder."""
        return self._take(shot.read, round(shot.stamp * SECOND))

    def track(self, image: np.ndarray, stamp: float) -> Result:
        """Track a BGR or grey array, with its stamp in seconds. One that cannot be read raises a ValueError."""
        return self._step(self._decoder.decode(image), round(stamp * SECOND))

    def add(self, given: TargetSettings, stamp: int = 0, image: Any = None) -> int:
        """Start a target on an image message, or else on the recent frame with this stamp; 0 is the newest."""
        if given.file and expanded(given.file).is_dir():  # Before its files are read: a refusal would name them.
            raise ValueError("give one target file, not a folder")
        found = requests(given)
        if len(found) != 1:
            raise ValueError("give a mask with one label" if found else "give an outline, a box, a point or a file")
        frames: list[tuple[Picture, float]] = []
        if image is not None:
            decoder = copy.deepcopy(self._decoder)  # It has the stream's levels, and must not change them.
            frames = [(decoder.decode(image), self._clock.time if self._clock else -1 / self.settings.input.rate)]
        elif self._clock:
            frames = self._feed.since(self._clock.time_of(stamp) if stamp else self._clock.time)
        return self._start(found[0], frames)

    def remove(self, target_id: int) -> None:
        self.tracker.remove(target_id)
        for table in (self._requests, self._taught, self._feed.classes):
            table.pop(target_id, None)

    def target(self, target_id: int) -> Target:
        """Return a target as it is saved, with its true shape if that is known."""
        try:
            camera = self.camera()
        except ValueError:
            camera = None
        return dataclasses.replace(self.tracker.target(target_id), metric=self._metric(target_id, camera))

    def has_size(self, target_id: int) -> bool:
        request = self._requests.get(target_id)
        return request is not None and (request.given.width > 0 or request.metric is not None)

    def offer(self, stamp: int, detections: Sequence[Detection]) -> None:
        """Queue detections of the image with this stamp, or of the newest if it is 0."""
        self.has_detector = True
        if self._clock:
            time = self._clock.time_of(stamp) if stamp else None
            if excess := self._feed.offer([dataclasses.replace(each, stamp=time) for each in detections]):
                self._drop(excess, TOO_MANY)

    def camera(self) -> Camera:
        if self._size is None:
            raise ValueError("no image has arrived")
        return self._calibration.camera(self._size, self.settings.input.rectified)

    def locate(self, result: Result) -> list[Location]:
        """Return each target's bearing and pose, or why it has none."""
        try:
            camera = self.camera()
            if self._calibration.second_of_pair and not self.settings.input.own_frame:
                raise ValueError(SECOND_OF_PAIR)
        except ValueError as error:
            return [Location(each.target_id, problem=str(error)) for each in result.estimates]
        self._locators = {
            key: self._locators.get(key) or Locator(functools.partial(self._metric, key), self._report)
            for key in (each.target_id for each in result.estimates)
        }
        return [self._locators[each.target_id].locate(each, camera) for each in result.estimates]

    def _take(self, read: Callable[[], Any], stamp: int) -> Result | None:
        try:
            picture = self._decoder.decode(read())
        except ValueError as error:
            self.bad, self.last_bad = self.bad + 1, str(error)
            self._throttled(f"bad {str(error)[:16]}", f"Skipped a bad frame ({self.bad} so far): {error}")
            return None
        return self._step(picture, stamp)

    def _step(self, picture: Frame, stamp: int) -> Result:
        clock = self._timed(picture, stamp)
        if self._size not in (None, picture.size):
            self._throttled("size", "The image size changed to {}x{}; the tracks are rescaled.".format(*picture.size))
        self._size = picture.size
        self._feed.config = self._kept(picture)
        estimates = [dataclasses.replace(each, stamp=clock.stamp) for each in self._feed.update(picture, clock.time)]
        for outcome in self._feed.outcomes:
            if outcome.target_id is None:
                self._drop(1, outcome.action)
        self.frames += 1
        labels = {**self._feed.labels, **{key: request.given.label for key, request in self._requests.items()}}
        hint = "" if estimates else self.refusal or ("Waiting for a detection." if self.has_detector else NO_TARGET)
        return Result(picture, estimates, labels, hint)

    def _timed(self, picture: Frame, stamp: int) -> Clock:
        """Move the clock to this frame, and start the first targets if a lap begins."""
        if self._clock is None or self._opening is None:
            self._opening = Opening(picture, stamp)
            return self._begin(picture, stamp)
        if self._opening.comes_again(picture, stamp):
            self._clock = self._loop(self._opening.frame, self._opening.stamp)
            if stamp == self._opening.stamp:
                return self._clock
            self._feed.update(self._opening.frame, self._clock.time)
        rate = self.settings.input.rate
        tick = self._clock.advance(stamp, rate)
        if tick is Tick.REPEATED and "repeat" not in self._reported:
            self._throttled("repeat", f"Image stamps are zero or repeat: assuming {rate:g} Hz (input.rate).")
        elif tick is Tick.JUMPED:
            self._throttled("jump", "The image stamps jumped: targets in sight go on, and the rest are searched for.")
            for each in self.tracker.estimates():
                if each.status is Status.COASTING:
                    self.tracker.search(each.target_id)
        return self._clock

    def _loop(self, picture: Picture, stamp: int) -> Clock:
        """Start afresh, so that each lap gives the same track. Targets taught since are searched for."""
        self._throttled("loop", "The first images came round again: the first targets start again.")
        taught = [
            Request(TargetSettings(label=request.given.label), self.target(key))
            for key, request in self._requests.items()
            if request not in self._first
        ]
        self._reset()
        return self._begin(picture, stamp, taught)

    def _begin(self, picture: Picture, stamp: int, taught: Sequence[Request] = ()) -> Clock:
        self._clock = Clock(stamp)
        for request in [*self._first, *taught]:
            try:
                self._start(request, [(picture, 0.0)])
            except ValueError as error:
                self.refusal = f"The target was refused: {error}"
                self._report(self.refusal)
        return self._clock

    def _reset(self) -> None:
        self._feed = DetectionFeed(Tracker(self.settings))
        self._requests: dict[int, Request] = {}
        self._taught: dict[int, Target] = {}  # As each began. A detection may restart it from another view.
        self._locators = {}

    def _start(self, request: Request, frames: Sequence[tuple[Picture, float]]) -> int:
        target_id = request.start(self.tracker, frames, self._interpret)
        self._requests[target_id], self._taught[target_id] = request, self.tracker.target(target_id)
        self._feed.classes[target_id] = request.given.label
        return target_id

    def _interpret(self, picture: Picture, gesture: Gesture) -> np.ndarray:
        best = candidates(picture, gesture, self._segmenter)[0]
        if best.doubt:
            x, y = best.outline.mean(axis=0)
            self._report(f"Check the outline round ({x:.0f}, {y:.0f}), as {best.doubt}.")
        return best.outline

    def _metric(self, target_id: int, camera: Camera | None) -> np.ndarray | None:
        request = self._requests.get(target_id)
        if request is None or not request.given.width:
            return request.metric if request else None
        target = self._taught[target_id]
        return metric_outline(target.outline, request.given.width, camera, target.closed)

    def _kept(self, picture: Picture) -> Any:
        """The detection settings, with a shorter history of large frames while there is no detector."""
        wanted = self.settings.detections
        older = max(IDLE_PIXELS // math.prod(picture.size) - 1, 0)  # frames beside the newest
        affordable = math.ceil(older * self.period * 100) / 100
        return wanted if self.has_detector or wanted.history <= affordable else _with_history(wanted, affordable)

    def _drop(self, count: int, reason: str) -> None:
        self.dropped += count
        self._throttled("detection", f"Dropped a detection ({self.dropped} so far): {reason}")

    def _throttled(self, kind: str, text: str) -> None:
        now = self.frames + self.bad
        if now - self._reported.get(kind, -REPORT_EVERY) >= REPORT_EVERY:
            self._reported[kind] = now
            self._report(text)


@functools.lru_cache(maxsize=32)
def _with_history(settings: Any, history: float) -> Any:
    return dataclasses.replace(settings, history=history)
