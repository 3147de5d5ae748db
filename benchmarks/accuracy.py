"""Score the tracker and OpenCV's box trackers on folders of labelled clips, and print Markdown tables.

A clip is a folder with a video.* file or a frames/ folder, and with a masks/ folder or a boxes.txt. Its clip.json may
give a `rate`, and the `source` folder and `first` frame of a video that clips share. Each tracker is given the first
frame's truth alone, and is scored by the code of `condensation evaluate`. The peers need opencv-contrib-python.
The tracker `features` needs the pip extra `learned`, and starts from the segmenter's outline of a box.

  python -m benchmarks.accuracy clips/rigid clips/boxes --results scores.json
  python -m benchmarks.accuracy clips/rigid clips/boxes --results scores.json --trackers default
"""

from __future__ import annotations

import argparse
import functools
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from condensation_ros import core
from condensation_ros.core import Status
from condensation_ros.core.parameters import updated
from condensation_ros.core.shape.geometry import centroid
from condensation_ros.learned import Features, Sam2, load_features, load_segmenter
from condensation_ros.media.files import write_atomically
from condensation_ros.media.masks import read_mask_outline
from condensation_ros.media.numbers import read_rows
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
OURS = {"default": "tracker.yaml", "features": "tracker.yaml", "classic": "classic.yaml"}
PEERS = {
    "CSRT": lambda: cv2.TrackerCSRT_create(),
    "KCF": lambda: cv2.TrackerKCF_create(),
    "MOSSE": lambda: cv2.legacy.TrackerMOSSE_create(),
}
COLUMNS = ("within_5px", "error_px", "held", "overlap", "wrong_lock", "false_lock", "covered")
LABEL_NOISE = 0.5  # Pixels, in the centroid of a mask.
CHI_SQUARED_95 = 5.99  # In two dimensions.


class Seen(NamedTuple):
    outline: np.ndarray
    status: Status
    confidence: float
    covariance: np.ndarray | None = None  # (2, 2) of the position


Step = Callable[[np.ndarray, float], Seen]  # from an image and its stamp
Scores = dict[str, dict[str, Figures]]  # by tracker, then by clip


@functools.cache
def models() -> tuple[Features, Sam2]:
    return load_features(), load_segmenter()


def start_peer(name: str, image: np.ndarray, outline: np.ndarray) -> Step:
    """Start a box tracker that carries the first outline, stretched to fit its box."""
    box = cv2.boundingRect(outline.astype(np.float32))
    unit = (outline - box[:2]) / box[2:]
    tracker = PEERS[name]()
    tracker.init(image, box)

    def step(image: np.ndarray, _: float) -> Seen:
        nonlocal box
        found, moved = tracker.update(image)
        box = moved if found else box
        return Seen(unit * box[2:] + box[:2], Status.TRACKING if found else Status.LOST, float(found))

    return step


def start_ours(name: str, image: np.ndarray, outline: np.ndarray, changes: Mapping[str, Any]) -> Step:
    config = updated(load_settings(CONFIG / OURS[name]), changes)
    tracker = core.Tracker(config, models()[0] if name == "features" else None)
    tracker.add(image, outline)

    def step(image: np.ndarray, stamp: float) -> Seen:
        (estimate,) = tracker.update(image, stamp)
        return Seen(estimate.outline, estimate.status, estimate.confidence, estimate.covariance[:2, :2])

    return step


class Clip:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.boxed = not (folder / "masks").is_dir()
        self.about = json.loads(file.read_text()) if (file := folder / "clip.json").exists() else {}
        self.rate = self.about.get("rate", 30)

    @property
    def length(self) -> int:
        """Frames up to the last one that is labelled."""
        return len(self._boxes()) if self.boxed else max(mask_files(self.folder / "masks")) + 1

    def video(self) -> Iterator[tuple[np.ndarray, float]]:
        source, first = self.folder / self.about.get("source", "."), self.about.get("first", 0)
        frames = itertools.islice(read_video(next(source.glob("video.*"), source / "frames")), first, None)
        return ((image, index / self.rate) for index, (image, _) in enumerate(frames))

    def truths(self) -> Iterator[tuple[int, Truth]]:
        return read_box_truths(self.folder / "boxes.txt") if self.boxed else read_mask_truths(self.folder / "masks")

    def absences(self) -> list[int]:
        """Return the frames in which the target is known to be hidden or gone."""
        return np.flatnonzero(np.isnan(self._boxes()[:, 0])).tolist() if self.boxed else []

    def first_outline(self, image: np.ndarray, tracker: str = "default") -> np.ndarray:
        """A peer gets a box as it is, and our trackers get its object's outline."""
        frame, truth = next(self.truths())
        if frame:
            raise ValueError(f"{self.folder} has no truth for its first frame")
        if not self.boxed:
            return read_mask_outline(mask_files(self.folder / "masks")[0])
        if tracker in PEERS:
            return truth.outline
        box = cv2.boundingRect(truth.outline.astype(np.float32))
        return core.outline_from_box(image, box, segmenter=models()[1] if tracker == "features" else None)

    def follow(self, name: str, stride: int, seed: int, changes: Mapping[str, Any] | None = None) -> dict[int, Seen]:
        """Track from the first frame's truth. `changes` are to the settings of one of our trackers."""
        frames = itertools.islice(enumerate(self.video()), 0, self.length, stride)
        first = next(frames)[1][0]
        outline = self.first_outline(first, name)
        if name in OURS:
            step = start_ours(name, first, outline, {"seed": seed, **(changes or {})})
        else:
            step = start_peer(name, first, outline)
        return {frame: step(image, stamp) for frame, (image, stamp) in frames}

    def paired(self, track: Mapping[int, Seen]) -> Iterator[tuple[Record, Truth]]:
        """Give each frame that has a truth, with that."""
        for frame, truth in self.truths():
            if seen := track.get(frame):
                yield Record(frame, frame / self.rate, 0, seen.status, seen.confidence, seen.outline), truth

    def judge(self, track: Mapping[int, Seen]) -> Figures:
        pairs = list(self.paired(track))
        tracking = {frame for frame, seen in track.items() if seen.status is Status.TRACKING}
        shares = {"false_lock": [frame in tracking for frame in self.absences() if frame in track]}
        if self.boxed:
            shares["held"] = [record.frame in tracking and is_on(record, truth) for record, truth in pairs]
        else:
            claims = [(track[record.frame], truth) for record, truth in pairs if record.frame in tracking]
            shares["covered"] = [covers(seen, truth) for seen, truth in claims if seen.covariance is not None]
        return score(pairs) | {name: float(np.mean(each)) for name, each in shares.items() if each}

    def score(self, name: str, stride: int, seed: int, changes: Mapping[str, Any] | None = None) -> Figures:
        return self.judge(self.follow(name, stride, seed, changes))

    def _boxes(self) -> np.ndarray:
        return read_rows(self.folder / "boxes.txt", ("x", "y", "w", "h"))


def covers(seen: Seen, truth: Truth) -> bool:
    """Tell whether the 95% region of the position holds the true centroid."""
    miss = centroid(seen.outline) - centroid(truth.outline)
    return miss @ np.linalg.solve(seen.covariance + LABEL_NOISE**2 * np.eye(2), miss) < CHI_SQUARED_95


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
            rows.append([suite, tracker, *(f"{mean[name]:.3f}" if name in mean else "" for name in COLUMNS)])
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
    parser.add_argument("--trackers", nargs="*", choices=[*OURS, *PEERS], default=["default", "classic", *PEERS])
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
