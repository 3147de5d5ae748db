"""Polygons and polylines, as (K, 2) arrays of pixels."""

from __future__ import annotations

import cv2
import numpy as np

MAX_POINTS = 200_000  # More than the traced outline of any real mask.
MAX_COORDINATE = 1e6
# Shares of a mask's largest piece. A speck is noise; a stray is too, unless it lies near.
SPECK, STRAY = 0.03, 0.1
MAX_GAP = 0.75  # Of the square root of a mask's area. Pieces further apart are not one object behind a pole.
MAX_PIECES = 16


def as_complex(points: np.ndarray) -> np.ndarray:
    """Turn (..., 2) points into x + iy, where rotating and scaling is one product."""
    return np.array(points, np.float64, order="C").view(np.complex128)[..., 0]


def as_xy(points: np.ndarray) -> np.ndarray:
    """Turn x + iy into float64 (..., 2)."""
    return np.array(points, np.complex128, order="C").view(np.float64).reshape(*points.shape, 2)


def arc_lengths(outline: np.ndarray, closed: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Return the path, with its first point repeated if closed, and the distance along it to each point."""
    path = np.concatenate([outline, outline[:1]]) if closed else np.asarray(outline)
    points, along = as_complex(path), np.zeros(len(path))
    np.abs(points[1:] - points[:-1]).cumsum(out=along[1:])
    return path, along


def resample(outline: np.ndarray, count: int, closed: bool = True) -> np.ndarray:
    """Return `count` points spaced evenly along an outline, from its first point."""
    path, along = arc_lengths(outline, closed)
    return as_xy(np.interp(np.arange(count) * (along[-1] / max(count - (not closed), 1)), along, as_complex(path)))


def signed_area(outline: np.ndarray) -> float:
    """Positive for an outline that runs clockwise on the screen."""
    return cv2.contourArea(np.ascontiguousarray(outline, np.float32), oriented=True)


def area(outline: np.ndarray) -> float:
    return abs(signed_area(outline))


def enclosed(points: np.ndarray) -> tuple[float, complex]:
    """Return the area and the centre of the region within points (K,), as x + iy. With no area it has no centre."""
    ring = np.concatenate([points, points[:1]]) - points[0]
    wedges = (ring[1:] * ring[:-1].conj()).imag
    twice = float(wedges.sum())
    return abs(twice) / 2, complex(points[0] + (ring[1:] + ring[:-1]).dot(wedges) / (3 * twice or 1))


def centroid(outline: np.ndarray, closed: bool = True) -> np.ndarray:
    """Return the centre of a closed outline's region, or of an open curve's length."""
    if closed and (region := enclosed(as_complex(outline).ravel()))[0] > 1e-9:
        return np.array([region[1].real, region[1].imag])
    path, along = arc_lengths(outline, closed)
    return np.average((path[1:] + path[:-1]) / 2, axis=0, weights=np.diff(along) + 1e-12)


def distance_to_curve(points: np.ndarray, curve: np.ndarray, closed: bool = True) -> np.ndarray:
    """Return each point's distance to the nearest place on a curve."""
    path = np.ascontiguousarray(curve if closed else np.concatenate([curve, curve[::-1]]), np.float32)
    return np.abs([cv2.pointPolygonTest(path, (x, y), True) for x, y in np.asarray(points, float).tolist()])


def outline_error(a: np.ndarray, b: np.ndarray, closed: bool = True) -> float:
    """Return the larger of the two mean curve-to-curve distances."""
    both_ways = ((a, b), (b, a))
    return max(float(distance_to_curve(resample(p, 100, closed), q, closed).mean()) for p, q in both_ways)


def filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return an image of (rows, columns) that is 1 in and on an outline, and 0 outside it."""
    corners = np.rint(16 * np.minimum(np.maximum(outline, -1e4), 1e4)).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.float32), [corners], 1, shift=4)


def region_overlap(a: np.ndarray, b: np.ndarray, side: int = 128) -> float:
    """Return the intersection over union of two outlines' regions, drawn on a square of this side."""
    both = np.vstack([a, b]).clip(-1e4, 1e4)
    corner = both.min(axis=0)
    zoom = (side - 1) / max(1, (both - corner).max())
    first, second = (filled((each.clip(-1e4, 1e4) - corner) * zoom, (side, side)) for each in (a, b))
    return cv2.countNonZero(cv2.min(first, second)) / max(1, cv2.countNonZero(cv2.max(first, second)))


def checked_outline(outline: np.ndarray, closed: bool = True, size: tuple[int, int] | None = None) -> np.ndarray:
    """Return an outline as float64 with no repeated neighbours, or raise a ValueError that says what is wrong."""
    try:
        points = np.array(outline, np.float64)
    except (TypeError, ValueError):
        raise ValueError("an outline must be a list of (x, y) points") from None
    if points.size == 0:
        raise ValueError("the outline is empty")
    if points.ndim == 3 and points.shape[1] == 1:  # As cv2.findContours gives it.
        points = points[:, 0]
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"an outline must have shape (K, 2), not {points.shape}")
    if len(points) > MAX_POINTS:
        raise ValueError(f"the outline has {len(points)} points; the limit is {MAX_POINTS}")
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise ValueError(f"an outline's coordinates must be finite and within {MAX_COORDINATE:g} pixels")
    path, along = arc_lengths(points, closed)
    moves = np.diff(along) > 1e-6
    points = path[:-1][moves] if closed else path[np.concatenate([[True], moves])]
    if closed and (len(points) < 3 or area(points) < 4):
        raise ValueError("the outline has no area: it must enclose at least 4 square pixels")
    if not closed and along[-1] < 4:
        raise ValueError("the curve is too short: it must be at least 4 pixels long")
    if size is not None:
        probes = resample(points, 200, closed)
        if ((probes >= -0.5) & (probes <= np.array(size) - 0.5)).all(axis=1).mean() < 0.1:
            raise ValueError(f"the outline lies off the {size[0]}x{size[1]} image")
    return points


def outline_from_mask(mask: np.ndarray) -> np.ndarray:
    """Return the outline of a mask's non-zero region, through the centres of its outermost pixels.

    Specks are left out. Pieces that lie close, as of an animal behind a pole, get one outline round them all.
    """
    largest, *others = _pieces((np.asarray(mask) != 0).astype(np.uint8))
    size = area(largest)
    others = [piece for piece in others if area(piece) > SPECK * size]
    if len(others) >= MAX_PIECES:
        raise ValueError(f"the mask is in {len(others) + 1} pieces; it must mark one object")
    if not others:
        return checked_outline(largest)
    whole = cv2.fillPoly(np.zeros(np.shape(mask), np.uint8), [largest], 1)
    reach = MAX_GAP * np.sqrt(size + sum(map(area, others)))
    while others:
        away = _distance_from(whole)
        gaps = [away[piece[:, 1], piece[:, 0]].min() for piece in others]
        gap, piece = min(gaps), others.pop(int(np.argmin(gaps)))
        if gap <= reach:
            part = cv2.fillPoly(np.zeros_like(whole), [piece], 1)
            # The two sides of the gap are what lies nearly as close to the other piece as the closest point does.
            facing = (part & (away < 1.3 * gap + 2)) | (whole & (_distance_from(part) < 1.3 * gap + 2))
            whole = cv2.fillConvexPoly(whole | part, cv2.convexHull(cv2.findNonZero(facing)), 1)
        elif area(piece) > STRAY * size:
            raise ValueError(f"the mask has large pieces {gap:.0f} pixels apart; give each object a mask of its own")
    return checked_outline(_pieces(whole)[0])


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    """Return the outlines of a mask's regions, the largest first."""
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not found:
        raise ValueError("the mask is blank")
    return sorted((piece[:, 0] for piece in found), key=area, reverse=True)


def _distance_from(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_5)
