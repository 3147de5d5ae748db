"""Which depth message goes with which image. Each goes with one image at most, so none can be used when stale."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.depth_map import DepthMap
from ..settings import InputSettings
from ..stamps import SECOND, nanoseconds
from .decoding import decode_depth

KEPT = 30  # Messages that may wait for their images.
NEARER = 0.55  # Of the time between images. Depth that is further from one belongs to its neighbour.
GUIDING = 0.05  # Seconds. Depth this old still helps to follow a target, though it gives no position.
LATEST = 0.5  # Seconds by which depth may come after its image.
SILENCE = 1.0  # Seconds of images without depth, after which none is waited for.


class DepthPairing:
    """`report` is told why depth was refused."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.offered = False  # There is a source of depth.
        self.paired = self.refused = 0
        self.problem = ""  # why the newest was refused
        self.note = ""  # how the newest was used
        self._report = report
        self._messages: deque[Any] = deque(maxlen=KEPT)
        self._last: tuple[int, DepthMap] | None = None
        self._silence = 0.0  # seconds of images since the last pair

    @property
    def flowing(self) -> bool:
        """Whether an image may well get its depth."""
        return self.offered and not self.problem and self._silence < SILENCE

    @property
    def absence(self) -> str:
        """Why an image has no depth; empty if there is no source of it."""
        return self.problem or "no depth has this image's stamp" * self.offered

    def offer(self, message: Any) -> None:
        self.offered = True
        self._messages.append(message)

    def wait(self, seconds: float) -> None:
        self._silence += seconds

    def clear(self) -> None:
        self._messages.clear()
        self._last = None

    def take(self, header: Any, size: tuple[int, int], period: float, settings: InputSettings) -> DepthMap | None:
        """Return the depth of an image, if it has come and can be used."""
        gaps = [abs(nanoseconds(each.header.stamp) - nanoseconds(header.stamp)) for each in self._messages]
        if not gaps or min(gaps) > min(settings.depth_slop, NEARER * period) * SECOND:
            return None
        for _ in range(len(gaps) - gaps[::-1].index(min(gaps))):
            message = self._messages.popleft()

        def read() -> np.ndarray:
            own, wanted = message.header.frame_id.lstrip("/"), header.frame_id.lstrip("/")
            if own and wanted and own != wanted and not settings.depth_aligned:
                raise ValueError(
                    f"it is in the frame {own}, and the image in {wanted}. Use the driver's aligned depth, or "
                    "depth_image_proc's register; if it is aligned already, set input.depth_aligned"
                )
            return decode_depth(message)

        depth = self.checked(read, size)
        self._last = (nanoseconds(message.header.stamp), depth) if depth else None
        return depth

    def checked(self, read: Callable[[], np.ndarray], size: tuple[int, int]) -> DepthMap | None:
        """Return depth that is known to be an image's own, unless it must be refused."""
        self.offered = True
        try:
            depth = DepthMap(read(), size)
        except ValueError as error:
            self.refused, self.problem = self.refused + 1, f"depth is refused: {error}"
            self._report(f"The {self.problem}.")
            return None
        self.paired, self.problem, self._silence = self.paired + 1, "", 0.0
        self.note = "Depth is {}x{}".format(*depth.resolution) + ", scaled to the image" * (depth.resolution != size)
        return depth

    def recent(self, header: Any, size: tuple[int, int]) -> DepthMap | None:
        """Return an earlier image's depth, if that is hardly older."""
        if self._last is None or self._last[1].size != size:
            return None
        return self._last[1] if 0 < nanoseconds(header.stamp) - self._last[0] <= GUIDING * SECOND else None

    def overtaken(self, header: Any) -> bool:
        """Tell whether depth of a later time has come, so that an image's own no longer will."""
        stamps = [nanoseconds(self._messages[-1].header.stamp)] if self._messages else []
        return any(stamp > nanoseconds(header.stamp) for stamp in (*stamps, self._last[0] if self._last else 0))
