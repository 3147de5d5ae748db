"""The steps that outlining is made of: patches, floods, graph cuts, and best closed paths."""

from __future__ import annotations

import cv2
import numpy as np

from ..picture import Picture, read
from ..shape.geometry import arc_lengths, as_complex, as_xy, resample

COLOURS = 5  # In each of OpenCV's two colour mixtures.
CUT_ROUNDS = 2  # More change nothing on real footage.
TOLERANCES = (120, 85, 60, 42, 30)  # Grey levels from the centre's colour.
STABLE = 0.9  # Share of a region that must remain at half the tolerance.
SMALLEST_FLOOD = 300  # Pixels of the patch. A smaller region is a mark on the object.
SNAP_OFFSETS = 13
SNAP_BEND = 0.02  # Cost of the outline stepping one offset aside between neighbouring points.
SNAP_STAY = 0.25  # Cost of the farthest offset, so that where there is no edge the outline stays.
FAINT_EDGE = 6.0  # Grey levels a pixel. An edge this strong counts half.


def patch(picture: Picture, origin: np.ndarray, step: np.ndarray, side: int) -> np.ndarray:
    """Return a square BGR patch whose pixel (u, v) lies at `origin + step * (u, v)`."""
    fine = int(np.clip(np.ceil(step.max()), 1, 4))  # Samples across a patch's pixel, against aliasing.
    places = (np.arange(side * fine) + 0.5) / fine - 0.5
    points = origin[0] + step[0] * places + 1j * (origin[1] + step[1] * places[:, None])
    return cv2.resize(read(picture, points), (side, side), interpolation=cv2.INTER_AREA)


def cut(pixels: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Return the outline of the largest region that GrabCut finds from OpenCV's four labels, if there is one."""
    # GrabCut would start its mixtures from OpenCV's global random generator.
    models = [_mixture(pixels[labels % 2 == side]) for side in (0, 1)]
    labels = cv2.grabCut(pixels, labels.copy(), None, *models, CUT_ROUNDS, cv2.GC_EVAL)[0]
    return traced(labels % 2)


def flood(pixels: np.ndarray) -> np.ndarray | None:
    """Return the outline of an evenly coloured region round a patch's centre, if it ends sharply and within the patch.

    Then it hardly grows when the tolerance is doubled.
    """
    middle = len(pixels) // 2
    colour = np.median(pixels[middle - 2 : middle + 2, middle - 2 : middle + 2], axis=(0, 1))
    distances = np.linalg.norm(pixels - colour, axis=2)
    parts = (cv2.connectedComponents((distances < each).astype(np.uint8), connectivity=4)[1] for each in TOLERANCES)
    regions = [(labels == labels[middle, middle]) & (labels > 0) for labels in parts]
    for wide, region, narrow in zip(regions, regions[1:], regions[2:]):
        if narrow.sum() > max(STABLE * wide.sum(), SMALLEST_FLOOD) and wide[1:-1, 1:-1].sum() == wide.sum():
            return traced(region.astype(np.uint8))
    return None


def traced(mask: np.ndarray) -> np.ndarray | None:
    """Return the outline of the largest region of ones. At twice the size, traced pixels lie close to its border."""
    region = cv2.resize(mask * 255, None, fx=2, fy=2) > 100
    found, _ = cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return (max(found, key=cv2.contourArea)[:, 0] - 0.5) / 2 if found else None


def _mixture(colours: np.ndarray) -> np.ndarray:
    """Return a first mixture for colours (N, 3), in GrabCut's layout, by halving the widest group again and again."""
    groups = [colours[:: len(colours) // 1000 + 1].astype(float)]
    while len(groups) < COLOURS:
        group = groups.pop(int(np.argmax([len(each) * (each.var(axis=0).sum() + 1) for each in groups])))
        along = (group - group.mean(axis=0)) @ np.linalg.eigh(np.cov(group.T))[1][:, -1]
        groups += np.split(group[np.argsort(along)], [np.clip((along < 0).sum(), 1, len(group) - 1)])
    means = [each.mean(axis=0) for each in groups]
    return np.concatenate([np.full(COLOURS, 1 / COLOURS), *means, *[100 * np.eye(3).ravel()] * COLOURS])[None]


def best_path(score: np.ndarray, bend: float, widest: int) -> np.ndarray:
    """Return the column in each row of `score` (N, C) that makes the best closed path, by the Viterbi algorithm.

    A step of k columns, at most `widest`, costs `bend * k**2`. The path runs two laps, so that its ends agree.
    """
    count, columns = score.shape
    steps = np.arange(-widest, widest + 1)
    sources = np.clip(np.arange(columns) + steps[:, None], 0, columns - 1)
    costs = bend * steps[:, None] ** 2
    totals = [np.zeros(columns)]
    for row in range(-(count // 2), count + count // 2):
        totals.append((totals[-1][sources] - costs).max(axis=0) + score[row % count])
    path = [int(totals[-1].argmax())]
    for total in totals[-2:0:-1]:
        options = sources[:, path[-1]]
        path.append(options[(total[options] - costs[:, 0]).argmax()])
    return np.array(path[::-1][count // 2 :][:count])


def smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """Blur a closed series (N,), real or complex."""
    blurred = np.fft.ifft(np.fft.fft(values) * np.exp(-2 * (np.pi * sigma * np.fft.fftfreq(len(values))) ** 2))
    return blurred if np.iscomplexobj(values) else blurred.real


def normals(points: np.ndarray) -> np.ndarray:
    """Return the unit normals of a closed outline (N,), as x + iy."""
    return 1j * np.exp(1j * np.angle(smoothed(np.roll(points, -1) - np.roll(points, 1), 1.0)))


def snap(picture: Picture, outline: np.ndarray, reach: float) -> np.ndarray:
    """Move a closed outline (K, 2) by up to `reach` pixels along its normals, onto the image's edges."""
    count = int(np.clip(arc_lengths(outline)[1][-1] / reach, 32, 256))
    points = smoothed(as_complex(resample(outline, count)), 0.7)
    across = normals(points)
    offsets = np.linspace(-reach, reach, SNAP_OFFSETS)
    half = max(reach / (SNAP_OFFSETS - 1) * 2, 1.0)
    outer, inner = (read(picture, points[:, None] + across[:, None] * (offsets + side)) for side in (half, -half))
    edges = np.linalg.norm(outer.astype(np.float32) - inner, axis=2) / 2
    score = edges / (edges.max(axis=1, keepdims=True) + FAINT_EDGE) - SNAP_STAY * (offsets / reach) ** 2
    shifts = smoothed(offsets[best_path(score, SNAP_BEND, 3)], 0.8)
    return as_xy(points + across * shifts)


def untangled(outline: np.ndarray) -> np.ndarray:
    """Return a closed outline (K, 2) that does not cross itself, by reversing the loop at each crossing.

    Each reversal shortens the outline, so this ends.
    """
    while True:
        points = as_complex(outline)
        sides = np.roll(points, -1) - points
        left = (sides[:, None].conj() * (points - points[:, None])).imag  # Of each side, how far each point lies.
        straddles = left * np.roll(left, -1, axis=1) < -1e-12
        crossings = np.argwhere(np.triu(straddles & straddles.T, 2))
        if not len(crossings):
            return outline
        first, last = crossings[0] + 1
        outline = np.vstack([outline[:first], outline[first:last][::-1], outline[last:]])
