"""What happens to a frame: the same in the live node, in a bag's replay and for a video."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import Gesture, Picture, Segmenter, Status, Target, Tracker, candidates
from ..core.depth_map import DepthMap
from ..core.detections import TOO_MANY, Detection
from ..core.pose.camera import Camera
from ..media.video import Shot
from .calibration import Calibration, Lens
from .decoding import Decoder, Frame
from .depth.pairing import DepthPairing
from .locating import Location, Locators
from .notices import Notices
from .opening import Opening
from .result import Result
from .roster import Roster
from .settings import DetectionSettings, Settings, TargetSettings
from .stamps import SECOND, Clock, Tick, nanoseconds
from .targets import Frames, one_request, requests

IDLE_PIXELS = 5_000_000  # Of recent frames, kept while no detector needs them: 15 MB, half a second of 640x480.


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
        self.has_clicks = False  # Like detections, they refer to frames that are past.
        self._notices = Notices(report)
        self._segmenter = segmenter
        first = [request for given in targets or [settings.target] for request in requests(given)]
        self.roster = Roster(settings, first, self.interpret, self._refuse)
        self.depth = DepthPairing(functools.partial(self._notices.warn, "depth"))
        self._decoder = Decoder()
        self._calibration = Calibration(inform)
        self._clock: Clock | None = None
        self._opening: Opening | None = None
        self._locators = Locators(self.roster, self._calibration, report)
        self._paused = False  # since the newest frame

    @property
    def tracker(self) -> Tracker:
        return self.roster.tracker

    @property
    def selected(self) -> int | None:
        return self.roster.selected

    @property
    def period(self) -> float:
        """Seconds between the last two frames, or the nominal period."""
        return (self._clock.interval / SECOND if self._clock else 0) or 1 / self.settings.input.rate

    @property
    def stamp(self) -> float:
        """The newest frame's stamp in seconds, as its estimates have it."""
        return self._clock.stamp if self._clock else 0.0

    def configure(self, settings: Settings) -> None:
        self.tracker.configure(settings)
        self.settings = settings

    def calibrate(self, camera_info: Any) -> None:
        """Take a Lens, a bare CameraInfo, or None."""
        known = camera_info is None or isinstance(camera_info, Lens)
        self._calibration.lens = camera_info if known else Lens(camera_info)

    def process(self, message: Any) -> Result | None:
        """Track an Image or a CompressedImage. One that cannot be read is counted and reported, and gives None."""
        if (picture := self._decoded(lambda: message)) is None:
            return None
        self.depth.wait(self.period)
        depth = self.depth_for(message.header, picture.size)
        picture.depth = depth or self.depth.recent(message.header, picture.size)
        return self._step(picture, nanoseconds(message.header.stamp), depth)

    def play(self, shot: Shot, depth: Callable[[], np.ndarray] | None = None) -> Result | None:
        """Likewise for a frame of a video or of a folder. `depth` reads its depth."""
        if (picture := self._decoded(shot.read)) is None:
            return None
        picture.depth = self.depth.checked(depth, picture.size) if depth else None
        return self._step(picture, round(shot.stamp * SECOND), picture.depth)

    def depth_for(self, header: Any, size: tuple[int, int]) -> DepthMap | None:
        """Return an image's depth, if it is among what `depth` was offered."""
        return self.depth.take(header, size, self.period, self.settings.input)

    def track(self, image: np.ndarray, stamp: float) -> Result:
        """Track a BGR or grey array, with its stamp in seconds. One that cannot be read raises a ValueError."""
        self._notices.next_frame()
        return self._step(self._decoder.decode(image), round(stamp * SECOND))

    def add(self, given: TargetSettings, stamp: int = 0, image: Any = None, on_trial: bool = False) -> int:
        """Start a target on an image message, or else on the recent frame with this stamp; 0 is the newest.

        An object that is already tracked keeps its id. `on_trial` is as for `Roster.add`.
        """
        request = one_request(given)
        frames: Frames = []
        if image is not None:
            decoder = copy.deepcopy(self._decoder)  # It has the stream's levels, and must not change them.
            frames = [(decoder.decode(image), self._clock.time if self._clock else -1 / self.settings.input.rate)]
        elif self._clock and not self._paused:
            time = self._clock.time_of(stamp) if stamp and given.places else self._clock.time
            frames = self.roster.feed.since(time)
        sizes = self.roster.sizes()
        key = self.roster.add(request, frames, on_trial)
        if sizes.get(key) != self.roster.sizes().get(key):
            self._locators.forget(key)
        return key

    def click(self, point: tuple[float, float], stamp: int = 0) -> int:
        """Select the object at a pixel, tracked or not. A stamp ahead of the images is the time of the click."""
        past = self._clock is not None and self._clock.time_of(stamp) < self._clock.time
        key = self.add(TargetSettings(point=point), stamp if past else 0)
        self.roster.select(key)
        return key

    def pause(self) -> None:
        """Take note of a break in the images, in which anything may have moved."""
        self._paused = True
        if self._clock:
            self._notices.silence("jump")  # The gap in the stamps is no news.
        self.roster.feed.forget()
        self.depth.clear()
        self.tracker.search()

    def notify(self, text: str) -> None:
        """Show this on the next images, for an operator who sees no log."""
        self._notices.show(text, self.period)

    def target(self, target_id: int) -> Target:
        """Return a target as it is saved, with its true shape if that is known."""
        return self.roster.target(target_id, self._calibration.known_camera(self.settings.input))

    def offer(self, stamp: int, detections: Sequence[Detection]) -> None:
        """Queue detections of the image with this stamp, or of the newest if it is 0."""
        self.has_detector = True
        if self._clock:
            time = self._clock.time_of(stamp) if stamp else None
            if excess := self.roster.feed.offer([dataclasses.replace(each, stamp=time) for each in detections]):
                self._drop(excess, TOO_MANY)

    def camera(self) -> Camera:
        """Return the camera that took the newest frame, or raise a ValueError that says why there is none."""
        return self._calibration.camera(self.settings.input)

    def locate(self, result: Result) -> list[Location]:
        """Return each target's bearing and pose, or why it has none."""
        return self._locators.locate(result, self.settings.input, self.depth.absence)

    def interpret(self, picture: Picture, gesture: Gesture) -> np.ndarray:
        best = candidates(picture, gesture, self._segmenter)[0]
        if best.doubt:
            x, y = best.outline.mean(axis=0)
            self._notices.report(f"Check the outline round ({x:.0f}, {y:.0f}), as {best.doubt}.")
        return best.outline

    def _decoded(self, read: Callable[[], Any]) -> Frame | None:
        self._notices.next_frame()
        try:
            return self._decoder.decode(read())
        except ValueError as error:
            self.bad, self.last_bad = self.bad + 1, str(error)
            self._notices.warn(f"bad {str(error)[:16]}", f"Skipped a bad frame ({self.bad} so far): {error}")
            return None

    def _step(self, picture: Frame, stamp: int, depth: DepthMap | None = None) -> Result:
        renumbered = None
        if self._clock is None or self._opening is None:
            self._opening, self._clock = Opening(picture, stamp), Clock(stamp)
            self.roster.begin([(picture, 0.0)])
        elif self._opening.comes_again(picture, stamp):
            renumbered = self._loop(self._opening, stamp)
        else:
            self._advance(self._clock, stamp)
        if self._calibration.size not in (None, picture.size):
            text = "The image size changed to {}x{}; the tracks are rescaled.".format(*picture.size)
            self._notices.warn("size", text)
        self._calibration.size, self._paused = picture.size, False
        roster, clock = self.roster, self._clock
        roster.feed.config = self._kept(picture)
        estimates = [dataclasses.replace(each, stamp=clock.stamp) for each in roster.update(picture, clock.time)]
        for outcome in roster.feed.outcomes:
            if outcome.target_id is None:
                self._drop(1, outcome.action)
        self.frames += 1
        hint = self._notices.hint(estimates, roster.selected, self.refusal, self.has_detector)
        return Result(picture, estimates, roster.labels, hint, roster.selected, renumbered, depth, self.frames)

    def _loop(self, opening: Opening, stamp: int) -> dict[int, int]:
        """Start afresh, so that each lap gives the same track, and go on to this stamp."""
        self._notices.warn("loop", "The first images came round again: the first targets start again.")
        camera = self._calibration.known_camera(self.settings.input)
        renumbered = self.roster.restart(self.settings, [(opening.frame, 0.0)], camera)
        self._clock = Clock(opening.stamp)
        self._locators.forget()
        if stamp != opening.stamp:
            self.roster.update(opening.frame, self._clock.time)
            self._advance(self._clock, stamp)
        return renumbered

    def _advance(self, clock: Clock, stamp: int) -> None:
        rate = self.settings.input.rate
        tick = clock.advance(stamp, rate)
        if tick is Tick.REPEATED:
            text = f"Image stamps are zero or repeat: assuming {rate:g} Hz (input.rate)."
            self._notices.warn("repeat", text, every=math.inf)
        elif tick is Tick.JUMPED:
            self._notices.warn(
                "jump", "The image stamps jumped: targets in sight go on, and the rest are searched for."
            )
            for each in self.tracker.estimates():
                if each.status is Status.COASTING:
                    self.tracker.search(each.target_id)

    def _refuse(self, reason: str) -> None:
        self.refusal = f"The target was refused: {reason}"
        self._notices.report(self.refusal)

    def _kept(self, picture: Picture) -> DetectionSettings:
        """The detection settings, with a shorter history of large frames while nothing refers to them."""
        wanted = self.settings.detections
        older = max(IDLE_PIXELS // math.prod(picture.size) - 1, 0)  # frames beside the newest
        affordable = math.ceil(older * self.period * 100) / 100
        needed = self.has_detector or self.has_clicks
        return wanted if needed or wanted.history <= affordable else _with_history(wanted, affordable)

    def _drop(self, count: int, reason: str) -> None:
        self.dropped += count
        self._notices.warn("detection", f"Dropped a detection ({self.dropped} so far): {reason}")


@functools.lru_cache(maxsize=32)
def _with_history(settings: DetectionSettings, history: float) -> DetectionSettings:
    return dataclasses.replace(settings, history=history)
