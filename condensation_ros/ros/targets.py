"""From the ways of giving a target (an outline, a box, a point, a mask, a file) to a running track."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core import Gesture, Picture, Target, Tracker
from ..core.pose.flat import PoseSolver
from ..core.shape.geometry import checked_outline
from ..media.files import expanded, in_numeric_order
from ..media.masks import read_mask_outlines
from ..media.target_file import load_target
from .settings import TargetSettings

Frames = Sequence[tuple[Picture, float]]  # The image that a place is in, then the later ones, each with its time.
Interpreter = Callable[[Picture, Gesture], np.ndarray]  # Gives the outline that a gesture means.


@dataclass(frozen=True, eq=False)
class Request:
    """A target to start, checked as far as that is possible without an image."""

    given: TargetSettings
    saved: Target | None = None
    part: int = 0  # which of the mask's labels

    @property
    def metric(self) -> np.ndarray | None:
        """The true outline in metres, unless it is unknown or has to come from the width."""
        if self.given.metric:
            return _pairs(self.given.metric, "metric outline")
        return self.saved.metric if self.saved and not self.given.width else None

    @property
    def flat(self) -> bool:
        return bool(self.given.flat or self.given.width or self.metric is not None or (self.saved and self.saved.flat))

    @property
    def closed(self) -> bool:
        return self.saved.closed if self.saved else self.given.closed

    def outline(self, frames: Frames, interpret: Interpreter) -> np.ndarray | None:
        """Return the outline in the first frame. A saved target with no place has none, and needs no frame."""
        if not self.given.places:
            return None
        if not frames:
            raise ValueError("no image has arrived yet, so there is nothing to outline")
        return checked_outline(self._outline(frames[0][0], interpret), self.closed, frames[0][0].size)

    def start(self, tracker: Tracker, frames: Frames, outline: np.ndarray | None) -> int:
        """Start at what `outline` gave, and return the id."""
        saved = self.saved and dataclasses.replace(self.saved, flat=self.flat)
        if outline is None:
            assert saved
            return tracker.add_target(saved, stamp=frames[-1][1] if frames else 0.0)
        (picture, stamp), *later = frames
        if saved:
            return tracker.add_target(saved, picture, outline, stamp, since=later)
        return tracker.add(picture, outline, stamp, self.given.closed, since=later, flat=self.flat)

    def _outline(self, picture: Picture, interpret: Interpreter) -> np.ndarray:
        given = self.given
        if given.box:
            return interpret(picture, Gesture(given.box))
        if given.point:
            return interpret(picture, Gesture(inside=[given.point]))
        if given.mask:
            return read_mask_outlines(expanded(given.mask), picture.size)[self.part]
        return _pairs(given.outline, "outline")


def requests(given: TargetSettings) -> list[Request]:
    """Check what was given, and load its files: one request for each, or none if nothing was given."""
    if len(given.places) > 1:
        raise ValueError(f"give a target only one of outline, box, point and mask, not {' and '.join(given.places)}")
    if given.width and given.metric:
        raise ValueError("give a target's width or its metric outline, not both")
    if len(given.box) not in (0, 4):
        raise ValueError(f"a box is 4 numbers, x, y, width, height, not {len(given.box)}")
    if given.box and min(given.box[2:]) <= 0:
        raise ValueError(f"the box has no area: it is {given.box[2]:g}x{given.box[3]:g}")
    if len(given.point) not in (0, 2):
        raise ValueError(f"a point is 2 numbers, x, y, not {len(given.point)}")
    if given.outline:
        checked_outline(_pairs(given.outline, "outline"), given.closed)
    parts = len(read_mask_outlines(expanded(given.mask))) if given.mask else 1
    if parts > 1 and (given.file or given.width or given.metric):
        raise ValueError(f"{given.mask} has {parts} labels, and a file or a size is one target's: keep only its label")
    if given.metric:
        PoseSolver(_pairs(given.metric, "metric outline"), given.closed)
    if not given.file:
        return [Request(given, part=part) for part in range(parts)] if given.places else []
    path = expanded(given.file)
    if not path.is_dir():
        return [Request(given, load_target(path))]
    files = in_numeric_order(file for file in path.iterdir() if file.is_file())
    if not files:
        raise ValueError(f"the folder {path} holds no target files")
    if given.places or given.width or given.metric:
        raise ValueError(f"{path} is a folder of targets, so no one place or size can go with it")
    return [Request(dataclasses.replace(given, label=given.label or file.stem), load_target(file)) for file in files]


def one_request(given: TargetSettings) -> Request:
    """Like `requests`, for a peer on the network that asks for one target."""
    if given.file and expanded(given.file).is_dir():  # Before its files are read: a refusal would name them.
        raise ValueError("give one target file, not a folder")
    found = requests(given)
    if len(found) != 1:
        raise ValueError("give a mask with one label" if found else "give an outline, a box, a point or a file")
    return found[0]


def _pairs(numbers: Sequence[float], what: str) -> np.ndarray:
    if len(numbers) % 2:
        raise ValueError(f"the {what} must be x, y pairs, but has {len(numbers)} numbers")
    return np.reshape(numbers, (-1, 2))
