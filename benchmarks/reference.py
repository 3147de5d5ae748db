"""Measure what keyframes and --smooth gain over the live track, and what they cost, by running `condensation track`.

Clips are laid out as for benchmarks.accuracy. A clip.json may give a `rate`, and the `source` folder and `first` frame
of a video that clips share. A clip with masks gets keyframes on its first, middle and last frames, and one with boxes
gets one every five seconds. Frames that are keyframes are never scored, and a LOST frame counts as a miss.

  python -m benchmarks.reference                                  # the generated occlusion scene
  python -m benchmarks.reference clips/deforming clips/people     # and these folders of clips
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from condensation_ros.cli.main import main as condensation
from condensation_ros.core import Status
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.scenes import make_scene
from condensation_ros.media.scoring import WRONG_OVERLAP, Score, mask_files
from condensation_ros.media.track_file import Record, read_track

from .accuracy import Clip, find_clips, markdown

KEY_EVERY = 5.0  # Seconds between true boxes.
RUNS = ("live", "smooth", "keyframes")
COLUMNS = ("overlap", "on_target", "held", "wrong_lock")


def track(source: Path, keyframes: Sequence[dict[str, Any]], *options: str) -> tuple[dict[int, Record], float]:
    """Return the rows by frame, and the processor's seconds."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()) as messages:
        keys, out = Path(folder, "keys.yaml"), Path(folder, "track.jsonl")
        keys.write_text(json.dumps({"keyframes": keyframes}))
        ((kind, first),) = (each for each in keyframes[0].items() if each[0] != "frame")
        start = [f"--{kind}", first if kind == "mask" else ",".join(map(str, first))]
        began = time.process_time()
        given = ["--keyframes", str(keys)] if keyframes[1:] else start
        if condensation(["track", str(source), *given, "--out", str(out), *options]):
            raise ValueError(messages.getvalue())
        seconds = time.process_time() - began
        return {row.frame: row for row in read_track(out)}, seconds


def measure(clip: Clip, runs: Sequence[str], seed: int) -> dict[str, list[float]]:
    """Return the COLUMNS and the seconds of each run."""
    first, rate = clip.about.get("first", 0), clip.about.get("rate", 30)
    footage = clip.folder / clip.about.get("source", ".")
    source = next(footage.glob("video.*"), footage / "frames")
    truths: dict[int, Any] = dict(clip.truths())
    if clip.boxed:
        frames = [frame for frame in truths if frame % round(KEY_EVERY * rate) == 0]
        places = [{"box": truths[frame].box.tolist()} for frame in frames]
    else:
        frames, files = [list(truths)[at] for at in (0, len(truths) // 2, -1)], mask_files(clip.folder / "masks")
        places = [{"mask": str(files[frame].resolve())} for frame in frames]
    keyframes = [{"frame": first + frame, **place} for frame, place in zip(frames, places)]
    options = ["--seed", str(seed), "--rate", str(rate), "--start", str(max(first - 0.5, 0) / rate)]
    options += ["--end", str((first + max(truths) + 0.5) / rate)]
    results = {}
    for run in runs:
        given = keyframes if run == "keyframes" else keyframes[:1]
        rows, seconds = track(source, given, *options, *["--smooth"] * (run != "live"))
        scored = [(rows[first + frame], truth) for frame, truth in truths.items() if frame not in frames]
        overlaps = np.array([Score().add(*each)["overlap"] for each in scored])
        claimed, on = np.array([row.status is Status.TRACKING for row, _ in scored]), overlaps >= WRONG_OVERLAP
        results[run] = [*np.mean([overlaps, on, claimed & on, claimed & ~on], axis=1), seconds]
    return results


def occlusion(seed: int) -> list[float]:
    """Return the live and the smoothed outline's mean error on hidden frames, and the share of them that is claimed."""
    scene = make_scene("occlusion", seed)
    assert scene.hidden is not None
    hidden = np.flatnonzero(scene.hidden == 1)
    with tempfile.TemporaryDirectory() as folder:
        for index in range(scene.length):
            cv2.imwrite(f"{folder}/{index}.bmp", scene.frame(index))
        start = [{"frame": 0, "outline": scene.outlines(0)[0].ravel().tolist()}]
        runs = [track(Path(folder), start, "--seed", str(seed), *more)[0] for more in ([], ["--smooth"])]
    errors = [np.mean([outline_error(rows[at].outline, scene.outlines(at)[0]) for at in hidden]) for rows in runs]
    return [*errors, np.mean([runs[1][at].status is Status.TRACKING for at in hidden])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="each holds clips, and gets its own rows")
    parser.add_argument("--runs", nargs="+", choices=RUNS[1:], default=RUNS[1:], help="what to set beside the live one")
    parser.add_argument("--seed", type=int, default=0, help="for the clips, and the first of the scenes")
    parser.add_argument("--scenes", type=int, default=10, help="how many occlusion scenes")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    if args.scenes:
        live, smooth, claimed = np.mean([occlusion(args.seed + at) for at in range(args.scenes)], axis=0)
        print(f"Hidden frames: {live:.1f} px live, {smooth:.1f} px smoothed, {claimed:.0%} TRACKING\n", flush=True)
    rows = []
    for folder in args.folders:
        clips = tqdm(find_clips(folder), folder.name, disable=None, leave=False)
        results = [measure(clip, ["live", *args.runs], args.seed) for clip in clips]
        for run in results[0]:
            values = np.array([each[run] for each in results])
            cost = values[:, -1].sum() / sum(each["live"][-1] for each in results)
            other = "{:.3f}, {:.3f}".format(*values[len(values) > 1 :: 2, :2].mean(axis=0))
            rows.append([folder.name, run, *(f"{each:.3f}" for each in values.mean(axis=0)[:-1]), other, f"{cost:.2f}"])
    if rows:
        print(markdown(["Clips", "Run", *COLUMNS, "Every second clip: overlap, on_target", "Cost"], rows))


if __name__ == "__main__":
    main()
