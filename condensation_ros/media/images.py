"""Still images from bytes or files, with the size checked before memory is spent on the pixels."""

from __future__ import annotations

import struct
from pathlib import Path

import cv2
import numpy as np

from ..core.picture import MAX_SIDE
from .files import FilePath, in_numeric_order

MAX_PIXELS = 64_000_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
PNG_SIGNATURE = b"\x89PNG"
_JPEG = b"\xff\xd8"
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ValueError(f"the image has zero size ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ValueError(
            f"the image is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} megapixels"
            f" or {MAX_SIDE} pixels a side"
        )


def decode_image(data: bytes | memoryview, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    """Decode a JPEG, a PNG or anything else that OpenCV recognises by its content."""
    if not len(data):
        raise ValueError("the image's data is empty")
    if size := _declared_size(data):
        check_size(*size)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:  # Raised for a header that claims over a gigapixel.
        pixels = None
    # Older OpenCV fills in what a cut JPEG lacks. A whole one has its end marker after its last scan.
    if pixels is None or (data[:2] == _JPEG and b"\xff\xd9" not in bytes(data).rpartition(b"\xff\xda")[2]):
        kind = "JPEG" if data[:2] == _JPEG else "PNG" if data[:4] == PNG_SIGNATURE else ""
        raise ValueError(f"the image is a broken {kind}" if kind else "the image is not a JPEG or a PNG")
    check_size(pixels.shape[1], pixels.shape[0])
    return pixels


def encode_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def check_png_name(option: str, path: FilePath | None) -> None:
    if path and Path(path).suffix.lower() != ".png":
        raise ValueError(f"{option} writes a PNG, so its name must end in .png, not {path}")


def read_image(path: FilePath, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    try:
        return decode_image(Path(path).read_bytes(), flags)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_frame(path: FilePath) -> np.ndarray:
    """Return an image upright, as BGR or grey, with all of its 8 or 16 bits."""
    pixels = read_image(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"{path} holds {pixels.dtype} pixels; 8 and 16 bits are read")
    return pixels


def list_images(folder: FilePath) -> list[Path]:
    return in_numeric_order(path for path in Path(folder).iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)


def _declared_size(data: bytes | memoryview) -> tuple[int, ...] | None:
    if data[:4] == PNG_SIGNATURE and len(data) >= 24:
        return struct.unpack_from(">II", data, 16)
    at = 2
    while data[:2] == _JPEG and at + 9 <= len(data) and data[at] == 0xFF:
        marker, length, _, height, width = struct.unpack_from(">BHBHH", data, at + 1)
        if marker in _JPEG_FRAME_MARKERS:
            return width, height
        at += 2 + length
    return None
