"""The look of the whole object, as a correlation filter: it gives 1 on the object, and 0 when shifted off it.

Outlines are often faint or ever changing, as a head's is. What lies within them then holds the position.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import lookup
from ..window import SIDE, Window
from .features import features

CELLS = 32  # Across a window. The body spans about half of them.
PEAK_WIDTH = 1.0  # Cells.
RIDGE = 1e-2  # Of the mean power: frequencies that the object lacks are not amplified.
LEARNING_RATE = 0.02  # In a frame: slow, so that a passing occluder leaves little trace.
ANCHOR = 0.22  # The taught look's lasting share.
_CELL = SIDE / CELLS
_HANN = np.outer(*[np.hanning(CELLS + 2)[1:-1]] * 2).astype(np.float32).ravel()
_MEAN = np.full((CELLS**2, 1), CELLS**-2, np.float32)
_ROWS, _COLUMNS = np.fft.fftfreq(CELLS)[:, None], np.fft.rfftfreq(CELLS)
# For so small a transform, matrix products are several times quicker than an FFT.
_DOWN = np.exp(-2j * np.pi * _ROWS * np.arange(CELLS)).astype(np.complex64)
_ACROSS = np.ascontiguousarray(_DOWN[:, : len(_COLUMNS)]).view(np.float32)
_UP = _DOWN.conj() / np.float32(CELLS**2)
_BACK = _ACROSS.T * np.repeat(np.where(_COLUMNS % 0.5, 2, 1), 2).astype(np.float32)[:, None]
_PEAK = 2 * np.pi * PEAK_WIDTH**2 * np.exp(-2 * (np.pi * PEAK_WIDTH) ** 2 * (_ROWS**2 + _COLUMNS**2))


class Response:
    """The filter's output over a window, by where the body's origin is, in the image's pixels."""

    def __init__(self, window: Window, origin: np.ndarray, spectrum: np.ndarray, table: np.ndarray) -> None:
        self.window, self.spectrum, self._table = window, spectrum, table
        self._origin, self._scale = origin, window.inverse[:2, :2].T / _CELL

    def peak(self) -> tuple[np.ndarray, float]:
        """Return the best place (2,), and the output there."""
        _, height, _, (column, row) = cv2.minMaxLoc(self._table[1:-1, 1:-1])
        across, down = self._table[row + 1, column : column + 3], self._table[row : row + 3, column + 1]
        cells = np.array([column + _vertex(across), row + _vertex(down)]) + (1 - CELLS / 2)
        return self._origin + self.window.frame[:2, :2] @ cells * _CELL, height

    def at(self, places: np.ndarray) -> np.ndarray:
        """Return the output (N,) at places (N, 2)."""
        return lookup(self._table, self.cells(places).astype(np.float32)[None])[0]

    def near(self, place: np.ndarray) -> float:
        """Return the highest output within a cell of one place (2,)."""
        column, row = map(round, self.cells(place).tolist())
        inside = 0 < row < CELLS and 0 < column < CELLS
        return float(self._table[row - 1 : row + 2, column - 1 : column + 2].max()) if inside else 0.0

    def cells(self, places: np.ndarray) -> np.ndarray:
        return (places - self._origin) @ self._scale + CELLS / 2


class Texture:
    def __init__(self, window: Window) -> None:
        self._taught = self._recent = _lesson(_spectrum(window), np.full(2, CELLS / 2))
        self._solve()

    def respond(self, window: Window, origin: np.ndarray) -> Response:
        """`origin` (2,) is where the window expects the body's."""
        spectrum = _spectrum(window)
        rows = (_UP @ np.einsum("cij,cij->ij", self._filter, spectrum)).view(np.float32)
        return Response(window, origin, spectrum, rows @ _BACK)

    def learn(self, response: Response, place: np.ndarray, pace: float) -> None:
        """Adapt to a window in which the body's origin was found at a place (2,)."""
        lesson = _lesson(response.spectrum, response.cells(place))
        self._recent = self._recent + np.float32(min(LEARNING_RATE * pace, 1)) * (lesson - self._recent)
        self._solve()

    def _solve(self) -> None:
        model = ANCHOR * self._taught + (1 - ANCHOR) * self._recent
        power = model[-1].real
        self._filter = model[:-1] * (1 / (power + (RIDGE * power.mean() + 1e-3)))


def _spectrum(window: Window) -> np.ndarray:
    planes = features(window.pixels, (CELLS, CELLS))
    planes = planes.reshape(len(planes), -1)
    planes = (planes - planes @ _MEAN) * _HANN
    return _DOWN @ (planes.reshape(-1, CELLS) @ _ACROSS).view(np.complex64).reshape(len(planes), CELLS, -1)


def _lesson(spectrum: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return each channel's cross-power with the wanted output, then the power of all the channels."""
    x, y = cells
    wanted = _PEAK * np.exp(-2j * np.pi * _ROWS * y) * np.exp(-2j * np.pi * _COLUMNS * x)
    conjugate = spectrum.conj()
    return np.concatenate([wanted.astype(np.complex64) * conjugate, (spectrum * conjugate).sum(axis=0)[None]])


def _vertex(three: np.ndarray) -> float:
    """Return where the parabola through three values peaks, from the middle one."""
    before, middle, after = three.tolist()
    return min(max((after - before) / (2 * max(2 * middle - before - after, 1e-9)), -1), 1)
