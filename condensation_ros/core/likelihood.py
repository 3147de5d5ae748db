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

from .config import MeasureConfig
from .cues.contour import ContourCues
from .cues.lines import Lines
from .picture import Picture
from .shape.space import Shape

SIGMA, MU = 2.5, 6.5  # Samples, unless the settings give them in pixels.
LONG_REACH, NARROW_REACH = 24, 11  # Samples on either side of a reference.
SAME, COVERED = 0.12, 0.4  # Radii, RMS: references nearer than this are one, and a table serves this far.
WORTH_A_TABLE = 0.08  # Share of the particles that a further reference must cover.
MAX_LINES = 192  # For all references together; but there may always be three.
CLIMBS = 4  # Steps uphill. Refinement does the rest.
_THREE = np.ones((1, 3), np.uint8)


def spacing(radius: float, config: MeasureConfig) -> float:
    """Return the pixels between samples on a normal. Edges of small targets are no sharper, so it shrinks slowly."""
    return config.sigma / SIGMA if config.sigma else max(radius / 70, 0.12 * math.sqrt(radius))


class ContourLikelihood:
    """One image's likelihood for one hypothesis. Call it with the particles first: that lays out the tables."""

    def __init__(
        self,
        picture: Picture,
        shape: Shape,
        cues: ContourCues,
        config: MeasureConfig,
        seeds: Sequence[np.ndarray],
        wide: bool = True,
    ) -> None:
        """`seeds` are the states (D,) most worth a table, best first. Unless `wide`, the first has the only one."""
        self._picture, self._shape, self._cues, self._seeds, self._wide = picture, shape, cues, np.array(seeds), wide
        self._radius, self._reach = shape.size(seeds[0]), LONG_REACH if wide else NARROW_REACH
        self.spacing = spacing(self._radius, config)
        self._mu = min(config.mu / self.spacing, LONG_REACH) if config.mu else MU

    def __call__(self, states: np.ndarray) -> np.ndarray:
        """Return the log-likelihood (N,) of states (N, D)."""
        shape, weights = self._shape, self._shape.coefficients(states)
        references = self._references(states) if self._wide else self._seeds[:1]
        points, normals = shape.normals(references)
        self.reading = self._cues.read(Lines(self._picture, points, normals, self.spacing, self._reach))
        self._tables = self._tabulate(self.reading.combined.reshape(points.size, -1))
        self.clutter = float(self._tables[0, 0]) * points.shape[1]
        # Re(conj(n) c b) for complex c is the real product of c's two parts with those of n conj(b).
        across = np.ascontiguousarray((normals[:, None] / self.spacing * shape.probes.conj()).transpose(0, 2, 1))
        start = self._reach + 0.5 - (points * normals.conj()).real / self.spacing
        offsets = (weights.view(float) @ across.view(float).reshape(points.size, -1).T).astype(np.float32)
        offsets += start.ravel().astype(np.float32)
        rows = np.arange(points.size).reshape(points.shape) * self._tables.shape[1]
        if not self._wide:
            self._offsets, self._rows = offsets, rows
            return self._summed(offsets, rows)
        apart = _distances(self._embedded(weights), self._embedded(shape.coefficients(references)))
        nearest, each = apart.argmin(axis=1), np.arange(len(states))
        self._offsets, self._rows = offsets.reshape(len(states), *rows.shape)[each, nearest], rows[nearest]
        self._offsets[apart[each, nearest] > (1.5 * COVERED * self._radius) ** 2] = -1e3
        return self._summed(self._offsets, self._rows)

    def climb(self, states: np.ndarray, chosen: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move some of the particles uphill, held back by a precision (D, D). Return them and their log-likelihoods."""
        states, offsets, rows = states[chosen], self._offsets[chosen], self._rows[chosen]
        moves = self._shape.jacobian(states[0], self._shape.normals(states[0])[1] / self.spacing)
        gain = np.linalg.solve(moves @ moves.T / SIGMA**2 + precision, moves).T
        slopes = cv2.Sobel(self._tables, -1, 1, 0, ksize=1, scale=0.5)
        change = np.zeros_like(states)
        for _ in range(CLIMBS):
            change += slopes.take(self._cells(offsets + change @ moves, rows)) @ gain
        return states + change, self._summed(offsets + change @ moves, rows)

    def _references(self, states: np.ndarray) -> np.ndarray:
        """Choose the seeds that differ, then particles from wherever most are left uncovered."""
        options = np.concatenate([self._seeds, states[:: len(states) // 64 + 1]])
        places = self._embedded(self._shape.coefficients(options))
        apart = _distances(places, places) / self._radius**2
        chosen: list[int] = []
        for seed in range(len(self._seeds)):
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
        return np.einsum("nm->n", self._tables.take(self._cells(offsets, rows)))

    def _cells(self, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return offsets.clip(0, 2 * self._reach).astype(np.intp) + rows

    def _embedded(self, weights: np.ndarray) -> np.ndarray:
        """Return points whose distances apart are about the RMS distances between outlines."""
        return (weights @ (self._shape.basis[:, ::32] / math.sqrt(8))).view(float)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Squared, between each of (n, K) and each of (m, K)."""
    return np.einsum("nk,nk->n", a, a)[:, None] + np.einsum("mk,mk->m", b, b) - 2 * a @ b.T
