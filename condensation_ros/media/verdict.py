"""Whether a track's figures keep to their bounds, and in which frames they do not."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .scoring import FAULTS, IN_SPACE, Figures, Score, Truth
from .track_file import Record

_MEANINGS = {
    "missing": "the track lacks this target, or its id has changed",
    "extra": "the reference lacks this target, or its id has changed",
    "missing_pose": "the reference has a pose, and the track has none",
    "changed_id": "it is on the object that has another id in the reference",
    "changed_label": "its label is not the reference's",
    "changed_selection": "another target is selected than in the reference",
}


@dataclass(frozen=True)
class Failure:
    target: int
    figure: str
    text: str
    frames: dict[str, int] = field(default_factory=dict)  # the "first" and the "worst"

    def __str__(self) -> str:
        where = ", ".join(f"{word} in frame {frame}" for word, frame in self.frames.items())
        return f"target {self.target}: {self.text}" + (f"; {where}" if where else "")


class Verdict:
    """Scores targets frame by frame. FAULTS are held to 0, unless `highs` allows more."""

    def __init__(self, targets: Iterable[int], lows: Figures, highs: Figures) -> None:
        self._lows, self._highs = lows, dict.fromkeys(FAULTS, 0.0) | highs
        self._scores: dict[int, Score] = defaultdict(Score, {target: Score() for target in targets})
        self._frames: dict[tuple[int, str], dict[str, int]] = {}
        self._excesses: dict[tuple[int, str], tuple[float, float]] = {}

    def add(self, frame: int, target: int, record: Record | None, truth: Truth | None) -> None:
        figures = self._scores[target].add(record, truth)
        for name in figures.keys() & (self._lows | self._highs).keys() - {"frames"}:
            value, key = figures[name], (target, name)
            beyond = max(self._lows.get(name, -math.inf) - value, value - self._highs.get(name, math.inf))
            # Of frames that miss alike, the worst is the one whose outline is furthest off.
            excess = (value if name in FAULTS else beyond, figures.get("error_px", 0.0))
            if excess[0] > 0 and excess > self._excesses.get(key, (0, 0)):
                self._excesses[key] = excess
                self._frames.setdefault(key, {"first": frame})["worst"] = frame

    def figures(self) -> dict[int, Figures]:
        return {target: self._scores[target].figures() for target in sorted(self._scores)}

    def failures(self) -> list[Failure]:
        results = self.figures()
        # One target with a pose is enough: the others may have no size.
        optional = {*FAULTS, *(name for name in IN_SPACE if any(name in each for each in results.values()))}
        return [
            Failure(target, name, text, self._frames.get((target, name), {}))
            for target, figures in results.items()
            for name, text in self._missed(figures, optional)
        ]

    def _missed(self, figures: Figures, optional: set[str]) -> Iterator[tuple[str, str]]:
        if not figures["frames"] and not figures.get("extra"):
            yield "missing", "no frame was scored; the track lacks this target, or has no frame that has truth"
            return
        for name in self._lows | self._highs:
            meaning = f" ({_MEANINGS[name]})" if name in _MEANINGS else ""
            if name not in figures:
                if figures["frames"] and name not in optional:
                    yield name, f"{name} cannot be measured on these frames" + ": it needs poses" * (name in IN_SPACE)
            elif figures[name] < self._lows.get(name, -math.inf):
                yield name, f"{name} is {figures[name]:.6g}, under {self._lows[name]:g}"
            elif figures[name] > self._highs.get(name, math.inf):
                yield name, f"{name} is {figures[name]:.6g}, over {self._highs[name]:g}{meaning}"
