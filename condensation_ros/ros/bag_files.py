"""The files of a bag, in the order recorded, each read as far as it can be."""

from __future__ import annotations

import contextlib
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags import rosbag1, rosbag2

from ..media.files import in_numeric_order
from .bag_salvage import Row, needs_repair, salvage_mcap, salvage_ros1, salvage_sqlite

METADATA = "metadata.yaml"
_SALVAGE = {".mcap": salvage_mcap, ".db3": salvage_sqlite, ".bag": salvage_ros1, ".active": salvage_ros1}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # No CDR message starts so.


def find_files(path: Path) -> tuple[list[Path], list[str]]:
    """Return a bag's files, and what is missing from it. One file of a split bag stands for it from there on."""
    if not path.exists():
        raise ValueError(f"there is no bag {path}")
    folder = path if path.is_dir() else path.parent
    listed = _listed(folder)
    if path.is_file() and path.name != METADATA:
        if _storage_suffix(path) not in _SALVAGE:
            raise ValueError(f"{path} is not a bag: give a bag's folder, or a .mcap, .db3, .zstd or .bag file")
        listed = listed[listed.index(path) :] if path in listed else [path]
    elif not any(file.exists() for file in listed):  # The metadata is absent, or the files were renamed.
        found = [file for file in in_numeric_order(folder.iterdir()) if _storage_suffix(file) in _SALVAGE]
        # A recorder stopped while compressing leaves both forms, and only the plain one is whole.
        found = [file for file in found if file.suffix != ".zstd" or file.with_suffix("") not in found]
        if not found:
            raise ValueError(f"{folder} is not a bag: it holds no .mcap, .db3 or .bag file")
        # Unlike the other formats, an SQLite file does not show whether its recorder finished.
        unfinished = not listed and _storage_suffix(found[-1]) == ".db3"
        return found, [f"its {METADATA} was never written"] * unfinished
    return [file for file in listed if file.exists()], [f"{f.name} is missing" for f in listed if not f.exists()]


def _listed(folder: Path) -> list[Path]:
    try:
        information = yaml.safe_load((folder / METADATA).read_bytes())["rosbag2_bagfile_information"]
        return [folder / Path(name).name for name in information["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def _storage_suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".zstd")).suffix


class BagFile:
    """One storage file. `stack` owns whatever it opens."""

    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        self.name = path.name
        self.ros1 = _storage_suffix(path) in (".bag", ".active")
        self.damaged = False
        self.counts: Counter[tuple[str, str]] = Counter()  # messages by topic and type
        self.start = 2**63  # ns, the log time of its first message
        self._path = _decompressed(path, stack) if path.suffix == ".zstd" else path
        self._reader: Any = None
        self._path.open("rb").close()  # A file that may not be read is not a damaged one.
        if not needs_repair(self._path):
            # Damage surfaces as whatever error the parser or the decompressor meets first.
            with contextlib.suppress(Exception):
                self._reader = stack.enter_context((rosbag1 if self.ros1 else rosbag2).Reader(self._path))
        if self._reader is None:
            self.damaged = True
            for topic, kind, time, _ in self._rows(None, 0, None):
                self.counts[topic, kind] += 1
                self.start = min(self.start, time)
        else:
            self.start = self._reader.start_time
            for connection in self._reader.connections:
                self.counts[connection.topic, connection.msgtype] += connection.msgcount

    def rows(self, topics: Collection[str], start: int, stop: int | None) -> Iterator[Row]:
        """Give those topics' messages from `start` and before `stop`, in ns of log time."""
        return (
            row for row in self._rows(topics, start, stop) if row[0] in topics and start <= row[2] < (stop or 2**63)
        )

    def _rows(self, topics: Collection[str] | None, start: int, stop: int | None) -> Iterator[Row]:
        try:
            if self._reader is None:
                rows = _SALVAGE[self._path.suffix](self._path)
            else:
                connections = [c for c in self._reader.connections if topics is None or c.topic in topics]
                messages = self._reader.messages(connections, start, stop) if connections else ()
                rows = ((connection.topic, connection.msgtype, time, data) for connection, time, data in messages)
            for topic, kind, time, data in rows:
                packed = not self.ros1 and data[:4] == _ZSTD_MAGIC
                yield (
                    topic,
                    kind,
                    time,
                    zstandard.ZstdDecompressor().decompressobj().decompress(data) if packed else data,
                )
        except Exception:  # As on opening.
            self.damaged = True


def _decompressed(path: Path, stack: contextlib.ExitStack) -> Path:
    """Unpack as much as there is into a temporary file, as both storage formats need to seek."""
    plain = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.stem)
    with path.open("rb") as source, plain.open("wb") as copy, contextlib.suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(source, copy)
    return plain
