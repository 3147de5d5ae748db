"""The node's topics as an MCAP file, with their definitions embedded, written without ROS."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...media.files import FilePath
from ..locating import Location
from ..messages import Messages, definitions
from ..result import Result
from ..settings import Settings
from ..stamps import SECOND
from .reader import INSTALL

try:
    from mcap.writer import Writer
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
except ModuleNotFoundError as error:
    raise ValueError(f"writing bags needs {error.name}: run {INSTALL}") from None

CAMERA = "camera"  # The optical frame of a video.


class BagWriter:
    """The file is made at the first `write`. Topics lie under the name of the `node`."""

    def __init__(self, path: FilePath, node: str, settings: Settings) -> None:
        if Path(path).suffix != ".mcap":
            raise ValueError(f"{path}: the bag's name must end in .mcap")
        self._path, self._node, self._settings = str(path), node.strip("/"), settings
        self._store = get_typestore(Stores.ROS2_HUMBLE)
        for name, text in definitions().items():
            self._store.register(get_types_from_msg(text, name))
        self._messages = Messages(self._store.types)
        self._writer: Writer | None = None
        self._channels: dict[str, int] = {}
        self._picture_due = 0

    def write(self, header: Any, time: int, result: Result, locations: Sequence[Location]) -> None:
        """Record one frame's outputs at a log time in ns. A video's frame has no header, and gets one of that time."""
        build, output, types = self._messages, self._settings.output, self._store.types
        if header is None:
            header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(time, SECOND)), CAMERA)
        states = build.states(header, result)
        topics = {"states": states, "particles": build.particles(header, result)}
        if (place := result.place_of(result.selected)) is not None:
            location = locations[place]
            topics["state"] = states.states[place]
            topics["offset"] = build.offset(header, result.estimates[place], result.picture.size)
            topics |= {name: getattr(build, name)(header, location) for name in ("pose", "pose_covariance", "bearing")}
        if time >= self._picture_due:
            self._picture_due = time + round(0.99 * SECOND / output.compressed_rate)  # Log times jitter.
            topics["image_annotated/compressed"] = build.compressed(header, result.annotated(), output.jpeg_quality)
        for name, message in topics.items():
            if message is not None:
                self._record(name, message, time)

    def __enter__(self) -> BagWriter:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.finish()

    def _record(self, name: str, message: Any, time: int) -> None:
        kind = message.__msgtype__
        if self._writer is None:
            self._writer = Writer(self._path)
            self._writer.start("ros2", "condensation_ros")
        if name not in self._channels:
            definition = self._store.generate_msgdef(kind, ros_version=2)[0]
            schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
            topic = f"/{self._node}/{name}"
            self._channels[name] = self._writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})
        self._writer.add_message(self._channels[name], time, bytes(self._store.serialize_cdr(message, kind)), time)
