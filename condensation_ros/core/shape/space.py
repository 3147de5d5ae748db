"""Shape space: from a state to an outline. Points are x + iy.

    outline = (x + iy) + exp(log scale + i theta) * (body + sum of q_k * mode_k)

Particles sample the state (x, y, theta, log scale, q). The modes are the two that make the space affine, or
learned ones, or none. The body is the template under a perspective tilt and local bends. Those are not sampled:
refinement solves for them, and each hypothesis keeps its own.
"""

from __future__ import annotations

import cmath
import math
from functools import lru_cache

import numpy as np

from ..target import Target
from . import spline
from .geometry import area, as_complex, as_xy, centroid, signed_area

TIP = 2.9  # Radians by which an outline turns round a tip.
BENDS = 20  # Spans of the spline that bends an outline along its normals.
TILTS = 2
MAX_SHEAR = 0.93  # Of |q|. At 1 an affine outline is flat, and beyond that it is inside out.
MAX_DEVIATIONS = 4.0  # Along a learned mode.
MAX_TILT, MAX_BEND = 0.5, 0.2  # Radii. Within these the body stays in front of the camera, and cannot fold.


class ShapeSpace:
    """What all of a target's hypotheses share."""

    def __init__(self, target: Target, kind: str, normals: int) -> None:
        self.closed = target.closed
        self.learned = np.empty((0, spline.POINTS), complex)
        if target.shape is not None and len(target.shape.modes):
            curves = as_complex(np.concatenate([target.shape.mean[None], target.shape.modes]))
            at, known = (spline.places(count, self.closed) for count in (spline.POINTS, curves.shape[1]))
            curves = np.array([np.interp(at, known, each, period=1 if self.closed else None) for each in curves])
            self.template, self.learned = curves[0] + as_complex(centroid(target.outline, self.closed)), curves[1:]
        else:
            self.template = spline.fit_template(target.outline, self.closed)
        self.is_learned = target.shape is not None  # Then its modes, however few, are how it changes.
        self.flat = target.flat or target.metric is not None  # Then it moves only as a plane does.
        self.affine = (kind == "affine" or self.flat) and not self.is_learned
        self.size = 4 + (2 if self.affine else len(self.learned))
        # Takes a state to x + iy, log scale + i theta, and each q, as pairs of real numbers.
        self.pairing = np.zeros((self.size, 2 * self.size - 4))
        self.pairing[np.arange(self.size), [0, 1, 3, 2, *range(4, 2 * self.size - 4, 2)]] = 1
        self.centre = complex(as_complex(centroid(as_xy(self.template), self.closed)))
        self.radius = _radius(self.template, self.closed)
        flat = self.template - self.centre
        poses = [np.ones(len(flat)), flat, flat.conj()][: 3 if self.affine else 2]
        self.poses = np.linalg.qr(np.transpose(poses))[0]  # (POINTS, C): an orthonormal basis of the pose's moves
        self.outward = -1j if signed_area(as_xy(self.template)) >= 0 else 1j
        self.area = max(area(as_xy(self.template)), 1e-6)
        self.ahead, self.behind = (spline.neighbours(np.arange(spline.POINTS), by, self.closed) for by in (2, -2))
        self.probes = _probes(flat[self.ahead] - flat[self.behind], normals, self.closed)  # The points with normals.
        self.bends = spline.basis(spline.places(spline.POINTS, self.closed), BENDS, self.closed)
        self.limits = np.r_[np.full(TILTS, MAX_TILT), np.full(self.bends.shape[1], MAX_BEND)]
        self.basis = np.ones((self.size - 2, spline.POINTS), complex)  # A shape's, but for what follows its body.
        self.basis[2 : 2 + len(self.learned)] = self.learned
        self.probe_bends = self.bends[self.probes].T.copy()
        self.stencil = self.behind[self.probes], self.ahead[self.probes]

    def normals(self, tangents: np.ndarray) -> np.ndarray:
        """Return the outward unit normals that go with tangents of any length."""
        return tangents * (self.outward / (np.abs(tangents) + 1e-12))

    def shape(self, rest: np.ndarray | None = None, solved: np.ndarray | None = None) -> Shape:
        """Return the shape that is `rest` (POINTS,), or else the template, under a tilt and bends or none."""
        rest = self.template - self.centre if rest is None else rest
        radius = _radius(rest, self.closed)
        across = self.normals(rest[self.ahead] - rest[self.behind])
        return Shape(self, rest, radius, radius * across, np.zeros(len(self.limits)) if solved is None else solved)


class Shape:
    """A shape space with one body. It never changes: `deformed` and `reaching` give new ones."""

    def __init__(self, space: ShapeSpace, rest: np.ndarray, radius: float, across: np.ndarray, solved: np.ndarray):
        self.space, self.rest, self.radius, self.across = space, rest, radius, across
        self.solved = solved  # The tilt, then the bends, all in radii.
        flat = rest + across * space.bends.dot(solved[TILTS:])
        nearness = 1 / np.maximum(1 + (flat * (complex(solved[0], -solved[1]) / radius)).real, 0.3)
        self.basis = basis = space.basis.copy()  # (C, POINTS)
        self.body = np.multiply(flat, nearness, out=basis[1])
        if space.affine:
            np.multiply(np.conjugate(self.body, out=basis[2]), 1j, out=basis[3])
        self._flat, self._nearness, self.probes = flat, nearness, basis.take(space.probes, axis=1)
        self._tangents = basis.take(space.stencil[1], axis=1) - basis.take(space.stencil[0], axis=1)

    def coefficients(self, states: np.ndarray) -> np.ndarray:
        """Return the weights (..., C) of the basis, in which an outline is linear, for states (..., D)."""
        pairs = states.dot(self.space.pairing).view(complex)
        turns = np.exp(pairs[..., 1:2])
        # Whole arrays only. On a strided view, NumPy's last bit depends on where memory lies, and runs would differ.
        weights = pairs * turns
        weights[..., :1], weights[..., 1:2] = pairs[..., :1], turns
        return weights

    def outline(self, states: np.ndarray) -> np.ndarray:
        """Return (..., POINTS) for states (..., D)."""
        return self.coefficients(states).dot(self.basis)

    def normals(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the points (..., M) at which the image is read, and the outward unit normals there."""
        weights = self.coefficients(states)
        return weights.dot(self.probes), self.space.normals(weights.dot(self._tangents))

    def size(self, state: np.ndarray) -> float:
        """Return the radius in pixels."""
        return self.radius * math.exp(state[3])

    def frame(self, state: np.ndarray) -> np.ndarray:
        """Return the (3, 3) matrix from the body's coordinates to the image's."""
        turn, shear = self._linear(state)
        across, down = turn * (1 + shear), turn * 1j * (1 - shear)
        return np.array([[across.real, down.real, state[0]], [across.imag, down.imag, state[1]], [0, 0, 1]])

    def jacobian(self, state: np.ndarray, along: np.ndarray, free: int = 0) -> np.ndarray:
        """Return (D + free, M): how the probes move `along` (M,) with the state, then the tilt, then the bends."""
        size, at, (turn, shear) = len(state), self.space.probes, self._linear(state)
        rows, turned = np.empty((size + free, len(at))), turn * along.conj()
        modes = self.probes[1:] * turned
        arms = modes[0] + state[4:].dot(modes[1:])
        rows[0], rows[1], rows[2], rows[3], rows[4:size] = along.real, along.imag, -arms.imag, arms.real, modes[1:].real
        if free:  # A move m of the flat body shows as the real part of m times this.
            shown = (turned + (shear * turned).conj()) * self._nearness.take(at)
            tilts = self._flat.take(at) * ((self.probes[1] * shown).real / -self.radius)
            rows[size], rows[size + 1] = tilts.real, tilts.imag
            if free > TILTS:
                np.multiply((self.across.take(at) * shown).real, self.space.probe_bends, out=rows[size + TILTS :])
        return rows

    def deformed(self, values: np.ndarray) -> Shape:
        """Return it under another tilt, and the bends that follow that in `values`, or none."""
        limits, solved = self.space.limits[: len(values)], np.zeros(len(self.solved))
        np.minimum(np.maximum(values, -limits), limits, out=solved[: len(values)])
        return Shape(self.space, self.rest, self.radius, self.across, solved)

    def reaching(self, state: np.ndarray, outline: np.ndarray) -> Shape:
        """Return the shape that has this outline (POINTS,) in this state."""
        return self.space.shape(self.body + self.in_body(state, outline - self.outline(state)))

    def in_image(self, state: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Return moves in the body's coordinates as moves in the image."""
        turn, shear = self._linear(state)
        return turn * (moves + shear * moves.conj())

    def in_body(self, state: np.ndarray, moves: np.ndarray) -> np.ndarray:
        turn, shear = self._linear(state)
        return (moves / turn - shear * (moves / turn).conj()) / (1 - abs(shear) ** 2)

    def bounded(self, values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return states or particles kept near an image of this size, and to shapes that neither fold nor vanish."""
        low, high = _bounds(max(size), self.space.size, self.space.affine, self.space.radius, values.shape[-1])
        return np.minimum(np.maximum(values, low), high)

    def apart(self, states: np.ndarray, state: np.ndarray) -> np.ndarray:
        """Return about how far the outlines of states (N, D) are from that of one state, RMS, in radii."""
        changes, squared = states[:, :4] - state[:4], self.size(state) ** 2
        return np.sqrt((changes * changes).dot(np.array([1 / squared, 1 / squared, 1, 1])))

    def _linear(self, state: np.ndarray) -> tuple[complex, complex]:
        """A point p of the body goes to turn * (p + shear * conj(p))."""
        return cmath.exp(complex(state[3], state[2])), complex(state[4], state[5]) if self.space.affine else 0j


def _probes(tangents: np.ndarray, count: int, closed: bool) -> np.ndarray:
    """Choose evenly among points with these tangents (POINTS,), but not round a tip: there a normal meets the sides."""
    ahead, behind = (tangents[spline.neighbours(np.arange(spline.POINTS), by, closed)] for by in (3, -3))
    further = (tangents[spline.neighbours(np.arange(spline.POINTS), by, closed)] for by in (12, -12))
    turns = np.minimum(np.abs(np.angle(ahead * behind.conj())), np.abs(np.angle(next(further) * next(further).conj())))
    along = np.cumsum((turns < TIP) + 1e-3)
    return along.searchsorted((np.arange(count) + 0.5) / count * along[-1])


def _radius(points: np.ndarray, closed: bool) -> float:
    away = points - points.sum() / len(points)
    spread = math.sqrt(np.vdot(away, away).real / len(points))
    # By area where that is less, as a thin object's edges are close together.
    return max(min(spread, math.sqrt(area(as_xy(points)) / math.pi)), spread / 2, 0.5) if closed else spread


@lru_cache(maxsize=256)
def _bounds(side: int, size: int, affine: bool, radius: float, length: int) -> np.ndarray:
    bounds = np.array([np.full(2 * size, -1e5), np.full(2 * size, 1e5)])
    bounds[:, :2], bounds[:, 2] = [[-side], [2 * side]], [-np.inf, np.inf]
    bounds[:, 3] = np.log([min(2 / radius, 1), max(side / radius, 1)])
    bounds[:, 4:size] = np.array([[-1], [1]]) * (MAX_SHEAR / math.sqrt(2) if affine else MAX_DEVIATIONS)
    return bounds[:, :length]
