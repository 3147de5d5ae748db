"""Look for an unseen target over the whole image, at any size and angle, a bounded share of that in each frame.

The image is reduced to coarse cells of slope and colour, and correlated with the target's look in several poses.
The peaks are only candidates: the filter is run on each, and its evidence decides.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .belief import Belief, Sighting
from .cues.contour import ContourCues
from .cues.features import features
from .picture import Picture, as_pairs
from .shape.geometry import as_xy
from .window import mapped

TILE = (80, 64)  # Cells searched in one frame.
SAMPLES = 3  # Across a cell.
RADIUS = 7.0  # Cells in the target's radius,
LONGEST = 14.0  # or fewer, if its farthest point would lie beyond this.
TURNS, BATCH = 20, 7  # Angles in a full circle, and poses tried in one frame.
SIZE_STEP, SIZES = 1.2, 7  # Sizes go this many steps either way from the last one.
SMALLEST = 6.0  # Pixels of radius.
COARSER = 1.4  # Cells may be this much larger, if one tile then spans the image.
BLANK = 0.03  # Variance of the features. A part with less matches nothing.
WEAKEST = 0.25  # Correlation of a candidate.
MOST_PEAKS = 12  # In a tile: enough that some remain when those that were tried or are held are left out.
BRIGHTNESS_WEIGHT, COLOUR_WEIGHT = 0.4, 1.4  # Against slopes. Light changes brightness, and colour far less.
SURROUND = 3  # Cells round the target in which its colours should be absent.
INTERIOR = 0.4  # Its weight against the outline's: a ring shows whatever is behind it.
NEAR, NEAR_BATCHES = (0.3, 0.14, 0.12, 0.12), 4  # Likely changes of angle, log size and shear while hidden.
FAR, RECENT = (4, 2), 40  # One job in so many tries every size and angle: in the first so many jobs, and after them.
_ANGLES = sorted(2 * np.pi * (np.arange(TURNS) / TURNS - 0.5), key=abs)
_GRID = (np.dstack(np.meshgrid(*(np.arange(SAMPLES * side) for side in TILE))).astype(np.float32) + 0.5) / SAMPLES - 0.5
_HALF = int(LONGEST * 1.3) + 1

Pose = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Job:
    sighting: Sighting
    zoom: float  # log size, from the sighting's
    poses: Sequence[Pose]
    centre: np.ndarray  # (2,) pixels


class Search:
    def __init__(
        self, cues: ContourCues, last: Sighting, taught: Sighting, size: tuple[int, int], recent: bool
    ) -> None:
        """Some jobs try every size and angle, and the others what is likely: more of them if `last` is `recent`."""
        self._cues, self._size = cues, size
        self._spectra: dict[tuple[Sighting, Pose], np.ndarray] = {}
        self._near, self._far = _jobs(last, taught, size, near=True), _jobs(last, taught, size, near=False)
        self._count, self._recent = 0, recent

    def next_job(self, around: np.ndarray | None) -> Job:
        """With a place (2,) to look `around`, only likely poses are tried, and only there."""
        self._count += 1
        likely = around is not None or self._count % FAR[self._count > RECENT or not self._recent]
        job = next(self._near if likely else self._far)
        return job if around is None else replace(job, centre=around)

    def unprepared(self, job: Job) -> list[Pose]:
        return [pose for pose in job.poses if (job.sighting, pose) not in self._spectra]

    def candidates(self, job: Job, picture: Picture) -> Iterator[Belief]:
        """Give the peaks in a prepared job's tile, best first."""
        pitch = _pitch(job.sighting, self._size) * math.exp(job.zoom)
        corner = job.centre - pitch * (np.array(TILE) - 1) / 2
        frame = np.array([[pitch, 0, corner[0]], [0, pitch, corner[1]]])
        planes = self._planes(picture.sample(cv2.transform(_GRID, frame)), TILE)
        spectrum = _transformed(planes)
        matches = np.array([_inverse((spectrum * self._spectra[job.sighting, pose]).sum(axis=0)) for pose in job.poses])
        width = 2 * round(job.sighting.radius / _pitch(job.sighting, self._size)) + 3
        scores = matches.max(axis=0) / _contrast(planes, width)
        scores *= self._on_image(corner, pitch, width)
        rows, columns = np.nonzero((scores > WEAKEST) & (scores >= cv2.dilate(scores, np.ones((5, 5), np.uint8))))
        for peak in np.argsort(-scores[rows, columns])[:MOST_PEAKS]:
            row, column = rows[peak], columns[peak]
            state = _posed(job.sighting, job.poses[int(matches[:, row, column].argmax())])
            state[:2], state[3] = mapped(frame, np.array([column, row])), state[3] + job.zoom
            if (state[:2] >= 0).all() and (state[:2] < self._size).all():
                yield job.sighting.belief.moved(state)

    def _on_image(self, corner: np.ndarray, pitch: float, width: int) -> np.ndarray:
        """Return what a correlation counts for in each cell: less where a target `width` cells wide is cut off."""
        places = (start + pitch * np.arange(cells) for start, cells in zip(corner, TILE))
        across, down = (np.minimum(at, side - at) / (pitch * width) + 0.5 for at, side in zip(places, self._size))
        return np.sqrt(np.outer(down.clip(0, 1), across.clip(0, 1)))

    def _planes(self, pixels: np.ndarray, cells: tuple[int, int]) -> np.ndarray:
        """Pair eight features as four complex planes, so that one transform serves two."""
        found = features(pixels, cells)
        odds = self._cues.odds(cv2.resize(pixels, cells, interpolation=cv2.INTER_AREA))
        found[7], found[8] = BRIGHTNESS_WEIGHT * found[7], COLOUR_WEIGHT * np.maximum(odds, 0)
        found[9] *= BRIGHTNESS_WEIGHT
        planes = np.empty((4, *found.shape[1:]), np.complex64)
        planes.real, planes.imag = found[[1, 3, 0, 8]], found[[2, 4, 7, 9]]
        return planes

    def prepare(self, job: Job, pose: Pose) -> None:
        """Work out the conjugate spectrum of the target's look in a pose, with zero mean and unit norm."""
        sighting = job.sighting
        shape, state, side = sighting.belief.shape, _posed(sighting, pose), 2 * _HALF + 1
        state[:2] = 0
        pitch = _pitch(sighting, self._size) / SAMPLES
        corner = -pitch * (SAMPLES * side - 1) / 2
        frame = np.array([[pitch, 0, corner], [0, pitch, corner], [0, 0, 1]])
        source = sighting.source @ np.linalg.inv(shape.frame(state)) @ frame
        pixels = cv2.warpAffine(
            sighting.window.pixels,
            source[:2],
            (SAMPLES * side,) * 2,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        outline = np.round(as_xy(shape.outline(state)) / _pitch(sighting, self._size) + _HALF).astype(np.int32)
        inside = cv2.fillPoly(np.zeros((side, side), np.float32), [outline], 1)
        mask = cv2.dilate(inside, np.ones((3, 3), np.uint8)) - (1 - INTERIOR) * cv2.erode(
            inside, np.ones((3, 3), np.uint8)
        )
        masks = np.tile(mask[..., None], (4, 1, 1, 2))
        masks[3, ..., 0] = cv2.dilate(inside, np.ones((2 * SURROUND + 1,) * 2, np.uint8))
        pairs = as_pairs(self._planes(pixels, (side, side)))
        pairs = (
            pairs - (pairs * masks).sum(axis=(1, 2), keepdims=True) / (masks.sum(axis=(1, 2), keepdims=True) + 1e-6)
        ) * masks
        planes = pairs.view(np.complex64)[..., 0]
        padded = np.zeros((len(planes), TILE[1], TILE[0]), np.complex64)
        padded[:, :side, :side] = planes / (np.linalg.norm(planes) * np.sqrt(mask.sum()) + 1e-6)
        self._spectra[sighting, pose] = _transformed(np.roll(padded, (-_HALF, -_HALF), axis=(1, 2))).conj()


def _jobs(last: Sighting, taught: Sighting, size: tuple[int, int], near: bool) -> Iterator[Job]:
    """Give jobs without end: the likely poses, or else every size and angle, the least changed first."""
    if near:
        changes = np.random.default_rng(0).standard_normal((NEAR_BATCHES, BATCH // 2, 4)) * NEAR
        batches = [[(0, 0, 0, 0), *each, *-each] for each in changes]
        plans = [(last, 0.0, batch) for batch in batches]
        plans += [
            (taught, last.belief.state[3] - taught.belief.state[3], batches[0]),
            (taught, 0.0, batches[0]),
        ]
    else:
        batches = [[(angle, 0, 0, 0) for angle in _ANGLES[at : at + BATCH]] for at in range(0, TURNS, BATCH)]
        order = sorted(
            itertools.product(range(-SIZES, SIZES + 1), range(len(batches))), key=lambda p: abs(p[0]) + 2.5 * p[1]
        )
        plans = [
            (sighting, step * math.log(SIZE_STEP), batches[batch])
            for step, batch in order
            for sighting in dict.fromkeys([last, taught])  # The last sighting may have been a poor fit.
            if not step or SMALLEST <= sighting.radius * SIZE_STEP**step <= min(size) * 0.6
        ]
    for sighting, zoom, poses in itertools.cycle(plans):
        for centre in _tiles(size, _pitch(sighting, size) * math.exp(zoom), last.belief.state[:2]):
            yield Job(sighting, zoom, [tuple(pose) for pose in poses], centre)


def _tiles(size: tuple[int, int], pitch: float, near: np.ndarray) -> np.ndarray:
    """Return the centres (n, 2) of overlapping tiles that cover the image, the nearest to a place (2,) first."""
    axes = []
    for side, cells in zip(size, TILE):
        count = 1 if side <= cells * pitch + 1 else math.ceil((side / pitch - 2 * RADIUS) / (cells - 2 * RADIUS))
        axes.append(np.linspace(cells * pitch / 2, side - cells * pitch / 2, count) if count > 1 else [side / 2])
    centres = np.array(list(itertools.product(*axes)))
    return centres[np.argsort(np.linalg.norm(centres - near, axis=1))]


def _pitch(sighting: Sighting, size: tuple[int, int]) -> float:
    """Return the pixels in a cell, for a target of the sighting's size."""
    shape, state = sighting.belief.shape, sighting.belief.state
    pitch = max(shape.radius / RADIUS, float(np.abs(shape.body).max()) / LONGEST) * math.exp(state[3])
    spanning = sorted(side / cells for side, cells in zip(size, TILE))
    return max(each for each in (pitch, *spanning) if each <= COARSER * pitch)


def _posed(sighting: Sighting, pose: Pose) -> np.ndarray:
    state = sighting.belief.state.copy()
    count = 4 if sighting.belief.shape.space.affine else 2
    state[2 : 2 + count] += pose[:count]
    return state


def _transformed(planes: np.ndarray) -> np.ndarray:
    pairs = as_pairs(planes)
    return np.array([cv2.dft(each) for each in pairs]).view(np.complex64)[..., 0]


def _inverse(spectrum: np.ndarray) -> np.ndarray:
    return cv2.idft(as_pairs(spectrum), flags=cv2.DFT_SCALE)[..., 0]


def _contrast(planes: np.ndarray, width: int) -> np.ndarray:
    """Return the features' standard deviation in a square round each cell, with a floor for blank parts."""
    pairs, square = as_pairs(planes), (width, width)
    means = np.array([cv2.blur(each, square) for each in pairs])
    variance = cv2.blur(np.einsum("pijk,pijk->ijk", pairs, pairs), square) - np.einsum("pijk,pijk->ijk", means, means)
    return np.sqrt(variance[..., 0] + variance[..., 1] + BLANK)
