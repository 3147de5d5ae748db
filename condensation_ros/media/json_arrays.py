"""Arrays as JSON text, quickly: json.dumps would take half as long for a row of a track as tracking does."""

from __future__ import annotations

from functools import cache

import numpy as np

LARGEST = 10**9 - 1  # Thousandths of a pixel: as far out as an outline may lie.
# Groups of digits and of punctuation, four bytes each. Zero bytes are padding.
_LEADING, _INNER, _DECIMALS = (
    np.array([form % n for n in range(1000)], "S4").view(np.uint32) for form in ("%d", "%03d", ".%03d")
)
_MINUS, _AFTER_X, _AFTER_Y = np.array(["-", ", ", "], ["], "S4").view(np.uint32)


def numbers_as_json(array: np.ndarray) -> str:
    """Write a small array of any shape to six significant digits."""
    return _layout(array.shape) % tuple(array.ravel().tolist())


def pixels_as_json(points: np.ndarray) -> str:
    """Write (K, 2) points to three decimals."""
    whole, decimals = np.divmod(np.minimum(np.abs(points) * 1000 + 0.5, LARGEST).astype(np.int32), 1000)
    thousands, units = np.divmod(whole, 1000)
    groups = np.empty((len(points), 2, 5), np.uint32)
    groups[..., 0] = _MINUS * (points < 0)
    groups[..., 1] = _LEADING.take(thousands) * (thousands > 0)
    groups[..., 2] = np.where(thousands, _INNER.take(units), _LEADING.take(units))
    groups[..., 3] = _DECIMALS.take(decimals)
    groups[:, 0, 4], groups[:, 1, 4] = _AFTER_X, _AFTER_Y
    return "[[" + groups.tobytes()[:-4].translate(None, b"\0").decode() + "]]"


@cache
def _layout(shape: tuple[int, ...]) -> str:
    return "[" + ", ".join([_layout(shape[1:])] * shape[0]) + "]" if shape else "%.6g"
