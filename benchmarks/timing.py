"""What the timing benchmarks share: footage of any size, and a fair way to take turns."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from condensation_ros.core import Config, Estimate, Tracker
from condensation_ros.core.backbone import Backbone
from condensation_ros.core.shape.geometry import centroid
from condensation_ros.media.scenes import make_scene

from .accuracy import Clip, start_peer

VGA = (640, 480)
SIZES = [(320, 240), VGA, (1920, 1080), (3840, 2160)]
TURN = 20  # Frames. Long enough for caches to warm, and short enough for all to meet the same load.


@dataclass(frozen=True)
class Footage:
    images: list[np.ndarray]
    outlines: list[np.ndarray]  # of the targets in the first image
    rate: float = 30.0

    def resized(self, size: tuple[int, int]) -> Footage:
        zoom = np.divide(size, self.images[0].shape[1::-1])
        outlines = [(each + 0.5) * zoom - 0.5 for each in self.outlines]
        return Footage([cv2.resize(each, size) for each in self.images], outlines, self.rate)

    def tiled(self, columns: int, rows: int) -> Footage:
        """Return copies side by side in one image, each with its targets."""
        corners = np.array(list(np.ndindex(columns, rows))) * self.images[0].shape[1::-1]
        outlines = [each + corner for corner in corners for each in self.outlines]
        return Footage([np.tile(each, (rows, columns, 1)) for each in self.images], outlines, self.rate)


def filmed(clip: Clip, frames: int) -> Footage:
    """Return a clip's first frames, as far as they are labelled."""
    images = [image for image, _ in itertools.islice(clip.video(), min(frames, clip.length))]
    return Footage(images, [clip.first_outline(images[0])], clip.rate)


def generated(size: tuple[int, int] = VGA, frames: int = 121) -> Footage:
    """Return the `plain` scene, which has one rigid target, scaled to an image's height."""
    scene, scale = make_scene("plain", 7), size[1] / VGA[1]
    middle = np.mean([centroid(scene.outlines(index)[0]) for index in range(frames)], axis=0)
    placing = np.column_stack([scale * np.eye(2), np.array(size) / 2 - scale * middle])
    images = [cv2.warpAffine(scene.frame(at), placing, size, borderMode=cv2.BORDER_REPLICATE) for at in range(frames)]
    return Footage(images, [cv2.transform(scene.outlines(0)[0][None], placing)[0]])


def there_and_back(index: int, length: int) -> int:
    """Return the frame to show, where a short clip is played forward and backward without end."""
    return length - 1 - abs(index % (2 * length - 2) - (length - 1))


def ours(
    footage: Footage,
    config: Config | None = None,
    features: Backbone | None = None,
    depths: Sequence[np.ndarray] | None = None,
) -> Callable[[int], list[Estimate]]:
    """Return what tracks the frame with a given number."""
    tracker = Tracker(config, features)
    for outline in footage.outlines:
        tracker.add(footage.images[0], outline, depth=depths[0] if depths else None)
    return lambda at: tracker.update(footage.images[at], at / footage.rate, depths[at] if depths else None)


def peer(name: str, footage: Footage) -> Callable[[int], object]:
    step = start_peer(name, footage.images[0], footage.outlines[0])
    return lambda at: step(footage.images[at], at / footage.rate)


def race(steps: Sequence[Callable[[int], Any]], frames: int) -> np.ndarray:
    """Run each step once on every frame but the first, in turns, and return wall milliseconds (steps, frames - 1)."""
    spent = np.zeros((len(steps), frames))
    for first in range(1, frames, TURN):
        for step, times in zip(steps, spent):
            for index in range(first, min(first + TURN, frames)):
                began = time.perf_counter()
                step(index)
                times[index] = time.perf_counter() - began
    return 1e3 * spent[:, 1:]


def size_name(size: tuple[int, int]) -> str:
    return "{}x{}".format(*size)


def size_named(name: str) -> tuple[int, int]:
    width, height = map(int, name.split("x"))
    return width, height
