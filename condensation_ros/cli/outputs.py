"""What `track` and `replay` do with each tracked frame: the files that they write, and their closing summary."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import Any, TypeVar

from tqdm import tqdm

from ..core import Segmenter, Status
from ..media.camera_file import read_camera_info
from ..media.track_file import TrackWriter
from ..media.track_rows import Details
from ..media.video import VideoWriter
from ..ros.calibration import NO_CAMERA_INFO, Lens
from ..ros.locating import Location
from ..ros.pipeline import Pipeline, Result
from ..ros.settings import NODE_NAME, Settings, TargetSettings

T = TypeVar("T")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("outputs")
    group.add_argument("--out", metavar="TRACK", help="the track: JSON Lines, or CSV if the name ends in .csv")
    group.add_argument("--render", metavar="VIDEO", help="the annotated video: .mp4, .mov, .mkv or .avi")
    group.add_argument("--plot", metavar="IMAGE", help="place, range and bearing over time: .png, .svg or .pdf")
    group.add_argument("--mcap", metavar="FILE", help="the node's topics as .mcap, for Foxglove and `ros2 bag play`")
    group.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def output_files(args: argparse.Namespace) -> list[str | None]:
    return [args.out, args.render, args.plot, args.mcap]


def calibration_of(args: argparse.Namespace, topic: str = "") -> Lens | None:
    return Lens(read_camera_info(args.calibration), topic) if args.calibration else None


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
        self._bag = None
        if args.mcap:
            from ..ros.bag_writer import BagWriter  # It needs rosbags, and says so.

            self._bag = self.enter_context(BagWriter(args.mcap, args.node or NODE_NAME, pipeline.settings))
        self._poseless: dict[int, str] = {}  # why, for each target with a size that has had no pose yet
        self._statuses: dict[int, Counter[Status]] = defaultdict(Counter)
        self._frames = 0
        self._signal = 0
        self._began = monotonic()

    def watch(self, items: Iterable[T], total: int | None) -> Iterator[T]:
        """Give the items under a progress bar. SIGINT and SIGTERM end them, between two frames."""
        for number in (signal.SIGINT, signal.SIGTERM):
            self.callback(signal.signal, number, signal.signal(number, self._stop))
        for item in self.enter_context(tqdm(items, total=total, unit=" frames", disable=None, leave=False)):
            yield item
            if self._signal:
                return

    def write(self, frame: int, result: Result, time: int, header: Any = None) -> None:
        """`time` is when the frame was recorded, in ns."""
        if not self._frames:
            self._open()
        self._frames += 1
        locations = self._pipeline.locate(result)
        details = [self._details(result, each) for each in locations]
        if self._track:
            self._track.write(frame, result.estimates, details)
        if self._video:
            self._video.write(result.annotated())
        if self._plot:
            self._plot.add(result.estimates, details)
        if self._bag:
            self._bag.write(header, time, result, locations)
        for estimate in result.estimates:
            self._statuses[estimate.target_id][estimate.status] += 1

    def summarise(self) -> int:
        """Say what happened, and return the exit status."""
        skipped = f"; skipped {self._pipeline.bad} that could not be read" if self._pipeline.bad else ""
        say(f"Tracked {self._frames} frames in {monotonic() - self._began:.1f} s{skipped}.")
        for target, counts in self._statuses.items():
            say(f"Target {target}: " + ", ".join(f"{status.name} in {n}" for status, n in counts.most_common()) + ".")
            if reason := self._poseless.get(target):
                known = "a size" if self._pipeline.roster.has_size(target) else "depth"
                say(f"Warning: target {target} has {known} but no pose in any frame, as {reason}.")
        if self._signal:
            say("Interrupted: the outputs hold the frames up to here.")
            return 128 + self._signal
        if not self._frames:
            say("FAILED: there was no frame to track, so nothing was written.")
        return 0 if self._frames else 1

    def _details(self, result: Result, location: Location) -> Details:
        key = location.target_id
        if location.pose:
            self._poseless[key] = ""
        elif self._poseless.get(key) != "" and (self._pipeline.roster.has_size(key) or self._pipeline.depth.offered):
            reason = location.problem.replace(NO_CAMERA_INFO, "the camera is unknown: give --calibration")
            if location.bearing is not None or key not in self._poseless:  # Being unseen is the lesser reason.
                self._poseless[key] = reason
        label, size = result.labels.get(key, ""), result.picture.size
        return Details(label, key == result.selected, False, size, location.bearing, location.pose)

    def _open(self) -> None:
        if self._pipeline.refusal:
            raise ValueError(self._pipeline.refusal)
        if self._pipeline.depth.problem:
            raise ValueError(self._pipeline.depth.problem)
        if self._args.calibration:
            try:
                self._pipeline.camera()
            except ValueError as error:
                raise ValueError(f"{self._args.calibration}: {error}") from None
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
