"""The pattern on a flat target. All of it moves as the plane does, so it holds an outline that has weak sides.

The top of a box is one: as a side face comes into view, its strong outer edge would draw the outline off.
"""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from ..picture import Picture, read
from ..shape.geometry import as_xy, filled
from ..shape.space import TILTS, Shape
from .contour.fit import Fit

POINTS, RIM = 1500, 4.0  # About as many are compared, none within so many pixels of the outline.
PLAIN = 8.0  # Grey levels, RMS. With less there is no pattern.
ALIKE = 0.7  # With less correlation, it is hidden, blurred or too far away to help.
NOISE, INDEPENDENT = 3.0, 0.25  # The least error in grey levels; the share of the points that count as independent.
EDGE_ERROR = 1.5  # Pixels by which each normal's edge is taken to err, against the pattern.
STEPS, SETTLED, FARTHEST = 10, 0.03, 4.0  # Of Gauss-Newton; pixels, RMS, at which they end, and that they may go.
_AROUND = np.array([[0], [1], [-1], [1j], [-1j]])
_GREY = np.full(3, 1 / 3, np.float32)


class Interior:
    def __init__(self, picture: Picture, shape: Shape, state: np.ndarray) -> None:
        """Learn the pattern within a closed outline. It never adapts, so it cannot drift."""
        scale, corner = math.exp(state[3]), complex(shape.rest.real.min(), shape.rest.imag.min())
        pitch = max(math.sqrt(shape.space.area / POINTS), 1 / scale)
        cells = as_xy((shape.rest - corner) / pitch) + 1
        inside = filled(cells, tuple(int(side) + 3 for side in cells.max(axis=0)[::-1])).astype(np.uint8)
        rows, columns = np.nonzero(cv2.distanceTransform(inside, cv2.DIST_L2, 3) > 1 + RIM / (pitch * scale))
        self._points = corner + pitch * (columns - 1 + 1j * (rows - 1))
        self._pattern = np.zeros(1)
        if len(rows) > POINTS / 20:
            grey = read(picture, _placed(shape, state, self._points)[0][None])[0] @ _GREY
            self._pattern = grey - grey.mean()

    def aligned(self, picture: Picture, fit: Fit, spacing: float) -> Fit:
        """Return a fit to the edges, moved to where the pattern fits too; or as it is, if the pattern does not.

        `spacing` is the pixels between samples on the normals that were read.
        """
        if self._pattern.std() < PLAIN or not fit.shape.space.affine:
            return fit
        shape, state, size = fit.shape, fit.state, len(fit.state)
        across = shape.jacobian(state, shape.normals(state)[1], True)[: size + TILTS]
        held, change = across @ across.T / EDGE_ERROR**2, np.zeros(size + TILTS)
        for _ in range(STEPS):
            places, moves = _placed(shape, state, self._points)
            grey, right, left, below, above = read(picture, places + _AROUND) @ _GREY
            grey = grey - grey.mean()
            misses = self._pattern * (grey.std() / self._pattern.std()) - grey
            error = max(float(misses.std()), NOISE)
            slopes = (moves.real * (right - left) + moves.imag * (below - above)) / 2
            weighted = slopes * (INDEPENDENT / error**2 / (1 + (misses / (2 * error)) ** 2))
            step = np.linalg.solve(weighted @ slopes.T + held + 1e-6 * np.eye(len(held)), weighted @ misses - held @ change)
            change += step
            state, solved = state + step[:size], shape.solved.copy()
            solved[:TILTS] += step[size:]
            shape = shape.deformed(solved)
            if np.mean((step @ across) ** 2) < SETTLED**2:
                break
        shifts = change @ across
        if grey @ self._pattern <= ALIKE * len(grey) * grey.std() * self._pattern.std() or shifts.std() > FARTHEST:
            return fit
        return replace(fit, state=state, shape=shape, offsets=fit.offsets + shifts / spacing)


def _placed(shape: Shape, state: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where points (n,) of the plane are in the image, and how they move (8, n) with the state and the tilt."""
    depths = np.maximum(1 + (points.real * shape.solved[0] + points.imag * shape.solved[1]) / shape.radius, 0.3)
    body = points / depths
    arms, sheared = shape.in_image(state, body), np.exp(complex(state[3], state[2])) * body.conj()
    tilted, ones = -arms / (depths * shape.radius), np.ones(len(points))
    moves = [ones, 1j * ones, 1j * arms, arms, sheared, 1j * sheared, tilted * points.real, tilted * points.imag]
    return complex(state[0], state[1]) + arms, np.array(moves)
