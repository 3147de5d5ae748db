"""p(z|x): how well each particle's outline lies on what the cues find along its normals.

The paper's form is log p = -sum_m min(v_m^2, mu^2) / (2 sigma^2), where v_m is the distance to the nearest feature
on normal m. Here a feature counts in proportion to its score, and the sum is raised to be 0 where there is none.

Reading the image anew for each particle would be slow. So the normals of a few reference outlines are read once
and turned into tables of that term by offset. A particle's offsets are linear in its coefficients, which makes
all N x M of them one matrix product. A table holds only near its own outline: a particle that is near none is given
what clutter scores.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ...config import MeasureConfig
from ...picture import Picture
from ...shape.space import Shape
from .cues import ContourCues
from .lines import Lines

SIGMA, MU = 2.5, 6.5  # Samples, unless the settings give them in pixels.
LONG_REACH = 24  # Samples on either side of a reference.
SAME, COVERED = 0.12, 0.4  # Radii, RMS: references nearer than this are one, and a table serves this far.
WORTH_A_TABLE = 0.08  # Share of the particles that a further reference must cover.
MAX_LINES = 192  # For all references together; but there may always be three.
CLIMBS = 4  # Steps uphill. Refinement does the rest.
_THREE = np.ones((1, 3), np.uint8)


def spacing(radius: float, config: MeasureConfig) -> float:
    """Return the pixels between samples on a normal. Edges of small targets are no sharper, so it shrinks slowly."""
    return config.sigma / SIGMA if config.sigma else max(radius / 70, 0.12 * math.sqrt(radius))


class Density:
    """One image's observation density, where some particles are."""

    def __init__(
        self,
        picture: Picture,
        shape: Shape,
        cues: ContourCues,
        config: MeasureConfig,
        seeds: Sequence[np.ndarray],
        states: np.ndarray,
    ) -> None:
        """`seeds` are the states (D,) most worth a table, best first; `states` (N, D) get theirs as room allows."""
        self._shape, self._radius = shape, shape.size(seeds[0])
        self.spacing = spacing(self._radius, config)
        self._mu = min(config.mu / self.spacing, LONG_REACH) if config.mu else MU
        references = self._references(np.array(seeds), states)
        points, normals = shape.normals(references)
        reading = cues.read(Lines(picture, points, normals, self.spacing, LONG_REACH))
        self._tables = self._tabulate(reading.combined.reshape(points.size, -1))
        self._clutter = float(self._tables[0, 0]) * points.shape[1]
        # Re(conj(n) c b) for complex c is the real product of c's two parts with those of n conj(b).
        across = np.ascontiguousarray((normals[:, None] / self.spacing * shape.probes.conj()).transpose(0, 2, 1))
        self._across = across.view(float).reshape(points.size, -1).T
        self._start = (LONG_REACH + 0.5 - (points * normals.conj()).real / self.spacing).astype(np.float32)
        self._rows = np.arange(points.size).reshape(points.shape) * self._tables.shape[1]
        self._places = self._embedded(shape.coefficients(references))

    def __call__(self, states: np.ndarray) -> np.ndarray:
        """Return the log-likelihood (N,) of states (N, D), against clutter's."""
        return self._summed(*self._offsets(states))

    def climb(self, states: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """Return states (N, D) moved uphill, held back by a precision (D, D)."""
        offsets, rows = self._offsets(states)
        moves = self._shape.jacobian(states[0], self._shape.normals(states[0])[1] / self.spacing)
        gain = np.linalg.solve(moves @ moves.T / SIGMA**2 + precision, moves).T
        slopes = cv2.Sobel(self._tables, -1, 1, 0, ksize=1, scale=0.5)
        change = np.zeros_like(states)
        for _ in range(CLIMBS):
            change += slopes.take(self._cells(offsets + change @ moves, rows)) @ gain
        return states + change

    def _offsets(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where each outline crosses the normals (N, M) of its nearest reference, and where their tables are."""
        weights = self._shape.coefficients(states)
        apart = _distances(self._embedded(weights), self._places)
        nearest, each = apart.argmin(axis=1), np.arange(len(states))
        offsets = (weights.view(float) @ self._across).astype(np.float32).reshape(len(states), *self._rows.shape)
        offsets = offsets[each, nearest] + self._start[nearest]
        offsets[apart[each, nearest] > (1.5 * COVERED * self._radius) ** 2] = -1e3
        return offsets, self._rows[nearest]

    def _references(self, seeds: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Choose the seeds that differ, then particles from wherever most are left uncovered."""
        options = np.concatenate([seeds, states[:: len(states) // 64 + 1]])
        places = self._embedded(self._shape.coefficients(options))
        apart = _distances(places, places) / self._radius**2
        chosen: list[int] = []
        for seed in range(len(seeds)):
            if all(apart[seed, other] > SAME**2 for other in chosen):
                chosen.append(seed)
        near = apart < COVERED**2
        while len(chosen) < max(3, MAX_LINES // self._shape.probes.shape[1]):
            gains = near[:, ~near[chosen].any(axis=0)].sum(axis=1)
            if gains.max() < WORTH_A_TABLE * len(options):
                break
            chosen.append(int(gains.argmax()))
        return options[chosen]

    def _tabulate(self, scores: np.ndarray) -> np.ndarray:
        """Put a parabola of width sigma under each feature, and take their upper envelope."""
        tables = scores * (scores >= cv2.dilate(scores, _THREE)) * np.float32(self._mu**2 / (2 * SIGMA**2))
        for distance in range(1, int(self._mu) + 1):
            np.maximum(tables, cv2.dilate(tables, _THREE) - np.float32((distance - 0.5) / SIGMA**2), out=tables)
        tables[:, :: tables.shape[1] - 1] = cv2.mean(tables)[0]  # Offsets beyond the reach are clipped to these.
        return tables

    def _summed(self, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.einsum("nm->n", self._tables.take(self._cells(offsets, rows))) - self._clutter

    def _cells(self, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return offsets.clip(0, 2 * LONG_REACH).astype(np.intp) + rows

    def _embedded(self, weights: np.ndarray) -> np.ndarray:
        """Return points whose distances apart are about the RMS distances between outlines."""
        return (weights @ (self._shape.basis[:, ::32] / math.sqrt(8))).view(float)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Squared, between each of (n, K) and each of (m, K)."""
    return np.einsum("nk,nk->n", a, a)[:, None] + np.einsum("mk,mk->m", b, b) - 2 * a @ b.T
