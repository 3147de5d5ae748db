"""Which pixels of a box are its object, for objects with no even colour and no crisp rim.

A pixel is the object's if its look is rarer round the box than in it, and if edges wall it off from the box's
surroundings. Those log odds spread between like neighbours. The object touches each side of its box, so the likeliest
paths to the sides join it as limbs.
"""

from __future__ import annotations

import cv2
import numpy as np

# A pixel's look, in widths of the density's kernel.
CHROMA = 2.0  # Against lightness, which shading changes.
COLOUR_SCALE = 4.0  # For the patch's standard deviation, so that dim and bright images are alike.
TEXTURE_SCALE = 2.5  # For the log of the gradient. It tells a patterned object from a shadow of the same grey.
PLACE_SCALE = 1.5  # For half the box: a side of the box is compared with the surroundings on that side.
SAMPLE_STEP = 3  # Pixels between the density's samples. Closer ones only cost time.
RARE = 1e-4  # A density under this says nothing.
SURE = 4.0  # The most log odds that a look can give.
BOX_WEIGHT, WALL_WEIGHT = 0.9, 0.75  # Of the log odds that a look lies in the box, and that it lies behind edges.
CUT_WEIGHT, RING_WEIGHT = 1.6, 1.0  # Log odds for a pixel inside the graph cut, and inside the best path of edges.
BIAS = -2.15  # Background within the box is also a little more like the box than like the surroundings.
SPREAD_ROUNDS = 40  # Log odds travel about 4 pixels where there is no edge.
BLUR = 0.7  # Pixels, against specks.
STEP_COST = 0.3  # Of a limb's pixel, beside the odds against it, so that limbs do not wander.
LIMB = 5  # Pixels. A spline cannot follow a thinner limb, nor a narrower gap.
SLACK = 0.15  # Share of a box that a hand may leave empty on each side.
EMPTY = -2.0  # Log odds under which a limb ends early, within that slack.
SMALLEST_PART = 0.02  # Share of the box. A smaller island is not worth a bridge.

Steps = tuple[np.ndarray, np.ndarray]  # A value between each pixel and the next: (H - 1, W) down, (H, W - 1) across.


def foreground_odds(pixels: np.ndarray, margin: int, cut: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """Return log odds (H, W) for a square BGR patch, whose box lies `margin` pixels in.

    `cut` and `ring` are the regions (H, W) that the graph cut and the path of edges gave, as 0 or 1.
    """
    lab = cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab) * np.array([1, CHROMA, CHROMA], np.float32)
    inside = np.pad(np.ones((len(pixels) - 2 * margin,) * 2, bool), margin)
    down, across = (np.linalg.norm(np.diff(lab, axis=axis), axis=2) for axis in (0, 1))
    usual = float(np.median(down) + np.median(across)) / 2
    walls = _distances(~inside, (np.maximum(down - usual, 0.05), np.maximum(across - usual, 0.05)))
    walled = np.minimum(walls / (2 * walls[inside].mean()), 1)

    looks = _looks(lab, margin)
    sampled = np.s_[1::SAMPLE_STEP, 1::SAMPLE_STEP]
    own, samples = looks[inside], looks[sampled].reshape(-1, looks.shape[2])
    kernel = own @ samples.T
    kernel -= (own**2).sum(axis=1, keepdims=True) / 2
    kernel -= (samples**2).sum(axis=1) / 2
    kernel = cv2.exp(np.maximum(kernel, -30, out=kernel))  # Smaller floats are slow.
    odds = np.full(inside.shape, -SURE, np.float32)
    odds[inside] = BIAS + CUT_WEIGHT * cut[inside] + RING_WEIGHT * ring[inside]
    for weight, shares in ((BOX_WEIGHT, inside), (WALL_WEIGHT, walled)):
        sides = np.array([shares[sampled].ravel(), 1.0 - shares[sampled].ravel()], np.float32)
        front, back = (sides / sides.sum(axis=1, keepdims=True)) @ kernel.T + RARE
        odds[inside] += weight * np.clip(np.log(front / back), -SURE, SURE)
    edge = 2 * usual**2 + 4
    return cv2.GaussianBlur(_spread(odds, ((1 + down**2 / edge) ** -2, (1 + across**2 / edge) ** -2)), (0, 0), BLUR)


def spanning(odds: np.ndarray) -> np.ndarray | None:
    """Return one region of ones that reaches the sides of a square box of log odds, or None if no pixel is likely."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((odds > 0).astype(np.uint8), connectivity=4)
    if count == 1:
        return None
    areas = stats[1:, cv2.CC_STAT_AREA]
    cost = np.maximum(-odds, 0) + STEP_COST * np.where(odds > 0, 0.1, 1)
    distances = _distances(labels == 1 + areas.argmax(), (cost[1:], cost[:, 1:]))
    places = np.arange(odds.size).reshape(odds.shape)
    parts = [places[labels == 1 + index] for index in np.flatnonzero(areas >= SMALLEST_PART * odds.size)]
    region = (odds > 0).astype(np.uint8)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (LIMB, LIMB))
    for goal in (places[0], places[-1], places[:, 0], places[:, -1], *parts):
        path = _descent(distances, divmod(int(goal[distances.flat[goal].argmin()]), len(odds)))
        empty = np.cumprod(odds[tuple(path.T)] < EMPTY)[: int(SLACK * len(odds))].sum()
        path = path[min(empty + LIMB // 2, len(path) - 1) :]
        bridges = np.zeros_like(region)
        bridges[tuple(path.T)] = odds[tuple(path.T)] <= 0
        region |= cv2.dilate(bridges, brush)
    return cv2.morphologyEx(np.pad(region, LIMB), cv2.MORPH_CLOSE, brush)[LIMB:-LIMB, LIMB:-LIMB]


def _looks(lab: np.ndarray, margin: int) -> np.ndarray:
    """Return each pixel's colour, texture and place (H, W, 6), scaled for a kernel of unit width."""
    slopes = np.sqrt(np.square(np.gradient(lab, axis=(0, 1))).sum(axis=(0, 3)))
    texture = np.log(cv2.medianBlur(slopes, 5) + 2)
    colours = lab - lab.mean(axis=(0, 1))
    colours /= np.sqrt(3 * colours.var()) + 5
    places = (np.indices(texture.shape) - len(lab) / 2) / (len(lab) / 2 - margin)
    return np.dstack([COLOUR_SCALE * colours, TEXTURE_SCALE * texture, *PLACE_SCALE * places]).astype(np.float32)


def _distances(seeds: np.ndarray, costs: Steps) -> np.ndarray:
    """Return the cost of the cheapest path from any seed to each pixel, among paths with at most seven turns."""
    distances = np.where(seeds, 0, np.inf)
    totals = [np.cumsum(np.insert(cost, 0, 0, axis), axis, float) for axis, cost in enumerate(costs)]
    for axis in (0, 1) * 4:
        total = totals[axis]
        forth = np.minimum.accumulate(distances - total, axis) + total
        distances = np.flip(np.minimum.accumulate(np.flip(forth + total, axis), axis), axis) - total
    return np.where(seeds, 0, distances)


def _descent(distances: np.ndarray, start: tuple[int, int]) -> np.ndarray:
    """Return the rows and columns (N, 2) of the steepest way down from a pixel."""
    padded, path = np.pad(distances, 1, constant_values=np.inf), [start]
    while True:
        row, column = path[-1]
        down, across = divmod(int(padded[row : row + 3, column : column + 3].argmin()), 3)
        if padded[row + down, column + across] >= distances[row, column]:
            return np.array(path)
        path.append((row + down - 1, column + across - 1))


def _spread(values: np.ndarray, likeness: Steps) -> np.ndarray:
    """Diffuse values in place, between neighbours as far as they are alike, 0..1."""
    down, across = (0.24 * each for each in likeness)  # Stable under a quarter.
    for _ in range(SPREAD_ROUNDS):
        upward, leftward = down * (values[1:] - values[:-1]), across * (values[:, 1:] - values[:, :-1])
        values[:-1] += upward
        values[1:] -= upward
        values[:, :-1] += leftward
        values[:, 1:] -= leftward
    return values
