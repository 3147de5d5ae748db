"""One camera's messages from a ROS 1 or ROS 2 bag, read without ROS."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...media.files import FilePath
from ...media.video import DEFAULT_RATE, MAX_RATE
from ..calibration import Lens
from ..decoding import CAMERA_INFO, COMPRESSED, IMAGE
from ..depth.decoding import TRANSPORT
from ..depth.pairing import LATEST
from ..stamps import SECOND, nanoseconds
from ..topics import info_topic

# From Ubuntu 24.04 on, pip leaves the system's Python alone unless it is told. Older pips know no such option, but
# pass over the variable.
INSTALL = (
    "`PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user rosbags mcap`,"
    " or in a virtual environment `pip install rosbags mcap`"
)

try:
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore

    from .files import METADATA, BagFile, find_files
except ModuleNotFoundError as error:
    raise ValueError(f"reading bags needs {error.name}: run {INSTALL}") from None


class DamagedBag(ValueError):
    """Raised after the last message that could be read."""


@dataclass(frozen=True)
class Depth:
    """A message of the depth topic, whose type would not tell it from an image."""

    message: Any


class Bag:
    """A bag, and the image topic chosen in it. With one image topic, `topic` may be left out."""

    def __init__(self, path: FilePath, topic: str | None = None, depth: str | None = None) -> None:
        self._path = Path(path)
        paths, self._faults = find_files(self._path)
        self.files = [*paths, paths[0].with_name(METADATA)]
        with contextlib.ExitStack() as stack:
            self._parts = [BagFile(file, stack) for file in paths]
            counts: Counter[tuple[str, str]] = sum((part.counts for part in self._parts), Counter())
            self._depth = dict([self._choose(counts, depth, TRANSPORT)] if depth else [])
            others = Counter({key: count for key, count in counts.items() if key[0] not in self._depth})
            self.topic, kind = self._choose(others, topic)
            self._stack = stack.pop_all()
        self.compressed = kind == COMPRESSED
        self.count = counts[self.topic, kind]  # images in the whole bag
        self.start = min(part.start for part in self._parts)  # ns, the log time of the bag's first message
        self._wanted = {self.topic: kind, info_topic(self.topic): CAMERA_INFO, **self._depth}
        # These three types are the same in every ROS 2 release, so the bag's own definitions are not needed.
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        self._unreadable = 0

    def messages(self, start: float = 0.0, end: float | None = None) -> Iterator[tuple[Any, int]]:
        """Give the images and their camera's CameraInfo, as ROS 2 messages, each with its log time in ns.

        `start` and `end` are seconds from the bag's beginning. Each `Depth` comes before its image, even if it was
        recorded after it.
        """
        first, stop = self.start + round(start * 1e9), None if end is None else self.start + round(end * 1e9)
        self._unreadable = 0
        entries = self._read(self._wanted, first, stop)
        yield from _depth_first(entries) if self._depth else entries
        if faults := self._damage() + [f"{self._unreadable} of its messages cannot be read"] * bool(self._unreadable):
            raise DamagedBag(f"the bag {self._path} is incomplete: {'; '.join(faults)}")

    def images(self, start: float = 0.0, end: float | None = None) -> Iterator[tuple[Any, int]]:
        return (entry for entry in self.messages(start, end) if not hasattr(entry[0], "distortion_model"))

    def camera_info(self) -> Lens | None:
        """Return the camera's first CameraInfo, which may be its only one, or None."""
        topics = {topic: kind for topic, kind in self._wanted.items() if kind == CAMERA_INFO}
        return next((Lens(message, self.topic) for message, _ in self._read(topics, 0, None)), None)

    def rate(self) -> float:
        """Return the frames a second at which the recording began."""
        times = [time for _, time in itertools.islice(self._read({self.topic: self._wanted[self.topic]}, 0, None), 16)]
        rate = 1e9 * (len(times) - 1) / (times[-1] - times[0]) if len(set(times)) > 1 else 0
        return rate if 0.01 <= rate <= MAX_RATE else DEFAULT_RATE

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, topics: dict[str, str], first: int, stop: int | None) -> Iterator[tuple[Any, int]]:
        for part in self._parts:
            for topic, kind, time, data in part.rows(topics, first, stop):
                if topics[topic] != kind:
                    continue
                try:
                    cdr = self._types.ros1_to_cdr(data, kind) if part.ros1 else data
                    message = self._types.deserialize_cdr(cdr, kind)
                except SerdeError:
                    self._unreadable += 1
                else:
                    yield Depth(message) if topic in self._depth else message, time

    def _damage(self) -> list[str]:
        return self._faults + [f"{part.name} is cut short or damaged" for part in self._parts if part.damaged]

    def _choose(
        self, counts: Counter[tuple[str, str]], wanted: str | None, transport: str = "compressed"
    ) -> tuple[str, str]:
        images = [key for key in sorted(counts) if key[1] in (IMAGE, COMPRESSED)]
        if wanted is None:
            if len(images) == 1:
                return images[0]
            problem = "has several image topics; choose one with --topic" if images else "has no image topic"
        else:
            names = (wanted.strip("/"), f"{wanted.strip('/')}/{transport}")
            if matches := [key for name in names for key in images if key[0].strip("/") == name]:
                return matches[0]
            problem = f"has no images on {wanted}"
        listing = "".join(f"\n  {topic}  {kind}  {counts[topic, kind]} messages" for topic, kind in sorted(counts))
        damage = "".join(f"\n{fault}" for fault in self._damage())
        raise ValueError(f"the bag {self._path} {problem}. It holds:{listing or ' no messages'}{damage}")


def _depth_first(entries: Iterator[tuple[Any, int]]) -> Iterator[tuple[Any, int]]:
    """Hold the other messages back until depth has reached their stamps, or is too late."""
    held: deque[tuple[Any, int]] = deque()
    reached = -1
    for message, time in entries:
        if isinstance(message, Depth):
            reached = nanoseconds(message.message.header.stamp)
            yield message, held[0][1] if held else time
        else:
            held.append((message, time))
        while held and (nanoseconds(held[0][0].header.stamp) <= reached or time - held[0][1] > LATEST * SECOND):
            yield held.popleft()
    yield from held
