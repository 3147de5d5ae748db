"""Scenes that each ask one thing of a tracker, with a flat painted token as the target."""

import cv2
import numpy as np

from .clutter import SIZE, SQUARE, desk, room, strewn
from .movement import ellipse, place, rounded, wander
from .painting import Body
from .scene import HEIGHT, Scene
from .textures import cloth

# No turn maps it onto itself, so its angle can be told.
TOKEN = rounded(np.array([(-44, -30), (6, -40), (48, -16), (22, 8), (30, 40), (-36, 34)], float))
ORANGE = (40, 130, 235)  # BGR
HIDDEN_FRAMES = 30
GRAVITY = 3.1  # Pixels a frame, in a frame.


def plain(seed: int) -> Scene:
    """Build a token that glides, turns and tilts over mottled cloth and scraps of its colour: a test of precision."""
    rng, frames = np.random.default_rng([seed, 6]), 150
    x, y, theta, near, tilt = wander(rng, frames, 0.25, 5)
    size = rng.uniform(1.0, 1.8) * (1 + 0.15 * near)
    token = _token(place(TOKEN, 320 + 150 * x, 240 + 100 * y, rng.uniform(0, 6) + 0.6 * theta, size, size + tilt / 8))

    def backdrop() -> np.ndarray:
        """Scraps lie everywhere but on the token's way, where they would leave it no edge to measure."""
        bare = cloth(rng, SIZE, (120, 104, 84), 0.15)
        way = cv2.polylines(np.zeros(bare.shape[:2], np.uint8), token.path.astype(np.int32), True, 1, 15)
        return np.where(way[..., None], bare, strewn(rng, bare.copy(), ORANGE))

    return Scene(seed, backdrop, [token], [token.path])


def triplets(seed: int) -> Scene:
    """Build three identical tokens that drift over a desk and never touch."""
    rng = np.random.default_rng([seed, 7])
    tokens = []
    for home in rng.permutation([115, 320, 525]):
        x, y, theta = wander(rng, 150, 0.25, 3)
        row, heading = rng.uniform(140, 340), rng.uniform(-0.5, 0.5)
        tokens.append(_token(place(TOKEN, home + 50 * x, row + 70 * y, heading + 0.4 * theta)))
    return Scene(seed, lambda: desk(rng, ORANGE), tokens, [token.path for token in tokens])


def occlusion(seed: int) -> Scene:
    """Build a token that passes behind a board, which hides all of it for one second."""
    rng, frames = np.random.default_rng([seed, 8]), 130
    x, y, theta = wander(rng, frames, 0.2, 3)
    travel = rng.choice([-1, 1]) * np.linspace(-240, 240, frames)
    token = _token(place(TOKEN, 320 + travel + 20 * x, 240 + 60 * y, rng.uniform(0, 6) + 0.4 * theta))
    first = (frames - HIDDEN_FRAMES) // 2
    columns = token.path[..., 0]
    left, right = columns[first : first + HIDDEN_FRAMES].min() - 1, columns[first : first + HIDDEN_FRAMES].max() + 1
    shape = SQUARE * (right - left, HEIGHT + 20)
    texture = cloth(rng, (int(right - left), HEIGHT + 20), (112, 120, 104), 0.12)
    board = Body(texture, shape - shape.min(axis=0), np.repeat(place(shape, (left + right) / 2, HEIGHT / 2), frames, 0))
    hidden = ((columns > left) & (columns < right)).mean(axis=1)
    return Scene(seed, lambda: desk(rng, ORANGE), [token, board], [token.path], hidden=hidden)


def crossing(seed: int) -> Scene:
    """Build two tokens, alike but for a slight shade, that meet on curves, at changing speeds; the second is on top."""
    rng, frames = np.random.default_rng([seed, 9]), 100
    course, heading = rng.uniform(-0.5, 0.5), rng.uniform(0, 6)
    tokens = []
    for direction in (1, -1):
        x, y, theta = wander(rng, frames, 0.2, 3)
        time = np.linspace(-1, 1, frames)
        travel = direction * 210 * (time + rng.uniform(-0.2, 0.2) * np.sin(np.pi * time))
        bearing = course + rng.uniform(-0.25, 0.25) + rng.choice([-0.5, 0.5]) * np.tanh(4 * time)
        x, y = 320 + travel * np.cos(bearing) + 15 * x, 240 + 0.8 * travel * np.sin(bearing) + 15 * y
        tokens.append(_token(place(TOKEN, x, y, heading + 0.4 * theta), 1 + 0.03 * direction))
    return Scene(seed, lambda: desk(rng, ORANGE), tokens, [token.path for token in tokens])


def ball(seed: int) -> Scene:
    """Build a ball, 30 pixels wide, that rests for a second, and then falls and bounces at up to 50 pixels a frame."""
    rng, frames, floor = np.random.default_rng([seed, 10]), 130, 440
    speed, heights = 0.0, [rng.uniform(30, 40)] * 30
    while len(heights) < frames:
        height = heights[-1]
        for _ in range(10):
            speed = -0.85 * speed if height > floor and speed > 0 else speed + GRAVITY / 10
            height += speed / 10
        heights.append(height)
    x = 320 + rng.choice([-1, 1]) * (np.maximum(np.arange(frames) - 30, 0) * rng.uniform(2, 4) - 200)
    shape, texture = ellipse(15, 15), cloth(rng, (32, 32), ORANGE, 0.08)
    body = Body(texture, shape + 16, place(shape, x, np.array(heights)), relief=0.2)
    return Scene(seed, lambda: room(rng), [body], [body.path])


def _token(path: np.ndarray, shade: float = 1.0) -> Body:
    texture = cloth(np.random.default_rng(0), (110, 100), np.multiply(ORANGE, shade), 0.05)
    cv2.circle(texture, (40, 42), 11, (235, 240, 240), -1, cv2.LINE_AA)
    cv2.line(texture, (36, 68), (64, 62), (40, 50, 110), 4, cv2.LINE_AA)
    return Body(texture, TOKEN + np.array([54, 50]), path)
