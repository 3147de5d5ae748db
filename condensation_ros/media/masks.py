"""Masks, however a labelling tool or a paint program saved them."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from ..core import outline_from_mask
from .files import FilePath
from .images import read_image

# Labels this close to the background's value are class numbers. In a brighter mask they are noise or a soft edge.
MAX_LABEL = 32


def read_mask(path: FilePath) -> np.ndarray:
    """Return a uint8 image that is 255 on the object and 0 elsewhere."""
    pixels = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    if pixels.shape[2] == 4 and pixels[..., 3].min() < pixels[..., 3].max():
        pixels = pixels[..., 3:]
    channels = pixels[..., :3]
    planes = cv2.split(cv2.absdiff(channels, (*_background(channels).tolist(), 0, 0, 0)[:4]))
    contrast = functools.reduce(np.maximum, planes)
    strongest = float(contrast.max())
    return (contrast > (0 if strongest <= MAX_LABEL else strongest / 2 - 1)).astype(np.uint8) * 255


def _background(channels: np.ndarray) -> np.ndarray:
    """Black, unless the border has none: some palettes start with another colour, and people paint on white."""
    border = np.concatenate([channels[0], channels[-1], channels[:, 0], channels[:, -1]])
    return np.median(border, axis=0) if border.any(axis=1).all() else np.zeros_like(border[0])


def read_mask_outline(path: FilePath, size: tuple[int, int] | None = None) -> np.ndarray:
    """Return the (K, 2) outline of the mask's largest region. `size` is the (width, height) that it must have."""
    mask = read_mask(path)
    if size is not None and mask.shape[::-1] != tuple(size):
        raise ValueError(f"the mask {path} is {mask.shape[1]}x{mask.shape[0]}, but the image is {size[0]}x{size[1]}")
    try:
        return outline_from_mask(mask)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
