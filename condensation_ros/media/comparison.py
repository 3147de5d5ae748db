"""A sheet of chosen frames, with the track on the left and what it was scored against on the right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core import Status
from .captions import INK, Captions
from .drawing import STATUS_COLOURS, draw_outline
from .track_file import Record

PANEL = (640, 480)  # The most pixels of each half.
BLANK = 70  # The grey that stands in for footage.


@dataclass(frozen=True, eq=False)
class Moment:
    frame: int
    reason: str
    image: np.ndarray | None  # BGR
    tracked: Sequence[Record]
    expected: Sequence[Record]


def draw_comparison(moments: Sequence[Moment]) -> np.ndarray:
    """Return a BGR sheet with a row for each moment."""
    return np.vstack(
        [np.hstack([_panel(each, "track", each.tracked), _panel(each, "reference", each.expected)]) for each in moments]
    )


def _panel(moment: Moment, title: str, records: Sequence[Record]) -> np.ndarray:
    canvas = np.full((*PANEL[::-1], 3), BLANK, np.uint8)
    if moment.image is None:
        points = np.vstack([PANEL, *(each.outline for each in (*moment.tracked, *moment.expected))])
        zoom = float(np.min(PANEL / points.max(axis=0)))
    else:
        zoom = float(np.min(np.divide(PANEL, moment.image.shape[1::-1])))
        image = cv2.resize(moment.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        canvas[: image.shape[0], : image.shape[1]] = image
    for each in records:
        outline, dashed = (each.outline + 0.5) * zoom - 0.5, each.status is not Status.TRACKING
        draw_outline(canvas, outline, each.closed, STATUS_COLOURS[each.status], 2, dashed)
    phrases = [(_describe(each), STATUS_COLOURS[each.status]) for each in records]
    Captions(canvas).banner([(f"{title}, frame {moment.frame}", INK), *phrases], moment.reason * (title == "track"))
    return canvas


def _describe(record: Record) -> str:
    distance = "" if record.position is None else f" {np.linalg.norm(record.position):.3f} m"
    return f"#{record.target_id} {record.status.name}{distance}"
