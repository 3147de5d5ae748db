"""The files of a bag, in the order recorded, each read as far as it can be."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml
import zstandard

from ...media.files import in_numeric_order
from .salvage import needs_repair, salvage_mcap, salvage_ros1, salvage_sqlite
from .storage import NEVER, Counts, McapFile, Ros1File, Row, SqliteFile, survey

METADATA = "metadata.yaml"
# By suffix: the reader of a whole file, and of a damaged one.
_READERS = {
    ".mcap": (McapFile, salvage_mcap),
    ".db3": (SqliteFile, salvage_sqlite),
    **dict.fromkeys((".bag", ".active"), (Ros1File, salvage_ros1)),
}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # No CDR message starts so.


def find_files(path: Path) -> tuple[list[Path], list[str]]:
    """Return a bag's files, and what is missing from it. One file of a split bag stands for it from there on."""
    if not path.exists():
        raise ValueError(f"there is no bag {path}")
    folder = path if path.is_dir() else path.parent
    listed = _listed(folder)
    if path.is_file() and path.name != METADATA:
        if _storage_suffix(path) not in _READERS:
            raise ValueError(f"{path} is not a bag: give a bag's folder, or a .mcap, .db3, .zstd or .bag file")
        listed = listed[listed.index(path) :] if path in listed else [path]
    elif not any(file.exists() for file in listed):  # The metadata is absent, or the files were renamed.
        found = [file for file in in_numeric_order(folder.iterdir()) if _storage_suffix(file) in _READERS]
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
        self._path = _decompressed(path, stack) if path.suffix == ".zstd" else path
        whole, self._salvage = _READERS[self._path.suffix]
        self._reader: Any = None
        self._path.open("rb").close()  # A file that may not be read is not a damaged one.
        if not needs_repair(self._path):
            # Damage surfaces as whatever error the parser or the decompressor meets first.
            with contextlib.suppress(Exception):
                self._reader = whole(self._path, stack)
        self.damaged = self._reader is None
        found = survey(self._rows((), 0, NEVER)) if self.damaged else (self._reader.counts, self._reader.start)
        self.counts: Counts = found[0]
        self.start: int = found[1]  # ns, the log time of its first message

    def rows(self, topics: Collection[str], start: int, stop: int | None) -> Iterator[Row]:
        """Give those topics' messages from `start` and before `stop`, in ns of log time."""
        end = NEVER if stop is None else stop
        return (row for row in self._rows(topics, start, end) if row[0] in topics and start <= row[2] < end)

    def _rows(self, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        try:
            rows = self._reader.rows(topics, start, stop) if self._reader else self._salvage(self._path)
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
