"""The tracker's settings. Lengths are in radii of the target, so that one set serves every size."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .filter.dynamics import Dynamics
from .parameters import Group, parameter

CUES = ("edges", "colour", "profile", "texture")
PROPOSALS = ("flow", "texture")


@dataclass(frozen=True)
class ShapeConfig(Group):
    space: str = parameter(
        "affine", "What particles sample, where no shape was learned.", choices=("similarity", "affine"), live=False
    )
    deform: bool = parameter(True, "Let the outline bend with the image. It takes perspective either way.", live=False)


@dataclass(frozen=True)
class MotionConfig(Group):
    order: int = parameter(2, "2 if the target has momentum; 1 for a random walk.", "", 1, 2)
    speed: float = parameter(2.0, "The target's usual speed.", "radii/s", 0.001, 1000)
    turn: float = parameter(0.7, "Its usual rate of turning.", "rad/s", 0.001, 100)
    morph: float = parameter(0.3, "Its usual rate of change in size and shape, as a share.", "1/s", 0.001, 100)
    persistence: float = parameter(0.3, "How long it keeps a velocity.", "s", 0.01, 100)
    jolts: bool = parameter(True, "Add motion classes, from steady to darting and bouncing, that find the speed.")
    a: tuple[float, ...] = parameter(
        (), "Or A outright, row by row: DxD, or [A1 A2] for second order, over x, y, theta, log scale, ...", live=False
    )
    b: tuple[float, ...] = parameter((), "B, DxD, row by row.", live=False)
    mean: tuple[float, ...] = parameter((), "The mean that A acts about; empty for the first state.", live=False)
    period: float = parameter(1 / 30, "The frame interval that A and B were made for.", "s", 0.0001, 10, live=False)

    def given(self, first: np.ndarray) -> Dynamics | None:
        """Return the dynamics that A and B describe, if they are given, for a track whose first state is (D,)."""
        if not (self.a or self.b):
            return None
        size = math.isqrt(len(self.b))
        if not 1 <= size <= len(first) or size**2 != len(self.b) or len(self.a) not in (size**2, 2 * size**2):
            raise ValueError(
                f"motion.b must hold DxD numbers and motion.a DxD or Dx2D, with D from 1 to {len(first)}; "
                f"they hold {len(self.b)} and {len(self.a)}"
            )
        if len(self.mean) not in (0, size):
            raise ValueError(f"motion.mean must hold {size} numbers, as motion.b has rows, not {len(self.mean)}")
        mean = np.array(self.mean) if self.mean else first[:size]
        return Dynamics.from_discrete(np.reshape(self.a, (size, -1)), np.reshape(self.b, (size, -1)), mean, self.period)


@dataclass(frozen=True)
class MeasureConfig(Group):
    cues: tuple[str, ...] = parameter(CUES, "What is measured.", choices=CUES, live=False, item=str)
    normals: int = parameter(64, "M, the number of normals on which the image is read.", "", 8, 256, live=False)
    sigma: float = parameter(0.0, "The paper's sigma; 0 follows the target's size.", "px", 0, 100, live=False)
    mu: float = parameter(0.0, "The paper's search distance mu; 0 for 2.6 sigma.", "px", 0, 500, live=False)
    survival: float = parameter(0.0, "Weights are tempered until this share of particles survives.", "", 0, 0.9)
    refine: bool = parameter(True, "Refine each mode to a fraction of a pixel.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not set(self.cues) - {"texture"}:
            raise ValueError("measure.cues must name at least one of edges, colour and profile")


@dataclass(frozen=True)
class Config(Group):
    seed: int = parameter(0, "Seeds the particles: the same images give the same track.", "", 0, 2**31 - 1, live=False)
    particles: int = parameter(200, "N, for each mode of each target.", "", 2, 30_000)
    modes: int = parameter(4, "Most objects followed for each target, itself and its lookalikes.", "", 1, 16)
    coast: float = parameter(1.0, "How long an unseen target is predicted before it is LOST.", "s", 0, 60)
    recover: bool = parameter(True, "Predict an unseen target and search for it. If false, the filter just runs on.")
    proposals: tuple[str, ...] = parameter(
        PROPOSALS,
        "What steers particles: the camera's flow, and the template's peaks.",
        choices=PROPOSALS,
        live=False,
        item=str,
    )
    shape: ShapeConfig = ShapeConfig()
    motion: MotionConfig = MotionConfig()
    measure: MeasureConfig = MeasureConfig()
