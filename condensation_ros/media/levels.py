"""Which of a 16-bit stream's values become black and white.

The choice is kept from frame to frame, so that a brightness means the same throughout. Most sensors fill their
lowest 10, 12 or 14 bits, and that whole range is shown. A thermal camera fills a narrow band far above zero, and
only that band is shown.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

SENSOR_BITS = (8, 10, 12, 14, 16)
PATIENCE = 30  # Frames that must fit badly before the levels change: about a second.
OUTLIERS = 1 / 400  # Of the pixels, at either end: hot and dead ones.
BAND = 1 / 4  # Of the sensor's range. A scene that spans less, and lies higher than it is wide, is a band.
HEADROOM = 1 / 4  # Of a band, added on either side for warmer and cooler things to come.
BAND_CLIPPED = 0.05  # A hot object may fill this much of the image, and be white, without changing the rest.
BURNT = 0.5  # A frame with this much of it clipped cannot wait for new levels.
FAINT = 1 / 16  # A scene that spans less of the levels is hardly seen.


@dataclass(frozen=True)
class Levels:
    black: int
    white: int

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return uint16 pixels, of either byte order, as uint8."""
        gain = 255 / (self.white - self.black)
        native = pixels.astype(np.uint16, copy=False)
        raised = np.maximum(native, self.black) if self.black else native
        return cv2.convertScaleAbs(raised, alpha=gain, beta=-gain * self.black)

    def clipped(self, values: np.ndarray) -> float:
        return float(np.mean((values < self.black) | (values > self.white)))

    def suit(self, values: np.ndarray) -> bool:
        low, high = _span(values)
        bright_enough = high - low >= FAINT * (self.white - self.black)
        return bright_enough and self.clipped(values) <= (BAND_CLIPPED if self.black else OUTLIERS)


class Exposure:
    """Chooses one stream's Levels."""

    def __init__(self) -> None:
        self._levels: Levels | None = None
        self._former: Levels | None = None
        self._misfits = 0

    def levels(self, pixels: np.ndarray) -> Levels:
        """Take the next frame's uint16 pixels."""
        stride = max(pixels.shape[:2]) // 40 | 1  # Odd, to meet every colour of a Bayer pattern.
        values = np.atleast_3d(pixels)[::stride, ::stride, :3].ravel()
        values = np.sort(values[(values > 0) & (values < 2**16 - 1)])  # Either end marks a pixel with no reading.
        if not len(values) or (self._levels and values[0] == values[-1]):
            return self._levels or Levels(0, 2**16 - 1)
        if self._levels is None:
            self._levels = _fitted(values)
        elif self._levels.suit(values):
            self._misfits = 0
        elif self._former and self._former.suit(values):  # A flash, or the camera's shutter, has passed.
            self._levels, self._former, self._misfits = self._former, None, 0
        else:
            self._misfits += 1
            if self._misfits > PATIENCE or self._levels.clipped(values) > BURNT:
                self._former = self._former if self._misfits == 1 and self._former else self._levels
                self._levels, self._misfits = _fitted(values), 0
        return self._levels


def _span(ordered: np.ndarray) -> tuple[int, int]:
    skipped = int(OUTLIERS * len(ordered))
    return int(ordered[skipped]), int(ordered[-1 - skipped])


def _fitted(ordered: np.ndarray) -> Levels:
    low, high = _span(ordered)
    white = 2 ** next(bits for bits in SENSOR_BITS if bits >= high.bit_length()) - 1
    if white == 255 or high - low >= min(BAND * white, low):
        return Levels(0, white)
    margin = max(int(HEADROOM * (high - low)), (256 - (high - low)) // 2)  # Noise is never magnified.
    return Levels(max(low - margin, 0), high + margin)
