"""Three ways in which a pixel says whether it belongs to the object. Each gives log odds from a pair of histograms."""

from __future__ import annotations

import copy

import cv2
import numpy as np

STRONGEST = 3.0  # No one vote is surer than 20 to 1.
STARK = (4.0, 1.0)  # What each log odds beyond that counts for in tracing: for the object, and against it.
EVEN = 0.3  # The object and its surroundings are each weighed halfway toward this share of the pixels.
LEARNING_RATE = 0.06  # In a frame. Behind a moving body, the surroundings change within half a second.
CELL = 12  # Pixels. Local colours are counted in cells this wide, and their neighbours.
BINS, COARSE_BINS = 4096, 128
_LEVELS = np.arange(256)
# Most surfaces are near grey, so chroma gets its 16 levels over the middle of its range.
_CHROMA = np.clip((_LEVELS - 80) // 6, 0, 15)
_QUANTISED = np.dstack([_LEVELS // 16, _CHROMA, _CHROMA]).astype(np.float32)
_PLACE_VALUES = np.array([256, 16, 1], np.float32)
_ALL = np.arange(BINS)
COARSE = ((_ALL >> 9) * 16 + (_ALL >> 6 & 3) * 4 + (_ALL >> 2 & 3)).astype(np.uint8)  # Each bin's coarse one.
_ERRORS = np.minimum(1.5 * np.log2(1 + _LEVELS / 2), 7).astype(np.uint8)


def palette_bins(pixels: np.ndarray) -> np.ndarray:
    """Return the colour bin of each BGR pixel."""
    levels = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb), _QUANTISED)
    return (levels.reshape(-1, 3) @ _PLACE_VALUES).astype(np.intp).reshape(pixels.shape[:2])


class Votes:
    """How often each bin occurs on an object and round it. `odds` has the log odds of each."""

    def __init__(self, count: int, rare: float, anchor: float = 0.0, prior: float = 0.0) -> None:
        """A bin with under the share `rare` of the pixels says little. The first lesson keeps the share `anchor`.

        The object is taken to have the share `prior` of the pixels more, spread evenly over the bins,
        once there are surroundings to compare it with.
        """
        self._rare, self._anchor, self._prior = rare, anchor, np.array([[prior / count], [0]], np.float32)
        self._first: np.ndarray | None = None
        self._recent, self.odds = np.zeros((2, count), np.float32), np.zeros(count, np.float32)
        self._ratios = np.ones(count, np.float32)

    @property
    def stark(self) -> np.ndarray:
        """Further log odds for bins that only one side has, so that an outline keeps up with a whipping body."""
        beyond = np.log(self._ratios) - self.odds
        return beyond * np.where(beyond > 0, *STARK).astype(np.float32)

    def after(self, bins: np.ndarray, belonging: np.ndarray, visible: np.ndarray | None, pace: float) -> Votes:
        """Return these votes after a lesson of `pace` frames."""
        seen, adapted = _histograms(bins, belonging, visible, len(self.odds)) / bins.size, copy.copy(self)
        first, recent = (seen, seen) if self._first is None else (self._first, self._recent)
        adapted._first, adapted._recent = first, recent + min(LEARNING_RATE * pace, 1) * (seen - recent)
        both = self._anchor * first + (1 - self._anchor) * adapted._recent
        both += self._prior * both[1].any()
        both *= np.sqrt(EVEN / (both.sum(axis=1, keepdims=True) + 1e-3))
        adapted._ratios = (both[0] + self._rare) / (both[1] + self._rare)
        adapted.odds = _log_odds(both, self._rare)
        return adapted


def local_votes(old_bins: np.ndarray, bins: np.ndarray, belonging: np.ndarray) -> np.ndarray:
    """Vote by what had each pixel's coarse bin near it in the last frame. Hair may be like a wall, but not here."""
    rows, columns = (-(-side // CELL) for side in bins.shape)
    cells = (np.arange(bins.shape[0])[:, None] // CELL * columns + np.arange(bins.shape[1]) // CELL) * COARSE_BINS
    counts = _histograms(cells + old_bins, belonging, None, rows * columns * COARSE_BINS)
    counts = np.array([cv2.GaussianBlur(each.reshape(rows, columns, -1), (3, 3), 0) for each in counts])
    return _log_odds(counts.reshape(2, -1), 0.3).take(cells + bins)


def motion_votes(
    before: np.ndarray, grey: np.ndarray, grid: np.ndarray, flow: np.ndarray, belonging: np.ndarray, far: np.ndarray
) -> np.ndarray | float:
    """Vote by how badly the background's motion explains each pixel's flow and its grey level.

    The background is the pixels marked `far`. Where the object moves as they do, the votes are all near 0.
    """
    sparse = np.s_[::5, ::5]
    points, moves = grid[sparse][far[sparse]], flow[sparse][far[sparse]]
    if len(points) < 12:
        return 0.0
    motion = cv2.estimateAffine2D(points, points + moves, ransacReprojThreshold=0.5, maxIters=40, refineIters=1)[0]
    if motion is None:
        return 0.0
    sources = cv2.transform(grid, motion)
    stray = np.abs((grid + flow - sources).view(np.complex64)[..., 0])
    explained = cv2.remap(before, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    errors = cv2.LUT(cv2.blur(cv2.absdiff(explained, grey), (3, 3)), _ERRORS)
    bins = np.minimum(2 * np.log2(1 + stray / 0.15), 15).astype(np.uint8) * 8 + errors
    counts = _histograms(bins, belonging, None, 128)
    counts = np.array([cv2.GaussianBlur(each.reshape(16, 8), (3, 3), 0).ravel() for each in counts])
    return _log_odds(counts / (counts.sum(axis=1, keepdims=True) + 1), 0.002).take(bins)


def _histograms(bins: np.ndarray, belonging: np.ndarray, visible: np.ndarray | None, count: int) -> np.ndarray:
    """Return (2, count): the object's pixels in each bin, and the others."""
    bins, belonging = (bins.ravel(), belonging.ravel()) if visible is None else (bins[visible], belonging[visible])
    inside = np.bincount(bins, belonging, count)
    return np.array([inside, np.maximum(np.bincount(bins, None, count) - inside, 0)], np.float32)


def _log_odds(histograms: np.ndarray, floor: float) -> np.ndarray:
    return np.log((histograms[0] + floor) / (histograms[1] + floor)).clip(-STRONGEST, STRONGEST)
