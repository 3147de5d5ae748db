"""The annotated image: each outline by status, weighted sample outlines, other modes, and a status line."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..core import Estimate, Mode, Status
from ..core.shape.extents import extent_of
from .captions import INK, SHADOW, Captions, Colour, Phrase, zoom_of

STATUS_COLOURS: dict[Status, Colour] = {
    Status.TRACKING: (200, 255, 30),
    Status.COASTING: (30, 200, 255),
    Status.LOST: (80, 80, 255),
}
SAMPLE_COLOUR = (255, 255, 255)
MODE_COLOUR = (255, 120, 255)
SAMPLES = 15  # Enough to show the posterior's spread; more hide the object.
MIN_MASS = 0.01  # Lighter modes would be labelled 0%.
MAX_NAMED = 3  # The status line counts targets once there are more.
SMALL = 40  # Pixels of a 640x480 image. A smaller target gets a thin line, and no word is ever written over it.
_SHIFT = 4  # Lines are placed to a sixteenth of a pixel.


def annotate(
    bgr: np.ndarray, estimates: Sequence[Estimate], message: str = "", selected: int | None = None
) -> np.ndarray:
    """Return a BGR copy of the image, drawn on as by `draw`."""
    canvas = cv2.cvtColor(bgr, cv2.COLOR_GRAY2BGR) if bgr.ndim == 2 else bgr.copy()
    draw(canvas, estimates, message, selected)
    return canvas


def draw(canvas: np.ndarray, estimates: Sequence[Estimate], message: str = "", selected: int | None = None) -> None:
    """Draw the estimates on a BGR image, and a message under the status line.

    The `selected` target gets white corners, and brackets round its id.
    """
    zoom = zoom_of(canvas)
    tags: list[tuple[str, np.ndarray, Colour]] = []
    for estimate in estimates:
        if estimate.status is not Status.LOST:
            _draw_samples(canvas, estimate)
        for mode in _rivals(estimate):
            draw_outline(canvas, mode.outline, estimate.closed, MODE_COLOUR, round(zoom))
            tags.append((f"{mode.mass:.0%}", extent_of(mode.outline), MODE_COLOUR))
    extents, small = [], []
    for number, estimate in enumerate(estimates):
        colour, extent = STATUS_COLOURS[estimate.status], extent_of(estimate.outline)
        is_small = (extent[2:] - extent[:2]).max() < SMALL * zoom
        width, dashed = round(zoom if is_small else 2 * zoom), estimate.status is not Status.TRACKING
        draw_outline(canvas, estimate.outline, estimate.closed, colour, width, dashed)
        if is_small and estimate.status is not Status.LOST:
            left, top, right, bottom = np.maximum(extent + np.array([-1, -1, 2, 2]), 0).astype(int)
            small.append(canvas[top:bottom, left:right])
        if estimate.target_id == selected:
            extent = _draw_corners(canvas, extent)
        mass = f" {estimate.modes[0].mass:.0%}" if _rivals(estimate) else ""
        tags.insert(number, (_name(estimate, selected) + mass, extent, colour))
        extents.append(extent)
    kept = [window.copy() for window in small]
    captions = Captions(canvas, extents)
    captions.banner(_status_line(estimates, selected), message)
    for tag in tags:
        captions.tag(*tag)
    for window, pixels in zip(small, kept):  # In a crowd, some words find no free place.
        window[:] = pixels


def draw_outline(
    canvas: np.ndarray, outline: np.ndarray, closed: bool, colour: Colour, width: int, dashed: bool = False
) -> None:
    """Draw an (M, 2) outline over a dark rim, so that it shows on any background."""
    points = _fixed_point(np.vstack([outline, outline[:1]]) if closed else outline)
    dash = max(1, len(points) // 48)
    pieces = [points[at : at + dash + 1] for at in range(0, len(points) - 1, 2 * dash)] if dashed else [points]
    cv2.polylines(canvas, pieces, False, SHADOW, width + 1, cv2.LINE_AA, _SHIFT)
    cv2.polylines(canvas, pieces, False, colour, width, cv2.LINE_AA, _SHIFT)


def _rivals(estimate: Estimate) -> list[Mode]:
    return [] if estimate.status is Status.LOST else [mode for mode in estimate.modes[1:] if mode.mass >= MIN_MASS]


def _name(estimate: Estimate, selected: int | None) -> str:
    return f"[#{selected}]" if estimate.target_id == selected else f"#{estimate.target_id}"


def _status_line(estimates: Sequence[Estimate], selected: int | None) -> list[Phrase]:
    few = len(estimates) <= MAX_NAMED
    named = [each for each in estimates if few or each.target_id == selected]
    others = [each.status for each in estimates if each not in named]
    more = "+" if named else ""
    return [
        *((f"{_name(e, selected)} {e.status.name} {e.confidence:.2f}", STATUS_COLOURS[e.status]) for e in named),
        *((f"{more}{others.count(s)} {s.name}", colour) for s, colour in STATUS_COLOURS.items() if s in others),
    ]


def _draw_corners(canvas: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """Draw a viewfinder's corners round an extent, and return their own."""
    zoom = zoom_of(canvas)
    wider = extent + 5 * zoom * np.array([-1, -1, 1, 1])
    arm = min(14 * zoom, (wider[2:] - wider[:2]).min() / 3)
    for x, dx in ((wider[0], arm), (wider[2] - 1, -arm)):
        for y, dy in ((wider[1], arm), (wider[3] - 1, -arm)):
            draw_outline(canvas, np.array([[x + dx, y], [x, y], [x, y + dy]]), False, INK, round(2 * zoom))
    return wider


def _draw_samples(canvas: np.ndarray, estimate: Estimate) -> None:
    """Blend in outlines from the posterior; the heavier the particle, the more opaque its line."""
    outlines, weights = estimate.samples(SAMPLES)
    if not len(weights):
        return
    points = _fixed_point(outlines)
    x, y, width, height = cv2.boundingRect(points.reshape(-1, 2) >> _SHIFT)
    left, top = max(0, x - 2), max(0, y - 2)
    window = canvas[top : max(0, y + height + 2), left : max(0, x + width + 2)]
    if not window.size:
        return
    points -= np.array([left, top], np.int32) << _SHIFT
    opacity = np.zeros(window.shape[:2], np.uint8)
    strengths = 70 + 130 * weights / max(weights.max(), 1e-300)
    for index in np.argsort(weights):
        cv2.polylines(opacity, [points[index]], estimate.closed, float(strengths[index]), 1, cv2.LINE_AA, _SHIFT)
    if (touched := cv2.findNonZero(opacity)) is not None:
        columns, rows = touched.reshape(-1, 2).T
        under = window[rows, columns].astype(np.float32)
        window[rows, columns] = under + (np.array(SAMPLE_COLOUR) - under) * (opacity[rows, columns, None] / 255)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    # OpenCV's line drawing overflows beyond 16 bits of whole pixels.
    return np.round(np.clip(points, -30000, 30000) * 2**_SHIFT).astype(np.int32)
