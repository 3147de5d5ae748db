"""Target files: one JSON object with a target's outline, its views as PNG, and any learned models.

docs/formats.md describes the format. A change to it needs a new VERSION, and every older one must still load.
"""

from __future__ import annotations

import base64
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core import MotionModel, ShapeModel, Target, View
from .files import FilePath, write_atomically
from .images import MAX_PIXELS, decode_image, encode_png

FORMAT = "condensation_ros target"
VERSION = 1
MAX_BYTES = 64 * 2**20
_KEYS = ("format", "version", "closed", "outline", "metric", "shape", "motion", "views")


def save_target(path: FilePath, target: Target) -> None:
    """Write a target atomically. One that would not load again is refused, and the old file stays."""
    shape, motion = target.shape, target.motion
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "closed": target.closed,
        "outline": target.outline,
        "metric": target.metric,
        "shape": shape and {"mean": shape.mean, "modes": shape.modes},
        "motion": motion and {"a": motion.a, "b": motion.b, "mean": motion.mean, "period": motion.period},
        "views": [{"outline": view.outline, "png": _to_png(view.image)} for view in target.views],
    }
    # A line for each key keeps the file readable, and the pixels out of the way at its end.
    lines = [f'  "{key}": {json.dumps(value, default=lambda array: array.tolist())}' for key, value in fields.items()]
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    _parse(content, f"cannot save {path}")
    write_atomically(path, content)


def load_target(path: FilePath) -> Target:
    if not Path(path).is_file():
        raise ValueError(f"there is no target file {path}")
    return _parse(_content(path), str(path))


def is_target_file(path: FilePath) -> bool:
    """Whether a file says that it is a target file, of any version."""
    try:
        return Path(path).is_file() and json.loads(_content(path))["format"] == FORMAT
    except (ValueError, RecursionError, KeyError, TypeError):
        return False


def _content(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)


def _parse(content: bytes, name: str) -> Target:
    if len(content) > MAX_BYTES:
        raise ValueError(f"{name}: a target file holds at most {MAX_BYTES // 2**20} MB")
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name}: not a target file, or a damaged one: {error}") from None
    try:
        return _target(fields)
    except KeyError as error:
        raise ValueError(f"{name}: the key {error} is missing") from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name}: {error}") from None


def _target(fields: Any) -> Target:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ValueError("not a target file; `condensation select` makes one")
    if fields["version"] != VERSION:
        raise ValueError(f"its format has version {fields['version']!r}, and this release reads up to {VERSION}")
    if unknown := [key for key in fields if key not in _KEYS]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
    closed = fields.get("closed", True)
    if not isinstance(closed, bool):
        raise ValueError(f"closed must be true or false, not {closed!r}")
    shape, motion, metric = (fields.get(key) for key in ("shape", "motion", "metric"))
    return Target(
        outline=_array(fields["outline"], "outline", None, 2),
        closed=closed,
        views=_views(fields.get("views") or []),
        shape=None if shape is None else _shape(shape),
        motion=None if motion is None else _motion(motion),
        metric=None if metric is None else _array(metric, "metric", None, 2),
    )


def _shape(fields: Any) -> ShapeModel:
    mean = _array(fields["mean"], "shape.mean", None, 2)
    if fields["modes"] == []:
        return ShapeModel(mean, np.empty((0, *mean.shape)))
    return ShapeModel(mean, _array(fields["modes"], "shape.modes", None, *mean.shape))


def _motion(fields: Any) -> MotionModel:
    mean = _array(fields["mean"], "motion.mean", None)
    count = len(mean)
    a, b = _array(fields["a"], "motion.a", count, 2 * count), _array(fields["b"], "motion.b", count, count)
    return MotionModel(a, b, mean, float(_array(fields["period"], "motion.period")))


def _views(entries: Any) -> tuple[View, ...]:
    views, pixels = [], 0
    for entry in entries:
        image = decode_image(base64.b64decode(entry["png"]), cv2.IMREAD_COLOR)
        pixels += image.shape[0] * image.shape[1]
        if pixels > MAX_PIXELS:
            raise ValueError(f"its views hold over {MAX_PIXELS // 10**6} megapixels")
        views.append(View(image, _array(entry["outline"], "a view's outline", None, 2)))
    return tuple(views)


def _array(value: Any, name: str, *shape: int | None) -> np.ndarray:
    """Return finite numbers of a shape in which None stands for any length."""
    try:
        array = np.array(value, float)
        fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape))
    except (ValueError, TypeError, OverflowError):
        fits = False
    if not fits or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers in the shape ({', '.join(str(n or 'any') for n in shape)})")
    return array


def _to_png(image: np.ndarray) -> str:
    return base64.b64encode(encode_png(image)).decode()
