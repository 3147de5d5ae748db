"""A plot of each target's placement, range, bearing and confidence over time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core import Estimate, Status
from .files import FilePath
from .track_rows import Details

SUFFIXES = (".png", ".svg", ".pdf")
MAX_POINTS = 4000  # for each target: several to a pixel of the plot's width
_IN_IMAGE = ("x (px)", "y (px)", "theta (degrees)", "scale")
_IN_SPACE = ("range (m)", "bearing right\n(degrees)", "bearing up\n(degrees)")  # Each is drawn only if it is known.
_PANELS = (*_IN_IMAGE, *_IN_SPACE, "confidence")
_SHADES = {Status.COASTING: "#ffd970", Status.LOST: "#ffb3b3"}


class _Series:
    """Rows of a stamp, a status and a value for each panel, thinned as they come so that memory stays flat."""

    def __init__(self) -> None:
        self.rows: list[tuple[float, ...]] = []
        self._span = 1  # frames that each row stands for
        self._count = 0

    def add(self, row: tuple[float, ...]) -> None:
        if self._count == MAX_POINTS * self._span:
            self.rows = [_worse(*pair) for pair in zip(self.rows[::2], self.rows[1::2])]
            self._span *= 2
        self.rows.append(_worse(self.rows.pop(), row) if self._count % self._span else row)
        self._count += 1


def _worse(*rows: tuple[float, ...]) -> tuple[float, ...]:
    """Thinning must not hide a moment's loss."""
    return min(rows, key=lambda row: (row[1] == Status.TRACKING, row[-1]))


class TrackPlot:
    """Collects estimates, and draws them on closing."""

    def __init__(self, path: FilePath, title: str) -> None:
        self._path = Path(path)
        self._title = title
        self._series: dict[int, _Series] = defaultdict(_Series)
        if self._path.suffix.lower() not in SUFFIXES:
            raise ValueError(f"{path}: a plot's name must end in one of {', '.join(SUFFIXES)}")

    def add(self, estimates: Sequence[Estimate], details: Sequence[Details] = ()) -> None:
        for each, known in zip(estimates, details or [Details()] * len(estimates)):
            values = (*each.pose.tolist(), known.range, *known.angles, each.confidence)
            self._series[each.target_id].add((each.stamp, each.status, *values))

    def figure(self) -> Figure:
        every = np.reshape([row[2:] for each in self._series.values() for row in each.rows], (-1, len(_PANELS)))
        shown = [at for at, name in enumerate(_PANELS) if name not in _IN_SPACE or np.isfinite(every[:, at]).any()]
        figure = Figure(figsize=(10, 1.6 * len(shown)), constrained_layout=True)
        panels = figure.subplots(len(shown), sharex=True)
        origin = min((series.rows[0][0] for series in self._series.values()), default=0.0)
        for target, series in self._series.items():
            rows = np.array(series.rows)
            time, status, values = rows[:, 0] - origin, rows[:, 1], rows[:, 2:]
            values[:, 2] = np.degrees(values[:, 2])
            values[status == Status.LOST, :4] = np.nan
            for panel, column in zip(panels, values.T[shown]):
                panel.plot(time, column, linewidth=1.2, label=f"target {target}")
            for shaded, colour in _SHADES.items():
                # A frame's status holds until the next frame.
                panels[-1].fill_between(time, 1.0 * (status == shaded), step="post", color=colour, alpha=0.7, lw=0)
        for panel, at in zip(panels, shown):
            panel.set_ylabel(_PANELS[at])
            panel.grid(alpha=0.3)
        panels[-1].set(xlabel="seconds from the first frame", ylim=(-0.03, 1.03))
        panels[0].set_title(self._title.replace("$", r"\$"), loc="left")
        shades = [Patch(color=colour, label=status.name) for status, colour in _SHADES.items()]
        panels[0].legend(handles=[*panels[0].lines[:10], *shades], loc="upper left", bbox_to_anchor=(1, 1))
        return figure

    def close(self) -> None:
        # Without a date and random names, the same track gives the same bytes.
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(self._path.suffix.lower())
        with matplotlib.rc_context({"svg.hashsalt": "track"}):
            self.figure().savefig(self._path, dpi=110, metadata=undated)
