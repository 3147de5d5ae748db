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
from ..core.depth_map import DepthMap
from ..core.detections import TOO_MANY, Detection
from ..core.mask import label_image
from ..core.pose.camera import Camera
from ..media.drawing import annotate
from ..media.video import Shot
from .calibration import SECOND_OF_PAIR, Calibration, Lens
from .decoding import Decoder, Frame
from .depth_pairing import DepthPairing
from .locating import Location, Locator
from .opening import Opening
from .roster import Roster
from .settings import Settings, TargetSettings
from .stamps import SECOND, Clock, Tick, nanoseconds
from .targets import Frames, one_request, requests

NO_TARGET = "No target: click one, run `condensation select`, call ~/add_target, or start with target.file."
NONE_SELECTED = "No target is selected: click one, or call ~/select_target."
IDLE_PIXELS = 5_000_000  # Of recent frames, kept while no detector needs them: 15 MB, half a second of 640x480.
NOTICE = 4.0  # Seconds for which a notice stays on the image.
REPORT_EVERY = 300  # Frames between two reports of one kind, about ten seconds.


@dataclass(frozen=True, eq=False)
class Result:
    """One tracked frame."""

    picture: Frame
    estimates: list[Estimate]
    labels: dict[int, str]  # by id, for the targets that have one
    hint: str = ""  # what to tell someone who looks at the image
    selected: int | None = None  # the id that ~/state follows
    renumbered: dict[int, int] | None = None  # if a bag has just looped, the targets' new ids by their old ones
    depth: DepthMap | None = None  # this image's own
    number: int = 0  # of the frames that were tracked, from 1

    def place_of(self, target_id: int | None) -> int | None:
        """Return a target's index in `estimates`."""
        return next((at for at, each in enumerate(self.estimates) if each.target_id == target_id), None)

    def mask(self) -> np.ndarray:
        return label_image(self.estimates, self.picture.size, self.depth)

    def annotated(self) -> np.ndarray:
        return annotate(self.picture.bgr(), self.estimates, self.hint, self.selected)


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
        self._report = report
        self._segmenter = segmenter
        self._reported: dict[str, int] = {}
        first = [request for given in targets or [settings.target] for request in requests(given)]
        self.roster = Roster(settings, first, self.interpret, self._refuse)
        self.depth = DepthPairing(functools.partial(self._throttled, "depth"))
        self._decoder = Decoder()
        self._calibration = Calibration(inform)
        self._clock: Clock | None = None
        self._opening: Opening | None = None
        self._size: tuple[int, int] | None = None  # of the newest frame
        self._locators: dict[int, Locator] = {}
        self._paused = False  # since the newest frame
        self._notice = ("", 0)  # and the frame at which it ends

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
            self._locators.pop(key, None)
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
            self._reported["jump"] = self.frames + self.bad  # The gap in the stamps is no news.
        self.roster.feed.forget()
        self.depth.clear()
        self.tracker.search()

    def notify(self, text: str) -> None:
        """Show this on the next images, for an operator who sees no log."""
        self._notice = (text, self.frames + math.ceil(NOTICE / self.period))

    def target(self, target_id: int) -> Target:
        """Return a target as it is saved, with its true shape if that is known."""
        return self.roster.target(target_id, self._known_camera())

    def offer(self, stamp: int, detections: Sequence[Detection]) -> None:
        """Queue detections of the image with this stamp, or of the newest if it is 0."""
        self.has_detector = True
        if self._clock:
            time = self._clock.time_of(stamp) if stamp else None
            if excess := self.roster.feed.offer([dataclasses.replace(each, stamp=time) for each in detections]):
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
            key: self._locators.get(key) or Locator(self.roster, self._report)
            for key in (each.target_id for each in result.estimates)
        }
        depth, absence = result.depth, self.depth.absence
        return [self._locators[each.target_id].locate(each, camera, depth, absence) for each in result.estimates]

    def _decoded(self, read: Callable[[], Any]) -> Frame | None:
        try:
            return self._decoder.decode(read())
        except ValueError as error:
            self.bad, self.last_bad = self.bad + 1, str(error)
            self._throttled(f"bad {str(error)[:16]}", f"Skipped a bad frame ({self.bad} so far): {error}")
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
        if self._size not in (None, picture.size):
            self._throttled("size", "The image size changed to {}x{}; the tracks are rescaled.".format(*picture.size))
        self._size, self._paused = picture.size, False
        roster, clock = self.roster, self._clock
        roster.feed.config = self._kept(picture)
        estimates = [dataclasses.replace(each, stamp=clock.stamp) for each in roster.update(picture, clock.time)]
        for outcome in roster.feed.outcomes:
            if outcome.target_id is None:
                self._drop(1, outcome.action)
        self.frames += 1
        hint = self._hint(estimates)
        return Result(picture, estimates, roster.labels, hint, roster.selected, renumbered, depth, self.frames)

    def _loop(self, opening: Opening, stamp: int) -> dict[int, int]:
        """Start afresh, so that each lap gives the same track, and go on to this stamp."""
        self._throttled("loop", "The first images came round again: the first targets start again.")
        renumbered = self.roster.restart(self.settings, [(opening.frame, 0.0)], self._known_camera())
        self._clock, self._locators = Clock(opening.stamp), {}
        if stamp != opening.stamp:
            self.roster.update(opening.frame, self._clock.time)
            self._advance(self._clock, stamp)
        return renumbered

    def _advance(self, clock: Clock, stamp: int) -> None:
        rate = self.settings.input.rate
        tick = clock.advance(stamp, rate)
        if tick is Tick.REPEATED and "repeat" not in self._reported:
            self._throttled("repeat", f"Image stamps are zero or repeat: assuming {rate:g} Hz (input.rate).")
        elif tick is Tick.JUMPED:
            self._throttled("jump", "The image stamps jumped: targets in sight go on, and the rest are searched for.")
            for each in self.tracker.estimates():
                if each.status is Status.COASTING:
                    self.tracker.search(each.target_id)

    def _known_camera(self) -> Camera | None:
        try:
            return self.camera()
        except ValueError:
            return None

    def _hint(self, estimates: Sequence[Estimate]) -> str:
        notice, end = self._notice
        if notice and self.frames <= end:
            return notice
        if estimates:
            return NONE_SELECTED if self.selected is None else ""
        return self.refusal or ("Waiting for a detection." if self.has_detector else NO_TARGET)

    def _refuse(self, reason: str) -> None:
        self.refusal = f"The target was refused: {reason}"
        self._report(self.refusal)

    def interpret(self, picture: Picture, gesture: Gesture) -> np.ndarray:
        best = candidates(picture, gesture, self._segmenter)[0]
        if best.doubt:
            x, y = best.outline.mean(axis=0)
            self._report(f"Check the outline round ({x:.0f}, {y:.0f}), as {best.doubt}.")
        return best.outline

    def _kept(self, picture: Picture) -> Any:
        """The detection settings, with a shorter history of large frames while nothing refers to them."""
        wanted = self.settings.detections
        older = max(IDLE_PIXELS // math.prod(picture.size) - 1, 0)  # frames beside the newest
        affordable = math.ceil(older * self.period * 100) / 100
        needed = self.has_detector or self.has_clicks
        return wanted if needed or wanted.history <= affordable else _with_history(wanted, affordable)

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
