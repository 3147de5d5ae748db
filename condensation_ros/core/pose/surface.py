"""Which depths are an object's own: not the background's through a gap, and not an occluder's.

All depths here are logs of metres, so 0.01 is 1% of the range.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..depth_map import FARTHEST, NEAREST, DepthMap
from ..picture import warped
from ..shape.geometry import filled

CELLS = 48  # Across the samples of an outline and its surroundings.
BIN, SPARSE = 0.008, 0.06  # Depths are counted in such bins. Under this share of the fullest, one is a gap, or bleed.
FEWEST, LEAST_SHARE = 8, 0.1  # Samples that make a surface, and its share of those that are known.
CONTAINED = 0.3  # A surface ends at the outline if it has under this times as much of the surroundings as of the body.
NOISE = 0.012  # Beyond an object's known extent, for the sensor's noise and the object's turning.
SPEED, WIDEST = 0.3, 0.15  # A second, beyond its last rate, at which its depth may change; and the most to allow.
APART, OCCLUSION = 0.08, 2.0  # An occluder this much nearer is no hand on it; seconds for which it stays behind one.
MEMORY = 0.25  # Seconds over which its rate and its extent are averaged.


@dataclass(frozen=True, eq=False)
class Samples:
    """The known depths in and round an outline."""

    pixels: np.ndarray  # (n, 2) of those inside
    inside: np.ndarray  # (n,)
    around: np.ndarray  # (m,)
    count: int  # of the places inside, known or not

    @classmethod
    def of(cls, depth: DepthMap, outline: np.ndarray, closed: bool = True) -> Samples:
        """An open curve has no inside, so it is read along its length."""
        low, extent = outline.min(axis=0), np.ptp(outline, axis=0) + 1
        pitch = 1.3 * np.maximum(extent, extent.max() / 8) / CELLS
        corner = low + extent / 2 - pitch * CELLS / 2
        places, cells = warped((CELLS, CELLS), np.column_stack([np.diag(pitch), corner])), (outline - corner) / pitch
        body = filled(cells if closed else np.vstack([cells, cells[::-1]]), (CELLS, CELLS))
        near, far = (cv2.dilate(body, np.ones((side, side), np.uint8)) for side in (5, 11))
        logs = depth.logs(places)
        inside, around = (np.isfinite(logs) & (each > 0) for each in (body, far - near))
        return cls(places[inside], logs[inside], logs[around], int(body.sum()))

    def layers(self) -> list[np.ndarray]:
        """Return the depths inside as separate surfaces, each sorted, the nearest first."""
        logs = np.sort(self.inside[(self.inside > np.log(2 * NEAREST)) & (self.inside < np.log(FARTHEST / 2))])
        fewest = max(FEWEST, LEAST_SHARE * len(self.inside))
        if len(logs) < fewest:
            return []
        bins = ((logs - logs[0]) / BIN).astype(np.intp)
        counts = np.convolve(np.bincount(bins), (1, 1, 1))[1:-1]
        full = counts > SPARSE * min(counts.max(), len(logs) / 3)
        runs = (np.cumsum(~full) + 1)[bins] * full[bins]
        return [layer for run in np.unique(runs[runs > 0]) if len(layer := logs[runs == run]) >= fewest]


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
        layers = [layer for layer in samples.layers() if low <= layer[len(layer) // 2] <= high]
        if not layers:
            # It may touch another surface, and be one layer with that.
            layers = [each[(each >= low) & (each <= high)] for each in samples.layers()]
            layers = [each for each in layers if len(each) > len(samples.inside) / 4]
        if not layers:
            return None
        centre = (low + high - self.front - self.back) / 2
        layer = max(layers, key=lambda each: len(each) / (NOISE + abs(each[len(each) // 2] - centre)))
        elapsed = time - self.time
        # A body with folds or limbs is several layers.
        own = [each for each in layers if self.front - NOISE <= each[len(each) // 2] - centre <= self.back + NOISE]
        layer = np.concatenate(own) if any(each is layer for each in own) else layer
        middle, front, back = _extent(layer[(layer >= low - NOISE) & (layer <= high + NOISE)])
        share = min(abs(elapsed) / MEMORY, 1)
        rate = self.rate + share * ((middle - self.middle) / elapsed - self.rate) if elapsed > 0 else self.rate
        # What is hidden for now is still a part of it.
        front, back = (
            min(front, self.front + share * (front - self.front)),
            max(back, self.back + share * (back - self.back)),
        )
        nearer = samples.inside[samples.inside < middle + front - NOISE]
        cover = float(np.median(nearer)) - middle if len(nearer) > LEAST_SHARE * len(samples.inside) else 0.0
        return Surface(middle, front, back, time, rate, cover)

    def holds(self, logs: np.ndarray) -> np.ndarray:
        """Tell which depths, of the image that it was seen in, are its own."""
        low, high = self.expected(self.time)
        return (logs >= low) & (logs <= high)


def _extent(layer: np.ndarray) -> tuple[float, float, float]:
    """Return the median of sorted depths, and how far nearly all of them lie before and behind it."""
    front, middle, back = layer[[len(layer) // 50, len(layer) // 2, -1 - len(layer) // 50]].tolist()
    return middle, front - middle, back - middle
