"""The public tracker: several targets, with stable ids, in one stream of images."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .config import Config
from .estimate import Estimate
from .modes import Place
from .picture import Picture, as_picture
from .shape.geometry import checked_outline
from .shape.registration import register
from .shape.space import ShapeSpace
from .target import Target
from .teaching.views import capture
from .track import Track

MAX_TARGETS = 100
LONGEST_PASS = 0.25  # Seconds. Over a longer interval, two crossing targets have parted again.

Image = np.ndarray | Picture


class Tracker:
    """Follows outlines through images. Pixel centres are at whole numbers; stamps are seconds.

    Bad input raises a ValueError and changes nothing.
    """

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self._tracks: dict[int, Track] = {}
        self._stamps: dict[int, float] = {}  # Of the image that each track was last in.
        self._next_id = 0

    def __len__(self) -> int:
        return len(self._tracks)

    @property
    def ids(self) -> list[int]:
        return sorted(self._tracks)

    def configure(self, config: Config) -> None:
        """Change the settings. Those that are not live apply only to targets that are added later."""
        for track in self._tracks.values():
            track.configure(config)
        self.config = config

    def add(
        self,
        image: Image,
        outline: np.ndarray,
        stamp: float = 0.0,
        closed: bool = True,
        since: Sequence[tuple[Image, float]] = (),
        replace: int | None = None,
    ) -> int:
        """Start following the object with this outline (K, 2) in a BGR or grey uint8 image, and return its id.

        If the image is an old one, `since` gives the later images with their stamps, and the track catches up.
        With `replace`, that target starts afresh from this outline, and keeps its id and its models.
        """
        picture = as_picture(image)
        outline = checked_outline(outline, closed, picture.size)
        target = Target(outline, closed)
        if replace is not None and (old := self._track(replace).target).closed == closed:
            target = Target(outline, closed, (), old.shape, old.motion, old.metric)
        track = self._start(target, picture, outline, stamp, replace)
        stamp = _catch_up(track, stamp, since)
        if replace is not None and since and self._tracks[replace].place and not track.place:
            return replace  # The fresh start was lost on its way to the present, and the old track was not.
        return self._keep(track, stamp)

    def add_target(
        self,
        target: Target,
        image: Image | None = None,
        outline: np.ndarray | None = None,
        stamp: float = 0.0,
        since: Sequence[tuple[Image, float]] = (),
    ) -> int:
        """Start a saved target at an outline in an image, or else by searching for it, and return its id.

        `since` is as for `add`.
        """
        target = replace(target, outline=checked_outline(target.outline, target.closed))
        if outline is not None:
            if image is None:
                raise ValueError("an outline needs the image that it is in")
            picture = as_picture(image)
            outline = checked_outline(outline, target.closed, picture.size)
            track = self._start(target, picture, outline, stamp)
            return self._keep(track, _catch_up(track, stamp, since))
        if not target.views:
            raise ValueError("the target holds no appearance, so it cannot be searched for: give a first outline")
        picture = as_picture(target.views[0].image)
        track = self._start(target, picture, checked_outline(target.views[0].outline, target.closed), stamp)
        track.lose(saved=True)
        return self._keep(track, -math.inf)

    def update(self, image: Image, stamp: float) -> list[Estimate]:
        """Follow every target into an image, and return an estimate for each, lost ones too, by rising id.

        A target that is already at this stamp, as after `add`, stays as it is.
        """
        picture = as_picture(image)
        _interval(max(self._stamps.values(), default=stamp), stamp)
        taken: list[Place] = []
        courses = {key: place for key, track in self._tracks.items() if (place := track.course)}
        pairs = itertools.combinations(courses, 2)
        passing = {key for one, other in pairs if courses[one].passes(courses[other]) for key in (one, other)}
        for track in sorted(self._tracks.values(), key=lambda track: -track.strength):
            interval, self._stamps[track.key] = stamp - self._stamps[track.key], stamp
            if track.key in passing and 0 < interval < LONGEST_PASS:
                track.pass_by(picture, interval)
            elif interval > 0:
                track.update(picture, interval, taken)
            if place := track.place:
                taken.append(place)
        return self.estimates()

    def estimates(self) -> list[Estimate]:
        """Return the newest estimates again."""
        stamps = {key: stamp if stamp > -math.inf else 0.0 for key, stamp in self._stamps.items()}
        return [self._tracks[key].estimate(stamps[key]) for key in self.ids]

    def target(self, target_id: int) -> Target:
        """Return what a target file stores of a target."""
        return self._track(target_id).target

    def remove(self, target_id: int) -> None:
        self._track(target_id)
        del self._tracks[target_id], self._stamps[target_id]

    def search(self, target_id: int | None = None) -> None:
        """Forget where one target is, or all of them, and search the whole image."""
        for track in self._tracks.values() if target_id is None else [self._track(target_id)]:
            track.lose()

    def _start(
        self, target: Target, picture: Picture, outline: np.ndarray, stamp: float, key: int | None = None
    ) -> Track:
        _interval(stamp, stamp)
        if key is None and len(self) >= MAX_TARGETS:
            raise ValueError(f"a tracker follows at most {MAX_TARGETS} targets")
        space = ShapeSpace(target, self.config.shape.space, self.config.measure.normals)
        shape, state = space.shape(), np.r_[space.centre.real, space.centre.imag, np.zeros(space.size - 2)]
        if len(space.learned) or not np.array_equal(outline, target.outline):
            state, shape = register(shape, outline)
        target = replace(target, views=target.views or (capture(picture, outline),))
        return Track(self._next_id if key is None else key, target, self.config, picture, shape, state)

    def _keep(self, track: Track, stamp: float) -> int:
        self._tracks[track.key], self._stamps[track.key] = track, stamp
        self._next_id = max(self._next_id, track.key + 1)
        return track.key

    def _track(self, target_id: int) -> Track:
        if target_id not in self._tracks:
            known = f"the ids are {', '.join(map(str, self.ids))}" if self._tracks else "there are no targets"
            raise ValueError(f"there is no target {target_id}: {known}")
        return self._tracks[target_id]


def _catch_up(track: Track, stamp: float, since: Sequence[tuple[Image, float]]) -> float:
    """Follow a track through later images, and return the last stamp."""
    for later, at in since:
        track.update(as_picture(later), _interval(stamp, at))
        stamp = at
    return stamp


def _interval(before: float, stamp: float) -> float:
    if not math.isfinite(stamp):
        raise ValueError(f"a stamp must be a finite number of seconds, not {stamp}")
    if stamp < before:
        raise ValueError(f"stamps must not go back, and {stamp:.6f} comes after {before:.6f}")
    return stamp - before
