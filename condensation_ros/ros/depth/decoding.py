"""Depth messages as arrays: uint16 in millimetres or float32 in metres, raw or as compressedDepth."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from ...media.images import PNG_SIGNATURE, check_size, decode_image

TRANSPORT = "compressedDepth"
_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_HEADER = struct.Struct("<iff")  # A format's number, then A and B: metres = A / (stored - B).


def decode_depth(message: Any) -> np.ndarray:
    """Return the values (H, W) of an Image or a CompressedImage, or raise a ValueError that names what is wrong."""
    return _raw(message) if hasattr(message, "encoding") else _compressed(message)


def _type(encoding: str) -> str:
    if encoding.lower() not in _TYPES:
        raise ValueError(f"its encoding is {encoding!r}; depth is 16UC1 in millimetres or 32FC1 in metres")
    return _TYPES[encoding.lower()]


def _raw(message: Any) -> np.ndarray:
    dtype = np.dtype((">" if message.is_bigendian else "<") + _type(message.encoding))
    width, height, step = message.width, message.height, message.step
    check_size(width, height)
    if step < width * dtype.itemsize or len(message.data) < step * height:
        raise ValueError(f"its data is short: {len(message.data)} bytes with step {step}, for {width}x{height}")
    return np.require(np.ndarray((height, width), dtype, message.data, 0, (step, dtype.itemsize)), requirements="A")


def _compressed(message: Any) -> np.ndarray:
    encoding, _, codec = message.format.partition(";")
    data = memoryview(message.data)
    if data[:4] == PNG_SIGNATURE and "32F" not in encoding:  # The plain compressed transport keeps 16 bits too.
        return decode_image(data)
    if (codec and TRANSPORT not in codec) or len(data) <= _HEADER.size:
        raise ValueError(f"it is not {TRANSPORT} (its format says {message.format!r})")
    metres = _type(encoding.strip()) == "f4"
    stored = _rvl(data[_HEADER.size :]) if "rvl" in codec else decode_image(data[_HEADER.size :])
    if not metres:
        return stored
    _, scale, offset = _HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(stored > 0, scale / (stored.astype(np.float32) - offset), np.nan).astype(np.float32)


def _rvl(data: memoryview) -> np.ndarray:
    """Wilson's run-length, variable-length code (2017): counts of zeros and of others, and the others' differences.

    Each number is a run of nibbles, three bits at a time from the lowest, with the fourth set on all but the last.
    """
    broken = ValueError("its RVL data is broken")
    if len(data) < 12:
        raise broken
    width, height = struct.unpack_from("<II", data)
    check_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8).astype(">u4").view(np.uint8)
    nibbles = np.column_stack([words >> 4, words & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths, numbers = np.diff(ends, prepend=-1), nibbles[ends].astype(np.int64)
    for back in range(1, min(int(lengths.max(initial=0)), 11)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    known, is_difference, pixel, at = np.zeros(width * height, bool), np.zeros(len(numbers), bool), 0, 0
    while pixel < len(known) and at + 2 <= len(numbers):
        zeros, others = numbers[at : at + 2].tolist()
        known[pixel + zeros : pixel + zeros + others] = is_difference[at + 2 : at + 2 + others] = True
        pixel, at = pixel + zeros + others, at + 2 + others
    if pixel != len(known) or at > len(numbers):
        raise broken
    values, differences = np.zeros(len(known), np.uint16), numbers[is_difference]
    values[known] = np.cumsum((differences >> 1) ^ -(differences & 1))
    return values.reshape(height, width)
