"""What is known of an object apart from where it is: all that a target file stores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class View:
    """The object as once seen. Appearance is kept as pixels, so that it outlives any change of cues."""

    image: np.ndarray  # (H, W, 3) uint8 BGR, a crop around the object
    outline: np.ndarray  # (K, 2) pixels in that crop


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """Learned variation: outline = (x, y) + scale * R(theta) (mean + sum_k q_k modes_k)."""

    mean: np.ndarray  # (K, 2) pixels at scale 1, centred on 0
    modes: np.ndarray  # (Q, K, 2) pixels, each one standard deviation


@dataclass(frozen=True, eq=False)
class MotionModel:
    """Learned motion: s_t - mean = A1 (s_{t-1} - mean) + A2 (s_{t-2} - mean) + B w.

    The state s is (x, y, theta, log scale), then the q of a ShapeModel if D is over 4.
    """

    a: np.ndarray  # (D, 2D), [A1 A2]
    b: np.ndarray  # (D, D)
    mean: np.ndarray  # (D,)
    period: float  # seconds between the frames that A and B were made for


@dataclass(frozen=True, eq=False)
class Target:
    outline: np.ndarray  # (K, 2) pixels, as taught
    closed: bool = True
    views: tuple[View, ...] = ()
    shape: ShapeModel | None = None
    motion: MotionModel | None = None
    metric: np.ndarray | None = None  # (K, 2) metres: a planar object's true outline
    flat: bool = False  # It is planar and rigid, as `metric` also says. This is not stored.
