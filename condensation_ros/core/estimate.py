"""What the tracker reports for one target in one frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .pose.surface import Surface
from .status import Status


@dataclass(frozen=True, eq=False)
class Mode:
    """One hypothesis of the posterior."""

    pose: np.ndarray  # (4,) x, y, theta, scale
    outline: np.ndarray  # (M, 2) pixels
    mass: float  # its share of the posterior


@dataclass(frozen=True, eq=False)
class Estimate:
    """The posterior's strongest mode.

    A pose is (x, y, theta, scale): the outline's centroid in pixels, and its rotation (radians, clockwise on the
    screen, continuous) and size relative to the taught outline.
    """

    target_id: int
    stamp: float  # seconds
    status: Status
    confidence: float  # the chance that the outline is on the target
    closed: bool
    outline: np.ndarray  # (M, 2) pixels; point i follows point i of the template
    template: np.ndarray  # (M, 2) pixels, as taught
    pose: np.ndarray  # (4,)
    velocity: np.ndarray  # (4,) the pose's change per second
    covariance: np.ndarray  # (4, 4) of the pose
    shape: np.ndarray  # (D,) the whole state: x, y, theta, log scale, then the shape space's coordinates
    modes: tuple[Mode, ...]  # strongest first
    cloud: Callable[[], tuple[np.ndarray, np.ndarray]]  # gives (N, 4) poses and (N,) weights that sum to 1
    samples: Callable[[int], tuple[np.ndarray, np.ndarray]]  # draws that many (count, M, 2) outlines; equal weights
    surface: Surface | None = None  # its own depths, if this image's depth shows it
    region: tuple[np.ndarray, np.ndarray] | None = None  # of a bending body: belonging (H, W), and (3, 3) to the image
    edges: np.ndarray | None = None  # (n, 3) of a flat target: x, y and weight of the image's edges along its outline
    patterned: bool = False  # A flat target's own pattern has placed its outline, where edges may not show.
