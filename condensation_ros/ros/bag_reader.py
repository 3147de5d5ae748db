"""One camera's messages from a ROS 1 or ROS 2 bag, read without ROS."""

from __future__ import annotations

import contextlib
import posixpath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..media.files import FilePath

try:
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore

    from .bag_files import METADATA, BagFile, find_files
except ModuleNotFoundError as error:
    raise ValueError(f"reading bags needs {error.name}: run `pip install rosbags zstandard`") from None

IMAGE, COMPRESSED, CAMERA_INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))


class DamagedBag(ValueError):
    """Raised after the last message that could be read."""


class Bag:
    """A bag, and the image topic chosen in it. With one image topic, `topic` may be left out."""

    def __init__(self, path: FilePath, topic: str | None = None) -> None:
        self._path = Path(path)
        paths, self._faults = find_files(self._path)
        self.files = [*paths, paths[0].with_name(METADATA)]
        with contextlib.ExitStack() as stack:
            self._parts = [BagFile(file, stack) for file in paths]
            counts: Counter[tuple[str, str]] = sum((part.counts for part in self._parts), Counter())
            self.topic, kind = self._choose(counts, topic)
            self._stack = stack.pop_all()
        self.compressed = kind == COMPRESSED
        self.count = counts[self.topic, kind]  # images in the whole bag
        self.start = min(part.start for part in self._parts)  # ns, the log time of the bag's first message
        camera = posixpath.dirname(self.topic.removesuffix("/compressed"))
        self._wanted = {self.topic: kind, posixpath.join(camera, "camera_info"): CAMERA_INFO}
        # These three types are the same in every ROS 2 release, so the bag's own definitions are not needed.
        self._types = get_typestore(Stores.ROS2_HUMBLE)

    def messages(self, start: float = 0.0, end: float | None = None) -> Iterator[tuple[Any, int]]:
        """Give the images and their camera's CameraInfo, as ROS 2 messages, each with its log time in ns.

        `start` and `end` are seconds from the bag's beginning.
        """
        first, stop = self.start + round(start * 1e9), None if end is None else self.start + round(end * 1e9)
        unreadable = 0
        for part in self._parts:
            for topic, kind, time, data in part.rows(self._wanted, first, stop):
                if self._wanted[topic] != kind:
                    continue
                try:
                    message = self._types.deserialize_cdr(
                        self._types.ros1_to_cdr(data, kind) if part.ros1 else data, kind
                    )
                except SerdeError:
                    unreadable += 1
                else:
                    yield message, time
        if faults := self._damage() + [f"{unreadable} of its messages cannot be read"] * bool(unreadable):
            raise DamagedBag(f"the bag {self._path} is incomplete: {'; '.join(faults)}")

    def images(self, start: float = 0.0, end: float | None = None) -> Iterator[tuple[Any, int]]:
        return (entry for entry in self.messages(start, end) if entry[0].__msgtype__ != CAMERA_INFO)

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _damage(self) -> list[str]:
        return self._faults + [f"{part.name} is cut short or damaged" for part in self._parts if part.damaged]

    def _choose(self, counts: Counter[tuple[str, str]], wanted: str | None) -> tuple[str, str]:
        images = [key for key in sorted(counts) if key[1] in (IMAGE, COMPRESSED)]
        if wanted is None:
            if len(images) == 1:
                return images[0]
            problem = "has several image topics; choose one with --topic" if images else "has no image topic"
        else:
            names = (wanted.strip("/"), f"{wanted.strip('/')}/compressed")
            if matches := [key for name in names for key in images if key[0].strip("/") == name]:
                return matches[0]
            problem = f"has no images on {wanted}"
        listing = "".join(f"\n  {topic}  {kind}  {counts[topic, kind]} messages" for topic, kind in sorted(counts))
        damage = "".join(f"\n{fault}" for fault in self._damage())
        raise ValueError(f"the bag {self._path} {problem}. It holds:{listing or ' no messages'}{damage}")
