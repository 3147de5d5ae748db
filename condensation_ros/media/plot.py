"""A plot of each target's pose and confidence over time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core import Estimate, Status
from .files import FilePath

SUFFIXES = (".png", ".svg", ".pdf")
MAX_POINTS = 4000  # for each target: several to a pixel of the plot's width
_PANELS = ("x (px)", "y (px)", "theta (degrees)", "scale", "confidence")
_SHADES = {Status.COASTING: "#ffd970", Status.LOST: "#ffb3b3"}


class _Series:
    """Rows of (stamp, status, x, y, theta, scale, confidence), thinned as they come so that memory stays flat."""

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

    def add(self, estimates: Iterable[Estimate]) -> None:
        for each in estimates:
            self._series[each.target_id].add((each.stamp, each.status, *each.pose.tolist(), each.confidence))

    def figure(self) -> Figure:
        figure = Figure(figsize=(10, 8), constrained_layout=True)
        panels = figure.subplots(len(_PANELS), sharex=True)
        origin = min((series.rows[0][0] for series in self._series.values()), default=0.0)
        for target, series in self._series.items():
            rows = np.array(series.rows)
            time, status, values = rows[:, 0] - origin, rows[:, 1], rows[:, 2:]
            values[:, 2] = np.degrees(values[:, 2])
            values[status == Status.LOST, :4] = np.nan
            for panel, column in zip(panels, values.T):
                panel.plot(time, column, linewidth=1.2, label=f"target {target}")
            for shaded, colour in _SHADES.items():
                # A frame's status holds until the next frame.
                panels[-1].fill_between(time, 1.0 * (status == shaded), step="post", color=colour, alpha=0.7, lw=0)
        for panel, label in zip(panels, _PANELS):
            panel.set_ylabel(label)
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
