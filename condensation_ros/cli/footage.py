"""Single frames of a video or a bag, numbered as `track` and `replay` number them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..media.video import read_video
from ..ros.decoding import Decoder

BAG_SUFFIXES = (".mcap", ".db3", ".zstd", ".bag")


class Still(NamedTuple):
    image: np.ndarray  # BGR
    camera_info: Any = None
    frame: int = 0


def stills(source: str, topic: str | None, start: float, first: int = 0) -> Iterator[Still]:
    """Give the frames from `start` seconds and from the number `first` on. Those that cannot be read are left out."""
    path, decoder = Path(source), Decoder()
    readers: Iterator[tuple[int, Callable[[], Any]]]
    with contextlib.ExitStack() as stack:
        if any(each.suffix in BAG_SUFFIXES for each in [path, *path.glob("*")]):
            from ..ros.bags.reader import Bag  # It needs rosbags, and says so.

            bag = stack.enter_context(Bag(path, topic))
            info = bag.camera_info()
            readers = enumerate(_held(message) for message, _ in bag.images(start))
        else:
            info = None
            readers = ((at, shot.read) for at, shot in enumerate(read_video(path).shots) if shot.stamp >= start)
        for frame, read in readers:
            if frame >= first:
                with contextlib.suppress(ValueError):
                    yield Still(decoder.decode(read()).bgr(), info, frame)


def _held(message: Any) -> Callable[[], Any]:
    return lambda: message


def images_of(source: str, topic: str | None, start: float, frames: Collection[int]) -> dict[int, np.ndarray]:
    found = {}
    for still in stills(source, topic, start, min(frames)):
        if still.frame in frames:
            found[still.frame] = still.image
        if still.frame >= max(frames):
            break
    return found
