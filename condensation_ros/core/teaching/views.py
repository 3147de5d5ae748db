"""Cut a target's View out of an image."""

from __future__ import annotations

import numpy as np

from ..picture import Picture, read
from ..target import View

MARGIN = 0.75  # Of the outline's longer side, all round: the cues learn the surroundings too.
MAX_SIDE = 768  # Pixels. A larger view is reduced.


def capture(picture: Picture, outline: np.ndarray) -> View:
    margin = MARGIN * np.ptp(outline, axis=0).max() + 8
    low = np.floor(np.maximum(outline.min(axis=0) - margin, 0))
    high = np.minimum(outline.max(axis=0) + margin, np.array(picture.size) - 1)
    pitch = max(1.0, (high - low).max() / MAX_SIDE)
    columns, rows = (start + pitch * np.arange(int((end - start) / pitch) + 1) for start, end in zip(low, high))
    return View(read(picture, columns + 1j * rows[:, None]), (outline - low) / pitch)
