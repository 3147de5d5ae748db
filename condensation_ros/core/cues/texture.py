"""The look of the whole object, as a correlation filter: it gives 1 on the object, and 0 when shifted off it.

Outlines are often faint or ever changing, as a head's is. What lies within them then holds the position.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import lookup
from ..window import SIDE, Window
from .features import features

CELLS = 32
PEAK_WIDTH = 1.0  # Cells.
RIDGE = 1e-2  # Of the mean power: frequencies that the object lacks are not amplified.
LEARNING_RATE = 0.02
ANCHOR = 0.15  # The taught look's lasting share.
_CELL = SIDE / CELLS
_HANN = np.outer(*[np.hanning(CELLS + 2)[1:-1]] * 2).astype(np.float32)
_ROWS, _COLUMNS = np.fft.fftfreq(CELLS)[:, None], np.fft.rfftfreq(CELLS)
# For so small a transform, matrix products are several times quicker than an FFT.
_DOWN = np.exp(-2j * np.pi * _ROWS * np.arange(CELLS)).astype(np.complex64)
_ACROSS = np.ascontiguousarray(_DOWN[:, : len(_COLUMNS)]).view(np.float32)
_PEAK = 2 * np.pi * PEAK_WIDTH**2 * np.exp(-2 * (np.pi * PEAK_WIDTH) ** 2 * (_ROWS**2 + _COLUMNS**2))


class Response:
    """The filter's output over a window."""

    def __init__(self, window: Window, spectrum: np.ndarray, table: np.ndarray) -> None:
        self.window, self.spectrum, self._table = window, spectrum, table
        _, self.height, _, (column, row) = cv2.minMaxLoc(table[1:-1, 1:-1])
        peak = [1 + column + _vertex(table[row + 1, column : column + 3]), 1 + row + _vertex(table[row : row + 3, column + 1])]
        self.shift = window.frame[:2, :2] @ (np.array(peak) - CELLS / 2) * _CELL  # Pixels to the peak.

    def at(self, shifts: np.ndarray) -> np.ndarray:
        """Return the output (N,) for the object moved by (N, 2) pixels from where the window expects it."""
        return lookup(self._table, (self.cells(shifts) + CELLS / 2).astype(np.float32)[None])[0]

    def near(self, shift: np.ndarray) -> float:
        """Return the highest output within a cell of one shift (2,)."""
        column, row = (round(each + CELLS / 2) for each in self.cells(shift).tolist())
        inside = 0 < row < CELLS and 0 < column < CELLS
        return float(self._table[row - 1 : row + 2, column - 1 : column + 2].max()) if inside else 0.0

    def cells(self, shifts: np.ndarray) -> np.ndarray:
        return shifts @ (self.window.inverse[:2, :2].T / _CELL)


class Texture:
    def __init__(self, window: Window) -> None:
        self._taught = self._recent = _lesson(_spectrum(window), np.zeros(2))
        self._solve()

    def respond(self, window: Window) -> Response:
        spectrum = _spectrum(window)
        return Response(window, spectrum, np.fft.irfft2((self._filter * spectrum).sum(axis=0)).astype(np.float32))

    def learn(self, response: Response, shift: np.ndarray, pace: float) -> None:
        """Adapt to a window in which the object was found (2,) pixels from where it was expected."""
        lesson = _lesson(response.spectrum, response.cells(shift))
        self._recent = self._recent + np.float32(min(LEARNING_RATE * pace, 1)) * (lesson - self._recent)
        self._solve()

    def _solve(self) -> None:
        model = ANCHOR * self._taught + (1 - ANCHOR) * self._recent
        power = model[-1].real
        self._filter = model[:-1] * (1 / (power + (RIDGE * power.mean() + 1e-3)))


def _spectrum(window: Window) -> np.ndarray:
    planes = features(window.pixels, (CELLS, CELLS))
    planes -= planes.mean(axis=(1, 2), keepdims=True)
    planes *= _HANN
    return _DOWN @ (planes.reshape(-1, CELLS) @ _ACROSS).view(np.complex64).reshape(len(planes), CELLS, -1)


def _lesson(spectrum: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return each channel's cross-power with the wanted output, then the power of all the channels."""
    x, y = cells + CELLS / 2
    wanted = _PEAK * np.exp(-2j * np.pi * _ROWS * y) * np.exp(-2j * np.pi * _COLUMNS * x)
    conjugate = spectrum.conj()
    return np.concatenate([wanted.astype(np.complex64) * conjugate, (spectrum * conjugate).sum(axis=0)[None]])


def _vertex(three: np.ndarray) -> float:
    """Return where the parabola through three values peaks, from the middle one."""
    before, middle, after = three.tolist()
    return min(max((after - before) / (2 * max(2 * middle - before - after, 1e-9)), -1), 1)
