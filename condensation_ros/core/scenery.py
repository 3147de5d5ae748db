"""The background: how the camera moves it, and what it looks like without the targets.

It is kept as a thumbnail, so its cost does not grow with the image. Each pixel holds the colour that it has had for
most of the time lately. Where the camera's motion cannot be followed, that is just the last frame's colour.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .picture import Picture, grid, inverted, lookup, mapped
from .shape.geometry import as_xy

PIXELS = 27_000  # In the thumbnail: enough for a walker across a square to be 8 wide.
POINTS = (8, 6)  # That optical flow follows.
TOLERANCE, QUORUM = 0.5, 8  # Thumbnail pixels within which a point moves with the others; how many must.
STILL = 0.2  # Thumbnail pixels. Less motion is saved up, as each warp blurs the background.
ALIKE = 20  # Grey levels within which a pixel is the background.
MEMORY = 6.0  # Seconds. What stays for so long becomes background.
LESSON, BLEND = 0.09, 0.25  # Seconds between two lessons, and the share of a matching pixel that each takes in.
UNKNOWN = 255  # The change of a pixel whose background has not been seen.
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)


class Scenery:
    def __init__(self, size: tuple[int, int]) -> None:
        self.pitch = pitch = max(math.sqrt(size[0] * size[1] / PIXELS), 1)
        shape = (max(round(size[0] / pitch), 1), max(round(size[1] / pitch), 1))
        pitches = np.divide(size, shape)
        self._grid = grid(shape, pitches)
        self._points = grid(POINTS, np.divide(shape, POINTS)).reshape(-1, 2)
        self._shrink = np.vstack([np.column_stack([np.diag(1 / pitches), (1 / pitches - 1) / 2]), [0, 0, 1]])
        self.grey = np.zeros(shape[::-1], np.uint8)  # the image that was last looked at
        self._background = self._pixels = np.zeros((shape[1], shape[0], 3), np.uint8)
        self._age = np.zeros(shape[::-1], np.float32)  # seconds by which each colour has outlasted others
        self._change = np.full(shape[::-1], UNKNOWN, np.uint8)
        self._unwarped = np.eye(3)
        self._flows: list[np.ndarray | None] = [None, None]  # (2, 3): from a place to its velocity; before, and now
        self.unseen = 0.0  # seconds since the last look
        self._interval = self._lesson = 0.0
        self._looked = False

    def wait(self, interval: float) -> None:
        """Go on to an image that is `interval` seconds later."""
        self.unseen, self._interval, self._looked = self.unseen + interval, interval, False
        self._flows = [self._flows[1], None]

    def look(self, picture: Picture) -> None:
        """Follow the camera into this image, and compare it with the background. Once is enough."""
        if self._looked:
            return
        self._pixels = cv2.GaussianBlur(picture.sample(self._grid), (3, 3), 0)
        before, self.grey = self.grey, cv2.cvtColor(self._pixels, cv2.COLOR_BGR2GRAY)
        if (motion := _motion(before, self.grey, self._points)) is not None:
            self._move(motion)
            if self.unseen == self._interval > 0:
                self._flows[1] = (inverted(self._shrink) @ motion @ self._shrink - np.eye(3))[:2] / self.unseen
        blue, green, red = cv2.split(cv2.absdiff(self._pixels, self._background))
        self._change = cv2.max(
            cv2.min(cv2.max(cv2.max(blue, green), red), UNKNOWN - 1), cv2.compare(self._age, 0, cv2.CMP_LE)
        )
        self._lesson, self.unseen, self._looked = min(self._lesson, LESSON) + (self.unseen or LESSON), 0.0, True

    def learn(self, outlines: Sequence[np.ndarray]) -> None:
        """Take the image that was looked at into the background, apart from what lies in some outlines (K,)."""
        if not (self._looked and self._lesson >= LESSON):
            return
        free = self._outside(outlines)
        alike = cv2.compare(self._change, ALIKE, cv2.CMP_LE)
        cv2.copyTo(cv2.addWeighted(self._pixels, BLEND, self._background, 1 - BLEND, 0), alike & free, self._background)
        cv2.add(self._age, self._lesson, self._age, alike & free)
        cv2.subtract(self._age, self._lesson, self._age, ~alike & free)
        outlasted = cv2.compare(self._age, 0, cv2.CMP_LE) & free
        cv2.copyTo(self._pixels, outlasted, self._background)
        self._age[outlasted > 0] = self._lesson
        self._age, self._lesson = np.minimum(self._age, MEMORY), 0.0

    def forget(self, outline: np.ndarray) -> None:
        """Forget the background within a new target's outline (K,), as that may be the target itself."""
        self._age[self._outside([outline]) == 0] = 0

    def _outside(self, outlines: Sequence[np.ndarray]) -> np.ndarray:
        free = np.full(self._age.shape, 255, np.uint8)
        for outline in outlines:
            hull = cv2.convexHull(mapped(self._shrink, as_xy(outline[::4])).clip(-1e4, 1e4).round().astype(np.int32))
            cv2.polylines(cv2.fillConvexPoly(free, hull, 0), [hull], True, 0, 3)
        return free

    def velocities(self, place: np.ndarray) -> np.ndarray | None:
        """Return the background's velocity (2, 2) at a place, before this image and into it, if both are known."""
        before, now = self._flows
        return None if before is None or now is None else np.array([before, now]) @ np.append(place, 1)

    def change(self, xy: np.ndarray) -> np.ndarray:
        """Return by how many grey levels the image differs from the background at (H, W, 2) places, or UNKNOWN."""
        return lookup(self._change, cv2.transform(xy, self._shrink[:2]), cv2.INTER_NEAREST)

    def _move(self, motion: np.ndarray) -> None:
        self._unwarped = motion @ self._unwarped
        if np.abs(mapped(self._unwarped, self._points) - self._points).max() > STILL:
            shape, matrix = self._age.shape[::-1], self._unwarped[:2]
            self._background = cv2.warpAffine(self._background, matrix, shape, borderMode=cv2.BORDER_REPLICATE)
            self._age, self._unwarped = cv2.warpAffine(self._age, matrix, shape, flags=cv2.INTER_NEAREST), np.eye(3)


def _motion(before: np.ndarray, now: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """Return the affine motion (3, 3) that most of the points (n, 2) share between two grey images, if any."""
    ends, found, _ = cv2.calcOpticalFlowPyrLK(before, now, points, None, winSize=(12, 12), maxLevel=2, criteria=_STOP)
    found = found.ravel() > 0
    if found.sum() < QUORUM:
        return None
    if np.mean(np.abs(ends - points)[found].max(axis=1) < STILL / 2) > 0.5:
        return np.eye(3)  # A fixed camera, whose background noise must not move.
    motion, agreed = cv2.estimateAffine2D(points[found], ends[found], ransacReprojThreshold=TOLERANCE, maxIters=60)
    sound = (
        motion is not None
        and agreed.sum() >= max(QUORUM, found.sum() / 3)
        and np.abs(motion[:, :2] - np.eye(2)).max() < 0.3
    )
    return np.vstack([motion, [0, 0, 1]]) if sound else None
