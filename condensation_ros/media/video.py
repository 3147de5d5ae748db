"""Video files and folders of frames."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from .containers import is_cut_short
from .files import FilePath
from .images import IMAGE_SUFFIXES, list_images, read_frame
from .levels import Exposure

DEFAULT_RATE = 30.0  # Hz, for footage that states none
MAX_RATE = 999.0  # Hz. Containers without a frame rate report their clock instead, which is 1 kHz or more.
# Codecs that every OpenCV build can write; the PyPI wheels have no H.264 encoder.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
WHOLE = 0.9  # Of an estimated length. A video that ends sooner may be damaged.


@dataclass(frozen=True)
class Shot:
    """One frame as it is stored."""

    stamp: float  # seconds from 0
    read: Callable[[], np.ndarray]  # gives BGR or grey pixels of 8 or 16 bits, or raises a ValueError


class Video:
    """An iterator of (BGR uint8 image, stamp in seconds from 0). A broken image is passed over with a warning."""

    def __init__(self, shots: Iterator[Shot], rate: float, length: int, files: list[Path]) -> None:
        self.shots = shots
        self.rate = rate  # Hz, on average
        self.length = length  # frames, as the file states it; 0 if it does not
        self.files = files
        self.damage = self.doubt = ""  # Once it has ended: what is surely missing, and what may be.
        self._exposure = Exposure()

    def __iter__(self) -> Video:
        return self

    def __next__(self) -> tuple[np.ndarray, float]:
        for shot in self.shots:
            try:
                pixels = shot.read()
            except ValueError as error:
                warnings.warn(f"skipped a frame: {error}", stacklevel=2)
                continue
            if pixels.dtype == np.uint16:
                pixels = self._exposure.levels(pixels).apply(pixels)
            return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR), shot.stamp
        raise StopIteration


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
        shots = (Shot(round(at / steady, 9), functools.partial(read_frame, file)) for at, file in enumerate(files))
        return Video(shots, steady, len(files), files)
    # An absolute path keeps FFmpeg from taking a name such as "12:30.mp4" for a URL.
    capture = cv2.VideoCapture(str(source.resolve()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # Releases differ in whether they turn a frame, and which way.
    if not capture.grab():
        raise ValueError(f"{path} is not a video that OpenCV can read, or has no frames")
    return _VideoFile(capture, source, rate)


class _VideoFile(Video):
    def __init__(self, capture: cv2.VideoCapture, path: Path, rate: float | None) -> None:
        stated = capture.get(cv2.CAP_PROP_FPS)
        self._period = 1 / (stated if 0 < stated <= MAX_RATE else DEFAULT_RATE)
        length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        super().__init__(self._captured(capture, rate), rate or 1 / self._period, length, [path])

    def _captured(self, capture: cv2.VideoCapture, rate: float | None) -> Iterator[Shot]:
        """Give the grabbed frame and the rest. Phones and screen recorders vary their rate, so each has its time."""
        try:
            start = capture.get(cv2.CAP_PROP_POS_MSEC)
            found, image = capture.retrieve()
            count, stamp, turn = 0, 0.0, _turn(capture)
            while found:
                yield Shot(round(count / rate if rate else stamp, 9), functools.partial(_turned, image, turn))
                found, image = capture.read()
                stated = (capture.get(cv2.CAP_PROP_POS_MSEC) - start) / 1000
                count, stamp = count + 1, stated if found and stated > stamp else stamp + self._period
        finally:
            capture.release()
        self._check_end(count, reached=max(count, round((start / 1000 + stamp) / self._period)))

    def _check_end(self, count: int, reached: int) -> None:
        """`reached` also counts the frames that a varying rate left out."""
        (path,) = self.files
        if not path.is_file():  # A pipe or a device cannot be read again.
            return
        if is_cut_short(path):
            self.damage = f"{path} is cut short: it ends after {count} frames"
        elif reached < WHOLE * self.length - 1:
            self.doubt = f"{path} claims {self.length} frames, but only {count} could be read"


def _turn(capture: cv2.VideoCapture) -> int | None:
    """Return how to turn frames upright. Phones store the sensor's view, and an angle for players to apply."""
    clockwise = round(capture.get(cv2.CAP_PROP_ORIENTATION_META))
    if cv2.__version__.startswith("4.6."):  # Ubuntu 24.04's. It alone gives the angle anticlockwise.
        clockwise = -clockwise
    return {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}.get(clockwise % 360)


def _turned(image: np.ndarray, turn: int | None) -> np.ndarray:
    return image if turn is None else cv2.rotate(image, turn)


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
