"""Maximum-likelihood second-order motion: s_t - mean = A1 (s_{t-1} - mean) + A2 (s_{t-2} - mean) + B w.

With Gaussian w the likelihood's peak is a least-squares fit, and B B' is the covariance of what is left. The fit
is held to motions that settle and that have a continuous form, so that the model serves at any frame rate.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..target import MotionModel

MIN_STEPS = 12  # Runs of three evenly spaced frames. With fewer, the noise level is off by over 40% too often.
STEPS_PER_COUPLING = 5  # Steps needed for each fitted number, before coordinates may drive each other.
JITTER = 0.3  # How far an interval may be from the usual one, as a share of it.
SLOWEST_DECAY = 30.0  # Seconds. Anything slower looks like no decay in a recording, yet this is stable.
SMALLEST_ROOT = 0.05  # A root at or below zero has no logarithm, and so no continuous form.
WIDEST_ANGLE = 0.8 * np.pi  # Nor has one that turns half a circle in a frame.


def learn_motion(runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> MotionModel:
    """Fit a model to runs of stamps (T,), in seconds, and states (T, D). Steps across a gap are left out."""
    steps, period = _steps(runs)
    if len(steps) < MIN_STEPS:
        raise ValueError(
            f"too little data to learn motion: it takes {MIN_STEPS + 2} consecutive frames or more, "
            f"and these give only {len(steps)} runs of three"
        )
    if np.abs(steps[:, 0] - steps[:, 1]).max() < 1e-6:
        raise ValueError("the outline never moves, so there is no motion to learn")
    count, _, size = steps.shape
    largest_root = np.exp(-period / SLOWEST_DECAY)
    # Coordinates drive each other only where the data prove it, by the Bayesian information criterion.
    a, mean, noise = _fit(steps, largest_root, coupled=False)
    if size > 1 and count >= STEPS_PER_COUPLING * 2 * size:
        full_a, full_mean, full_noise = _fit(steps, largest_root, coupled=True)
        gain = count * (np.linalg.slogdet(noise)[1] - np.linalg.slogdet(full_noise)[1])
        roots = np.linalg.eigvals(np.vstack([full_a, np.eye(size, 2 * size)]))
        if gain > 2 * size * (size - 1) * np.log(count) and _admissible(roots, largest_root):
            a, mean, noise = full_a, full_mean, full_noise
    if count < STEPS_PER_COUPLING * size:
        noise = np.diag(np.diag(noise))
    return MotionModel(a, np.linalg.cholesky(noise), mean, period)


def _steps(runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, float]:
    """Return every (s_t, s_{t-1}, s_{t-2}) at the usual frame interval, as (count, 3, D), and that interval."""
    intervals = np.concatenate([np.diff(stamps) for stamps, _ in runs])
    if not (intervals > 0).any():
        return np.empty((0, 3, 0)), 0.0
    period = float(np.median(intervals[intervals > 0]))
    steps = []
    for stamps, states in runs:
        even = np.abs(np.diff(stamps) / period - 1) < JITTER
        steps.append(np.stack([states[2:], states[1:-1], states[:-2]], axis=1)[even[1:] & even[:-1]])
    return np.concatenate(steps), period


def _fit(steps: np.ndarray, largest_root: float, coupled: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return [A1 A2], the mean and the noise covariance, solving for A and for the mean in turn."""
    count, _, size = steps.shape
    mean = steps[:, 0].mean(axis=0)
    for _ in range(3):
        now, past = steps[:, 0] - mean, steps[:, 1:] - mean
        if coupled:
            a = np.linalg.lstsq(past.reshape(count, -1), now, rcond=1e-10)[0].T
        else:
            pairs = np.array([_fit_one(now[:, d], past[:, :, d], largest_root) for d in range(size)])
            a = np.hstack([np.diag(pairs[:, 0]), np.diag(pairs[:, 1])])
        drift = (now - past.reshape(count, -1) @ a.T).mean(axis=0)
        shift = np.linalg.lstsq(np.eye(size) - a[:, :size] - a[:, size:], drift, rcond=1e-10)[0]
        # A steady drift would put the mean far from anywhere that the object has been.
        mean = np.clip(mean + shift, steps.min(axis=(0, 1)), steps.max(axis=(0, 1)))
    left = steps[:, 0] - mean - (steps[:, 1:] - mean).reshape(count, -1) @ a.T
    noise = left.T @ left / count
    return a, mean, noise + np.diag(1e-9 * np.diag(noise) + 1e-12)


def _fit_one(now: np.ndarray, past: np.ndarray, largest_root: float) -> np.ndarray:
    """Return the best admissible (a1, a2) for one coordinate."""
    best = np.linalg.lstsq(past, now, rcond=1e-10)[0]
    if _admissible(np.roots([1, -best[0], -best[1]]), largest_root):
        return best
    # The cost is convex, so the answer lies on the admissible region's boundary.
    radii = 1 - np.geomspace(1 - largest_root, 1 - SMALLEST_ROOT, 400)
    angles = np.geomspace(1e-3, WIDEST_ANGLE, 400)
    circling = np.concatenate([*(np.outer(radii[[0, -1]], np.exp(1j * angles))), radii * np.exp(1j * WIDEST_ANGLE)])
    first = np.concatenate([circling, radii, radii])
    second = np.concatenate([circling.conj(), np.repeat(radii[[0, -1]], len(radii))])
    pairs = np.column_stack([(first + second).real, -(first * second).real])
    return pairs[np.argmin(((pairs - best) @ (past.T @ past) * (pairs - best)).sum(axis=1))]


def _admissible(roots: np.ndarray, largest_root: float) -> bool:
    sizes = np.abs(roots)
    return bool(((sizes <= largest_root) & (sizes >= SMALLEST_ROOT) & (np.abs(np.angle(roots)) <= WIDEST_ANGLE)).all())
