"""What the user is told of the frames: warnings that do not flood the log, and a hint on the image.

Time is counted in frames, so that a replay says what the node said.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..core import Estimate

NO_TARGET = "No target: click one, run `condensation select`, call ~/add_target, or start with target.file."
NONE_SELECTED = "No target is selected: click one, or call ~/select_target."
NO_DETECTION = "Waiting for a detection."
NOTICE = 4.0  # Seconds for which a notice stays on the image.
REPORT_EVERY = 300  # Frames between two reports of one kind, about ten seconds.


class Notices:
    def __init__(self, report: Callable[[str], None]) -> None:
        self.report = report
        self._now = 0
        self._silent_until: dict[str, float] = {}  # by kind
        self._notice = ("", 0)  # and the frame at which it ends

    def next_frame(self) -> None:
        self._now += 1

    def warn(self, kind: str, text: str, every: float = REPORT_EVERY) -> None:
        """Report this, unless one of its kind was in the last so many frames."""
        if self._now >= self._silent_until.get(kind, 0):
            self.silence(kind, every)
            self.report(text)

    def silence(self, kind: str, frames: float = REPORT_EVERY) -> None:
        self._silent_until[kind] = self._now + frames

    def show(self, text: str, period: float) -> None:
        """Put this on the next images, which come `period` seconds apart."""
        self._notice = (text, self._now + math.ceil(NOTICE / period))

    def hint(self, estimates: Sequence[Estimate], selected: int | None, refusal: str, has_detector: bool) -> str:
        """Return what to tell someone who looks at the image."""
        notice, end = self._notice
        if notice and self._now <= end:
            return notice
        if estimates:
            return NONE_SELECTED if selected is None else ""
        return refusal or (NO_DETECTION if has_detector else NO_TARGET)
