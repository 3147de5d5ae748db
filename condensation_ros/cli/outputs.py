"""What `track` and `replay` do with each tracked frame: the files that they write, and their closing summary."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

from ..core import Segmenter, Status
from ..media.track_file import TrackWriter
from ..media.video import VideoWriter
from ..ros.pipeline import Pipeline, Result
from ..ros.settings import Settings, TargetSettings

T = TypeVar("T")


def add_output_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("outputs")
    group.add_argument("--out", metavar="TRACK", help="the track: JSON Lines, or CSV if the name ends in .csv")
    group.add_argument("--render", metavar="VIDEO", help="the annotated video: .mp4, .mov, .mkv or .avi")
    group.add_argument("--plot", metavar="IMAGE", help="pose and confidence over time: .png, .svg or .pdf")
    group.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    return group


def say(text: str) -> None:
    """Print above the progress bar."""
    tqdm.write(text, file=sys.stderr)


class Outputs(contextlib.ExitStack):
    """No file is touched before the first frame has been tracked, and all are whole however the run ends."""

    def __init__(self, args: argparse.Namespace, pipeline: Pipeline, title: str, rate: Callable[[], float]) -> None:
        super().__init__()
        self._args = args
        self._pipeline = pipeline
        self._track: TrackWriter | None = None
        self._video = self.enter_context(VideoWriter(args.render, rate())) if args.render else None
        self._plot = None
        if args.plot:
            from ..media.plot import TrackPlot  # Matplotlib takes half a second to import.

            self._plot = TrackPlot(args.plot, title)
        self._statuses: dict[int, Counter[Status]] = defaultdict(Counter)
        self._frames = 0
        self._signal = 0
        self._began = time.monotonic()

    def watch(self, items: Iterable[T], total: int | None) -> Iterator[T]:
        """Give the items under a progress bar. SIGINT and SIGTERM end them, between two frames."""
        for number in (signal.SIGINT, signal.SIGTERM):
            self.callback(signal.signal, number, signal.signal(number, self._stop))
        for item in self.enter_context(tqdm(items, total=total, unit=" frames", disable=None, leave=False)):
            yield item
            if self._signal:
                return

    def write(self, frame: int, result: Result) -> None:
        if not self._frames:
            self._open()
        self._frames += 1
        if self._track:
            self._track.write(frame, result.estimates)
        if self._video:
            self._video.write(result.annotated())
        if self._plot:
            self._plot.add(result.estimates)
        for estimate in result.estimates:
            self._statuses[estimate.target_id][estimate.status] += 1

    def summarise(self) -> int:
        """Say what happened, and return the exit status."""
        skipped = f"; skipped {self._pipeline.bad} that could not be read" if self._pipeline.bad else ""
        say(f"Tracked {self._frames} frames in {time.monotonic() - self._began:.1f} s{skipped}.")
        for target, counts in self._statuses.items():
            say(f"Target {target}: " + ", ".join(f"{status.name} in {n}" for status, n in counts.most_common()) + ".")
        if self._signal:
            say("Interrupted: the outputs hold the frames up to here.")
            return 128 + self._signal
        if not self._frames:
            say("FAILED: there was no frame to track, so nothing was written.")
        return 0 if self._frames else 1

    def _open(self) -> None:
        if self._pipeline.refusal:
            raise ValueError(self._pipeline.refusal)
        if self._args.out:
            self._track = self.enter_context(TrackWriter(self._args.out))
        if self._plot:
            self.callback(self._plot.close)

    def _stop(self, number: int, _: Any) -> None:
        self._signal = number


def pipeline_for(settings: Settings, targets: list[TargetSettings], segmenter: Segmenter | None) -> Pipeline:
    """Return a pipeline that reports on the terminal. A refusal is left out, as it ends the run as an error."""
    # No detection comes late here, and frames that are freed at once leave their memory warm for the next.
    settings = dataclasses.replace(settings, detections=dataclasses.replace(settings.detections, history=0))
    pipeline: Pipeline = Pipeline(
        settings, targets, lambda text: None if text == pipeline.refusal else say(text), say, segmenter
    )
    return pipeline
