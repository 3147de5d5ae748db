"""A folder of depth images that go with a video's frames, one each, in the order of their numbers."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from .files import FilePath
from .images import list_images, read_image
from .video import WHOLE, Video


class DepthFolder:
    def __init__(self, folder: FilePath, video: Video) -> None:
        if not Path(folder).is_dir():
            raise ValueError(f"there is no folder of depth images {folder}")
        self.files = list_images(folder)
        leeway = 0 if len(video.files) == video.length else (1 - WHOLE) * video.length  # A video's length is a guess.
        if not self.files or (video.length and abs(len(self.files) - video.length) > leeway):
            raise ValueError(f"{folder} holds {len(self.files)} depth images for {video.length} frames: give one each")

    def reader(self, frame: int) -> Callable[[], np.ndarray]:
        """Return what reads a frame's depth, or raises a ValueError."""

        def read() -> np.ndarray:
            if frame >= len(self.files):
                raise ValueError(f"the depth images end after {len(self.files)} frames")
            return read_image(self.files[frame], cv2.IMREAD_UNCHANGED)

        return read
