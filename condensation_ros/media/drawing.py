"""The annotated image: each outline by status, weighted sample outlines, other modes, and a status line."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

from ..core import Estimate, Status

Colour = tuple[int, int, int]  # BGR

STATUS_COLOURS: dict[Status, Colour] = {
    Status.TRACKING: (200, 255, 30),
    Status.COASTING: (30, 200, 255),
    Status.LOST: (80, 80, 255),
}
SAMPLE_COLOUR = (255, 255, 255)
MODE_COLOUR = (255, 120, 255)
INK = (245, 245, 245)
SHADOW = (20, 20, 20)
SAMPLES = 15  # Enough to show the posterior's spread; more hide the object.
MIN_MASS = 0.01  # Lighter modes would be labelled 0%.
MAX_NAMED = 3  # The status line counts targets once there are more.
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SHIFT = 4  # Lines are placed to a sixteenth of a pixel.


def annotate(bgr: np.ndarray, estimates: Sequence[Estimate], message: str = "") -> np.ndarray:
    """Return a BGR copy of the image with the estimates drawn on it, and a message under the status line."""
    canvas = cv2.cvtColor(bgr, cv2.COLOR_GRAY2BGR) if bgr.ndim == 2 else bgr.copy()
    zoom = zoom_of(canvas)
    for estimate in estimates:
        if estimate.status is not Status.LOST:
            _draw_samples(canvas, estimate)
            for mode in estimate.modes[1:]:
                if mode.mass >= MIN_MASS:
                    draw_outline(canvas, mode.outline, estimate.closed, MODE_COLOUR, round(zoom))
                    _draw_tag(canvas, f"{mode.mass:.0%}", mode.outline, MODE_COLOUR)
    for estimate in estimates:
        colour = STATUS_COLOURS[estimate.status]
        seen = estimate.status is Status.TRACKING
        draw_outline(canvas, estimate.outline, estimate.closed, colour, round(2 * zoom), dashed=not seen)
        rivals = any(mode.mass >= MIN_MASS for mode in estimate.modes[1:])
        mass = f" {estimate.modes[0].mass:.0%}" if rivals and estimate.status is not Status.LOST else ""
        _draw_tag(canvas, f"#{estimate.target_id}{mass}", estimate.outline, colour)
    draw_banner(canvas, _status_line(estimates), message)
    return canvas


def zoom_of(canvas: np.ndarray) -> float:
    """How much larger than on a 640x480 image to draw lines and letters."""
    return max(0.75, min(canvas.shape[1] / 640, canvas.shape[0] / 480))


def draw_outline(
    canvas: np.ndarray, outline: np.ndarray, closed: bool, colour: Colour, width: int, dashed: bool = False
) -> None:
    """Draw an (M, 2) outline over a dark rim, so that it shows on any background."""
    points = _fixed_point(np.vstack([outline, outline[:1]]) if closed else outline)
    dash = max(1, len(points) // 48)
    pieces = [points[at : at + dash + 1] for at in range(0, len(points) - 1, 2 * dash)] if dashed else [points]
    cv2.polylines(canvas, pieces, False, SHADOW, width + 1, cv2.LINE_AA, _SHIFT)
    cv2.polylines(canvas, pieces, False, colour, width, cv2.LINE_AA, _SHIFT)


def draw_banner(canvas: np.ndarray, phrases: Sequence[tuple[str, Colour]], message: str = "") -> int:
    """Write coloured phrases, then a wrapped message, on a darkened strip at the top. Return the strip's height."""
    zoom = zoom_of(canvas)
    pitch, margin = round(20 * zoom), round(8 * zoom)
    # Letters of this font are a little under 9 pixels wide on average.
    lines = [[(line, INK)] for line in textwrap.wrap(message, max(10, int(canvas.shape[1] / (9 * zoom))))]
    rows = [phrases, *lines] if phrases else lines
    height = len(rows) * pitch + margin // 2 if rows else 0
    canvas[:height] >>= 2
    for number, row in enumerate(rows, 1):
        x = margin
        for text, colour in row:
            x += _write(canvas, text, (x, number * pitch - margin // 2), colour, 0.5 * zoom) + 3 * margin
    return height


def _status_line(estimates: Sequence[Estimate]) -> list[tuple[str, Colour]]:
    if len(estimates) > MAX_NAMED:
        statuses = [estimate.status for estimate in estimates]
        return [(f"{statuses.count(s)} {s.name}", colour) for s, colour in STATUS_COLOURS.items() if s in statuses]
    return [(f"#{e.target_id} {e.status.name} {e.confidence:.2f}", STATUS_COLOURS[e.status]) for e in estimates]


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


def _draw_tag(canvas: np.ndarray, text: str, outline: np.ndarray, colour: Colour) -> None:
    """Put a small label above the outline's highest point, kept inside the image and below the status line."""
    zoom = zoom_of(canvas)
    (width, height), _ = cv2.getTextSize(text, _FONT, 0.42 * zoom, 1)
    pad = round(3 * zoom)
    peak = outline[outline[:, 1].argmin()]
    x = int(max(pad, min(peak[0] - width / 2, canvas.shape[1] - width - pad)))
    y = int(max(24 * zoom + height + pad, min(peak[1] - 3 * pad, canvas.shape[0] - pad)))
    cv2.rectangle(canvas, (x - pad, y - height - pad), (x + width + pad, y + pad), colour, cv2.FILLED)
    _write(canvas, text, (x, y), SHADOW, 0.42 * zoom)


def _write(canvas: np.ndarray, text: str, origin: tuple[int, int], colour: Colour, size: float) -> int:
    weight = max(1, round(1.8 * size))
    cv2.putText(canvas, text, origin, _FONT, size, colour, weight, cv2.LINE_AA)
    return cv2.getTextSize(text, _FONT, size, weight)[0][0]


def _fixed_point(points: np.ndarray) -> np.ndarray:
    # OpenCV's line drawing overflows beyond 16 bits of whole pixels.
    return np.round(np.clip(points, -30000, 30000) * 2**_SHIFT).astype(np.int32)
