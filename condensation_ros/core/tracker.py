"""The public tracker: several targets, with stable ids, in one stream of images."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .association import UNLIKELY
from .backbone import Backbone
from .config import Config
from .depth_map import with_depth
from .estimate import Estimate
from .filter.dynamics import LONGEST_STEP
from .frame import Frame
from .hypothesis import explain_away
from .measure.contour.model import edge_evidence
from .parameters import describe, flatten, updated
from .picture import Picture, as_picture
from .shape.geometry import checked_outline
from .shape.place import Place
from .shape.registration import register
from .shape.space import ShapeSpace
from .target import Target
from .teaching.views import capture
from .track import Track

MAX_TARGETS = 100

_LIVE = {name for name, each in describe(Config).items() if each.live}

Image: TypeAlias = np.ndarray | Picture


class Tracker:
    """Follows outlines through images. Pixel centres are at whole numbers; stamps are seconds.

    With `features`, a pretrained network measures too. Bad input raises a ValueError and changes nothing.
    """

    def __init__(self, config: Config | None = None, features: Backbone | None = None) -> None:
        if not (features is None or callable(features)):
            raise ValueError(f"features must be a network, as load_features() gives, not {type(features).__name__}")
        self.config, self.features = config or Config(), features
        self._tracks: dict[int, Track] = {}
        self._stamps: dict[int, float] = {}  # Of the image that each track was last in.
        self._next_id = 0
        self._frame: Frame | None = None  # The newest, and its stamp.
        self._stamp = -math.inf

    def __len__(self) -> int:
        return len(self._tracks)

    @property
    def ids(self) -> list[int]:
        return sorted(self._tracks)

    def configure(self, config: Config) -> None:
        """Change the settings. Those that are not live apply only to targets that are added later."""
        live = {name: value for name, value in flatten(config).items() if name in _LIVE}
        for track in self._tracks.values():
            track.configure(updated(track.config, live))
        self.config = config

    def add(
        self,
        image: Image,
        outline: np.ndarray,
        stamp: float = 0.0,
        closed: bool = True,
        since: Sequence[tuple[Image, float]] = (),
        replace: int | None = None,
        depth: np.ndarray | None = None,
        flat: bool = False,
    ) -> int:
        """Start following the object with this outline (K, 2) in a BGR or grey uint8 image, and return its id.

        If the image is an old one, `since` gives the later images with their stamps, and the track catches up.
        With `replace`, that target starts afresh from this outline, and keeps its id and what was taught of it. It is
        left as it is if it is TRACKING, and lies on the image's edges better than this outline does.
        `depth` is as for `update`. A `flat` object is planar and rigid: its outline takes perspective, and never bends.
        """
        picture = with_depth(image, depth)
        target = Target(checked_outline(outline, closed, picture.size), closed, flat=flat)
        old = None if replace is None else self._track(replace)
        same = old.target if old and old.target.closed == closed else target
        track, frame, stamp = self._start(same, picture, target.outline, stamp, since, replace)
        if old and old.place and self._stamps[old.key] == stamp and _outlasts(old.place, track.place, frame):
            return old.key
        return self._keep(track, stamp)

    def add_target(
        self,
        target: Target,
        image: Image | None = None,
        outline: np.ndarray | None = None,
        stamp: float = 0.0,
        since: Sequence[tuple[Image, float]] = (),
        depth: np.ndarray | None = None,
    ) -> int:
        """Start a saved target at an outline in an image, or else by searching for it, and return its id.

        `since` and `depth` are as for `add`.
        """
        target = replace(target, outline=checked_outline(target.outline, target.closed))
        if outline is not None:
            if image is None:
                raise ValueError("an outline needs the image that it is in")
            picture = with_depth(image, depth)
            outline = checked_outline(outline, target.closed, picture.size)
            track, _, stamp = self._start(target, picture, outline, stamp, since)
            return self._keep(track, stamp)
        if not target.views:
            raise ValueError("the target holds no appearance, so it cannot be searched for: give a first outline")
        view = target.views[0]
        frame = Frame(as_picture(view.image), backbone=self.features)
        track = self._taught(target, frame, checked_outline(view.outline, target.closed))
        track.lose(saved=True)
        return self._keep(track, -math.inf)

    def correct(self, target_id: int, image: Image, outline: np.ndarray, stamp: float) -> None:
        """Teach a target afresh from an outline that is known to be right. It keeps its id and what was learned.

        Unless its shape was learned, theta and scale are from then on relative to this outline.
        """
        picture, target = as_picture(image), self.target(target_id)
        outline = checked_outline(outline, target.closed, picture.size)
        target = target if target.shape else replace(target, outline=outline, views=())
        self._keep(self._start(target, picture, outline, stamp, (), target_id)[0], stamp)

    def blank(self) -> Tracker:
        """Return a tracker like this one, with no targets."""
        blank = copy.copy(self)
        blank._tracks, blank._stamps, blank._next_id, blank._frame, blank._stamp = {}, {}, 0, None, -math.inf
        return blank

    def update(self, image: Image, stamp: float, depth: np.ndarray | None = None) -> list[Estimate]:
        """Follow every target into an image, and return an estimate for each, lost ones too, by rising id.

        A target that is already at this stamp, as after `add`, stays as it is.
        `depth` is aligned to the image: floats in metres or uint16 in millimetres, with 0 and NaN for unknown.
        """
        picture = with_depth(image, depth)
        _interval(max(self._stamps.values(), default=stamp), stamp)
        intervals = {
            track: stamp - self._stamps[key] for key, track in self._tracks.items() if stamp > self._stamps[key]
        }
        if intervals:
            interval = min(stamp - self._stamp, LONGEST_STEP)
            self._frame, self._stamp = Frame(picture, self._frame, interval, backbone=self.features), stamp
            _advance(intervals, self._frame)
            self._stamps = dict.fromkeys(self._stamps, stamp)
        return self.estimates()

    def estimates(self) -> list[Estimate]:
        """Return the newest estimates again."""
        stamps = {key: stamp if stamp > -math.inf else 0.0 for key, stamp in self._stamps.items()}
        return [self._tracks[key].estimate(stamps[key]) for key in self.ids]

    def target(self, target_id: int) -> Target:
        """Return what a target file stores of a target."""
        return self._track(target_id).target

    def flatten(self, target_id: int) -> None:
        """From now on, take a target for planar and rigid."""
        track = self._track(target_id)
        track.target, track.space.flat = replace(track.target, flat=True), True

    def remove(self, target_id: int) -> None:
        self._track(target_id)
        del self._tracks[target_id], self._stamps[target_id]

    def search(self, target_id: int | None = None) -> None:
        """Forget where one target is, or all of them, and search the whole image."""
        for track in self._tracks.values() if target_id is None else [self._track(target_id)]:
            track.lose()

    def _start(
        self,
        target: Target,
        picture: Picture,
        outline: np.ndarray,
        stamp: float,
        since: Sequence[tuple[Image, float]],
        key: int | None = None,
    ) -> tuple[Track, Frame, float]:
        """Return a new track that has been followed through later images, and the last of those with its stamp."""
        _interval(stamp, stamp)
        shared = self._frame if self._frame and self._frame.picture is picture and not since else None
        frame = shared or Frame(picture, gains=self._frame, backbone=self.features)
        track = self._taught(target, frame, outline, key)
        for later, at in since:
            interval, stamp = _interval(stamp, at), at
            if interval:
                _advance({track: interval}, frame := Frame(as_picture(later), frame, interval))
        if not self._tracks:
            self._frame, self._stamp = frame, stamp
        elif self._frame and track.place:
            self._frame.scenery.forget(track.place.outline)
        return track, frame, stamp

    def _taught(self, target: Target, frame: Frame, outline: np.ndarray, key: int | None = None) -> Track:
        if key is None and len(self) >= MAX_TARGETS:
            raise ValueError(f"a tracker follows at most {MAX_TARGETS} targets")
        space = ShapeSpace(target, self.config.shape.space, self.config.measure.normals)
        shape, state = space.shape(), np.r_[space.centre.real, space.centre.imag, np.zeros(space.size - 2)]
        if len(space.learned) or not np.array_equal(outline, target.outline):
            state, shape = register(shape, outline)
        target = replace(target, views=target.views or (capture(frame.picture, outline),))
        place = Place(shape, state)
        frame.surveyed().learn([place.outline])
        return Track(self._next_id if key is None else key, target, self.config, frame, place)

    def _keep(self, track: Track, stamp: float) -> int:
        self._tracks[track.key], self._stamps[track.key] = track, stamp
        self._next_id = max(self._next_id, track.key + 1)
        return track.key

    def _track(self, target_id: int) -> Track:
        if target_id not in self._tracks:
            known = f"the ids are {', '.join(map(str, self.ids))}" if self._tracks else "there are no targets"
            raise ValueError(f"there is no target {target_id}: {known}")
        return self._tracks[target_id]


def _advance(intervals: dict[Track, float], frame: Frame) -> None:
    """Follow some tracks into an image, each by its own interval in seconds."""
    intervals = {track: min(interval, LONGEST_STEP) for track, interval in intervals.items()}
    before = {track: followed for track in intervals if (followed := track.followed)}
    passing = {
        track: [other.course(intervals[track]) for other in before.values() if one.passes(other, intervals[track])]
        for track, one in before.items()
    }
    for track, interval in intervals.items():
        track.observe(
            frame, interval, passing.get(track, ()), [each for other, each in before.items() if other is not track]
        )
    leaders = {track: followed for track in intervals if (followed := track.followed)}
    claimed = [each for track, each in leaders.items() if track.place]
    if len(intervals) > 1:
        possible = [each for track in intervals for each in track.candidates if max(each.mass, each.share) > UNLIKELY]
        # A find may try an object that another target is unsure of. The first to claim it keeps it.
        finds = [each.hypothesis for each in possible if each.found and not each.claimed]
        explain_away([each.hypothesis for each in possible if each.hypothesis not in finds], claimed)
        explain_away([*claimed, *finds], claimed)
    for track, interval in intervals.items():
        shown = [each for other, each in leaders.items() if other is not track and each.shows]
        track.conclude(
            frame, interval, [each.place for each in shown], [each.place for each in shown if each in claimed]
        )
    if any(track.place for track in intervals):  # Or a target that came back and stood still would become background.
        frame.scenery.learn([each.place.outline for track in intervals for each in track.candidates if each.likely])


def _outlasts(old: Place, new: Place | None, frame: Frame) -> bool:
    """Tell whether a track is better than a fresh start, which may have been lost on its way to the present."""
    return new is None or (old.exact and old.apart(new) < 1 and edge_evidence(frame, old) > edge_evidence(frame, new))


def _interval(before: float, stamp: float) -> float:
    if not math.isfinite(stamp):
        raise ValueError(f"a stamp must be a finite number of seconds, not {stamp}")
    if stamp < before:
        raise ValueError(f"stamps must not go back, and {stamp:.6f} comes after {before:.6f}")
    return stamp - before
