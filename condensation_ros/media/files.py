"""Listing files, and writing them so that nothing of the user's is lost."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

FilePath = str | os.PathLike[str]


def expanded(path: FilePath) -> Path:
    """Expand a leading ~, for paths that no shell has seen."""
    if (text := os.path.expanduser(path)).startswith("~"):
        raise ValueError(f"{path} names nobody's home folder; write ~/{text[1:]} for your own, or ./{text}")
    return Path(text)


def in_numeric_order(paths: Iterable[Path]) -> list[Path]:
    """Sort as people number files, 2 before 10, leaving out hidden ones such as macOS's `._` companions."""
    visible = (path for path in paths if not path.name.startswith("."))
    return sorted(visible, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name))


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None], overwrite: bool) -> None:
    """Refuse, before any work is done, an output that would destroy something. `None` entries are passed over."""
    sources = [Path(os.path.realpath(path)) for path in inputs if path is not None]
    taken: set[Path] = set()
    for output in (Path(path) for path in outputs if path is not None):
        expanded(output)
        place = _destination(output)
        if any(_overlaps(place, source) for source in sources):
            raise ValueError(f"{output} is an input; choose another path")
        if place in taken:
            raise ValueError(f"{output} is named for two outputs")
        if place.exists() and not overwrite and not place.is_char_device():
            raise ValueError(f"{output} exists; give --overwrite to replace it")
        taken.add(place)


def _destination(path: FilePath) -> Path:
    """Return the file that writing to a path would make or replace."""
    place = Path(os.path.realpath(path))  # Before Python 3.13, Path.resolve raises a RuntimeError at a loop of links.
    if not place.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if place.is_symlink():
        raise ValueError(f"cannot write {path}: it is a link that leads back to itself")
    return place


def _overlaps(output: Path, source: Path) -> bool:
    # samefile sees through hard links, which resolving does not.
    return output in source.parents or (output.exists() and source.exists() and output.samefile(source))


def write_atomically(path: FilePath, content: bytes) -> None:
    """Leave either the old file or the whole new one, whenever the power fails."""
    place = _destination(path)
    draft = place.with_name(f".{place.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)
