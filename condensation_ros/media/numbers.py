"""Boxes and points as people type them, on a command line or a row to a line in a text file."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from .files import FilePath

_SEPARATORS = re.compile(r"""[\s,;\[\]()"]+""")
# A spreadsheet's error in any language, such as #DIV/0! or #N/A, or its row of hashes: a cell, and no comment.
_FAILED_CELL = re.compile(r"""[\s"]*#(?:[^\sa-z!?,;]+[!?]|N/?[ABDV]\b|#+"?[,;\t])""")
_ALIASES = {"width": "w", "height": "h", "left": "x", "top": "y"}


def parse_numbers(text: str) -> list[float]:
    """Read numbers parted by commas, semicolons or spaces, with or without brackets."""
    try:
        return [float(word) for word in _words(text)]
    except ValueError:
        raise ValueError(f"{text.strip()[:60]!r} is not a list of numbers") from None


def read_rows(path: FilePath, columns: tuple[str, ...]) -> np.ndarray:
    """Return a file's rows as (rows, columns). It may start with the columns' names, and have # comments."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text") from None
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        words = _words((line if _FAILED_CELL.match(line) else line.partition("#")[0]).lower())
        if not words or (not rows and tuple(_ALIASES.get(word, word) for word in words) == columns):
            continue
        try:
            rows.append(np.array(words, float).reshape(len(columns)).tolist())
        except ValueError:
            wanted = f"{len(columns)} numbers, {','.join(columns)}, with . as the decimal mark"
            raise ValueError(f"{path}: line {number} must be {wanted}, not {line.strip()[:60]!r}") from None
    return np.array(rows).reshape(-1, len(columns))


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text) if word]
