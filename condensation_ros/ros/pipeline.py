"""What happens to a frame: the same in the live node, in a bag's replay and for a video."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Estimate, Picture, Target, Tracker
from ..core.detections import Detection, DetectionFeed
from ..core.picture import ArrayPicture, as_picture
from ..core.pose.camera import Camera
from ..core.pose.flat import metric_outline
from ..media.drawing import annotate
from .decoding import Decoder
from .locating import Calibration, Location, Locator
from .settings import Settings, TargetSettings
from .stamps import SECOND, Clock, Tick, nanoseconds
from .targets import Request, requests

NO_TARGET = "No target: run `condensation select`, call ~/add_target, or start with target.outline or target.file."
IDLE_PIXELS = 5_000_000  # Of recent frames, kept while no detector needs them: 15 MB, half a second of 640x480.
REPORT_EVERY = 300  # Frames between two reports of one kind, about ten seconds.


@dataclass(frozen=True, eq=False)
class Result:
    """One tracked frame."""

    picture: Any  # a decoding.Frame or an ArrayPicture
    estimates: list[Estimate]
    labels: dict[int, str]  # by id, for the targets that have one
    hint: str = ""  # what to tell someone who looks at the image

    def annotated(self) -> np.ndarray:
        pixels = self.picture.pixels if isinstance(self.picture, ArrayPicture) else self.picture.bgr()
        return annotate(pixels, self.estimates, self.hint)


class Pipeline:
    """Decodes, times and tracks one camera's frames. `report` is given each thing that the user should know.

    The first targets are `targets`, or else settings.target. They start on the first good frame, and again each time
    that a bag loops. If one does not fit that frame, `refusal` says why, and the rest go on.
    """

    def __init__(
        self,
        settings: Settings,
        targets: Sequence[TargetSettings] | None = None,
        report: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.settings = settings
        self.frames = self.bad = 0  # tracked, and skipped as unreadable
        self.refusal = self.last_bad = ""
        self.has_detector = settings.detections.subscribe
        self._report = report
        self._reported: dict[str, int] = {}
        self._first = [request for given in targets or [settings.target] for request in requests(given)]
        self._decoder = Decoder()
        self._calibration = Calibration()
        self._clock: Clock | None = None
        self._opening: tuple[int, bytes] = (0, b"")  # the first frame's stamp and fingerprint
        self._newest: tuple[Picture, int] | None = None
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
        self._calibration.message = camera_info

    def process(self, message: Any) -> Result | None:
        """Track an Image or a CompressedImage. One that cannot be read is counted and reported, and gives None."""
        try:
            picture = self._decoder.decode(message)
        except ValueError as error:
            self.bad, self.last_bad = self.bad + 1, str(error)
            self._throttled(f"bad {str(error)[:16]}", f"Skipped a bad frame ({self.bad} so far): {error}")
            return None
        return self._step(picture, nanoseconds(message.header.stamp))

    def track(self, image: np.ndarray, stamp: float) -> Result:
        """Track a BGR or grey array, with its stamp in seconds."""
        return self._step(as_picture(image), round(stamp * SECOND))

    def add(self, given: TargetSettings, stamp: int = 0, image: Any = None) -> int:
        """Start a target on an image message, or else on the recent frame with this stamp; 0 is the newest."""
        found = requests(given)
        if len(found) != 1:
            raise ValueError(
                "give one target file, not a folder" if found else "give an outline, a box, a point or a file"
            )
        frames: list[tuple[Picture, float]] = []
        if image is not None:
            frames = [(Decoder().decode(image), self._clock.time if self._clock else -1 / self.settings.input.rate)]
        elif self._clock:
            frames = self._feed.since(self._clock.time_of(stamp) if stamp else self._clock.time)
        return self._start(found[0], frames)

    def remove(self, target_id: int) -> None:
        self.tracker.remove(target_id)
        self._requests.pop(target_id, None)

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
            self._feed.offer([dataclasses.replace(each, stamp=time) for each in detections])

    def camera(self) -> Camera:
        if self._newest is None:
            raise ValueError("no image has arrived")
        return self._calibration.camera(self._newest[0].size, self.settings.input.rectified)

    def locate(self, result: Result) -> list[Location]:
        """Return each target's bearing and pose, or why it has none."""
        try:
            camera = self.camera()
        except ValueError as error:
            return [Location(each.target_id, problem=str(error)) for each in result.estimates]
        self._locators = {
            key: self._locators.get(key) or Locator(functools.partial(self._metric, key), self._report)
            for key in (each.target_id for each in result.estimates)
        }
        return [self._locators[each.target_id].locate(each, camera) for each in result.estimates]

    def _step(self, picture: Picture, stamp: int) -> Result:
        clock = self._timed(picture, stamp)
        if self._newest and self._newest[0].size != picture.size:
            self._throttled("size", "The image size changed to {}x{}; the tracks are rescaled.".format(*picture.size))
        self._newest = (picture, stamp)
        self._feed.config = self._kept(picture)
        estimates = [dataclasses.replace(each, stamp=clock.stamp) for each in self._feed.update(picture, clock.time)]
        for outcome in self._feed.outcomes:
            if outcome.target_id is None:
                self._throttled("detection", f"Dropped a detection: {outcome.action}")
        self.frames += 1
        labels = {**self._feed.labels, **{key: request.given.label for key, request in self._requests.items()}}
        hint = "" if estimates else self.refusal or ("Waiting for a detection." if self.has_detector else NO_TARGET)
        return Result(picture, estimates, labels, hint)

    def _timed(self, picture: Picture, stamp: int) -> Clock:
        """Move the clock to this frame, and start the first targets if it is the first of a lap."""
        if self._clock is None or self._newest is None:
            return self._begin(picture, stamp)
        rate = self.settings.input.rate
        tick = self._clock.advance(stamp, rate)
        if tick is Tick.REPEATED and "repeat" not in self._reported:
            self._throttled("repeat", f"Image stamps are zero or repeat: assuming {rate:g} Hz (input.rate).")
        elif tick is Tick.JUMPED:
            self._throttled("jump", "The image stamps jumped; the tracks go on.")
        elif tick is Tick.DOUBTED and (stamp, _fingerprint(picture)) == self._opening:
            return self._loop(picture, stamp)
        elif tick is Tick.LOOPED:
            clock = self._loop(*self._newest)
            self._feed.update(self._newest[0], clock.time)
            clock.advance(stamp, rate)
        return self._clock

    def _loop(self, picture: Picture, stamp: int) -> Clock:
        """Start afresh, so that each lap gives the same track. Targets taught since are searched for."""
        self._throttled("loop", "Time jumped back to the start: the first targets start again.")
        taught = [
            Request(TargetSettings(label=request.given.label), self.target(key))
            for key, request in self._requests.items()
            if request not in self._first
        ]
        self._reset()
        return self._begin(picture, stamp, taught)

    def _begin(self, picture: Picture, stamp: int, taught: Sequence[Request] = ()) -> Clock:
        self._clock = Clock(stamp)
        self._opening = (stamp, _fingerprint(picture))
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
        self._locators = {}

    def _start(self, request: Request, frames: Sequence[tuple[Picture, float]]) -> int:
        target_id = request.start(self.tracker, frames)
        self._requests[target_id] = request
        return target_id

    def _metric(self, target_id: int, camera: Camera | None) -> np.ndarray | None:
        request = self._requests.get(target_id)
        if request is None or not request.given.width:
            return request.metric if request else None
        target = self.tracker.target(target_id)
        return metric_outline(target.outline, request.given.width, camera, target.closed)

    def _kept(self, picture: Picture) -> Any:
        """The detection settings, with a shorter history of large frames while there is no detector."""
        wanted = self.settings.detections
        older = max(IDLE_PIXELS // math.prod(picture.size) - 1, 0)  # frames beside the newest
        affordable = math.ceil(older * self.period * 100) / 100
        return wanted if self.has_detector or wanted.history <= affordable else _with_history(wanted, affordable)

    def _throttled(self, kind: str, text: str) -> None:
        now = self.frames + self.bad
        if now - self._reported.get(kind, -REPORT_EVERY) >= REPORT_EVERY:
            self._reported[kind] = now
            self._report(text)


@functools.lru_cache(maxsize=32)
def _with_history(settings: Any, history: float) -> Any:
    return dataclasses.replace(settings, history=history)


def _fingerprint(picture: Picture) -> bytes:
    """A few pixels: enough to know a bag's first frame when it comes round again."""
    grid = np.stack(np.meshgrid(*(np.linspace(0, side - 1, 16) for side in picture.size)), axis=-1)
    return picture.sample(grid.astype(np.float32)).tobytes()
