"""Which depths are an object's own: not the background's through a gap, and not an occluder's.

All depths here are logs of metres, so 0.01 is 1% of the range.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..depth_map import FARTHEST, NEAREST, DepthMap
from ..picture import warped
from ..shape.geometry import as_xy, filled

CELLS = 48  # Across the samples of an outline and its surroundings.
BIN, SPARSE = 0.008, 0.06  # Depths are counted in such bins. Under this share of the fullest, one is a gap, or bleed.
FEWEST, LEAST_SHARE = 8, 0.1  # Samples that make a surface, and its share of those that are known.
CONTAINED = 0.3  # A surface ends at the outline if it has under this times as much of the surroundings as of the body.
NOISE = 0.012  # Beyond an object's known extent, for the sensor's noise and the object's turning.
SPEED, WIDEST = 0.3, 0.15  # A second, beyond its last rate, at which its depth may change; and the most to allow.
APART, OCCLUSION = 0.08, 2.0  # An occluder this much nearer is no hand on it; seconds for which it stays behind one.
MEMORY = 0.25  # Seconds over which its rate and its extent are averaged.
_MEASURED = np.array([math.log(2 * NEAREST), math.log(FARTHEST / 2)], np.float32)


class Samples:
    """The known depths in and round an outline (K,), as x + iy. An open curve is read along its length."""

    def __init__(self, depth: DepthMap, outline: np.ndarray, closed: bool = True, cells: int = CELLS) -> None:
        x, y = outline.real, outline.imag
        left, top = float(x.min()), float(y.min())
        width, height = float(x.max()) - left + 1, float(y.max()) - top + 1
        across, down = (1.3 * max(side, width / 8, height / 8) / cells for side in (width, height))
        left, top = left + (width - across * cells) / 2, top + (height - down * cells) / 2
        self._places = warped((cells, cells), np.array([[across, 0, left], [0, down, top]]))
        corners = as_xy(outline - complex(left, top)) / (across, down)
        self._body = filled(corners if closed else np.vstack([corners, corners[::-1]]), (cells, cells))
        self._logs = depth.logs(self._places)
        self._known = np.isfinite(self._logs)
        self._within = self._known & (self._body > 0)
        self.inside = self._logs[self._within]  # (n,)
        self.ordered = self.inside.copy()
        self.ordered.sort()

    @property
    def pixels(self) -> np.ndarray:
        """(n, 2): where those inside are."""
        return self._places[self._within]

    @cached_property
    def around(self) -> np.ndarray:
        near, far = (cv2.dilate(self._body, np.ones((side, side), np.uint8)) for side in (5, 11))
        return self._logs[self._known & (far > near)]

    def layers(self) -> list[np.ndarray]:
        """Return the depths inside as separate surfaces, each sorted, the nearest first."""
        logs = self.ordered[slice(*self.ordered.searchsorted(_MEASURED).tolist())]
        fewest = max(FEWEST, LEAST_SHARE * len(self.inside))
        if len(logs) < fewest:
            return []
        bins = ((logs - logs[0]) * (1 / BIN)).astype(np.intp)
        before = bins.searchsorted(np.arange(-2, bins[-1] + 4))  # How many lie before each bin.
        counts = before[3:] - before[:-3]
        full = counts > SPARSE * min(counts.max(), len(logs) / 3)
        full[0] = full[-1] = False
        ends = before.take((full[1:] != full[:-1]).nonzero()[0] + 2).tolist()
        return [logs[start:end] for start, end in zip(ends[::2], ends[1::2]) if end - start >= fewest]


@dataclass(frozen=True)
class Surface:
    """The depths that an object had when it was last seen."""

    middle: float
    front: float  # from the middle, so not over 0
    back: float
    time: float  # seconds
    rate: float = 0.0  # a second
    cover: float = 0.0  # from the middle to what hid a part of it, or 0

    @classmethod
    def found(cls, samples: Samples, time: float) -> Surface | None:
        """Take the largest surface that ends at the outline; or the largest, as a sign on a wall does not end."""

        def merit(layer: np.ndarray) -> tuple[bool, int]:
            beyond = np.count_nonzero((samples.around >= layer[0] - NOISE) & (samples.around <= layer[-1] + NOISE))
            return bool(beyond / max(len(samples.around), 1) < CONTAINED * len(layer) / len(samples.inside)), len(layer)

        layer = max(samples.layers(), key=merit, default=None)
        return None if layer is None else cls(*_extent(layer), time)

    def expected(self, time: float, hint: float | None = None) -> tuple[float, float]:
        """Return the depths between which it lies at a time. It goes toward a `hint` as far as it can have got."""
        elapsed = abs(time - self.time)
        middle, reach = self.middle + self.rate * min(elapsed, 2 * MEMORY), SPEED * elapsed
        predicted, slack = middle, min(reach, WIDEST)
        if hint is not None:
            middle += min(max(hint - middle, slack - reach), reach - slack)
        low = middle + self.front - NOISE - slack
        if self.cover < self.front - APART and elapsed < OCCLUSION:  # What has hidden it is not it.
            low = max(low, predicted + (self.cover + self.front) / 2)
        return low, middle + self.back + NOISE + slack

    def followed(self, samples: Samples, time: float, hint: float | None = None) -> Surface | None:
        """Return it as it is in later samples, or None if it does not show in them."""
        low, high = self.expected(time, hint)
        every = samples.layers()
        layers = [layer for layer in every if low <= layer[len(layer) // 2] <= high]
        if not layers:
            # It may touch another surface, and be one layer with that.
            layers = [part for each in every if len(part := _between(each, low, high)) > len(samples.inside) / 4]
        if not layers:
            return None
        centre = (low + high - self.front - self.back) / 2
        layer = max(layers, key=lambda each: len(each) / (NOISE + abs(each[len(each) // 2] - centre)))
        elapsed = time - self.time
        # A body with folds or limbs is several layers.
        own = [each for each in layers if self.front - NOISE <= each[len(each) // 2] - centre <= self.back + NOISE]
        layer = np.concatenate(own) if len(own) > 1 and any(each is layer for each in own) else layer
        middle, front, back = _extent(_between(layer, low - NOISE, high + NOISE))
        share = min(abs(elapsed) / MEMORY, 1)
        rate = self.rate + share * ((middle - self.middle) / elapsed - self.rate) if elapsed > 0 else self.rate
        # What is hidden for now is still a part of it.
        front, back = (
            min(front, self.front + share * (front - self.front)),
            max(back, self.back + share * (back - self.back)),
        )
        nearer = _between(samples.ordered, -math.inf, middle + front - NOISE)
        cover = _extent(nearer)[0] - middle if len(nearer) > LEAST_SHARE * len(samples.inside) else 0.0
        return Surface(middle, front, back, time, rate, cover)

    def holds(self, logs: np.ndarray) -> np.ndarray:
        """Tell which depths, of the image that it was seen in, are its own."""
        low, high = self.expected(self.time)
        return (logs >= low) & (logs <= high)


def _between(ordered: np.ndarray, low: float, high: float) -> np.ndarray:
    start, end = ordered.searchsorted(np.array([low, high], np.float32)).tolist()
    return ordered[start:end]


def _extent(layer: np.ndarray) -> tuple[float, float, float]:
    """Return the median of sorted depths, and how far nearly all of them lie before and behind it."""
    front, middle, back = layer.item(len(layer) // 50), layer.item(len(layer) // 2), layer.item(-1 - len(layer) // 50)
    return middle, front - middle, back - middle
