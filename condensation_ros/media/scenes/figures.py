"""People in a room: a dancer's head, and three heads with their shoulders."""

import cv2
import numpy as np

from .clutter import room
from .movement import ellipse, limited, place, rounded, sway, wander
from .painting import Body, Layer, Stroke
from .scene import PERIOD, Scene
from .textures import cloth, mottle, tinted

SKIN, HAIR = np.array([132.0, 164, 214]), np.array([38.0, 54, 88])  # BGR
ORIGIN = np.array([80.0, 50.0])  # Where the head's centre is in a figure's texture.
TEXTURE_SIZE = (160, 400)


def _mirrored(right_side: list[tuple[float, float]]) -> np.ndarray:
    """Return a symmetric polygon from its right side, given from the top down. It starts at the lower left."""
    side = np.array(right_side, float)
    return np.vstack([side[::-1] * (-1, 1), side])


HEAD = rounded(_mirrored([(13, -39), (30, -24), (32, 2), (24, 26), (8, 39)]))
DRESS = rounded(_mirrored([(10, 44), (36, 48), (34, 70), (22, 118), (58, 196), (50, 204)]), 2)
BUST = rounded(
    _mirrored([(11, -36), (26, -23), (28, 2), (21, 24), (13, 34), (15, 46), (50, 56), (62, 74), (65, 110), (64, 150),
               (52, 200), (46, 330), (40, 340)]),
)  # fmt: skip
HEAD_AND_SHOULDERS = BUST[:, 1] < 92  # The part of a figure's outline that is tracked.


def dancer(seed: int) -> Scene:
    """Build a dancer who hops and darts across the room. The target is her head."""
    rng, frames = np.random.default_rng([seed, 3]), 500
    vigour = np.minimum(np.arange(frames) / 25, 1)
    beat = 2 * np.pi * np.cumsum(1.1 + 0.3 * wander(rng, frames, 0.2)[0]) * PERIOD
    x = 320 + limited(105 * sway(rng, vigour, 0.38, 0.3), 270)
    y = 170 + limited(24 * sway(rng, vigour, 0.6, 0.35), 80) + 20 * vigour * np.sin(beat)
    lean = limited(0.16 * sway(rng, vigour, 0.6, 0.4), 0.5)
    near = 1 + limited(0.07 * sway(rng, vigour, 0.2, 0.5), 0.2)
    turn = 1 + limited(0.04 * sway(rng, vigour, 0.6, 0.5), 0.1)
    fixed = np.random.default_rng(0)
    head = Body(_portrait(fixed, SKIN), HEAD + ORIGIN, place(HEAD, x, y, lean, near * turn, near), relief=0.12)
    layers: list[Layer] = [Stroke(place(np.array([(0, 20), (0, 50)]), x, y, lean / 2, near), _bgr(0.8 * SKIN), 18)]
    for side in (-1, 1):
        arm, leg = 1.2 + 0.7 * np.sin(beat / 2 + side), 0.2 + 0.2 * np.sin(beat + side * np.pi / 2)
        for joint, angle, bend, length in (((30, 56), arm, 0.5, 52), ((18, 190), leg, -0.3, 62)):
            limb = _limb(joint, angle, bend, length) * (side, 1)
            layers.append(Stroke(place(limb, x, y, lean / 2, near), _bgr(0.92 * SKIN), 14))
    dress = place(DRESS, x, y, lean / 2, near)
    layers += [Body(cloth(fixed, TEXTURE_SIZE, (74, 52, 176), 0.12), DRESS + ORIGIN, dress, relief=0.2), head]
    return Scene(seed, lambda: room(rng), layers, [head.path])


def people(seed: int) -> Scene:
    """Build three people, dressed alike, who shift about. Each outline is an open curve over head and shoulders."""
    rng, frames = np.random.default_rng([seed, 4]), 300
    figures = []
    drift = 45 * wander(rng, frames, 0.25)[0]
    for home in rng.permutation([125, 320, 515]):
        across, bob, lean, near = wander(rng, frames, 0.55, 4)
        size = rng.uniform(0.95, 1.05) + 0.03 * near
        path = place(BUST, home + drift + 26 * across, rng.uniform(185, 225) + 7 * bob, 0.06 * lean, size)
        texture = _portrait(rng, np.array([124, 78, 48]) + rng.uniform(-8, 8, 3))
        figures.append(Body(texture, BUST + ORIGIN, path, relief=0.12))
    return Scene(seed, lambda: room(rng), figures, [body.path[:, HEAD_AND_SHOULDERS] for body in figures], closed=False)


def _bgr(colour: np.ndarray) -> tuple[int, int, int]:
    return int(colour[0]), int(colour[1]), int(colour[2])


def _limb(joint: tuple[int, int], angle: np.ndarray, bend: float, length: float) -> np.ndarray:
    """Return (T, 3, 2): a limb of two bones, raised by `angle` (T,) from hanging straight down."""
    angles = angle[:, None] + (0, 0, bend)
    bones = np.stack([np.sin(angles), np.cos(angles)], axis=-1) * np.array([0, length, length])[:, None]
    return joint + np.cumsum(bones, axis=1)


def _portrait(rng: np.random.Generator, clothes: np.ndarray) -> np.ndarray:
    """Return a texture with hair, a face, a neck and clothes."""
    strands = cv2.resize(mottle(rng, (TEXTURE_SIZE[0], TEXTURE_SIZE[1] // 8), 4), TEXTURE_SIZE)
    image = tinted(HAIR, 1 + 0.16 * strands)
    image[int(ORIGIN[1]) + 14 :] = np.round(0.82 * SKIN)
    image[int(ORIGIN[1]) + 42 :] = cloth(rng, TEXTURE_SIZE, clothes, 0.1)[int(ORIGIN[1]) + 42 :]
    features: list[tuple[float, float, float, float, np.ndarray]] = [(0, 42, 12, 10, 0.82 * SKIN)]
    features += [(0, 7, 23, 29, SKIN), (0, 11, 3, 5, 0.86 * SKIN)]
    features += [(0, 22, 7, 2.2, np.array([96, 96, 176])), (-9, -22, 19, 9, HAIR)]
    for x in (-10.0, 10.0):
        features += [(x, 0, 5, 2.6, np.full(3, 225)), (x, 0, 2.3, 2.5, HAIR), (x, -7, 6, 1.1, HAIR)]
    for x, y, radius_x, radius_y, colour in features:
        points = np.round(16 * (ellipse(radius_x, radius_y) + ORIGIN + (x, y))).astype(np.int32)
        cv2.fillPoly(image, [points], _bgr(colour), cv2.LINE_AA, shift=4)
    return tinted(image, 1 + 0.025 * mottle(rng, TEXTURE_SIZE, 16))
