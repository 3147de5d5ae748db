"""While the target is in sight, look over the rest of the image for what is most like it.

What is found then cannot be the target. It tells how much a likeness will be worth later: a red ball on a lawn is
known again from a glimpse, and one dark coat among many is not.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..frame import Frame
from ..measure.alignment import aligned
from ..measure.sighting import Sighting
from ..shape.place import Place
from .scan import ANGLES, TURNS, Tile, covering, prepare, scan

PAUSES = (4, 24)  # Frames between two tiles, at first and at most: most of what there is to meet is met early.
CLEAR = 2.0  # Half-widths of the target within which a find may be a part of it.


class Census:
    def __init__(self, taught: Sighting) -> None:
        self._sighting = taught
        self._tiles: list[Tile] = []
        self._angles = {TURNS // 2}  # Those that the target has had: its like will lie at them too.
        self._pause = self._wait = PAUSES[0]

    def due(self) -> bool:
        """Count a frame, and tell whether it is the one for the next tile."""
        self._wait -= 1
        return self._wait <= 0

    def run(self, frame: Frame, target: Place, rng: np.random.Generator) -> Place | None:
        """Return the likest object in the next tile, at about the target's size, if any is like it at all."""
        self._pause = self._wait = min(self._pause + 1, PAUSES[1])
        sighting = self._sighting
        if not self._tiles:
            zoom = target.state[3] - sighting.place.state[3]
            self._tiles = covering(sighting, zoom, [], frame.size, target.state[:2])
        self._angles.add(round((target.state[2] - sighting.place.state[2]) * TURNS / math.tau + TURNS / 2) % TURNS)
        tile = replace(self._tiles.pop(0), poses=[ANGLES[each] for each in sorted(self._angles)])
        for pose in tile.unprepared():
            prepare(sighting, pose)
        peak = next((state for _, state in scan(tile, frame) if target.distances(state) > CLEAR), None)
        if peak is None:
            return None
        place, _ = aligned(sighting, Place(sighting.place.shape, peak), frame, rng)
        return place if target.distances(place.state) > CLEAR else None
