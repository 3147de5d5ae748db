"""Estimates that are changed after the filter gave them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..estimate import Estimate, Mode
from ..shape.geometry import area, as_complex, as_xy, centroid

CLOUD = 200  # Particles that stand for a revised posterior.


def radius_of(outline: np.ndarray) -> float:
    """Pixels: the spread of an outline's points (M, 2) about their middle."""
    return max(float(np.std(as_complex(outline))), 1.0)


def revised(estimate: Estimate, **changes: Any) -> Estimate:
    """Return an estimate with some fields changed, whose posterior is the Gaussian of its covariance.

    It keeps none of the filter's particles, so a long run of them is light.
    """
    fields = {name: changes.get(name, getattr(estimate, name)) for name in ("pose", "covariance", "outline")}
    pose, covariance, outline = fields.values()

    def draws(count: int) -> tuple[np.ndarray, np.ndarray]:
        noise = np.random.default_rng(0).standard_normal((count, 4))
        return pose + noise @ np.linalg.cholesky(covariance + 1e-9 * np.eye(4)).T, np.full(count, 1 / count)

    def samples(count: int) -> tuple[np.ndarray, np.ndarray]:
        poses, weights = draws(count)
        return placed(body_of(outline, pose), poses), weights

    return replace(estimate, **changes, region=None, cloud=lambda: draws(CLOUD), samples=samples)


def redrawn(estimate: Estimate, outline: np.ndarray, pose: np.ndarray, **changes: Any) -> Estimate:
    """Return an estimate whose only mode has this outline (M, 2) and placement (4,)."""
    shape = np.r_[pose[:3], math.log(pose[3]), estimate.shape[4:]]
    changes = {"edges": estimate.edges if outline is estimate.outline else None, **changes}
    return revised(estimate, outline=outline, pose=pose, shape=shape, modes=(Mode(pose, outline, 1.0),), **changes)


def pose_of(outline: np.ndarray, theta: float, template: np.ndarray) -> np.ndarray:
    """Return the placement (4,) of a closed outline."""
    return np.array([*centroid(outline), theta, math.sqrt(area(outline) / area(template))])


def body_of(outline: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Return an outline (M, 2) with its placement taken out, as x + iy."""
    return as_complex(outline - pose[:2]) * np.exp(-1j * pose[2]) / max(pose[3], 1e-6)


def placed(body: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Return outlines (..., M, 2) for placements (..., 4)."""
    return as_xy(body * poses[..., 3:] * np.exp(1j * poses[..., 2:3])) + poses[..., None, :2]
