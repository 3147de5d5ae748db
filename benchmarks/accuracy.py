"""Score the tracker and OpenCV's box trackers on folders of labelled clips, and print Markdown tables.

A clip is a folder with a video.* file or a frames/ folder, and with a masks/ folder or a boxes.txt. Its clip.json may
give a `rate`, and the `source` folder and `first` frame of a video that clips share. Each tracker is given the first
frame's truth alone, and is scored by the code of `condensation evaluate`. The peers need opencv-contrib-python.

  python -m benchmarks.accuracy clips/rigid clips/boxes --results scores.json
  python -m benchmarks.accuracy clips/rigid clips/boxes --results scores.json --trackers default
"""

from __future__ import annotations

import argparse
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from condensation_ros import core
from condensation_ros.core import Status
from condensation_ros.core.parameters import updated
from condensation_ros.media.files import write_atomically
from condensation_ros.media.masks import read_mask_outline
from condensation_ros.media.scoring import (
    WRONG_OVERLAP,
    Figures,
    Truth,
    mask_files,
    read_box_truths,
    read_mask_truths,
    score,
)
from condensation_ros.media.track_file import Record
from condensation_ros.media.video import read_video
from condensation_ros.ros.settings import load_settings

CONFIG = Path(__file__).parents[1] / "config"
OURS = {"default": "tracker.yaml", "classic": "classic.yaml"}
PEERS = {
    "CSRT": lambda: cv2.TrackerCSRT_create(),
    "KCF": lambda: cv2.TrackerKCF_create(),
    "MOSSE": lambda: cv2.legacy.TrackerMOSSE_create(),
}
COLUMNS = ("within_5px", "error_px", "held", "overlap", "wrong_lock")

Step = Callable[[np.ndarray, float], tuple[np.ndarray, Status, float]]  # An image gives outline, status, confidence.
Scores = dict[str, dict[str, Figures]]  # by tracker, then by clip


def start_peer(name: str, image: np.ndarray, outline: np.ndarray) -> Step:
    """Start a box tracker that carries the first outline, stretched to fit its box."""
    box = cv2.boundingRect(outline.astype(np.float32))
    unit = (outline - box[:2]) / box[2:]
    tracker = PEERS[name]()
    tracker.init(image, box)

    def step(image: np.ndarray, _: float) -> tuple[np.ndarray, Status, float]:
        nonlocal box
        found, moved = tracker.update(image)
        box = moved if found else box
        return unit * box[2:] + box[:2], Status.TRACKING if found else Status.LOST, float(found)

    return step


def start_ours(config: core.Config, image: np.ndarray, outline: np.ndarray) -> Step:
    tracker = core.Tracker(config)
    tracker.add(image, outline)

    def step(image: np.ndarray, stamp: float) -> tuple[np.ndarray, Status, float]:
        (estimate,) = tracker.update(image, stamp)
        return estimate.outline, estimate.status, estimate.confidence

    return step


class Clip:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.boxed = not (folder / "masks").is_dir()
        self.about = json.loads(file.read_text()) if (file := folder / "clip.json").exists() else {}

    def video(self) -> Iterator[tuple[np.ndarray, float]]:
        source = self.folder / self.about.get("source", ".")
        frames = itertools.islice(
            read_video(next(source.glob("video.*"), source / "frames")), self.about.get("first", 0), None
        )
        return ((image, index / self.about.get("rate", 30)) for index, (image, _) in enumerate(frames))

    def truths(self) -> Iterator[tuple[int, Truth]]:
        return read_box_truths(self.folder / "boxes.txt") if self.boxed else read_mask_truths(self.folder / "masks")

    def first_outline(self, image: np.ndarray, snapped: bool = True) -> np.ndarray:
        """A box is turned into its object's outline if `snapped`, and otherwise into its own four corners."""
        frame, truth = next(self.truths())
        if frame:
            raise ValueError(f"{self.folder} has no truth for its first frame")
        if not self.boxed:
            return read_mask_outline(mask_files(self.folder / "masks")[0])
        x, y, width, height = truth.box
        corners = np.array([[x, y], [x + width - 1, y], [x + width - 1, y + height - 1], [x, y + height - 1]])
        return core.outline_from_box(image, cv2.boundingRect(corners.astype(np.float32))) if snapped else corners

    def run(
        self, name: str, stride: int, seed: int, changes: Mapping[str, Any] | None = None
    ) -> list[tuple[Record, Truth]]:
        """Return each frame that has a truth, with that. `changes` are to the settings of one of our trackers."""
        truths = dict(self.truths())
        frames = itertools.islice(enumerate(self.video()), 0, max(truths) + 1, stride)
        first = next(frames)[1][0]
        outline = self.first_outline(first, snapped=name in OURS)
        if name in OURS:
            config = updated(load_settings(CONFIG / OURS[name]), {"seed": seed, **(changes or {})})
            step = start_ours(config, first, outline)
        else:
            step = start_peer(name, first, outline)
        records = {}
        for frame, (image, stamp) in frames:
            outline, status, confidence = step(image, stamp)
            records[frame] = Record(frame, stamp, 0, status, confidence, outline)
        return [(records[frame], truth) for frame, truth in truths.items() if frame in records]

    def score(self, name: str, stride: int, seed: int, changes: Mapping[str, Any] | None = None) -> Figures:
        pairs = self.run(name, stride, seed, changes)
        if not self.boxed:
            return score(pairs)
        held = [record.status is Status.TRACKING and is_on(record, truth) for record, truth in pairs]
        return {**score(pairs), "held": float(np.mean(held))}


def is_on(record: Record, truth: Truth) -> bool:
    return truth.compare(record)["overlap"] >= WRONG_OVERLAP


def find_clips(folder: Path) -> list[Clip]:
    found = sorted({path.parent for name in ("masks", "boxes.txt") for path in folder.rglob(name)})
    if not found:
        raise ValueError(f"{folder} holds no clip with masks/ or boxes.txt")
    return [Clip(path) for path in found]


def mean_of(rows: Iterable[Figures]) -> Figures:
    rows = list(rows)
    names = [name for name in COLUMNS if any(name in row for row in rows)]
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def summary_table(suites: dict[str, Scores]) -> str:
    rows = []
    for suite, scores in suites.items():
        for tracker in filter(scores.__contains__, [*OURS, *PEERS]):
            mean = mean_of(scores[tracker].values())
            rows.append([suite, tracker, *(f"{mean[name]:.2f}" if name in mean else "" for name in COLUMNS)])
    return markdown(["Clips", "Tracker", *(f"`{name}`" for name in COLUMNS)], rows)


def losses_table(suites: dict[str, Scores], margin: float = 0.02) -> str:
    """List each clip on which another tracker beats the default by over `margin`, in the figure where it does most."""
    rows = []
    for suite, scores in suites.items():
        for clip, ours in scores.get("default", {}).items():
            figures = [name for name in ("within_5px", "held", "overlap") if name in ours]
            leads = [
                (clips[clip][name] - ours[name], name, tracker)
                for tracker, clips in scores.items()
                if clip in clips
                for name in figures
            ]
            lead, name, tracker = max(leads, default=(0, "", ""))
            if lead > margin:
                rows.append([suite, clip, f"`{name}`", f"{ours[name]:.2f}", f"{tracker}, {ours[name] + lead:.2f}"])
    return markdown(["Clips", "Clip", "Figure", "default", "Best other"], rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds clips, or is one, and gets its own rows")
    parser.add_argument("--trackers", nargs="*", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--stride", type=int, default=1, help="use every Nth frame, as a slower camera would")
    parser.add_argument("--seeds", type=int, default=1, help="average our trackers over this many seeds")
    parser.add_argument("--results", type=Path, help="a JSON file that keeps each clip's figures from run to run")
    args = parser.parse_args(arguments)
    cv2.setNumThreads(1)
    suites: dict[str, Scores] = json.loads(args.results.read_text()) if args.results and args.results.exists() else {}
    for folder in args.folders:
        suite = folder.resolve().name + (f", stride {args.stride}" if args.stride > 1 else "")
        for tracker in args.trackers:
            seeds = range(args.seeds if tracker in OURS else 1)
            suites.setdefault(suite, {})[tracker] = {
                clip.folder.relative_to(folder).as_posix(): mean_of(clip.score(tracker, args.stride, s) for s in seeds)
                for clip in tqdm(find_clips(folder), f"{suite}: {tracker}", disable=None, leave=False)
            }
            if args.results:
                write_atomically(args.results, json.dumps(suites, indent=1).encode())
    suites = dict(sorted(suites.items()))
    print(summary_table(suites), losses_table(suites), sep="\n")


if __name__ == "__main__":
    try:
        main()
    except ValueError as error:
        raise SystemExit(f"error: {error}") from None
