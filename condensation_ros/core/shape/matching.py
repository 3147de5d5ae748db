"""Find which point of one outline is which point of another. Masks and drawn outlines do not say.

Outlines here are complex, x + iy. All are first spaced evenly, and turned to start at the same place. Then each
point slides along its outline to where it best resembles the same point of the mean shape, so that a fingertip
stays a fingertip however long the finger looks.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from .geometry import as_complex, resample, signed_area

FINE = 4  # Places to slide to, between two neighbouring points.
REACH = 0.1  # How far a point may slide, as a share of the outline's length.
TURN_COST = 0.02  # Of a nearly symmetric outline's possible turns, this picks the smallest.
DIRECTION_WEIGHT = 0.06  # A difference of one radian in direction counts as this share of the radius in place.
STRETCH_COST = 0.004  # Likewise for the outline doubling in length between two points.
ROUNDS = 2
BATCH = 128  # Outlines slid at once: few enough to stay in the processor's cache.


def match(outlines: Sequence[np.ndarray], count: int, closed: bool) -> np.ndarray:
    """Return `count` corresponding points on each (K, 2) outline, as complex (T, count)."""
    # The largest array by far, so it is single precision, changed in place, and never copied whole.
    dense = np.empty((len(outlines), _fine_count(count, closed)), np.complex64)
    for index, outline in enumerate(outlines):
        even = resample(outline, dense.shape[1], closed)
        dense[index] = as_complex(even if not closed or signed_area(even) > 0 else even[::-1])
    for index in range(1, len(dense)):
        dense[index] = _restarted(dense[index], dense[index - 1], closed)
    # Small errors add up along that chain; the mean shape is a fixed mark.
    for _ in range(ROUNDS):
        mean, _, turns = align(dense)
        for index, turn in enumerate(turns):
            dense[index] = _restarted(dense[index], turn * mean, closed)
    points = dense[:, ::FINE].astype(complex)
    for _ in range(ROUNDS):
        mean, centres, turns = align(points)
        period, along = dense.shape[1] if closed else None, np.arange(dense.shape[1])
        for start in range(0, len(dense), BATCH):
            batch = slice(start, start + BATCH)
            places = _slide((dense[batch] - centres[batch, None]) / turns[batch, None], mean, closed)
            points[batch] = [np.interp(at, along, each, period=period) for at, each in zip(places, dense[batch])]
    return points


def align(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the Procrustes mean (K,) of outlines (T, K), at the first one's size and angle, and their poses.

    Outline t is nearest to `centres[t] + turns[t] * mean`.
    """
    centres = points.mean(axis=1)
    centred = points - centres[:, None]
    sizes = np.array([np.vdot(each, each).real for each in centred])
    mean = centred[0]
    for _ in range(8):  # Power iteration: shapes of one object are so alike that it converges at once.
        mean = ((centred @ mean.conj()).conj() / sizes) @ centred
        mean /= np.linalg.norm(mean)
    turns = centred @ mean.conj()
    return mean * turns[0], centres, turns / turns[0]


def _fine_count(count: int, closed: bool) -> int:
    return count * FINE if closed else (count - 1) * FINE + 1


def _restarted(outline: np.ndarray, previous: np.ndarray, closed: bool) -> np.ndarray:
    """Return the outline starting from the point, or the end, that makes it most like the previous one."""
    a, b = ((each - each.mean()) / np.linalg.norm(each - each.mean()) for each in (outline, previous))
    likeness = np.fft.ifft(np.fft.fft(a) * np.fft.fft(b).conj()) if closed else np.array([a, a[::-1]]) @ b.conj()
    steadiness = TURN_COST * np.cos(np.angle(likeness))
    best = int(np.argmax(np.abs(likeness) + steadiness))
    if not closed:
        return outline[:: 1 - 2 * best]
    # Having chosen the peak, climb it. Only a circle, which has none, still needs holding steady.
    near = (best + np.arange(-len(a) // 16, len(a) // 16)) % len(a)
    return np.roll(outline, -near[np.argmax((np.abs(likeness) + steadiness / 200)[near])])


def _directions(points: np.ndarray, span: int, closed: bool) -> np.ndarray:
    index = np.arange(points.shape[-1])
    ahead, behind = (points.take(index + step, axis=-1, mode="wrap" if closed else "clip") for step in (span, -span))
    return np.exp(1j * np.angle(ahead - behind))


def _slide(dense: np.ndarray, mean: np.ndarray, closed: bool) -> np.ndarray:
    """Return where on each aligned outline (T, F) the mean's points (K,) lie, as fractional indices (T, K).

    This is the Viterbi algorithm over each point's slide, for all outlines at once. It takes a closed outline
    for more than one lap, so that the two ends agree.
    """
    count, lead = len(mean), len(mean) // 4 if closed else 0
    radius = np.sqrt(np.mean(np.abs(mean) ** 2))
    reach = int(REACH * dense.shape[1])
    slides, steps = np.arange(-reach, reach + 1), np.arange(1 - FINE, FINE + 3)
    step_costs = (STRETCH_COST * np.log2(1 + steps / FINE)[:, None, None] ** 2).astype(np.float32)
    dense, mean = (dense / radius).astype(np.complex64), (mean / radius).astype(np.complex64)
    directions, mean_directions = _directions(dense, FINE, closed), _directions(mean, 1, closed)
    total = np.zeros((len(dense), len(slides)), np.float32)
    totals = []
    for k in range(-lead, count + lead):
        at = k * FINE + slides
        cost = np.abs(dense.take(at, axis=1, mode="wrap") - mean[k % count]) ** 2
        cost += np.abs(DIRECTION_WEIGHT * (directions.take(at, axis=1, mode="wrap") - mean_directions[k % count])) ** 2
        if not closed:
            cost[:, slides != 0 if k in (0, count - 1) else (at < 0) | (at >= dense.shape[1])] = np.inf
        padded = np.pad(total, ((0, 0), (int(steps[-1]), -int(steps[0]))), constant_values=np.inf)
        options = np.array([padded[:, steps[-1] - step :][:, : len(slides)] for step in steps]) + step_costs
        totals.append(padded)
        total = options.min(axis=0) + cost
    path = [total.argmin(axis=1)]
    for padded in totals[:0:-1]:
        options = padded[np.arange(len(dense)), path[-1] + steps[-1] - steps[:, None]] + step_costs[:, 0]
        path.append(path[-1] - steps[options.argmin(axis=0)])
    slid = cv2.blur(slides[np.array(path[::-1]).T].astype(np.float64), (3, 1))[:, lead : lead + count]
    if not closed:
        slid[:, [0, -1]] = 0
    return np.arange(count) * FINE + slid
