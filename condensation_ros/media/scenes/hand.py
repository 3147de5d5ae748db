"""A hand whose fingers and thumb flex and spread as it moves over a cluttered desk."""

import numpy as np

from .clutter import desk
from .movement import ellipse, limited, place, rounded, sway
from .painting import Body, Layer
from .scene import Scene
from .textures import cloth

FRAMES = 500
SKIN, NAIL, SLEEVE = (136, 168, 218), (176, 190, 236), (110, 72, 44)  # BGR
# Thumb to little finger: knuckle x and y from the palm's centre, angle from straight up, length, half-width, spread.
DIGITS = (
    (-50, 14, -0.95, 60, 13.0, 0.28),
    (-36, -44, -0.26, 78, 11.0, 0.11),
    (-10, -51, -0.06, 88, 11.0, 0.07),
    (16, -48, 0.14, 80, 10.5, 0.07),
    (39, -36, 0.42, 62, 9.5, 0.14),
)
SKIN_ORIGIN = np.array([130, 160])  # Where the palm's centre is in its texture.
FLEX = 0.36  # Seen from above, a flexed finger is shorter by this share.
WRIST = 74  # The tracked curve is cut off this far below the palm's centre.
ARM_LEFT = np.array([(-42, 420), (-40, 150), (-32, 100), (-31, 74), (-42, 52)], float)
ARM_RIGHT = np.array([(52, 0), (47, 44), (33, 74), (34, 100), (42, 150), (44, 420)], float)
CUFF = rounded(np.array([(-42, 124), (44, 124), (50, 140), (56, 430), (-54, 430), (-48, 140)], float), 1)


def hand(seed: int) -> Scene:
    """Build the scene. The outline is an open curve from one side of the wrist to the other."""
    rng = np.random.default_rng([seed, 5])
    drive = np.minimum(np.arange(FRAMES) / 25, 1)[:, None] * np.ones(5)
    flex = 0.5 + 0.5 * np.tanh(0.8 * sway(rng, drive, 0.6, 0.35) + 0.5 * sway(rng, drive[:, :1], 0.5, 0.35) - 0.4)
    spread = np.tanh(0.8 * sway(rng, drive, 0.5, 0.4))
    x, y, theta, near, _ = sway(rng, drive, 0.25, 0.35).T
    pose = (
        330 + limited(70 * x, 150),
        270 + limited(35 * y, 70),
        limited(0.2 * theta, 0.5),
        1 + limited(near / 25, 0.1),
    )
    shapes, nails = _shapes(flex, spread)
    rest = _shapes(np.zeros((1, 5)), np.zeros((1, 5)))[0][0]
    fixed = np.random.default_rng(0)
    skin = Body(cloth(fixed, (260, 420), SKIN, 0.03), rest + SKIN_ORIGIN, place(shapes, *pose), shadow=0.3, relief=0.16)
    layers: list[Layer] = [skin, Body(cloth(fixed, (120, 320), SLEEVE), CUFF - CUFF.min(axis=0), place(CUFF, *pose))]
    layers += [Body(cloth(fixed, (16, 16), NAIL, 0.02), nail[0] - nail[0].min(0), place(nail, *pose)) for nail in nails]
    return Scene(seed, lambda: desk(rng), layers, [skin.path[:, rest[:, 1] < WRIST]], closed=False)


def _shapes(flex: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the outlines (T, K, 2) of hand and arm, and of each nail, for flex 0..1 and spread -1..1, each (T, 5)."""
    parts, nails = [np.repeat(ARM_LEFT[None], len(flex), axis=0)], []
    for digit, (x, y, angle, length, half, swing) in enumerate(DIGITS):
        reach = (length * (1 - FLEX * flex[:, digit]))[:, None]
        across = half * np.array([-1, -1, -0.92, -0.55, 0.55, 0.92, 1, 1])
        along = reach * np.array([0.06, 0.5, 1, 1, 1, 1, 0.5, 0.06]) - (0, 0, 11, 0, 0, 11, 0, 0)
        heading = angle + swing * spread[:, digit]
        parts.append(place(np.stack(np.broadcast_arrays(across, -along), axis=-1), x, y, heading))
        if digit == 0:
            parts.append(np.full((len(flex), 1, 2), (-44.0, -8.0)))  # The web between thumb and forefinger.
        nails.append(place(ellipse(5.5, 7, 16) + (12 - reach[..., None]) * (0, 1), x, y, heading))
    return rounded(np.concatenate([*parts, np.repeat(ARM_RIGHT[None], len(flex), axis=0)], axis=1), 2), nails
