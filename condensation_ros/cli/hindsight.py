"""Holds frames back for the smoother. Their pixels wait in temporary files, and no more than two blocks at a time."""

from __future__ import annotations

import dataclasses
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ..core import Picture, Status
from ..core.smoothing.smoother import Smoother
from ..ros.decoding import Frame
from .correcting import Corrector, Take

# A block ends at either. Each frame is released with at least a block of the future known.
BLOCK_FRAMES, BLOCK_BYTES = 600, 2**30


class _Block:
    def __init__(self) -> None:
        self.takes: list[Take] = []  # without their pixels and estimates
        self.size = 0  # bytes
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: list[int] = []

    def add(self, take: Take, pixels: bool) -> None:
        picture, result = take.result.picture, take.result
        image = picture.bgr() if pixels else picture.size
        try:
            self._file.seek(self.size)
            pickle.dump((image, picture.depth, result.depth), self._file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            folder = tempfile.gettempdir()
            raise ValueError(f"--smooth keeps frames in {folder}: {error.strerror}; set TMPDIR to another") from None
        self._offsets.append(self.size)
        self.size = self._file.tell()
        bare = dataclasses.replace(result, picture=_blank(picture.size), depth=None, estimates=[])
        self.takes.append(dataclasses.replace(take, result=bare, given=dict.fromkeys(take.given)))

    def load(self, at: int) -> Take:
        self._file.seek(self._offsets[at])
        image, tracked_with, depth = pickle.load(self._file)
        picture = _blank(image) if isinstance(image, tuple) else Frame(image, np.asarray)
        picture.depth, take = tracked_with, self.takes[at]
        return dataclasses.replace(take, result=dataclasses.replace(take.result, picture=picture, depth=depth))

    def close(self) -> None:
        self._file.close()


class Hindsight:
    """Takes frames, and gives them to `release` later, smoothed. Without `pixels` they come back blank."""

    def __init__(self, corrector: Corrector, targets: Sequence[int], pixels: bool, release: Callable[[Take], None]):
        self._corrector, self._pixels, self._release = corrector, pixels, release
        self._smoothers = {key: Smoother() for key in targets}
        self._blocks: list[_Block] = []
        self._fresh = True

    def add(self, take: Take) -> None:
        if take.result.renumbered is not None:  # A bag has looped, so time starts again.
            self.finish()
        estimates = {each.target_id: each for each in take.result.estimates}
        for key, smoother in self._smoothers.items():
            estimate = estimates.get(key)
            if estimate and estimate.status is Status.TRACKING and (key in take.given or self._fresh):
                backward = self._corrector.backward(key, take, self._earlier())
                smoother.add_keyframe(take.time, take.result.picture, estimate, take.given.get(key), backward)
            else:
                smoother.add(take.time, estimate, absent=key in take.given)
        self._fresh = False
        last = self._blocks[-1] if self._blocks else None
        if not last or len(last.takes) >= BLOCK_FRAMES or last.size >= BLOCK_BYTES:
            if len(self._blocks) == 2:
                self._release_block()
            self._blocks.append(_Block())
        self._blocks[-1].add(take, self._pixels)

    def finish(self) -> None:
        while self._blocks:
            self._release_block()
        self._smoothers, self._fresh = {key: Smoother() for key in self._smoothers}, True

    def _earlier(self) -> Iterator[tuple[Picture, float]]:
        places = ((block, at) for block in self._blocks[::-1] for at in reversed(range(len(block.takes))))
        for block, at in _progress(places, "backward", None):
            yield block.load(at).result.picture, block.takes[at].time

    def _release_block(self) -> None:
        block = self._blocks.pop(0)
        try:
            runs = {key: each.release(len(block.takes)) for key, each in self._smoothers.items()}
            for at in _progress(range(len(block.takes)), "smoothing", len(block.takes)):
                take = block.load(at)
                found = {key: run[at](take.result.picture) for key, run in runs.items()}
                estimates = [dataclasses.replace(each, stamp=take.stamp) for each, _ in found.values() if each]
                result = dataclasses.replace(take.result, estimates=estimates, hint="")
                doubts = {key: doubt for key, (_, doubt) in found.items()}
                self._release(dataclasses.replace(take, result=result, doubts=doubts))
        finally:
            block.close()


def _progress(items: Iterable[Any], stage: str, total: int | None) -> tqdm:
    return tqdm(items, stage, total, unit=" frames", disable=None, leave=False)


def _blank(size: tuple[int, int]) -> Frame:
    return Frame(np.broadcast_to(np.uint8(0), (size[1], size[0], 3)), np.asarray)
