"""Track files: a row for each target and frame, as JSON Lines or, where the name ends in .csv, as CSV.

docs/formats.md describes the format. A change to it needs a new VERSION, and every older one must still load.
"""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..core import Estimate, Status
from .files import FilePath
from .track_rows import COLUMNS, ORIENTATION, POSITION, VERSION, Details, cells

_NEEDED = ("frame", "stamp", "target_id", "status", "confidence", "outline")
# What a spreadsheet would take for a formula, a number, a truth value or a date. An apostrophe before it keeps it text.
_NOT_TEXT = re.compile(r"[\W\d]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d", re.I)


@dataclass(frozen=True, eq=False)
class Record:
    """What scoring and learning need of a row."""

    frame: int
    stamp: float  # seconds
    target_id: int
    status: Status
    confidence: float
    outline: np.ndarray  # (M, 2) pixels
    closed: bool = True
    label: str | None = None  # Version 1 has none of these.
    selected: bool | None = None
    position: np.ndarray | None = None  # (3,) metres
    orientation: np.ndarray | None = None  # (4,) a unit quaternion


class TrackWriter:
    """Streams rows to a file, so that memory stays flat and a killed run keeps every frame that it finished."""

    def __init__(self, path: FilePath) -> None:
        self._file = open(path, "w", encoding="utf-8", newline="")  # noqa: SIM115
        self._csv = csv.writer(self._file, lineterminator="\n") if _is_csv(path) else None
        if self._csv:
            self._csv.writerow(COLUMNS)

    def write(self, frame: int, estimates: Sequence[Estimate], details: Sequence[Details] = ()) -> None:
        for estimate, known in zip(estimates, details or [Details()] * len(estimates), strict=True):
            row = cells(frame, estimate, known)
            if self._csv:
                self._csv.writerow(map(_csv_cell, row))
            else:
                self._file.write(json.dumps(dict(zip(COLUMNS, row))) + "\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> TrackWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        return "'" * bool(_NOT_TEXT.match(value)) + re.sub(r"\r\n?", "\n", value)  # The writer quotes no bare CR.
    return "" if value is None else json.dumps(value)


def read_track(path: FilePath) -> Iterator[Record]:
    if not Path(path).is_file():
        raise ValueError(f"there is no track file {path}")
    with open(path, encoding="utf-8-sig", newline="") as file:
        try:
            for number, row in _csv_rows(file) if _is_csv(path) else enumerate(file, 1):
                if isinstance(row, dict) or row.strip():
                    yield _parse(row, number)
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not a track file: it is not UTF-8 text") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from None


def _csv_rows(file: TextIO) -> Iterator[tuple[int, Any]]:
    # A spreadsheet saves the file with its own locale's separator.
    delimiter = max(",;\t", key=file.readline().count)
    file.seek(0)
    reader = csv.DictReader(file, delimiter=delimiter, skipinitialspace=True)
    reader.fieldnames = [re.sub(r"[\s_-]+", "_", name.strip().lower()) for name in reader.fieldnames or ()]
    if twice := [name for name in COLUMNS if reader.fieldnames.count(name) > 1]:
        raise ValueError(f"line 1 has two columns named {twice[0]}")
    if missing := [name for name in _NEEDED if name not in reader.fieldnames]:
        raise ValueError(f"line 1 must name the columns, and lacks {', '.join(missing)}")
    for row in reader:
        if any(row.values()):
            if None in row.values() or any(row.get(None, ())):
                raise ValueError(f"line {reader.line_num} is cut short, or has more cells than line 1 has names")
            yield reader.line_num, row | ({"label": row["label"].removeprefix("'")} if "label" in row else {})


def _parse(row: str | dict[str, Any], number: int) -> Record:
    try:
        return _record(row if isinstance(row, dict) else json.loads(row))
    except KeyError as error:
        raise ValueError(f"line {number} has no {error}") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number} is cut short or is not JSON: {error.msg}") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"line {number}: {error}") from None


def _record(row: Any) -> Record:
    if not isinstance(row, dict):
        raise ValueError("each line must be one JSON object")
    if "version" in row and _number(row, "version") > VERSION:
        raise ValueError(f"its format has version {row['version']}, and this release reads up to {VERSION}")
    status = str(row["status"]).strip().upper()
    if status not in Status.__members__:
        raise ValueError(f"status must be one of {', '.join(Status.__members__)}, not {row['status']!r}")
    outline = np.array(json.loads(row["outline"]) if isinstance(row["outline"], str) else row["outline"], float)
    if outline.ndim != 2 or outline.shape[1] != 2 or len(outline) < 2 or not np.isfinite(outline).all():
        raise ValueError("outline must be a list of finite [x, y] points")
    frame, target_id = _whole(row, "frame"), _whole(row, "target_id")
    stamp, confidence = _number(row, "stamp"), _number(row, "confidence")
    position, orientation = _vector(row, POSITION), _vector(row, ORIENTATION)
    if orientation is not None:
        if abs((length := np.linalg.norm(orientation)) - 1) > 0.05:
            raise ValueError(f"the orientation must be a unit quaternion, and its length is {length:.3g}")
        orientation /= length
    label = str(row["label"] or "").strip() if "label" in row else None
    known = (_flag(row, "closed") is not False, label, _flag(row, "selected"), position, orientation)
    return Record(frame, stamp, target_id, Status[status], confidence, outline, *known)


def _flag(row: dict[str, Any], key: str) -> bool | None:
    if key not in row:
        return None
    if (word := str(row[key]).strip().lower()) not in ("true", "false"):
        raise ValueError(f"{key} must be true or false, not {row[key]!r}")
    return word == "true"


def _vector(row: dict[str, Any], keys: Sequence[str]) -> np.ndarray | None:
    if all(row.get(key) is None or not str(row[key]).strip() for key in keys):
        return None
    return np.array([_number(row, key) for key in keys])


def _number(row: dict[str, Any], key: str) -> float:
    try:
        if math.isfinite(value := float(row[key])):
            return value
    except (ValueError, TypeError):
        pass
    raise ValueError(f"{key} must be a number such as 0.5, not {row[key]!r}")


def _whole(row: dict[str, Any], key: str) -> int:
    value = _number(row, key)
    if value < 0 or not value.is_integer():
        raise ValueError(f"{key} must be a whole number from 0, not {row[key]!r}")
    return int(value)


def _is_csv(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".csv"
