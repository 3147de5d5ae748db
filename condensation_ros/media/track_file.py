"""Track files: a row for each target and frame, as JSON Lines or, where the name ends in .csv, as CSV.

docs/formats.md describes the format. A change to it needs a new VERSION, and every older one must still load.
"""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..core import Estimate, Status
from .files import FilePath

VERSION = 1
_COLUMNS = (
    *("version", "frame", "stamp", "target_id", "status", "confidence", "x", "y", "theta", "scale"),
    *("velocity", "covariance", "shape", "modes", "closed", "outline"),
)
_NEEDED = ("frame", "stamp", "target_id", "status", "confidence", "outline")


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


class TrackWriter:
    """Streams rows to a file, so that memory stays flat and a killed run keeps every frame that it finished."""

    def __init__(self, path: FilePath) -> None:
        self._file = open(path, "w", encoding="utf-8", newline="")  # noqa: SIM115
        self._csv = csv.writer(self._file, lineterminator="\n") if _is_csv(path) else None
        if self._csv:
            self._csv.writerow(_COLUMNS)

    def write(self, frame: int, estimates: Iterable[Estimate]) -> None:
        for estimate in estimates:
            cells = _cells(frame, estimate)
            if self._csv:
                self._csv.writerow(cell if isinstance(cell, str) else json.dumps(cell) for cell in cells)
            else:
                self._file.write(json.dumps(dict(zip(_COLUMNS, cells))) + "\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> TrackWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _cells(frame: int, estimate: Estimate) -> tuple[object, ...]:
    modes = np.array([[*mode.pose.tolist(), mode.mass] for mode in estimate.modes]).reshape(-1, 5)
    return (
        *(VERSION, frame, float(estimate.stamp), int(estimate.target_id), estimate.status.name),
        round(float(estimate.confidence), 4),
        *_rounded(estimate.pose, 7),
        *(_rounded(each, 6) for each in (estimate.velocity, estimate.covariance, estimate.shape, modes)),
        bool(estimate.closed),
        estimate.outline.astype(float).round(3).tolist(),
    )


def _rounded(array: np.ndarray, digits: int) -> list[Any]:
    return np.reshape([float(f"{value:.{digits}g}") for value in array.ravel().tolist()], array.shape).tolist()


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
    if twice := [name for name in _COLUMNS if reader.fieldnames.count(name) > 1]:
        raise ValueError(f"line 1 has two columns named {twice[0]}")
    if missing := [name for name in _NEEDED if name not in reader.fieldnames]:
        raise ValueError(f"line 1 must name the columns, and lacks {', '.join(missing)}")
    return ((reader.line_num, row) for row in reader if any(row.values()))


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
    if float(row.get("version", VERSION)) > VERSION:
        raise ValueError(f"its format has version {row['version']}, and this release reads up to {VERSION}")
    status = str(row["status"]).strip().upper()
    if status not in Status.__members__:
        raise ValueError(f"status must be one of {', '.join(Status.__members__)}, not {row['status']!r}")
    closed = str(row.get("closed", True)).strip().lower()
    if closed not in ("true", "false"):
        raise ValueError(f"closed must be true or false, not {row['closed']!r}")
    outline = np.array(json.loads(row["outline"]) if isinstance(row["outline"], str) else row["outline"], float)
    if outline.ndim != 2 or outline.shape[1] != 2 or len(outline) < 2 or not np.isfinite(outline).all():
        raise ValueError("outline must be a list of finite [x, y] points")
    frame, target_id = _whole(row, "frame"), _whole(row, "target_id")
    stamp, confidence = _number(row, "stamp"), _number(row, "confidence")
    return Record(frame, stamp, target_id, Status[status], confidence, outline, closed == "true")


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
