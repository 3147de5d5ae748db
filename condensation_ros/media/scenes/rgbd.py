"""Solid objects before a wall, as an RGB-D camera sees them: with holes, noise and bleed in its depth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.pose.camera import Camera
from ...core.shape.geometry import centroid, filled
from .scene import PERIOD
from .textures import mottle

SIZE, FOCAL, FRAMES = (320, 240), 300.0, 75
CENTRE = (np.array(SIZE) - 1) / 2
CAMERA = Camera.from_calibration([FOCAL, 0, CENTRE[0], 0, FOCAL, CENTRE[1], 0, 0, 1], (), "", SIZE)
WALL = 3.0  # Metres.
NOISE, STEP = 0.0015, 0.003  # Per metre: a structured-light sensor's noise in inverse depth, and its quantisation.
BASELINE = 0.075  # Metres to the projector, which casts a shadow beside each object.
HOLES, RAGGED = 1.9, 1.0  # Standard deviations of a blotchy field beyond which there is no return; pixels of jitter.
NAMES = ("approach", "hidden", "ring", "camouflage", "twins")
_GRID = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE)))


@dataclass(frozen=True, eq=False)
class Solid:
    outline: np.ndarray  # (K, 2) metres about its centroid
    paint: np.ndarray  # BGR, at the scale that it has at first
    path: np.ndarray  # (FRAMES, 3) metres
    relief: float = 0.015  # metres by which its middle is nearer than its median depth
    hole: float = 0.0  # the size of a gap through it, as a share of its own

    def pixels(self, index: int) -> np.ndarray:
        return CENTRE + FOCAL * (self.outline + self.path[index, :2]) / self.path[index, 2]

    def cover(self, index: int) -> np.ndarray:
        outline = self.pixels(index)
        gap = filled(centroid(outline) + self.hole * (outline - centroid(outline)), SIZE[::-1]) if self.hole else 0
        return filled(outline, SIZE[::-1]) > gap


@dataclass(frozen=True, eq=False)
class DepthScene:
    """The first solid is the target."""

    seed: int
    wall: np.ndarray
    solids: Sequence[Solid]
    period: float = PERIOD

    def frame(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return BGR, depth in metres with NaN for unknown, and which solid shows at each pixel, counted from 1."""
        image, depth, labels = self.wall.copy(), np.full(SIZE[::-1], WALL, np.float32), np.zeros(SIZE[::-1], np.uint8)
        for label, solid in enumerate(self.solids, 1):
            x, y, z = solid.path[index]
            metres = ((_GRID - CENTRE) * z / FOCAL - (x, y)).astype(np.float32)
            places = (metres * FOCAL / solid.path[0, 2] + CENTRE).astype(np.float32)
            own = z + solid.relief * (2 * (metres**2).sum(axis=2) / (solid.outline**2).sum(axis=1).mean() - 1)
            shows = solid.cover(index) & (own < depth)
            image[shows] = cv2.remap(solid.paint, places, None, cv2.INTER_LINEAR)[shows]
            depth[shows], labels[shows] = own[shows], label
        rng = np.random.default_rng([self.seed, index])
        image = cv2.add(cv2.GaussianBlur(image, (3, 3), 0.6), rng.integers(0, 8, image.shape, np.uint8))
        return image, sensed(depth, rng), labels


def sensed(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return true depth as a sensor gives it. Near things are a pixel too fat, and their edges fly toward far ones."""
    inverse = 1 / depth
    reach = _GRID[..., 0] - FOCAL * BASELINE * inverse
    shadow = np.minimum.accumulate(reach[:, ::-1], axis=1)[:, ::-1] < reach - 0.5
    ragged = _GRID + RAGGED * np.dstack([mottle(rng, SIZE, 5, 1), mottle(rng, SIZE, 5, 1)])
    inverse = cv2.remap(inverse, ragged, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    inverse = cv2.blur(cv2.dilate(inverse, np.ones((3, 3), np.uint8)), (3, 3)) + NOISE * mottle(rng, SIZE, 4, 2)
    unknown = shadow | (mottle(rng, SIZE, 12, 2) > HOLES)
    return np.where(unknown, np.float32(np.nan), 1 / (STEP * np.round(inverse / STEP))).astype(np.float32)


def make_depth_scene(name: str, seed: int = 0) -> DepthScene:
    rng, time = np.random.default_rng([seed, NAMES.index(name)]), np.linspace(0, 1, FRAMES)
    angles, phases = np.linspace(0, 2 * np.pi, 80, endpoint=False), rng.uniform(0, 2 * np.pi, 4)
    radii = 0.14 * (1 + 0.12 * np.cos(2 * angles + phases[0]) + 0.08 * np.cos(3 * angles + phases[1]))
    outline = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    outline -= centroid(1000 * outline) / 1000
    wall = _paint(rng, (120, 120, 120))
    paint = _paint(rng, (120, 120, 120) if name == "camouflage" else (60, 110, 200))

    def path(across: np.ndarray, z: np.ndarray | float, phase: float = phases[2]) -> np.ndarray:
        """`across` is x / z."""
        return np.column_stack([across, 0.04 * np.sin(phase + 5 * time), np.ones(FRAMES)]) * np.reshape(z, (-1, 1))

    sway = 0.25 * np.sin(phases[3] + 5 * time)
    # The twins meet, stay together, and then go on or turn back, so that motion does not tell them apart.
    meeting = 0.3 * np.interp(time, [0, 0.4, 0.55, 1], [-1, 0, 0, int(rng.choice([-1, 1]))])
    near, far = rng.permutation([1.3, 1.6])
    # The bar moves along with the object, over a third of it.
    slide = np.interp(time, [0, 0.1, 0.35], [0.3, 0.3, 0]) + sway / 3
    bar = np.array([[0, -2], [0.1, -2], [0.1, 2], [0, 2]]) + np.array([np.quantile(outline[:, 0], 0.59) / 1.4, 0])
    solids: dict[str, Callable[[], list[Solid]]] = {
        "approach": lambda: [Solid(outline, paint, path(sway, 2.2 - 1.3 * time))],
        "hidden": lambda: [
            Solid(outline, paint, path(sway / 3, 1.4 + 0.1 * np.sin(4 * time))),
            Solid(bar, _paint(rng, (70, 120, 170)), path(slide, 1.0), relief=0),
        ],
        "ring": lambda: [Solid(outline, paint, path(sway, 1.5 - 0.4 * time), relief=0, hole=0.75)],
        "camouflage": lambda: [Solid(outline, paint, path(sway, 1.6 - 0.3 * time))],
        "twins": lambda: [Solid(outline, paint, path(meeting, near)), Solid(outline, paint, path(-meeting, far))],
    }
    return DepthScene(seed, wall, solids[name]())


def _paint(rng: np.random.Generator, colour: Sequence[float]) -> np.ndarray:
    blotches = np.dstack([mottle(rng, SIZE, 10) for _ in range(3)])
    return np.clip(np.add(colour, 22 * blotches), 0, 255).astype(np.uint8)
