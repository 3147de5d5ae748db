"""Masks, however a labelling tool or a paint program saved them."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from ..core import outline_from_mask
from .files import FilePath
from .images import read_image

MAX_LABELS = 100
MAX_THIN = 8  # Colours that fill no area. More of them show a soft edge or a lossy codec, so that no value is exact.
MIN_SOLID = 16  # Pixels of a label that have only their own colour around them.
LOSSY_SUFFIXES = (".jpg", ".jpeg", ".webp")
NOISE = 1 / 8  # Of the strongest contrast. In an inexact mask, colours this close are one label.
SHADE = 1 / 32  # Likewise. A colour further than this from every label's is a shade.
# A photograph has shades in patches, wider than a soft edge, over this share of it or of what is cut out of it.
PHOTOGRAPH, PATCH, CUT_OUT_PATCH = 0.25, 5, 15


def read_mask(path: FilePath) -> np.ndarray:
    """Return a uint8 image that is 255 on every label and 0 elsewhere."""
    return (read_labels(path) > 0).astype(np.uint8) * 255


def read_labels(path: FilePath) -> np.ndarray:
    """Return a uint8 image that is 0 on the background, and numbers the labels from 1 in the order of their values."""
    pixels = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    if pixels.shape[2] == 4 and pixels[..., 3].min() < pixels[..., 3].max():
        pixels = pixels[..., 3:]
    channels = pixels[..., :3]
    background = _background(channels)
    marked = _any_channel(channels != background)
    if not len(values := channels[marked]) or (values == values[0]).all():
        return marked.astype(np.uint8)

    whole = channels if channels.dtype.kind == "u" else cv2.normalize(channels, None, 0, 2**16 - 1, cv2.NORM_MINMAX)
    codes = whole.reshape(channels.shape).astype(np.int64) @ (2 ** (16 * np.arange(len(background))))
    _, first, which, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    colours, which = channels.reshape(codes.size, -1)[first].astype(np.float32), which.reshape(codes.shape)
    contrast = _apart(colours, background)
    lossy = Path(path).suffix.lower() in LOSSY_SUFFIXES
    labels = _labels(colours, counts, contrast, _solid(which, counts), lossy)
    if len(labels) > MAX_LABELS:
        raise ValueError(f"{path} has over {MAX_LABELS} labels; a mask marks each object in one flat colour")
    distances = np.array([contrast, *(_apart(colours, colours[label]) for label in labels)])
    shaded = (distances.min(axis=0) > SHADE * contrast.max())[which].astype(np.uint8)
    foreground = counts[contrast > SHADE * contrast.max()].sum()
    if max(_patches(shaded, PATCH) / shaded.size, _patches(shaded, CUT_OUT_PATCH) / foreground) > PHOTOGRAPH:
        raise ValueError(f"{path} looks like a photograph; a mask marks each object in one flat colour")
    return distances.argmin(axis=0).astype(np.uint8)[which]


def read_mask_outlines(path: FilePath, size: tuple[int, int] | None = None) -> list[np.ndarray]:
    """Return the (K, 2) outline of each label. `size` is the (width, height) that the mask must have."""
    labels = read_labels(path)
    if size is not None and labels.shape[::-1] != tuple(size):
        height, width = labels.shape
        raise ValueError(f"the mask {path} is {width}x{height}, but the image is {size[0]}x{size[1]}")
    try:
        return [outline_from_mask(labels == label) for label in range(1, max(int(labels.max()), 1) + 1)]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_mask_outline(path: FilePath, size: tuple[int, int] | None = None) -> np.ndarray:
    """Return the outline of a mask that marks one object."""
    outline, *others = read_mask_outlines(path, size)
    if others:
        raise ValueError(f"{path} has {len(others) + 1} labels; keep only the one that you mean")
    return outline


def _background(channels: np.ndarray) -> np.ndarray:
    """Black, unless the border has none: some palettes start with another colour, and people paint on white."""
    border = np.concatenate([channels[0], channels[-1], channels[:, 0], channels[:, -1]])
    if not border.any(axis=1).all():
        return np.zeros_like(border[0])
    return np.median(border, axis=0).astype(border.dtype)


def _solid(which: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return which colours fill areas, unlike those of a soft edge or of a line drawn round an object."""
    spread = cv2.morphologyEx(which.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.bincount(which[spread == 0], minlength=len(counts)) >= np.maximum(counts / 2, MIN_SOLID)


def _labels(colours: np.ndarray, counts: np.ndarray, contrast: np.ndarray, solid: np.ndarray, lossy: bool) -> list[int]:
    """Return which of the colours are labels. There is at least one."""
    noise = NOISE * contrast.max() if lossy or (~solid).sum() > MAX_THIN else 0
    labels: list[int] = []
    for index in sorted(np.flatnonzero(solid & (contrast > noise)), key=lambda index: -counts[index]):
        if len(labels) <= MAX_LABELS and (_apart(colours[labels], colours[index]) > noise).all():
            labels.append(int(index))
    return sorted(labels) or [int(np.argmax(counts * (contrast > contrast.max() / 2)))]


def _patches(flags: np.ndarray, side: int) -> int:
    """Count the flagged pixels that lie in whole squares of this side."""
    return cv2.countNonZero(cv2.morphologyEx(flags, cv2.MORPH_OPEN, np.ones((side, side), np.uint8)))


def _apart(colours: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return np.abs(colours - colour).max(axis=1)


def _any_channel(flags: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce(list(np.moveaxis(flags, 2, 0)))  # Ten times as quick as any(axis=2).
