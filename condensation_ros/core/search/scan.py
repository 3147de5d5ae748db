"""Find places in a part of an image that are like a sighting, in any of several poses.

The part is reduced to coarse cells of slope and colour, and correlated with the sighting in each pose.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..measure.features import CELL
from ..measure.sighting import COLOUR, Sighting
from ..picture import Picture, as_pairs, inverted, mapped, warped
from ..shape.geometry import as_xy, filled

TILE = (64, 48)  # Cells that are scanned at once.
RADIUS = 5.0  # Cells in the target's radius,
LONGEST = 11.0  # or fewer, if its farthest point would lie beyond this.
FINEST = 2.0  # Pixels in a cell.
BLANK = 0.05  # Variance of the features. A part with less matches nothing.
WEAKEST = 0.25  # Correlation of a candidate.
PEAKS = 4  # In a tile: enough that some remain when those that were tried or are held are left out.
SURROUND = 2  # Cells round the target in which its colours should be absent.
INTERIOR = 0.4  # Its weight against the outline's: a ring shows whatever is behind it.
TURNS = 16  # Angles in a full circle.
ANGLES = [(angle, 0, 0, 0) for angle in 2 * np.pi * (np.arange(TURNS) / TURNS - 0.5)]
_HALF = int(LONGEST * 1.3) + 1

Pose = tuple[float, ...]  # A change of angle, log size and shear.


@dataclass(frozen=True, eq=False)
class Tile:
    sighting: Sighting
    zoom: float  # log size, from the sighting's
    poses: Sequence[Pose]
    centre: np.ndarray  # (2,) pixels

    def unprepared(self) -> list[Pose]:
        return [pose for pose in self.poses if pose not in self.sighting.prepared]


def pitch(sighting: Sighting) -> float:
    """Return the pixels in a cell, for a target of the sighting's size."""
    shape, state = sighting.place.shape, sighting.place.state
    return max(max(shape.radius / RADIUS, float(np.abs(shape.body).max()) / LONGEST) * math.exp(state[3]), FINEST)


def covering(
    sighting: Sighting, zoom: float, poses: Sequence[Pose], size: tuple[int, int], near: np.ndarray
) -> list[Tile]:
    """Return overlapping tiles that cover an image of this size, the nearest to a place (2,) first."""
    cell, axes = pitch(sighting) * math.exp(zoom), []
    for side, cells in zip(size, TILE):
        count = math.ceil((side / cell - 2 * RADIUS) / (cells - 2 * RADIUS))
        axes.append(np.linspace(cells * cell / 2, side - cells * cell / 2, count) if count > 1 else [side / 2])
    centres = np.array(list(itertools.product(*axes)))
    return [Tile(sighting, zoom, poses, each) for each in centres[np.argsort(np.linalg.norm(centres - near, axis=1))]]


def scan(tile: Tile, picture: Picture) -> list[tuple[float, np.ndarray]]:
    """Return the highest correlations in a tile whose poses are prepared, each with its state (D,)."""
    sighting, cell = tile.sighting, pitch(tile.sighting) * math.exp(tile.zoom)
    cells = _centred(TILE, cell, tile.centre)
    pixels = (CELL * TILE[0], CELL * TILE[1])
    planes = sighting.planes(picture.sample(warped(pixels, _centred(pixels, cell / CELL, tile.centre))))
    spectrum = _transformed(planes)
    products = ((spectrum * sighting.prepared[pose]).sum(axis=0) for pose in tile.poses)
    matches = np.array([cv2.idft(as_pairs(each), flags=cv2.DFT_SCALE)[..., 0] for each in products])
    width = 2 * round(sighting.place.radius / pitch(sighting)) + 3
    # A target that the image cuts off counts for less, and so does one that wraps round the tile.
    places = (cells[axis, 2] + cell * np.arange(TILE[axis]) for axis in (0, 1))
    across, down = (
        np.minimum(np.minimum(at, side - at) / (cell * width) + 0.5, 1) * (at > 0) * (at < side)
        for at, side in zip(places, picture.size)
    )
    scores = matches.max(axis=0) / _contrast(planes, width) * np.sqrt(np.outer(down, across).clip(0))
    rows, columns = np.nonzero((scores > WEAKEST) & (scores >= cv2.dilate(scores, np.ones((5, 5), np.uint8))))
    found = []
    for peak in np.argsort(-scores[rows, columns])[:PEAKS]:
        row, column = rows[peak], columns[peak]
        state = _posed(sighting, tile.poses[int(matches[:, row, column].argmax())])
        state[:2], state[3] = mapped(cells, np.array([column, row])), state[3] + tile.zoom
        found.append((float(scores[row, column]), state))
    return found


def prepare(sighting: Sighting, pose: Pose) -> None:
    """Work out the conjugate spectrum of a sighting in a pose, with zero mean and unit norm."""
    shape, state, side = sighting.place.shape, _posed(sighting, pose), 2 * _HALF + 1
    state[:2], size = 0, (CELL * side,) * 2
    source = sighting.source @ inverted(shape.frame(state)) @ _centred(size, pitch(sighting) / CELL, state[:2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    planes = sighting.planes(
        cv2.warpAffine(sighting.pixels, source[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )
    inside, square = (
        filled(as_xy(shape.outline(state)) / pitch(sighting) + _HALF, (side, side)),
        np.ones((3, 3), np.uint8),
    )
    mask = cv2.dilate(inside, square) - (1 - INTERIOR) * cv2.erode(inside, square)
    masks = np.repeat(mask[..., None], planes.shape[2], axis=2)
    masks[..., COLOUR] = cv2.dilate(inside, square, iterations=SURROUND)
    planes = (planes - (planes * masks).sum(axis=(0, 1)) / (masks.sum(axis=(0, 1)) + 1e-6)) * masks
    padded = np.zeros((TILE[1], TILE[0], planes.shape[2]), np.float32)
    padded[:side, :side] = planes / (np.linalg.norm(planes) * np.sqrt(mask.sum()) + 1e-6)
    sighting.prepared[pose] = _transformed(np.roll(padded, (-_HALF, -_HALF), axis=(0, 1))).conj()


def _centred(size: tuple[int, ...], step: float, centre: np.ndarray) -> np.ndarray:
    """Return the (3, 3) matrix that lays a grid of (columns, rows) round a centre."""
    left, top = centre - step * (np.array(size) - 1) / 2
    return np.array([[step, 0, left], [0, step, top], [0, 0, 1]])


def _posed(sighting: Sighting, pose: Pose) -> np.ndarray:
    state = sighting.place.state.copy()
    count = 4 if sighting.place.shape.space.affine else 2
    state[2 : 2 + count] += pose[:count]
    return state


def _transformed(planes: np.ndarray) -> np.ndarray:
    """Planes are paired as complex ones, so that one transform serves two."""
    pairs = as_pairs(planes.view(np.complex64).transpose(2, 0, 1))
    return np.array([cv2.dft(each) for each in pairs]).view(np.complex64)[..., 0]


def _contrast(planes: np.ndarray, width: int) -> np.ndarray:
    """Return the features' standard deviation in a square round each cell, with a floor for blank parts."""
    means, ones = cv2.blur(planes, (width, width)), np.ones(planes.shape[2], np.float32)
    return np.sqrt(np.maximum(cv2.blur((planes * planes) @ ones, (width, width)) - (means * means) @ ones, 0) + BLANK)
