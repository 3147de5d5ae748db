"""A folder with a mask for each frame, named by its number. Several targets each have a folder in it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from ..core import Estimate
from ..core.mask import label_image
from .files import FilePath
from .images import encode_png


def target_folders(folder: FilePath) -> dict[int, Path]:
    found = {
        int(name[1]): path for path in Path(folder).iterdir() if (name := re.fullmatch(r"target_(\d+)", path.name))
    }
    return dict(sorted(found.items())) or {0: Path(folder)}


class MaskWriter:
    """Masks are 255 in the outline of a TRACKING target. An earlier run's are removed, so none is mixed in."""

    def __init__(self, folder: FilePath, targets: Sequence[int]) -> None:
        root = Path(folder)
        root.mkdir(exist_ok=True)
        for old in {root, *target_folders(root).values()}:
            for path in old.glob("*.png"):
                if re.fullmatch(r"\d{5,}", path.stem):
                    path.unlink()
            if old != root and not any(old.iterdir()):
                old.rmdir()
        self._folders = {key: root / f"target_{key}" if len(targets) > 1 else root for key in targets}
        for each in self._folders.values():
            each.mkdir(exist_ok=True)

    def write(self, frame: int, estimates: Sequence[Estimate], size: tuple[int, int]) -> None:
        for key, folder in self._folders.items():
            own = [dataclasses.replace(each, region=None) for each in estimates if each.target_id == key]
            (folder / f"{frame:05d}.png").write_bytes(encode_png(255 * label_image(own, size)))
