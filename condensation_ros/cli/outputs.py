"""What `track` and `replay` do with each tracked frame: the files that they write, and their closing summary."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from tqdm import tqdm

from ..core import Segmenter, Status
from ..media.camera_file import read_camera_info
from ..media.doubts import Doubts
from ..media.files import FilePath, check_outputs
from ..media.keyframes import Keyframe, read_keyframes
from ..media.mask_folder import MaskWriter
from ..media.track_file import TrackWriter
from ..media.track_rows import Details
from ..media.video import VideoWriter
from ..ros.calibration import NO_CAMERA_INFO, Lens
from ..ros.locating import Location
from ..ros.pipeline import Pipeline
from ..ros.result import Result
from ..ros.settings import NODE_NAME, Settings, TargetSettings
from .correcting import Corrector, Take
from .hindsight import Hindsight

T = TypeVar("T")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("outputs")
    group.add_argument("--out", metavar="TRACK", help="the track: JSON Lines, or CSV if the name ends in .csv")
    group.add_argument("--render", metavar="VIDEO", help="the annotated video: .mp4, .mov, .mkv or .avi")
    group.add_argument("--plot", metavar="IMAGE", help="place, range and bearing over time: .png, .svg or .pdf")
    group.add_argument("--mcap", metavar="FILE", help="the node's topics as .mcap, for Foxglove and `ros2 bag play`")
    group.add_argument(
        "--masks-out", metavar="FOLDER", help="a mask for each frame, for `evaluate --masks` and `learn`"
    )
    group.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def check_files(args: argparse.Namespace, inputs: Iterable[FilePath | None]) -> list[Keyframe]:
    """Refuse outputs that would destroy something, and return the keyframes."""
    keyframes = [each for path in args.keyframes for each in read_keyframes(path, args.numbered_from)]
    if args.keyframes and not keyframes:
        raise ValueError(f"{args.keyframes[0]} holds no keyframes")
    inputs = [*inputs, args.params, args.calibration, *args.keyframes, *(each.mask or None for each in keyframes)]
    masks = Path(args.masks_out) if args.masks_out else None
    if masks and masks.exists() and not masks.is_dir():
        raise ValueError(f"--masks-out takes a folder, and {masks} is a file")
    in_use = masks and (not masks.exists() or any(masks.iterdir()))  # An empty folder is free to take.
    check_outputs([args.out, args.render, args.plot, args.mcap, masks if in_use else None], inputs, args.overwrite)
    return keyframes


def calibration_of(args: argparse.Namespace, topic: str = "") -> Lens | None:
    return Lens(read_camera_info(args.calibration), topic) if args.calibration else None


def say(text: str) -> None:
    """Print above the progress bar."""
    tqdm.write(text, file=sys.stderr)


class Outputs(contextlib.ExitStack):
    """No file is touched before the first frame has been tracked, and all are whole however the run ends."""

    def __init__(
        self, args: argparse.Namespace, pipeline: Pipeline, corrector: Corrector, title: str, rate: Callable[[], float]
    ) -> None:
        super().__init__()
        self._args = args
        self._pipeline = pipeline
        self._corrector = corrector
        self._hindsight: Hindsight | None = None
        self._doubts = Doubts()
        self._masks: MaskWriter | None = None
        self._track: TrackWriter | None = None
        self._video = self.enter_context(VideoWriter(args.render, rate())) if args.render else None
        self._plot = None
        if args.plot:
            from ..media.plot import TrackPlot  # Matplotlib takes half a second to import.

            self._plot = TrackPlot(args.plot, title)
        self._bag = None
        if args.mcap:
            from ..ros.bags.writer import BagWriter  # It needs rosbags, and says so.

            self._bag = self.enter_context(BagWriter(args.mcap, args.node or NODE_NAME, pipeline.settings))
        self._poseless: dict[int, str] = {}  # why, for each target with a size that has had no pose yet
        self._statuses: dict[int, Counter[Status]] = defaultdict(Counter)
        self._frames = 0
        self._signal = 0
        self._began = monotonic()

    def __exit__(self, *error: Any) -> None:
        try:
            if self._hindsight:
                self._hindsight.finish()
        finally:
            super().__exit__(*error)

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
        take = self._corrector.apply(frame, result, time, header)
        if not self._frames:
            self._open()
        self._frames += 1
        (self._hindsight.add if self._hindsight else self._record)(take)

    def _record(self, take: Take) -> None:
        frame, result = take.frame, take.result
        locations = self._pipeline.locate(result)
        details = [self._details(take, each) for each in locations]
        if self._masks:
            self._masks.write(frame, result.estimates, result.picture.size)
        if self._track:
            self._track.write(frame, result.estimates, details)
        if self._video:
            self._video.write(result.annotated())
        if self._plot:
            self._plot.add(result.estimates, details)
        if self._bag:
            self._bag.write(take.header, take.logged, result, locations)
        for estimate in result.estimates:
            self._statuses[estimate.target_id][estimate.status] += 1
            key = estimate.target_id
            self._doubts.add(frame, key, take.doubts.get(key, 0.0), key in take.given)

    def summarise(self, damage: str = "") -> int:
        """Say what happened, and return the exit status. `damage` says what the footage lacked."""
        skipped = f"; skipped {self._pipeline.bad} that could not be read" if self._pipeline.bad else ""
        say(f"Tracked {self._frames} frames in {monotonic() - self._began:.1f} s{skipped}.")
        for target, counts in self._statuses.items():
            say(f"Target {target}: " + ", ".join(f"{status.name} in {n}" for status, n in counts.most_common()) + ".")
            if reason := self._poseless.get(target):
                known = "a size" if self._pipeline.roster.has_size(target) else "depth"
                say(f"Warning: target {target} has {known} but no pose in any frame, as {reason}.")
        if self._args.smooth or self._args.keyframes:
            self._advise()
        if damage:
            say(f"FAILED: {damage}. The outputs hold what could be read.")
        if self._signal:
            say("Interrupted: the outputs hold the frames up to here.")
            return 128 + self._signal
        if not self._frames:
            say("FAILED: there was no frame to track, so nothing was written.")
        return 0 if self._frames and not damage else 1

    def _advise(self) -> None:
        if unused := sorted({each.frame for each in self._corrector.unused.values()}):
            listed = ", ".join(map(str, unused[:10])) + ", ..." * (len(unused) > 10)
            say(f"Warning: keyframes were not used, as their frames were not tracked: {listed}.")
        stretches = self._doubts.gravest()
        say("Least sure of these frames, which are the next to correct:" if stretches else "No frame is in doubt.")
        for each in stretches:
            say(f"  frame {each.middle} of target {each.target}, for frames {each.first} to {each.last}")

    def _details(self, take: Take, location: Location) -> Details:
        key, result = location.target_id, take.result
        if location.pose:
            self._poseless[key] = ""
        elif self._poseless.get(key) != "" and (self._pipeline.roster.has_size(key) or self._pipeline.depth.offered):
            reason = location.problem.replace(NO_CAMERA_INFO, "the camera is unknown: give --calibration")
            if location.bearing is not None or key not in self._poseless:  # Being unseen is the lesser reason.
                self._poseless[key] = reason
        label, size = result.labels.get(key, ""), result.picture.size
        return Details(label, key == result.selected, key in take.given, size, location.bearing, location.pose)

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
        targets = self._corrector.targets()
        if self._args.masks_out:
            self._masks = MaskWriter(self._args.masks_out, targets)
        if self._args.smooth:
            pixels = bool(self._args.keyframes or self._video or self._bag)
            self._hindsight = Hindsight(self._corrector, targets, pixels, self._record)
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
