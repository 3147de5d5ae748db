"""Curves, and the random motions that carry them through a scene."""

import numpy as np

from .scene import PERIOD


def sway(rng: np.random.Generator, drive: np.ndarray, hertz: float, damping: float) -> np.ndarray:
    """Return the swing (T, ...) of springs that are shaken at random with strength `drive` (T, ...).

    They start at rest. Under a steady drive of 1 the swing has a standard deviation of 1.
    """
    omega = 2 * np.pi * hertz * PERIOD
    decay = np.exp(-damping * omega)
    a1, a2 = 2 * decay * np.cos(omega * np.sqrt(1 - damping**2)), -(decay**2)
    kicks = drive * rng.standard_normal(drive.shape) * np.sqrt((1 + a2) * ((1 - a2) ** 2 - a1**2) / (1 - a2))
    swing = np.zeros(drive.shape)
    for t in range(2, len(swing)):
        swing[t] = a1 * swing[t - 1] + a2 * swing[t - 2] + kicks[t]
    return swing


def wander(rng: np.random.Generator, length: int, hertz: float, count: int = 1) -> np.ndarray:
    """Return `count` smooth signals (count, T) within -1..1, made of waves near `hertz`."""
    rates = 2 * np.pi * hertz * rng.uniform(0.5, 1.5, (count, 3, 1))
    return np.sin(rates * np.arange(length) * PERIOD + rng.uniform(0, 2 * np.pi, (count, 3, 1))).mean(axis=1)


def limited(values: np.ndarray, bound: float) -> np.ndarray:
    """Return the values, eased so as to stay within -bound..bound."""
    return bound * np.tanh(values / bound)


def place(
    shape: np.ndarray,
    x: np.ndarray | float,
    y: np.ndarray | float,
    theta: np.ndarray | float = 0.0,
    scale_x: np.ndarray | float = 1.0,
    scale_y: np.ndarray | float | None = None,
) -> np.ndarray:
    """Stretch, turn and move a shape (K, 2) or (T, K, 2) by numbers or series (T,); return (T, K, 2)."""
    series = (x, y, theta, scale_x, scale_x if scale_y is None else scale_y)
    x, y, theta, scale_x, scale_y = (np.reshape(value, (-1, 1)) for value in series)
    u, v = shape[..., 0] * scale_x, shape[..., 1] * scale_y
    cos, sin = np.cos(theta), np.sin(theta)
    return np.stack(np.broadcast_arrays(x + cos * u - sin * v, y + sin * u + cos * v), axis=-1)


def rounded(corners: np.ndarray, times: int = 3) -> np.ndarray:
    """Round closed polygons (..., K, 2) by cutting their corners; each time doubles K."""
    for _ in range(times):
        following = np.roll(corners, -1, axis=-2)
        cuts = np.stack([0.75 * corners + 0.25 * following, 0.25 * corners + 0.75 * following], axis=-2)
        corners = cuts.reshape(*corners.shape[:-2], -1, 2)
    return corners


def ellipse(radius_x: float, radius_y: float, count: int = 48) -> np.ndarray:
    """Return an ellipse (count, 2) round the origin."""
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([radius_x * np.cos(angle), radius_y * np.sin(angle)])
