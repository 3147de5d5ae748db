"""Video files and folders of frames."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from .files import FilePath
from .images import IMAGE_SUFFIXES, list_images, read_image

DEFAULT_RATE = 30.0  # Hz, for footage that states none
MAX_RATE = 999.0  # Hz. Containers without a frame rate report their clock instead, which is 1 kHz or more.
# Codecs that every OpenCV build can write; the PyPI wheels have no H.264 encoder.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class Video:
    """An iterator of (BGR image, stamp in seconds from 0)."""

    def __init__(self, frames: Iterator[tuple[np.ndarray, float]], rate: float, length: int, files: list[Path]) -> None:
        self._frames = frames
        self.rate = rate  # Hz, on average
        self.length = length  # frames, as the file states it; 0 if it does not
        self.files = files

    def __iter__(self) -> Video:
        return self

    def __next__(self) -> tuple[np.ndarray, float]:
        return next(self._frames)


def read_video(path: FilePath, rate: float | None = None) -> Video:
    """Open a video, a folder of frames or a single image. A `rate` in Hz overrides the footage's own timing."""
    source = Path(path)
    if rate is not None and not 0.01 <= rate <= MAX_RATE:
        raise ValueError(f"the frame rate must be from 0.01 to {MAX_RATE:g} Hz, not {rate:g}")
    if not source.exists():
        raise ValueError(f"there is no video or folder {path}")
    if source.is_dir() or source.suffix.lower() in IMAGE_SUFFIXES:
        files = list_images(source) if source.is_dir() else [source]
        if not files:
            raise ValueError(f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)})")
        steady = rate or DEFAULT_RATE
        frames = ((read_image(file), round(index / steady, 9)) for index, file in enumerate(files))
        return Video(frames, steady, len(files), files)
    # An absolute path keeps FFmpeg from taking a name such as "12:30.mp4" for a URL.
    capture = cv2.VideoCapture(str(source.resolve()), cv2.CAP_FFMPEG)
    if not capture.grab():
        raise ValueError(f"{path} is not a video that OpenCV can read, or has no frames")
    stated = capture.get(cv2.CAP_PROP_FPS)
    steady = rate or (stated if 0 < stated <= MAX_RATE else DEFAULT_RATE)
    length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
    return Video(_captured(capture, 1 / steady, own_times=rate is None), steady, length, [source])


def _captured(capture: cv2.VideoCapture, period: float, own_times: bool) -> Iterator[tuple[np.ndarray, float]]:
    """Give the grabbed frame and the rest. Phones and screen recorders vary their rate, so each keeps its own time."""
    try:
        start = capture.get(cv2.CAP_PROP_POS_MSEC)
        found, image = capture.retrieve()
        stamp = 0.0
        while found:
            yield image, round(stamp, 9)
            found, image = capture.read()
            stated = (capture.get(cv2.CAP_PROP_POS_MSEC) - start) / 1000
            stamp = stated if own_times and stated > stamp else stamp + period
    finally:
        capture.release()


class VideoWriter:
    """Writes BGR frames. The first sets the video's size, and later ones are scaled to it."""

    def __init__(self, path: FilePath, rate: float = DEFAULT_RATE) -> None:
        self._path = Path(path)
        self._rate = rate
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)
        if self._path.suffix.lower() not in CODECS:
            raise ValueError(f"{path}: a video's name must end in one of {', '.join(CODECS)}")

    def write(self, image: np.ndarray) -> None:
        if self._writer is None:
            self._size = (image.shape[1], image.shape[0])
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            # MPEG-4 refuses a rate whose fraction needs more than 16 bits.
            self._writer = cv2.VideoWriter(str(self._path.resolve()), codec, round(self._rate, 2), self._size)
        if not self._writer.isOpened():
            raise OSError(f"cannot write the video {self._path}")
        self._writer.write(image if image.shape[1::-1] == self._size else cv2.resize(image, self._size))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
