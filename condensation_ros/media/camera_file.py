"""A camera's calibration, from the YAML file that ROS's calibrator writes."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..core.pose.camera import Camera
from .files import FilePath
from .yaml_text import read_yaml


def read_camera_info(path: FilePath) -> SimpleNamespace:
    """Return the fields of the CameraInfo that a driver would publish for this file."""
    content = read_yaml(path)
    try:
        if not isinstance(content, dict):
            raise ValueError("it must be a camera calibration, with keys such as image_width and camera_matrix")
        width, height = (int(_numbers(content, name, 1)[0]) for name in ("image_width", "image_height"))
        k, d = _numbers(content, "camera_matrix", 9), _numbers(content, "distortion_coefficients")
        # Without P, the rectified camera is taken to be the raw one less its distortion.
        p = _numbers(content, "projection_matrix", 12) if "projection_matrix" in content else np.insert(k, [3, 6, 9], 0)
        model = str(content.get("distortion_model", "plumb_bob")).strip().lower()
        Camera.from_calibration(k, d, model, (width, height))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    whole = {"binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(width=width, height=height, k=k, d=d, p=p, distortion_model=model, **whole)


def _numbers(content: dict[str, Any], name: str, count: int | None = None) -> np.ndarray:
    if name not in content:
        raise ValueError(f"it has no {name}, as the calibrator's ost.yaml does")
    given = content[name].get("data") if isinstance(content[name], dict) else content[name]
    try:
        numbers = np.array(given, float).ravel()
    except (ValueError, TypeError):
        numbers = np.array([math.nan])
    if not np.isfinite(numbers).all() or count not in (None, len(numbers)):
        wanted = {None: "numbers", 1: "a number"}.get(count, f"{count} numbers")
        raise ValueError(f"{name} must hold {wanted}, with . as the decimal mark, not {str(given)[:80]}")
    return numbers
