"""The look of the whole object, as a correlation filter: it gives 1 on the object, and 0 beside it.

Outlines are often faint or ever changing, as a head's is. What lies within them then holds the position. The filter
is learned against the surroundings but is confined to the body (Kiani Galoogahi, Fagg and Lucey, ICCV 2017), so that
the background cannot hold it. The angle, size and shear come from a least-squares step on the mean features.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ..config import Config
from ..filter.particles import Proposal
from ..shape.place import Place
from .form import Form
from .model import Measurement, Usual
from .window import CELLS, Window

PEAK_WIDTH = 1.0  # Cells.
STIFFNESS, KEPT = 1.0, 0.9  # How firmly a round of learning holds to the last filter, and to how much of it.
FIRST_ROUNDS = 4  # After these, one round for each lesson keeps up.
RIM = 3  # Cells: the filter reaches half as far beyond the body, to take in its edge.
LEARNING_RATE = 0.018  # In a frame: slow, so that a passing occluder leaves little trace.
ANCHOR = 0.25  # The first look's lasting share.
WEIGHT, HIDDEN = 20.0, 0.35  # Log-likelihood for the usual response; the share of it that is no better than hidden.
USUAL = (0.7, 0.3)  # The usual response at first and at least, as shares of that on the very image learned.
INDEPENDENT, GAIN = 30.0, 1.7  # Of the features, in measuring the form; noisy slopes shorten that step by this much.
MOST, BLIND = 1.1, -3.0  # No more of the usual response counts; the log-likelihood for none, as a blur may leave.
PLAIN, FAINT = 9.0, 0.55  # A peak of so many deviations counts as usual, down to this share of that.
PEAKS, LESSER = 3, 0.4  # Proposed, and the share of the highest that the others must reach.
_HANN = np.sqrt(np.outer(*[np.hanning(CELLS + 3)[1:-2]] * 2)).astype(np.float32)
_SQUARES = np.fft.fftfreq(CELLS)[:, None] ** 2 + np.fft.rfftfreq(CELLS) ** 2
_PEAK = (2 * np.pi * PEAK_WIDTH**2 * np.exp(-2 * (np.pi * PEAK_WIDTH) ** 2 * _SQUARES)).astype(np.float32)


class Template:
    def __init__(self, window: Window, config: Config) -> None:
        self._weight = float("texture" in config.measure.cues)
        self._peaks = PEAKS * ("texture" in config.proposals)
        inside = (window.filled(window.shape.outline(window.state)) > 0.2).astype(np.float32)
        self._support = cv2.dilate(inside, np.ones((RIM, RIM), np.uint8))
        self._form = Form(window.layout, self._support)
        self._first = self._recent = _planes(window.features)
        self._spectrum = 0 * _forward(self._first)
        self._solve(FIRST_ROUNDS)
        self._table = self._respond(window)
        self._usual = Usual(*np.multiply(USUAL, max(self._table.max(), 1e-3)))

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        self._table = table = self._respond(window) / np.float32(self._usual.value)
        # A faint peak on a blank background says as much as a strong one among clutter.
        scores = table / np.float32(
            max(min(max(PLAIN * cv2.meanStdDev(table)[1].item(), FAINT), 1), table.max() / MOST)
        )
        weight = self._weight

        def log_likelihood(states: np.ndarray) -> np.ndarray:
            return weight * np.maximum(WEIGHT * (window.at(scores, states) - HIDDEN), BLIND)

        self._located = Measurement(log_likelihood, window.peaks(table, self._peaks, LESSER))
        return self._located

    def fit(self, window: Window, state: np.ndarray) -> Measurement:
        return replace(self._located, form=self._form.fit(window, state, INDEPENDENT, GAIN))

    def level(self, window: Window, state: np.ndarray) -> float:
        return float(window.at(self._table, state[None])[0])

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        state = place.state
        self._usual = self._usual.after(self.level(window, state), pace)
        rate = np.float32(max(LEARNING_RATE * pace, min(pace, 1) / (self._usual.lessons + 5)))
        self._recent = self._recent + rate * (_planes(window.upright(window.features, state)) - self._recent)
        self._solve(1)

    def _respond(self, window: Window) -> np.ndarray:
        if window.cells not in self._matched:
            spectrum, margin = self._spectrum, (window.cells - CELLS) // 2
            if margin:
                spectrum = _forward(np.pad(self._filter, ((0, 0), (margin, margin), (margin, margin))))
            self._matched[window.cells] = spectrum.conj() * _centring(window.cells)
        return _backward((self._matched[window.cells] * _forward(_planes(window.features))).sum(axis=0)[None])[0]

    def _solve(self, rounds: int) -> None:
        """Bring the filter nearer to the best one within its support: solve near the last one, then confine it."""
        mean = cv2.addWeighted(self._first, ANCHOR, self._recent, 1 - ANCHOR, 0)
        self._form, sample = self._form.of(mean), _forward(mean * _HANN)
        conjugate = sample.conj()
        power = (sample * conjugate).sum(axis=0).real
        gain = 1 / (power + (STIFFNESS * power.mean() + 1e-6))
        for _ in range(rounds):
            start = KEPT * self._spectrum
            free = start + sample * (gain * (_PEAK - (conjugate * start).sum(axis=0)))
            self._filter = _backward(free) * self._support
            self._spectrum = _forward(self._filter)
        self._matched: dict[int, np.ndarray] = {}  # What a window's spectrum is multiplied by, for each width.


def _planes(features: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(features.transpose(2, 0, 1))


def _forward(planes: np.ndarray) -> np.ndarray:
    """Return the spectra (C, n, n / 2 + 1) of planes (C, n, n)."""
    down, across, _, _ = _transforms(side := planes.shape[1])
    return down @ (planes.reshape(-1, side) @ across).view(np.complex64).reshape(len(planes), side, -1)


def _backward(spectra: np.ndarray) -> np.ndarray:
    _, _, up, back = _transforms(side := spectra.shape[1])
    return ((up @ spectra).view(np.float32).reshape(-1, side + 2) @ back).reshape(-1, side, side)


@cache
def _centring(side: int) -> np.ndarray:
    """Return the factors on a spectrum that move its plane's corner to the middle."""
    return (1 - 2 * (np.add.outer(np.arange(side), np.arange(side // 2 + 1)) % 2)).astype(np.float32)


@cache
def _transforms(side: int) -> tuple[np.ndarray, ...]:
    """For so small a Fourier transform, matrix products are several times quicker than an FFT."""
    columns = np.fft.rfftfreq(side)
    down = np.exp(-2j * np.pi * np.fft.fftfreq(side)[:, None] * np.arange(side)).astype(np.complex64)
    across = np.ascontiguousarray(down[:, : len(columns)]).view(np.float32)
    back = across.T * np.repeat(np.where(columns % 0.5, 2, 1), 2).astype(np.float32)[:, None]
    return down, across, down.conj() / np.float32(side**2), back
