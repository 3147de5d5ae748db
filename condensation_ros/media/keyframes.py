"""Keyframes: where a target truly is in chosen frames, or that it is absent. docs/formats.md describes the files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.shape.geometry import checked_outline
from .files import FilePath, write_atomically
from .mask_folder import target_folders
from .scoring import mask_files
from .yaml_text import parse_yaml

VERSION = 1
_PLACES = ("mask", "outline", "box", "point", "absent")
_KEYS = ("frame", "until", "target_id", *_PLACES)
_COUNTS = {"box": 4, "point": 2}


@dataclass(frozen=True)
class Keyframe:
    """With no mask, outline, box or point, the target is absent from `frame` to `until`, both included."""

    frame: int
    until: int
    target_id: int = 0
    mask: str = ""  # A blank one also says that it is absent.
    outline: tuple[float, ...] = ()
    box: tuple[float, ...] = ()
    point: tuple[float, ...] = ()

    @property
    def place(self) -> dict[str, Any]:
        return {name: value for name in _PLACES[:-1] if (value := getattr(self, name))}


def read_keyframes(path: FilePath, numbered_from: int | None = None) -> list[Keyframe]:
    """Read a keyframes file or a folder of masks. Of two for one target and frame, the later one holds."""
    if not Path(path).is_dir():
        return _parsed(Path(path).read_bytes(), Path(path))
    return [
        Keyframe(frame, frame, target, mask=str(file))
        for target, folder in target_folders(path).items()
        for frame, file in mask_files(folder, numbered_from).items()
    ]


def append_keyframe(path: FilePath, frame: int, target_id: int, outline: np.ndarray | None) -> None:
    """Add a line for an outline (K, 2), or for an absent target. What the file holds stays as it was typed."""
    file = Path(path)
    old = file.read_bytes() if file.exists() else f"version: {VERSION}\nkeyframes:\n".encode()
    count = len(_parsed(old, file))
    indent = re.search(rb"^( *)- ", old, re.MULTILINE)
    place = "absent: true" if outline is None else f"outline: {outline.astype(float).round(2).tolist()}"
    line = f"- {{frame: {frame}, target_id: {target_id}, {place}}}\n"
    new = old + b"\n" * (not old.endswith(b"\n")) + (indent[1] if indent else b"") + line.encode()
    try:
        _parsed(new, file)[count]
    except (ValueError, IndexError):
        raise ValueError(f"to add to {path}, it must be UTF-8 and end with its keyframes, each after a dash") from None
    write_atomically(file, new)


def _parsed(text: bytes, path: Path) -> list[Keyframe]:
    content = parse_yaml(text, path)
    if not isinstance(content, dict) or set(content) - {"version"} != {"keyframes"}:
        raise ValueError(f"{path} must have the keys version and keyframes, and no others")
    if content.get("version", str(VERSION)) not in (str(VERSION), f"{VERSION}.0"):
        raise ValueError(f"{path} has version {content['version']}, and this release reads version {VERSION}")
    if not isinstance(entries := content["keyframes"] or [], list):
        raise ValueError(f"{path}: keyframes must be a list, with a dash before each")
    keyframes = []
    for number, entry in enumerate(entries, 1):
        try:
            keyframes.append(_keyframe(entry, path.parent))
        except ValueError as error:
            raise ValueError(f"{path}: keyframe {number}: {error}") from None
    return keyframes


def _keyframe(entry: Any, folder: Path) -> Keyframe:
    if not isinstance(entry, dict):
        raise ValueError("it must be like {frame: 40, box: [10, 20, 30, 40]}")
    if unknown := [key for key in entry if key not in _KEYS]:
        raise ValueError(f"it has the key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
    absent = str(entry.get("absent", "false")).lower()
    if absent not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"absent must be true or false, not {entry['absent']!r}")
    kinds = [key for key in _PLACES if key in entry and (key != "absent" or absent in ("true", "yes", "on"))]
    if len(kinds) != 1:
        raise ValueError("give it one of mask, outline, box, point and absent: true")
    (kind,), frame = kinds, _whole(entry, "frame", "")
    until, target_id = _whole(entry, "until", frame), _whole(entry, "target_id", 0)
    if until < frame or (until > frame and kind != "absent"):
        raise ValueError("until goes with absent, and must not come before frame")
    if kind == "absent":
        return Keyframe(frame, until, target_id)
    if kind == "mask":
        if not (mask := folder / str(entry[kind])).is_file():
            raise ValueError(f"there is no mask {mask}")
        return Keyframe(frame, until, target_id, mask=str(mask))
    place: dict[str, Any] = {kind: _numbers(entry[kind], kind)}
    return Keyframe(frame, until, target_id, **place)


def _whole(entry: dict[str, Any], key: str, default: int | str) -> int:
    if not (found := re.fullmatch(r"\+?(\d+)(\.0?)?", text := str(entry.get(key, default)).strip())):
        raise ValueError(f"{key} must be a whole number from 0, not {text!r}")
    return int(found[1])


def _numbers(given: Sequence[Any], kind: str) -> tuple[float, ...]:
    try:
        numbers = np.array(given, float)
    except (ValueError, TypeError):
        raise ValueError(f"{kind} must be a list of numbers in brackets, not {str(given)[:60]}") from None
    if kind == "outline":
        checked_outline(numbers.reshape(-1, 2) if numbers.ndim == 1 and numbers.size % 2 == 0 else numbers, False)
    elif numbers.shape != (_COUNTS[kind],) or not np.isfinite(numbers).all():
        raise ValueError(f"a {kind} is {_COUNTS[kind]} numbers, with . as the decimal mark, not {str(given)[:60]}")
    return tuple(numbers.ravel().tolist())
