"""Estimates made by hand, for tests of what draws, stores and scores them."""

import numpy as np

from condensation_ros.core import Estimate, Mode, Status


def circle(x, y, radius=30.0, count=48):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def estimate_at(x, y, status=Status.TRACKING, target_id=0, stamp=0.0, rival=None, spread=0.0, closed=True):
    """A circle, with a mode of mass 0.3 at `rival`, and samples up to `spread` pixels to its right."""
    pose = np.array([x, y, 0.25, 1.5])
    modes = [Mode(pose, circle(x, y), 0.7 if rival else 1.0)]
    modes += [Mode(np.array([*rival, 0, 1]), circle(*rival), 0.3)] if rival else []
    outlines = np.array([circle(x + spread, y), circle(x + spread / 2, y)])
    return Estimate(
        *(target_id, stamp, status, 0.875, closed, circle(x, y), circle(0, 0), pose, np.array([1.0, -2, 0, 0])),
        *(np.diag([1, 2, 1e-6, 1e-4]), np.array([x, y, 0.25, 0.4, 0.1]), tuple(modes)),
        cloud=lambda: (pose[None], np.ones(1)),
        samples=lambda count: (outlines, np.array([0.1, 0.9])),
    )
