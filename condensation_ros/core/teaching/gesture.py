"""What a person did to show an object, and an outline that they may have meant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..shape.geometry import MAX_COORDINATE

MIN_SIDE = 4  # Pixels.


class Gesture(NamedTuple):
    """A box (x, y, w, h) whose first pixel is (x, y), and pixels (x, y) that lie inside and outside the object."""

    box: Sequence[float] | None = None
    inside: Sequence[Sequence[float]] = ()
    outside: Sequence[Sequence[float]] = ()


class Candidate(NamedTuple):
    outline: np.ndarray  # (K, 2) pixels
    doubt: str = ""  # Why a person should check it, if there is a reason.


def checked_box(box: Sequence[float], size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the first pixel and the sides of the part of a box that is on the image, or raise a ValueError."""
    try:
        x, y, width, height = values = np.array(box, float).reshape(4)
    except (TypeError, ValueError):
        raise ValueError("a box must be four numbers: x, y, width, height") from None
    if not (np.abs(values) <= MAX_COORDINATE).all():
        raise ValueError(f"a box's numbers must be finite and within {MAX_COORDINATE:g} pixels")
    if min(width, height) < MIN_SIDE:
        raise ValueError(f"the box is {width:g}x{height:g} pixels; each side must be at least {MIN_SIDE}")
    corner = np.maximum(values[:2], 0)
    sides = np.minimum(values[:2] + values[2:], size) - corner
    if sides.min() < MIN_SIDE:
        raise ValueError(f"the box at ({x:g}, {y:g}) lies off the {size[0]}x{size[1]} image")
    return corner, sides


def checked_point(point: Sequence[float], size: tuple[int, int]) -> np.ndarray:
    """Return a pixel of the image, or raise a ValueError."""
    try:
        place = np.array(point, float).reshape(2)
    except (TypeError, ValueError):
        raise ValueError("a point must be two numbers: x, y") from None
    if not ((place >= -0.5) & (place <= np.array(size) - 0.5)).all():
        raise ValueError(f"the point ({place[0]:g}, {place[1]:g}) lies off the {size[0]}x{size[1]} image")
    return place
