"""Score a track file against masks, boxes or a stored track.

The exit status is 1 if a threshold is missed, no frame was scored, or the track lacks a frame that has truth.

  condensation evaluate track.jsonl --masks clip/masks --min within_5px=0.95
  condensation evaluate track.jsonl --reference good.jsonl --max worst_px=3 --min same_status=0.98
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterable

from ..media.scoring import FIGURES, Figures, StoredTruth, Truth, read_box_truths, read_mask_truths, score
from ..media.track_file import Record, read_track


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("track", help="a .jsonl or .csv file from `track` or `replay`")
    truth = parser.add_mutually_exclusive_group(required=True)
    truth.add_argument("--masks", metavar="FOLDER", help="masks named by frame number; any frames may be left out")
    truth.add_argument("--boxes", metavar="FILE", help="x,y,w,h on a line for each frame")
    truth.add_argument("--reference", metavar="TRACK", help="a stored track that is known to be good")
    parser.add_argument("--target-id", type=int, metavar="ID", help="the target to score, if the track has several")
    parser.add_argument("--numbered-from", type=int, metavar="N", help="the number in the first frame's mask's name")
    for bound, word in (("--min", "under"), ("--max", "over")):
        text = f"fail if a figure is {word} a value; may be repeated"
        parser.add_argument(bound, type=_threshold, action="append", default=[], metavar="FIGURE=VALUE", help=text)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(args: argparse.Namespace) -> int:
    tracks = _by_target(read_track(args.track), args.track)
    results = {
        target: score((tracks.get(target, {}).get(frame), truth) for frame, truth in truths)
        for target, truths in _truths(args, list(tracks)).items()
    }
    failures = _failures(results, {"frames": 1} | dict(args.min), {"missing": 0} | dict(args.max))
    print(
        json.dumps({"passed": not failures, "failures": failures, "targets": results}) if args.json else _table(results)
    )
    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _truths(args: argparse.Namespace, targets: list[int]) -> dict[int, Iterable[tuple[int, Truth]]]:
    if args.reference:
        stored = _by_target(read_track(args.reference), args.reference)
        chosen = sorted(stored) if args.target_id is None else [args.target_id]
        return {id: [(frame, StoredTruth(row)) for frame, row in stored.get(id, {}).items()] for id in chosen or [0]}
    if args.target_id is None and len(targets) > 1:
        raise ValueError(f"{args.track} has targets {', '.join(map(str, targets))}: choose one with --target-id")
    truths = read_mask_truths(args.masks, args.numbered_from) if args.masks else read_box_truths(args.boxes)
    # The first frame's truth is what the tracker was given.
    later = ((frame, truth) for frame, truth in truths if frame > 0)
    return {min(targets, default=0) if args.target_id is None else args.target_id: later}


def _by_target(records: Iterable[Record], name: str) -> dict[int, dict[int, Record]]:
    tracks: dict[int, dict[int, Record]] = defaultdict(dict)
    for record in records:
        if tracks[record.target_id].setdefault(record.frame, record) is not record:
            raise ValueError(f"{name} has two rows for target {record.target_id} in frame {record.frame}")
    return tracks


def _failures(results: dict[int, Figures], lows: Figures, highs: Figures) -> list[str]:
    failures = []
    for target, figures in results.items():
        if not figures["frames"]:
            failures.append(f"target {target}: no frame was scored; the track and the truth have none in common")
            continue
        for name in lows | highs:
            if name not in figures:
                failures.append(f"target {target}: {name} cannot be measured on these frames")
            elif figures[name] < lows.get(name, -math.inf):
                failures.append(f"target {target}: {name} is {figures[name]:.6g}, under {lows[name]:g}")
            elif figures[name] > highs.get(name, math.inf):
                failures.append(f"target {target}: {name} is {figures[name]:.6g}, over {highs[name]:g}")
    return failures


def _table(results: dict[int, Figures]) -> str:
    names = [name for name in FIGURES if any(name in figures for figures in results.values())]
    rows = [["target", *names]]
    for target, figures in results.items():
        values = (figures.get(name, "-") for name in names)
        rows.append([str(target), *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in rows)


def _threshold(text: str) -> tuple[str, float]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name not in FIGURES:
        raise argparse.ArgumentTypeError(f"unknown figure {name!r}; the figures are {', '.join(FIGURES)}")
    try:
        if math.isfinite(float(value)):
            return name, float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} must give a number, as in {name}=0.9")
