"""A leaf in gusts of wind, in front of a bush of leaves like it."""

import cv2
import numpy as np

from .movement import limited, place, sway, wander
from .painting import Body, Layer, Stroke, shaded
from .scene import HEIGHT, WIDTH, Scene
from .textures import mottle, tinted

FRAMES = 600
BLADE_LENGTH, BLADE_HALF_WIDTH = 118.0, 35.0
TEXTURE_SIZE, TEXTURE_BASE = (134, 92), np.array([8.0, 46.0])
GREENS = np.array([(52, 158, 92), (44, 146, 74), (48, 166, 116), (58, 138, 66), (40, 158, 128)])  # BGR
BARK = (44, 74, 92)
NEIGHBOURS = ((120, 130), (500, 120), (130, 350), (510, 350))  # Where the other moving leaves rest.


def leaf(seed: int) -> Scene:
    """Build the scene. Every seed has the same target leaf, in another bush and another wind."""
    rng = np.random.default_rng([seed, 1])
    gusts = 0.3 + 1.5 * np.clip(1.6 * wander(rng, FRAMES, 0.22)[0] + 0.2, 0, 1) ** 2
    gusts *= np.minimum(np.arange(FRAMES) / 30, 1)
    layers: list[Layer] = []
    paths = []
    for centre in NEIGHBOURS:
        texture = _texture(rng, GREENS[rng.integers(len(GREENS))])
        twig, blade = _blowing(rng, texture, centre, rng.uniform(0.85, 1.0), 0.5 * gusts)
        layers += [twig, blade]
        paths.append(blade.path)
    twig, target = _blowing(rng, _texture(np.random.default_rng(0), GREENS[0] * 1.08), (320, 240), 1.0, gusts)
    return Scene(seed, lambda: _bush(np.random.default_rng([seed, 2])), [*layers, twig, target], [target.path, *paths])


def _blade() -> np.ndarray:
    """Return the outline (96, 2), with the stalk's end at the origin and the tip along x."""
    along = 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 49))
    half = np.sin(np.pi * along**0.8) ** 0.8 * (1 - 0.3 * along**4)
    half[-1] = 0
    side = np.column_stack([BLADE_LENGTH * along, BLADE_HALF_WIDTH * half])
    return np.vstack([side[:-1] * (1, -1), side[:0:-1] * (1, 0.93)])


def _texture(rng: np.random.Generator, green: np.ndarray) -> np.ndarray:
    x, y = np.meshgrid(np.arange(TEXTURE_SIZE[0]) - TEXTURE_BASE[0], np.arange(TEXTURE_SIZE[1]) - TEXTURE_BASE[1])
    out = np.abs(y)
    rib = (x - 0.55 * out - 0.011 * out**2) / rng.uniform(14, 17) + 0.4 * (y > 0)
    veins = 0.5 * np.exp(-(((rib % 1 - 0.5) / 0.055) ** 2) - out / 38)
    veins = np.maximum(veins, 0.75 * np.exp(-((y / (1.7 - x / 110)) ** 2)))
    fold = 1 - 0.09 * np.tanh(y) - 0.1 * (out / BLADE_HALF_WIDTH) ** 2 + 0.1 * (x / BLADE_LENGTH - 0.5)
    pleats = 0.055 * np.sin(2 * np.pi * rib) * np.tanh(out / 6)
    gain = fold + pleats + 0.035 * mottle(rng, TEXTURE_SIZE, 26, 5)
    gloss = np.exp(-(((x - rng.uniform(35, 75)) / 34) ** 2) - ((y + 14) / 11) ** 2) * (1 + 6 * pleats)
    colour = green + veins[..., None] * (np.array([120, 222, 196]) - green) + gloss[..., None] * (44, 26, 30)
    return tinted(colour, gain)


def _blowing(
    rng: np.random.Generator, texture: np.ndarray, centre: tuple[int, int], size: float, gusts: np.ndarray
) -> tuple[Stroke, Body]:
    """Return a twig and the leaf on it, which swings, turns, twists and curls."""
    heading = rng.uniform(0.15, 0.85) * np.pi
    drive = np.column_stack([gusts, gusts])
    swing = limited(sway(rng, drive, 0.7, 0.22) * (46, 32), 150)
    turn, curl = sway(rng, drive, 1.1, 0.3).T
    twist, nod = sway(rng, drive, 0.8, 0.35).T
    shape = np.repeat(_blade()[None], FRAMES, axis=0)
    shape[..., 1] += limited(2.0 * curl, 5)[:, None] * (shape[..., 0] / BLADE_LENGTH) ** 2
    direction = np.array([np.cos(heading), np.sin(heading)])
    root = centre - 0.5 * BLADE_LENGTH * direction
    base = root + swing
    theta = heading + limited(0.2 * turn - swing[:, 0] / 500, 0.8)
    scale_x, scale_y = size * (1 + limited(0.04 * nod, 0.12)), size * np.cos(0.35 + limited(0.2 * twist, 0.5))
    path = place(shape, base[:, 0], base[:, 1], theta, scale_x, scale_y)
    blade = Body(texture, _blade() + TEXTURE_BASE, path, light=1 + limited(0.06 * twist, 0.15), shadow=0.3)
    # The twig is a Bezier curve from beyond the top of the picture to the leaf's stalk.
    bend = base - 70 * np.column_stack([np.cos(theta), np.sin(theta)])
    anchor = np.array([root[0] - 160 * direction[0], -20])
    t = np.linspace(0, 1, 14)[:, None]
    return Stroke((1 - t) ** 2 * anchor + 2 * t * (1 - t) * bend[:, None] + t**2 * base[:, None], BARK, 2), blade


def _bush(rng: np.random.Generator) -> np.ndarray:
    """Paint the still leaves from far to near: the far ones are smaller, darker and out of focus."""
    size = (WIDTH, HEIGHT)
    image = tinted((26, 52, 24), 1 + 0.3 * mottle(rng, size, 120))
    textures = [_texture(rng, green) for green in GREENS]
    for count, scale, light, defocus in ((90, 0.55, 0.45, 3.0), (60, 0.75, 0.66, 1.2), (44, 0.95, 0.9, 0.0)):
        for x, y in rng.uniform((-30, -50), (WIDTH + 30, HEIGHT), (count, 2)):
            heading, length = rng.normal(np.pi / 2, 0.9), scale * rng.uniform(0.8, 1.1)
            stalk = place(np.array([[2.0, 0], [-16, 1], [-34, 6]]), x, y, heading, length)
            Stroke(stalk, (int(50 * light), int(120 * light), int(110 * light)), 2).paint(image, 0)
            path = place(_blade(), x, y, heading, length, length * rng.uniform(0.7, 1.05))
            texture, brightness = textures[rng.integers(len(textures))], light * rng.uniform(0.75, 1.2, 1)
            Body(texture, _blade() + TEXTURE_BASE, path, light=brightness, shadow=0.45).paint(image, 0)
        if defocus:
            image = cv2.GaussianBlur(cv2.add(image, _glints(rng, int(defocus * 9))), (0, 0), defocus)
    u, v = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
    sunlight = 1.05 - 0.1 * (u + v) - 0.14 * (u**2 + v**2) + 0.07 * mottle(rng, size, 130, 2)
    return shaded(image, sunlight.astype(np.float32))


def _glints(rng: np.random.Generator, count: int) -> np.ndarray:
    """Return discs of sunlight seen through the bush."""
    glints = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for x, y, radius, power in rng.uniform((0, 0, 5, 0.2), (WIDTH, HEIGHT, 13, 1), (count, 4)):
        cv2.circle(glints, (int(x), int(y)), int(radius), (90 * power, 150 * power, 180 * power), -1, cv2.LINE_AA)
    return glints
