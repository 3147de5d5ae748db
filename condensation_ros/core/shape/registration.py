"""Find the state in which a shape lies on a given polygon, which may start anywhere and wind either way."""

from __future__ import annotations

import numpy as np

from .geometry import as_complex, as_xy, resample
from .matching import match
from .space import Shape
from .spline import fit_template

MATCHED, DENSE = 128, 1024  # Points of the polygon: for a first match, and for nearest points to a fraction of a pixel.
ROUNDS = 12
SLIDE = 0.05  # Weight of a miss along the outline, where nearest points say little, against one across it.
STIFFNESS = 0.5  # Square pixels that one unit of a shape coordinate costs, so that unseen ones stay at 0.


def register(shape: Shape, outline: np.ndarray) -> tuple[np.ndarray, Shape]:
    """Return the nearest state (D,), and the shape that has exactly the polygon's (K, 2) form in that state."""
    space = shape.space
    own, given = match([as_xy(shape.body), outline], MATCHED, space.closed)
    turn, centre = np.linalg.lstsq(np.column_stack([own, np.ones(MATCHED)]), given, rcond=None)[0]
    state = np.zeros(space.size)
    state[:4] = centre.real, centre.imag, np.angle(turn), np.log(abs(turn))
    dense = as_complex(resample(as_xy(fit_template(outline, space.closed)), DENSE, space.closed))
    goals = given[_nearest(shape.body[space.probes], own)]
    stiffness = np.diag(np.r_[np.full(4, 1e-6), np.full(space.size - 4, STIFFNESS)])
    for _ in range(ROUNDS):
        points, normals = shape.normals(state)
        rows = np.hstack([shape.jacobian(state, normals), shape.jacobian(state, 1j * SLIDE * normals)]).T
        misses = (goals - points) * normals.conj()
        misses = np.r_[misses.real, SLIDE * misses.imag]
        state += np.linalg.solve(rows.T @ rows + stiffness, rows.T @ misses - stiffness[4:].T @ state[4:])
        state = shape.bounded(state, (10**6, 10**6))
        goals = dense[_nearest(shape.normals(state)[0], dense)]
    points = shape.outline(state)
    normals = space.normals(points[space.ahead] - points[space.behind])
    across = ((dense[_nearest(points, dense)] - points) * normals.conj()).real
    return state, shape.reaching(state, points + across * normals)


def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.abs(points[:, None] - others).argmin(axis=1)
