"""Whether a video file holds all that its container announces.

OpenCV ends a cut video as it ends a whole one, and the number of frames that it states is often only a guess.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"


def is_cut_short(path: Path) -> bool:
    """Whether an AVI, Matroska or MP4 file ends inside one of its outermost elements."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(8)
        length_of = _box if start[4:] == b"ftyp" else {b"RIFF": _chunk, _MATROSKA: _element}.get(start[:4])
        at = 0
        while length_of and at + 16 <= size:
            file.seek(at)
            if not (length := length_of(file)):
                return False
            at += length
    return at > size


def _chunk(file: BinaryIO) -> int:
    """Return the length of an AVI's part; 0 if it was written to a pipe, which leaves it unstated."""
    kind, length = struct.unpack("<4sI", file.read(8))
    return 8 + length if kind == b"RIFF" and length < 2**32 - 1 else 0


def _box(file: BinaryIO) -> int:
    """Return an MP4 box's length; 0 if it runs to the file's end, or is no box but a maker's trailer."""
    short, kind, long = struct.unpack(">I4sQ", file.read(16))
    return (long if short == 1 else short) if kind.isalnum() else 0


def _element(file: BinaryIO) -> int:
    """Return the length of a Matroska element with a four-byte id; 0 if a live recorder left it unstated."""
    field = file.read(12)[4:]
    width = 9 - field[0].bit_length()
    unstated = 2 ** (7 * width) - 1
    length = int.from_bytes(field[:width], "big") & unstated
    return 0 if width > 8 or length == unstated else 4 + width + length
