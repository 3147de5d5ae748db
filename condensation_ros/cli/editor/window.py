"""What the mouse and the keys do to an outline in `condensation select`, and what the window shows."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Candidate, Gesture, Segmenter, Status, candidates
from ...core.shape.geometry import arc_lengths, checked_outline, resample
from ...media.captions import INK, Captions, Colour
from ...media.drawing import STATUS_COLOURS, draw_outline
from .snap import snapped

VIEW = (960, 604)  # The part of the window that shows the image. With the banner, it fits a 768-line screen.
BANNER = 126  # pixels above it
# These three are pixels of the window, so that they mean the same to the hand at any zoom.
CLICK = 4  # A shorter drag is a click.
GRIP = 8  # How close to the outline, or to a polygon's first corner, counts as on it.
SNAP_REACH = 8
POINTS = 400  # An outline is given this many before it is reshaped.
OUTLINE, GESTURE, WARNING = (STATUS_COLOURS[status] for status in (Status.TRACKING, Status.COASTING, Status.LOST))

_WORKER = ThreadPoolExecutor(1)

_ASK = "Click the object, or drag a box around it"
_ASK_KEYS = "P: draw a polygon.   Z: zoom at the pointer.   N: next frame.   Esc: cancel."
_WAIT_KEYS = "The first gesture on a frame takes several seconds, and later ones are quick.   Esc: cancel."
_DRAW = "Click each corner in turn"
_DRAW_KEYS = "Enter, or a click on the first corner: finish.   U: undo a corner.   Z: zoom.   Esc: cancel."
_CHECK = "Correct the outline, or press Enter to accept it"
_CHECK_KEYS = (
    "Drag it: pull.   Right-drag: redraw a stretch.   Click, box or P: anew.   U: undo.   Z: zoom.   Esc: cancel."
)
_REFINE_KEYS = (
    "Click: add a part.   Right-click: remove one.   Drag it: pull.   Right-drag: redraw a stretch.   "
    "Box, P or X: anew.   U: undo.   Z: zoom.   Esc: cancel."
)


class _Step(NamedTuple):
    """An outline, among the others that its gesture may mean. One that was drawn or reshaped has no gesture."""

    options: list[Candidate]
    gesture: Gesture | None = None
    shown: int = 0


class Editor:
    """Mouse positions are pixels of the window; all that it keeps is in pixels of the image."""

    def __init__(self, image: np.ndarray, closed: bool, segmenter: Segmenter | None = None) -> None:
        self.image = image
        self.closed = closed
        self._size = np.array(image.shape[1::-1])
        self._segmenter = segmenter
        self._job: Future[_Step] | None = None  # The segmenter works in a thread, so that the window stays alive.
        self._began = 0.0
        self._history: list[_Step | None] = [None]  # The present step, after those that undo brings back.
        self._corners: list[np.ndarray] | None = None if closed else []  # of the polygon being drawn
        self._stroke: list[np.ndarray] = []  # the mouse's path since a button went down
        self._redrawing = False
        self._pointer = self._size / 2
        self._complaint = ""
        self._whole = float(min(VIEW / self._size))
        self._look_at((self._size - 1) / 2, self._whole)

    @property
    def outline(self) -> np.ndarray | None:
        return step.options[step.shown].outline if (step := self._step) else None

    def is_busy(self, patience: float = 0.0) -> bool:
        """Tell whether the segmenter is still at work after so many seconds. If it has ended, take its answer."""
        if self._job and wait([self._job], patience).done:
            job, self._job = self._job, None
            try:
                self._history.append(job.result())
            except ValueError as error:
                self._complaint = str(error)
        return self._job is not None

    def to_window(self, points: np.ndarray) -> np.ndarray:
        return points * self._scale + self._shift

    def mouse(self, event: int, x: int, y: int, *_: object) -> None:
        """Take an OpenCV mouse event."""
        if self.is_busy():
            return
        self._pointer = np.clip((np.array([x, y]) - self._shift) / self._scale, 0, self._size - 1)
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_RBUTTONDOWN):
            self._stroke, self._redrawing = [self._pointer], event == cv2.EVENT_RBUTTONDOWN
        elif self._stroke:
            self._stroke.append(self._pointer)
        if self._stroke and event in (cv2.EVENT_LBUTTONUP, cv2.EVENT_RBUTTONUP):
            stroke, self._stroke, self._complaint = np.array(self._stroke), [], ""
            try:
                self._finish(stroke)
            except ValueError as error:
                self._complaint = str(error)

    def key(self, key: str) -> bool:
        """Take a key in lower case, with Enter as a newline. Return whether the outline is accepted."""
        self._complaint = ""
        if key == "\n" and self._corners is not None:
            self._end_polygon()
        elif key == "\n":
            return self.outline is not None
        elif key == "p":
            self._corners = []
        elif key == "u" and self._corners is not None:
            self._corners = self._corners[:-1] if self._corners else None
        elif key == "u":
            self._history = self._history[:-1] or [None]
        elif key == "x" and self._step:
            self._history.append(None)
        elif key == "c" and (step := self._step):
            self._history[-1] = step._replace(shown=(step.shown + 1) % len(step.options))
        elif key == "z" and self._scale > self._whole:
            self._look_at((self._size - 1) / 2, self._whole)
        elif key == "z" and self.outline is not None:
            low, high = self.outline.min(axis=0), self.outline.max(axis=0)
            self._look_at((low + high) / 2, max(1.5 * self._whole, 0.8 * min(VIEW / (high - low + 1))))
        elif key == "z":
            self._look_at(self._pointer, 3 * self._whole)
        return False

    def picture(self) -> np.ndarray:
        canvas = self._backdrop.copy()
        outline, stroke = self.outline, np.array(self._stroke)
        path = None
        if self._corners is not None:
            path = np.array([*self._corners, self._pointer])
            for corner in self.to_window(path[:-1]).round().astype(int).tolist():
                cv2.circle(canvas, corner, 4, GESTURE, cv2.FILLED, cv2.LINE_AA)
        elif self._redrawing and len(stroke):
            path = stroke
        elif len(stroke) and outline is not None and self._grips(stroke[0]):
            outline = _pulled(outline, self.closed, stroke[0], stroke[-1], 3 * GRIP / self._scale)
        elif len(stroke):
            (left, top), (right, bottom) = stroke[0], stroke[-1]
            path = np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]])
        if outline is not None:
            draw_outline(canvas, self.to_window(outline), self.closed, OUTLINE, 1)
        if path is not None:
            draw_outline(canvas, self.to_window(path), False, GESTURE, 1)
        if gesture := self._refinable:
            for points, marker, colour in (
                (gesture.inside, cv2.MARKER_CROSS, OUTLINE),
                (gesture.outside, cv2.MARKER_TILTED_CROSS, WARNING),
            ):
                for point in points:
                    cv2.drawMarker(canvas, self.to_window(np.array(point)).astype(int).tolist(), colour, marker, 12, 2)
        title, colour, keys = self.banner()
        canvas[:BANNER] = 0
        Captions(canvas).banner([(self._complaint, WARNING) if self._complaint else (title, colour)], keys)
        return canvas

    def banner(self) -> tuple[str, Colour, str]:
        """Return what the user is asked or told, its colour, and the keys that work now."""
        if self._job:
            return f"Outlining: {time.monotonic() - self._began:.1f} s", GESTURE, _WAIT_KEYS
        if self._corners is not None:
            return _DRAW, INK, _DRAW_KEYS
        if not (step := self._step):
            return _ASK, INK, _ASK_KEYS
        keys = _REFINE_KEYS if self._refinable else _CHECK_KEYS
        if len(step.options) > 1:
            keys = f"C: another outline ({step.shown + 1} of {len(step.options)}).   {keys}"
        if doubt := step.options[step.shown].doubt:
            return f"Check this outline: {doubt}. Enter accepts it", GESTURE, keys
        return _CHECK, INK, keys

    @property
    def _step(self) -> _Step | None:
        return self._history[-1] if self._corners is None else None

    @property
    def _refinable(self) -> Gesture | None:
        """The gesture that a click would add to."""
        return self._step.gesture if self._step and self._segmenter else None

    def _look_at(self, centre: np.ndarray, scale: float) -> None:
        self._scale = scale
        self._shift = (np.array(VIEW) - 1) / 2 + [0, BANNER] - centre * scale
        # Warping only samples, so a large image is blurred first or its fine detail would shimmer.
        image = self.image if scale >= 1 else cv2.GaussianBlur(self.image, (0, 0), 0.4 / scale)
        placing = np.column_stack([scale * np.eye(2), self._shift])
        self._backdrop = cv2.warpAffine(image, placing, (VIEW[0], VIEW[1] + BANNER))

    def _grips(self, point: np.ndarray) -> bool:
        outline = self.outline
        return outline is not None and self._apart(resample(outline, POINTS, self.closed), point).min() <= GRIP

    def _apart(self, points: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Return distances in pixels of the window."""
        return np.linalg.norm(points - point, axis=-1) * self._scale

    def _finish(self, stroke: np.ndarray) -> None:
        start, end = stroke[0], stroke[-1]
        is_click = self._apart(stroke, start).max() < CLICK
        if self._corners is not None:
            if len(self._corners) > 2 and self._apart(self._corners[0], end) <= GRIP:
                self._end_polygon()
            elif not self._corners or self._apart(self._corners[-1], end) >= CLICK:
                self._corners.append(end)
        elif is_click and (gesture := self._refinable):
            inside, outside = ([], [start]) if self._redrawing else ([start], [])
            self._interpret(Gesture(gesture.box, [*gesture.inside, *inside], [*gesture.outside, *outside]))
        elif self._redrawing or self._grips(start):
            if self.outline is not None and not is_click:
                pulled = _pulled(self.outline, self.closed, start, end, 3 * GRIP / self._scale)
                self._keep(_redrawn(self.outline, self.closed, stroke) if self._redrawing else pulled)
        elif not self.closed:
            raise ValueError("An open curve is drawn: press P")
        elif is_click:
            self._interpret(Gesture(inside=[start]))
        else:
            low, high = np.sort([start, end], axis=0).round().astype(int)
            self._interpret(Gesture((*low, *(high - low + 1))))

    def _interpret(self, gesture: Gesture) -> None:
        def step() -> _Step:
            return _Step(candidates(self.image, gesture, self._segmenter), gesture)

        if self._segmenter:
            self._job, self._began = _WORKER.submit(step), time.monotonic()
        else:
            self._history.append(step())

    def _end_polygon(self) -> None:
        try:
            drawn = self._keep(np.array(self._corners))
            self._corners = None
            # Kept as a step of its own, so that undo gives the polygon as drawn.
            self._keep(snapped(self.image, drawn, self.closed, max(2.0, SNAP_REACH / self._scale)))
        except ValueError as error:
            self._complaint = str(error)

    def _keep(self, outline: np.ndarray) -> np.ndarray:
        outline = checked_outline(outline, self.closed)
        self._history.append(_Step([Candidate(outline)]))
        return outline


def _pulled(outline: np.ndarray, closed: bool, start: np.ndarray, end: np.ndarray, least: float) -> np.ndarray:
    """Move the point nearest to `start` onto `end`. A longer pull takes more of its neighbours along."""
    points = resample(outline, POINTS, closed)
    held = np.linalg.norm(points - start, axis=1).argmin()
    along = arc_lengths(points, closed)[1]
    away = np.abs(along[:POINTS] - along[held])
    away = np.minimum(away, along[-1] - away) if closed else away
    share = np.clip(1 - away / max(least, 2 * float(np.linalg.norm(end - start))), 0, 1)
    return points + (share**2 * (3 - 2 * share))[:, None] * (end - points[held])


def _redrawn(outline: np.ndarray, closed: bool, stroke: np.ndarray) -> np.ndarray:
    """Put a stroke in place of the shorter stretch of the outline between its two ends."""
    points = resample(outline, POINTS, closed)
    first, last = (int(np.linalg.norm(points - end, axis=1).argmin()) for end in stroke[[0, -1]])
    if first > last:
        first, last, stroke = last, first, stroke[::-1]
    if closed and last - first > POINTS // 2:
        return np.vstack([points[first + 1 : last], stroke[::-1]])
    return np.vstack([points[:first], stroke, points[last + 1 :]])
