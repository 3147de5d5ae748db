"""Bring a search's candidate near enough for the normals to take over: annealed sampling on coarse features.

The search tries few poses, and a target that was away may have turned and stretched. Coarse features forgive a
miss of a sixth of its radius, so a few rounds of particles can cover all that.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..frame import Frame
from ..picture import as_pairs, inverted, lookup, mapped, warped
from ..shape.geometry import as_complex, as_xy
from ..shape.place import Place
from ..shape.space import Shape
from ..shape.spline import POINTS, rings
from .features import CELL
from .sighting import COLOUR, Sighting
from .window import CELLS

RINGS = ((1.2, 14), (1.0, 24), (0.75, 14), (0.4, 8))  # Copies of the outline, by their size and their number of points.
COUNT, KEPT = 200, 16  # Particles in a round, and the best of them, from which the next round starts.
STRETCHED, STRETCH = 70, 0.5  # So many of those are stretched, by about this much log length in the first round.
SPREADS = (1.0, 0.7, 0.45, 0.25)  # Of ROUGH, round by round.
ROUGH = (0.15, 0.15, 0.2, 0.12, 0.1, 0.1)  # Radii, radians, log size and shear.
FLAT = 0.1  # Energy for each point. Blank places match nothing.
_SIZES, _ALONG = rings(*RINGS)
_TO_CELLS = np.array([[1, 0, (1 - CELL) / 2], [0, 1, (1 - CELL) / 2], [0, 0, CELL]]) / CELL


def aligned(sighting: Sighting, place: Place, frame: Frame, rng: np.random.Generator) -> tuple[Place, float]:
    """Return a place moved to where the image is most like a sighting, and the correlation there."""
    shape, state = sighting.place.shape, place.state
    basis = shape.basis[:, _ALONG].copy()
    basis[1:] *= _SIZES
    if "rings" not in sighting.prepared:
        places = mapped(_TO_CELLS @ sighting.source, as_xy(basis[1])).astype(np.float32)[None]
        rings = np.hstack([lookup(planes, places)[0] for planes in _planes(sighting, sighting.pixels)])
        rings[_SIZES > 1, :COLOUR] = 0  # Outside, only the lack of its colours is the target's own.
        sighting.prepared["rings"] = [each.ravel() for each in np.hsplit(rings, 2)]
    wanted, window = sighting.prepared["rings"], shape.frame(state) @ inverted(sighting.source)
    tables = _planes(sighting, frame.sample(warped((CELL * CELLS,) * 2, window)))
    to_cells = (_TO_CELLS @ inverted(window))[:2]
    moving = 6 if shape.space.affine else 4
    rough = np.array(ROUGH[:moving]) * np.r_[[shape.size(state)] * 2, np.ones(moving - 2)]
    best = state[None]
    for spread in SPREADS:
        states = best[np.arange(COUNT) % len(best)]
        scattered = COUNT - (STRETCHED if shape.space.affine else 0)
        states[len(best) : scattered, :moving] += spread * rough * rng.standard_normal((scattered - len(best), moving))
        if scattered < COUNT:
            states[scattered:] = _stretched(shape, states[scattered:], spread * STRETCH, rng)
        places = cv2.transform(as_pairs(shape.coefficients(states) @ basis), to_cells)
        seen = [lookup(planes, places).reshape(COUNT, -1) for planes in tables]
        energy = sum(np.einsum("nk,nk->n", each, each) for each in seen) + FLAT * len(_ALONG)
        scores = sum(each @ pattern for each, pattern in zip(seen, wanted)) / np.sqrt(energy)
        best = states[np.argsort(-scores)[:KEPT]]
    likeness = float(scores.max() / (np.linalg.norm(wanted) + 1e-6))
    return Place(shape, shape.bounded(best[: KEPT // 4].mean(axis=0), frame.size)), likeness


def _stretched(shape: Shape, states: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Stretch affine states (N, 6) away from one side each, which stays.

    A tilted target often matches on all sides but one. To move that side alone, position, size and shear must change
    together, as they hardly ever do by chance.
    """
    at = rng.integers(POINTS, size=len(states))
    normals, amounts = shape.across[at] / shape.radius, spread * rng.standard_normal(len(states))
    shifts = -np.expm1(amounts) * (shape.body[at] * normals.conj()).real * normals
    shears, added = as_complex(states[:, 4:]), np.tanh(amounts / 2) * normals**2
    moved = states.copy()
    moved[:, :2] += as_xy(np.exp(states[:, 3] + 1j * states[:, 2]) * (shifts + shears * shifts.conj()))
    gains = (1 + np.exp(amounts)) / 2 * (1 + shears * added.conj())
    moved[:, 2:4] += np.column_stack([np.angle(gains), np.log(np.abs(gains))])
    moved[:, 4:] = as_xy((shears + added) / (1 + shears * added.conj()))
    return moved


def _planes(sighting: Sighting, pixels: np.ndarray) -> list[np.ndarray]:
    """Return the features less their means, as two arrays (rows, columns, 4), as OpenCV reads four channels at once."""
    planes = sighting.planes(pixels)
    return [each - np.float32(cv2.mean(each)) for each in map(np.ascontiguousarray, np.dsplit(planes, 2))]
