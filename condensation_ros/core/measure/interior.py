"""The pattern within an outline. All of it moves as a plane does, so it holds an outline that has weak sides.

The top of a box is one: as a side face comes into view, its strong outer edge would draw the outline off. So is a post
whose ends are off the image.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..picture import Picture, read
from ..shape.geometry import as_xy, filled
from ..shape.space import TILTS, Shape
from .contour.fit import Fit

POINTS, RIM = 1500, 4.0  # About as many are compared, none within so many pixels of the outline.
PLAIN = 8.0  # Grey levels, RMS. With less there is no pattern.
ALIKE, SURE = 0.7, 0.9  # Correlations: with less it is too hidden, blurred or far to help; with more, it is found.
NOISE, INDEPENDENT = 3.0, 0.25  # The least error in grey levels; the share of the points that count as independent.
EDGE_ERROR = 8.0  # Pixels by which each normal's edge is taken to err, as a whole side goes astray at once.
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
        points = corner + pitch * (columns - 1 + 1j * (rows - 1))
        places = _placed(shape, np.r_[state, shape.solved[:TILTS]], points)[0]
        shown = ((as_xy(places) >= 0) & (as_xy(places) < picture.size)).all(axis=1)
        self._points, self._pattern = points[shown], np.zeros(1)
        if len(self._points) > POINTS / 20:
            grey = read(picture, places[None, shown])[0] @ _GREY
            self._pattern = grey - grey.mean()

    def aligned(self, picture: Picture, fit: Fit, shape: Shape, state: np.ndarray, spacing: float) -> tuple[float, Fit]:
        """Return the correlation, and a fit to the edges moved to where the pattern fits too; or 0 and that fit.

        The fit began at `shape` and `state`, on normals whose samples are `spacing` pixels apart.
        """
        if self._pattern.std() < PLAIN or not shape.space.affine:
            return 0.0, fit
        # The edges may already have led it too far astray to come back.
        best = self._climbed(picture, fit, np.r_[state, shape.solved[:TILTS]], spacing)
        if best[0] < SURE:
            best = max(best, self._climbed(picture, fit, None, spacing), key=lambda each: each[0])
        return best if best[0] > ALIKE else (0.0, fit)

    def _climbed(self, picture: Picture, fit: Fit, start: np.ndarray | None, spacing: float) -> tuple[float, Fit]:
        """Take Gauss-Newton steps in the state and the tilt. Return the correlation at their end, and the fit there."""
        size, edges = len(fit.state), np.r_[fit.state, fit.shape.solved[:TILTS]]
        across = fit.shape.jacobian(fit.state, fit.shape.normals(fit.state)[1], TILTS)
        held, values = across @ across.T / EDGE_ERROR**2 + 1e-6 * np.eye(len(edges)), edges if start is None else start
        pattern = self._pattern / self._pattern.std()
        for _ in range(STEPS):
            places, moves = _placed(fit.shape, values, self._points)
            grey, right, left, below, above = read(picture, places + _AROUND) @ _GREY
            grey = grey - grey.mean()
            misses = pattern * grey.std() - grey
            error = max(float(misses.std()), NOISE)
            slopes = (moves.real * (right - left) + moves.imag * (below - above)) / 2
            weighted = slopes * (INDEPENDENT / (error**2 + misses**2 / 4))
            precision = weighted @ slopes.T
            step = np.linalg.solve(precision + held, weighted @ misses + held @ (edges - values))
            values = values + step
            if np.mean((step @ across) ** 2) < SETTLED**2:
                break
        shifts = (values - edges) @ across
        shape = fit.shape.deformed(values[size:])
        likeness = float(grey @ pattern / (len(grey) * grey.std() + 1e-9)) * (np.mean(shifts**2) < FARTHEST**2)
        return likeness, Fit(
            values[:size], shape, fit.precision + precision[:size, :size], fit.offsets + shifts / spacing
        )


def _placed(shape: Shape, values: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where points (n,) of the plane are in the image, and how they move (8, n) with a state and tilt (8,)."""
    state, tilt = values[:-TILTS], values[-TILTS:]
    depths = np.maximum(1 + (points.real * tilt[0] + points.imag * tilt[1]) / shape.radius, 0.3)
    body = points / depths
    arms, sheared = shape.in_image(state, body), np.exp(complex(state[3], state[2])) * body.conj()
    tilted, ones = -arms / (depths * shape.radius), np.ones(len(points))
    moves = [ones, 1j * ones, 1j * arms, arms, sheared, 1j * sheared, tilted * points.real, tilted * points.imag]
    return complex(state[0], state[1]) + arms, np.array(moves)
