"""Reading a bag file from its start, for when a power cut left it without its index or its end.

Each reader gives (topic, type, log time in ns, serialised message) up to the first thing that it cannot read, where
it ends or raises.
"""

from __future__ import annotations

import bz2
import contextlib
import functools
import io
import os
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import lz4.frame
import zstandard
from mcap.opcode import Opcode
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, StreamReader

from .storage import Row

MAX_RECORD = 2**30  # bytes. A longer one is noise where a length should be.
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


def salvage_mcap(path: Path) -> Iterator[Row]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(MAGIC_SIZE)
        for record in _mcap_records(file):
            if isinstance(record, Schema):
                types[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = (record.topic, types.get(record.schema_id, ""))
            elif isinstance(record, Message):
                yield (*channels[record.channel_id], record.log_time, record.data)


def _mcap_records(stream: BinaryIO) -> Iterator[McapRecord]:
    """The mcap package reads whole chunks. The one that was cut may hold seconds of images, so it is opened here."""
    whole_reads: Any = SimpleNamespace(read=functools.partial(_exactly, stream))  # It would pass a cut message on.
    end = stream.tell()
    try:
        for record in StreamReader(whole_reads, skip_magic=True).records:
            end = stream.tell()
            yield record
    except EOFError:
        stream.seek(end)
        if _unpack("<B36x", stream) == (Opcode.CHUNK,):  # Its length, times, size and checksum are passed over.
            compression, (length,) = _sized(stream), _unpack("<Q", stream)
            yield from _mcap_records(_inflated(compression, stream, length) if compression else stream)


def salvage_ros1(path: Path) -> Iterator[Row]:
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.readline()  # The magic line.
        for fields, body in _ros1_records(file):
            if fields[b"op"] == _ROS1_CONNECTION:
                kind = _ros1_fields(body)[b"type"].decode().replace("/", "/msg/")
                connections[fields[b"conn"]] = (fields[b"topic"].decode(), kind)
            elif fields[b"op"] == _ROS1_MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
                yield (*connections[fields[b"conn"]], seconds * 10**9 + nanoseconds, body)


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while head := stream.read(4):
        fields = _ros1_fields(_exactly(stream, *struct.unpack("<I", head)))
        (length,) = _unpack("<I", stream)
        if fields[b"op"] != _ROS1_CHUNK:
            yield fields, _exactly(stream, length)
        elif fields[b"compression"] != b"none":  # The recorder writes a chunk's length last, so it may be 0.
            yield from _ros1_records(_inflated(fields[b"compression"], stream, length or MAX_RECORD))


def _ros1_fields(header: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = _sized(stream).partition(b"=")
        fields[name] = value
    return fields


def salvage_sqlite(path: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if needs_repair(path):  # Repairs write to the database, so they are made on a copy.
            copy, *_ = (Path(shutil.copyfile(file, Path(scratch, file.name))) for file in [path, *_journals(path)])
            os.truncate(copy, copy.stat().st_size - _torn_bytes(copy))
            address = copy.as_uri()
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # Lets it open a file shorter than its header says.
            topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
            query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
            row = (-1, 0, 0, b"")
            # A query for each row, as a cursor reads ahead and would lose the last whole one.
            while row := database.execute(query, row[:1]).fetchone():
                yield (*topics[row[1]], row[2], row[3])


def needs_repair(path: Path) -> bool:
    """Whether this is an SQLite file that would open without complaint, yet lack messages or garble one."""
    return path.suffix == ".db3" and bool(_journals(path) or _torn_bytes(path))


def _torn_bytes(path: Path) -> int:
    """Return the length of a half-written last page, which SQLite would pad with zeros."""
    with path.open("rb") as file:
        page = int.from_bytes(file.read(18)[16:], "big")
    return path.stat().st_size % (page if page > 1 else 2**16)


def _journals(path: Path) -> list[Path]:
    """Return the files in which a recorder left changes that it never merged into the database."""
    journals = (path.with_name(path.name + ending) for ending in ("-wal", "-journal"))
    return [journal for journal in journals if journal.exists() and journal.stat().st_size]


def _inflated(compression: bytes, stream: BinaryIO, length: int) -> BinaryIO:
    """Decompress as much of a chunk as there is."""
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(stream.read(min(length, MAX_RECORD))))


def _exactly(stream: BinaryIO, length: int) -> bytes:
    if length > MAX_RECORD or len(data := stream.read(length)) < length:
        raise EOFError
    return data


def _unpack(layout: str, stream: BinaryIO) -> tuple[int, ...]:
    return struct.unpack(layout, _exactly(stream, struct.calcsize(layout)))


def _sized(stream: BinaryIO) -> bytes:
    return _exactly(stream, *_unpack("<I", stream))
