"""Backdrops full of edges: a room with shelves, and a desk."""

import cv2
import numpy as np

from .movement import ellipse, place
from .painting import Body, Stroke, shaded
from .scene import HEIGHT, WIDTH
from .textures import cloth, mottle, tinted

SIZE = (WIDTH, HEIGHT)
# BGR. Skin and hair tones are among them, so that colour alone does not find a head or a hand.
PAINTS = np.array(
    [
        (62, 66, 168), (150, 104, 58), (84, 128, 76), (74, 170, 214), (206, 218, 226), (52, 50, 56),
        (128, 162, 206), (44, 62, 96), (140, 140, 60), (120, 76, 118), (70, 120, 200), (160, 160, 156),
    ]
)  # fmt: skip
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
FLOOR = 410  # The row where the room's floor begins.


def room(rng: np.random.Generator) -> np.ndarray:
    """Return a wall of shelves with books, plates and pictures, above a wooden floor."""
    image = cloth(rng, SIZE, (150, 168, 178), 0.03)
    image[FLOOR:] = _wood(rng, (86, 124, 164))[FLOOR:]
    for shelf in np.arange(FLOOR - 6, 40, -88) + rng.uniform(-5, 5, 5):
        x = rng.uniform(-20, 0)
        while x < WIDTH:
            x += _shelved(rng, image, x, shelf) + rng.uniform(1, 9)
        _thing(rng, image, SQUARE * (WIDTH + 20, 7), WIDTH / 2, shelf + 3, colour=(58, 88, 122))
    return _lit(rng, image)


def desk(rng: np.random.Generator, decoy: tuple[int, int, int] | None = None) -> np.ndarray:
    """Return a desk from above, strewn with papers, books, cables, mugs and pens, and scraps of a `decoy` colour."""
    image = _wood(rng, (78, 112, 146))
    for x, y, theta in _spots(rng, 12):
        size = rng.uniform((80, 100), (130, 170))
        is_paper = rng.random() < 0.5
        _thing(rng, image, SQUARE * size, x, y, theta, (214, 222, 224) if is_paper else None)
        for row in np.arange(-0.4, 0.4, 0.07) if is_paper else (-0.25, -0.15):
            line = place(np.array([(-0.38, row), (rng.uniform(0, 0.38), row)]) * size, x, y, theta)
            Stroke(line, (120, 110, 104) if is_paper else (200, 210, 214), 1 if is_paper else 3).paint(image, 0)
    for x, y, theta in _spots(rng, 3):
        heading = theta + np.cumsum(np.cumsum(rng.normal(0, 0.03, 60)))
        cable = (x, y) + 8 * np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
        Stroke(cable[None], (40, 38, 38), 3).paint(image, 0)
    for x, y, radius in rng.uniform((0, 0, 20), (WIDTH, HEIGHT, 36), (6, 3)):
        _thing(rng, image, ellipse(radius, radius), x, y)
        _thing(rng, image, ellipse(radius - 5, radius - 5), x, y, colour=(30, 46, 72))
    for x, y, theta in _spots(rng, 22):
        pen = np.array([(-50, -4), (44, -4), (58, 0), (44, 4), (-50, 4)]) * rng.uniform((0.8, 0.8), (1.3, 1.8))
        _thing(rng, image, pen, x, y, theta)
    return _lit(rng, strewn(rng, image, decoy) if decoy else image)


def strewn(rng: np.random.Generator, image: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    """Strew an image with scraps of one colour, so that no threshold can pick out an object of that colour."""
    for x, y, theta in _spots(rng, 16):
        shape = SQUARE if rng.random() < 0.5 else ellipse(0.5, 0.5)
        _thing(rng, image, shape * rng.uniform((14, 30), (40, 90)), x, y, theta, colour)
    return image


def _shelved(rng: np.random.Generator, image: np.ndarray, x: float, shelf: float) -> float:
    """Stand something on a shelf from `x` rightward, and return its width."""
    kind = rng.random()
    if kind < 0.6:
        width, height = rng.uniform((9, 46), (20, 76))
        _thing(rng, image, SQUARE * (width, height), x + width / 2, shelf - height / 2, rng.normal(0, 0.03))
        _thing(rng, image, SQUARE * (width - 3, 7), x + width / 2, shelf - 0.7 * height)
        return float(width)
    width, height = rng.uniform((48, 56), (68, 76))
    shape = ellipse(0.5, 0.5) if kind < 0.88 else SQUARE
    for share in (1, rng.uniform(0.5, 0.8)):
        _thing(rng, image, shape * (width, height) * share, x + width / 2, shelf - height / 2)
    return float(width)


def _thing(
    rng: np.random.Generator,
    image: np.ndarray,
    shape: np.ndarray,
    x: float,
    y: float,
    theta: float = 0.0,
    colour: tuple[int, int, int] | None = None,
) -> None:
    paint = PAINTS[rng.integers(len(PAINTS))] * rng.uniform(0.8, 1.05) if colour is None else colour
    width, height = np.ptp(shape, axis=0).astype(int) + 2
    texture = cloth(rng, (int(width), int(height)), paint, 0.035)
    Body(texture, shape - shape.min(axis=0), place(shape, x, y, theta), shadow=0.35, relief=0.08).paint(image, 0)


def _spots(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.uniform(0, (WIDTH, HEIGHT, 2 * np.pi), (count, 3))


def _wood(rng: np.random.Generator, colour: tuple[int, int, int]) -> np.ndarray:
    return tinted(colour, 1 + 0.08 * cv2.resize(mottle(rng, (WIDTH // 16, HEIGHT), 9), SIZE))


def _lit(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    return shaded(cv2.GaussianBlur(image, (0, 0), 0.6), 0.95 + 0.05 * mottle(rng, SIZE, 200, 2))
