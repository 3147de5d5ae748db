"""Whole bag files, read by their index.

Other topics' definitions are never looked at: rosbag2 writes some, such as an action's feedback, with none.
Opening or reading a damaged file raises whatever error its parser meets first.
"""

from __future__ import annotations

import contextlib
import inspect
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from mcap.reader import SeekingReader
from rosbags import rosbag1

Row = tuple[str, str, int, bytes]  # topic, type, log time in ns, serialised message
Counts = Counter[tuple[str, str]]  # messages by topic and type
NEVER = 2**63 - 1  # ns
# mcap renamed these two arguments, and warns of the old names.
_RENAMED = "starting_at" in inspect.signature(SeekingReader.iter_messages).parameters
_BOUNDS = ("starting_at", "ending_before") if _RENAMED else ("start_time", "end_time")


def survey(rows: Iterator[Row]) -> tuple[Counts, int]:
    """Return the counts and the first log time, for a file that does not state them."""
    counts: Counts = Counter()
    start = NEVER
    for topic, kind, time, _ in rows:
        counts[topic, kind] += 1
        start = min(start, time)
    return counts, start


class McapFile:
    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        self._reader = SeekingReader(stack.enter_context(path.open("rb")))
        summary = self._reader.get_summary()
        self._indexed = bool(summary and summary.chunk_indexes)
        if not (summary and summary.statistics and summary.channels and summary.schemas):
            self.counts, self.start = survey(self.rows(None, 0, NEVER))
            return
        self.counts = Counter()
        self.start = summary.statistics.message_start_time if summary.statistics.message_count else NEVER
        for key, count in summary.statistics.channel_message_counts.items():
            channel = summary.channels[key]
            schema = summary.schemas.get(channel.schema_id)
            self.counts[channel.topic, schema.name if schema else ""] += count

    def rows(self, topics: Collection[str] | None, start: int, stop: int) -> Iterator[Row]:
        bounds: dict[str, Any] = dict(zip(_BOUNDS, (start, stop)))
        # With no index, sorting would hold the whole file in memory.
        for schema, channel, message in self._reader.iter_messages(topics, log_time_order=self._indexed, **bounds):
            yield channel.topic, schema.name if schema else "", message.log_time, message.data


class SqliteFile:
    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        address = f"{path.resolve().as_uri()}?immutable=1"
        self._database = stack.enter_context(contextlib.closing(sqlite3.connect(address, uri=True)))
        self._topics = {row[0]: row[1:] for row in self._database.execute("SELECT id, name, type FROM topics")}
        self.counts: Counts = Counter()
        self.start = NEVER
        query = "SELECT topic_id, count(*), min(timestamp) FROM messages GROUP BY topic_id"
        for key, count, first in self._database.execute(query):
            self.counts[self._topics[key]] += count
            self.start = min(self.start, first)

    def rows(self, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        keys = [key for key, (name, _) in self._topics.items() if name in topics]
        query = (
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND timestamp < ?"
            f" AND topic_id IN ({', '.join('?' * len(keys))}) ORDER BY timestamp, id"
        )
        for key, time, data in self._database.execute(query, (start, stop, *keys)):
            yield (*self._topics[key], time, data)


class Ros1File:
    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        self._reader = stack.enter_context(rosbag1.Reader(path))
        self.start = self._reader.start_time
        self.counts: Counts = Counter()
        for connection in self._reader.connections:
            self.counts[connection.topic, connection.msgtype] += connection.msgcount

    def rows(self, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        for connection, time, data in self._reader.messages(connections, start, stop) if connections else ():
            yield connection.topic, connection.msgtype, time, data
