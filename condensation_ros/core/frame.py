"""One image as the measurement models see it: at a steady exposure, and against what is known of its background.

All of a tracker's targets share this work.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from .backbone import Backbone
from .depth_map import depth_of
from .picture import Picture, grid
from .scenery import Scenery

METERED = (12, 9)  # Points at which the exposure is read.
WELL_EXPOSED = (12, 245)  # Grey levels. Beyond these, a pixel does not change in proportion to the light.
STEP = 0.07  # Log gain. Less change than this in a frame is noise, or is slow enough for the models to follow.
AGREEMENT = 0.5  # Of a step: most points must have changed by this near to it, or something came into view instead.
WIDEST, FADING = 1.4, 20.0  # The largest log gain that is undone; seconds in which it is forgotten.


class Frame:
    """A Picture, `interval` seconds after the frame `before`; or on its own, but with the `gains` of another."""

    def __init__(
        self,
        picture: Picture,
        before: Frame | None = None,
        interval: float = 0.0,
        gains: Frame | None = None,
        backbone: Backbone | None = None,
    ) -> None:
        self.picture, self.size = picture, picture.size
        self.backbone: Backbone | None = before.backbone if before else backbone
        self._levels = picture.sample(_metered(self.size)).reshape(-1, 3)
        self._log_gains: np.ndarray = gains._log_gains if gains else np.zeros(3)
        if before:
            self._log_gains = before._log_gains * np.exp(-interval / FADING)
        self.undo(light_step(before._levels, self._levels) if before else 0.0)
        self.scenery: Scenery = before.scenery if before and before.size == self.size else Scenery(self.size)
        self.scenery.wait(interval)
        earlier = before or gains
        self.time: float = earlier.time + interval if earlier else 0.0  # seconds
        self.depth = depth_of(picture)

    def undo(self, step: np.ndarray | float) -> None:
        """Make good a log gain (3,) in the light, from this image on."""
        self._log_gains = (self._log_gains - step).clip(-WIDEST, WIDEST)
        self._gains = np.diag(np.exp(self._log_gains)) if np.abs(self._log_gains).max() > STEP / 4 else None

    def surveyed(self) -> Scenery:
        """Return the scenery, brought up to this image."""
        self.scenery.look(self)
        return self.scenery

    def sample(self, xy: np.ndarray) -> np.ndarray:
        colours = self.picture.sample(xy)
        return colours if self._gains is None else cv2.transform(colours, self._gains)


@lru_cache(maxsize=8)
def _metered(size: tuple[int, int]) -> np.ndarray:
    return grid(METERED, np.divide(size, METERED))


def light_step(before: np.ndarray, now: np.ndarray) -> np.ndarray | float:
    """Return the log gain (3,) of a step in exposure or white balance between two sets of colours (n, 3), or 0."""
    if cv2.norm(before, now, cv2.NORM_L1) < STEP / 1.5 * cv2.norm(now, cv2.NORM_L1):
        return 0.0
    both = np.hstack([before, now])
    both = np.log(both[(both.min(axis=1) > WELL_EXPOSED[0]) & (both.max(axis=1) < WELL_EXPOSED[1])], dtype=float)
    if len(both) < len(now) / 10:
        return 0.0
    changes = both[:, 3:] - both[:, :3]
    step = np.sort(changes, axis=0)[len(changes) // 2]
    size = np.abs(step).max()
    return step if size > STEP and np.mean(np.abs(changes - step).max(axis=1) < AGREEMENT * size) > 0.5 else 0.0
