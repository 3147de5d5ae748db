"""Bring a search's candidate near enough for the normals to take over: annealed sampling on coarse features.

The search tries few poses, and a target that was away may have turned and stretched. Coarse features forgive a
miss of a sixth of its radius, so a few rounds of particles can cover all that.
"""

from __future__ import annotations

import cv2
import numpy as np

from .belief import Belief, Sighting
from .cues.contour import ContourCues
from .cues.features import features
from .picture import Picture, as_pairs, lookup
from .shape.geometry import as_complex, as_xy
from .shape.space import Shape
from .shape.spline import POINTS, rings
from .window import SIDE, Window, mapped

CELLS = 24  # Across a window: about six to a radius.
RINGS = ((1.2, 14), (1.0, 24), (0.75, 14), (0.4, 8))  # Copies of the outline, by their size and their number of points.
COUNT, KEPT = 200, 16  # Particles in a round, and the best of them, from which the next round starts.
STRETCHED, STRETCH = 70, 0.5  # So many of those are stretched, by about this much log length in the first round.
SPREADS = (1.0, 0.7, 0.45, 0.25)  # Of ROUGH, round by round.
ROUGH = (0.15, 0.15, 0.2, 0.12, 0.1, 0.1)  # Radii, radians, log size and shear.
COLOUR_WEIGHT, ODDS_WEIGHT = 0.6, 0.7  # Against slopes. With more, a rim is drawn to its object's silhouette.
FLAT = 0.1  # Energy for each point. Blank places match nothing.
_SIZES, _ALONG = rings(*RINGS)
_TO_CELLS = np.array([[CELLS, 0, (CELLS - SIDE) / 2], [0, CELLS, (CELLS - SIDE) / 2], [0, 0, SIDE]]) / SIDE


def aligned(
    cues: ContourCues, sighting: Sighting, belief: Belief, picture: Picture, rng: np.random.Generator
) -> tuple[Belief, float]:
    """Return a belief moved to where the picture is most like a sighting of the same shape, and the correlation."""
    shape, state = belief.shape, belief.state
    window = Window(picture, shape.frame(state) @ np.linalg.inv(sighting.source))
    basis = shape.basis[:, _ALONG].copy()
    basis[1:] *= _SIZES
    places = mapped(_TO_CELLS @ sighting.source, as_xy(basis[1])).astype(np.float32)[None]
    wanted = [lookup(planes, places)[0] for planes in _planes(sighting.window, cues)]
    wanted[0][_SIZES > 1] = wanted[1][_SIZES > 1, 1:] = 0  # Outside, only the lack of its colours is the target's own.
    wanted = [each.ravel() for each in wanted]
    tables, to_cells = _planes(window, cues), (_TO_CELLS @ window.inverse)[:2]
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
    return belief.moved(shape.bounded(best[: KEPT // 4].mean(axis=0), picture.size)), likeness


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


def _planes(window: Window, cues: ContourCues) -> list[np.ndarray]:
    """Return eight features as two arrays (CELLS, CELLS, 4), as OpenCV reads four channels at once."""
    found = features(window.pixels, (CELLS, CELLS))
    odds = cv2.resize(cues.odds(window.pixels), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    found[8] = ODDS_WEIGHT * np.maximum(odds, 0)
    found -= found.mean(axis=(1, 2), keepdims=True)
    return [cv2.merge(list(found[1:5])), cv2.merge([found[8], found[0], *(COLOUR_WEIGHT * found[[7, 9]])])]
