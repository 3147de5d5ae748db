"""Score a track file against masks, boxes or a stored track.

The exit status is 1 if a threshold is missed, no frame was scored, or the track lacks a frame that has truth.

  condensation evaluate track.jsonl --masks clip/masks --min within_5px=0.95
  condensation evaluate track.jsonl --reference good.jsonl --max worst_px=3 --min same_status=0.98
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import sys
from collections.abc import Iterable, Iterator

from ..media.scoring import FIGURES, Figures, Score, StoredTruth, Truth, read_box_truths, read_mask_truths
from ..media.track_file import Record, read_track

Key = tuple[int, int]  # frame, target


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
    results = _scores(args)
    failures = _failures(results, {"frames": 1} | dict(args.min), {"missing": 0} | dict(args.max))
    print(
        json.dumps({"passed": not failures, "failures": failures, "targets": results}) if args.json else _table(results)
    )
    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _scores(args: argparse.Namespace) -> dict[int, Figures]:
    """Walk through the track and its truth together, so that neither is held in memory."""
    targets, records = _in_order(args.track)
    chosen, truths = _truths(args, targets)
    scores = {target: Score() for target in chosen}
    record = next(records, None)
    for key, truth in truths:
        while record and _key(record) < key:
            record = next(records, None)
        scores[key[1]].add(record if record and _key(record) == key else None, truth)
    return {target: each.figures() for target, each in scores.items()}


def _truths(args: argparse.Namespace, targets: list[int]) -> tuple[list[int], Iterable[tuple[Key, Truth]]]:
    """Return the targets to score, and their truths in order."""
    if args.reference:
        stored, rows = _in_order(args.reference)
        chosen = (stored or [0]) if args.target_id is None else [args.target_id]
        return chosen, ((_key(row), StoredTruth(row)) for row in rows if row.target_id in chosen)
    if args.target_id is None and len(targets) > 1:
        raise ValueError(f"{args.track} has targets {', '.join(map(str, targets))}: choose one with --target-id")
    truths = read_mask_truths(args.masks, args.numbered_from) if args.masks else read_box_truths(args.boxes)
    target = min(targets, default=0) if args.target_id is None else args.target_id
    # The first frame's truth is what the tracker was given.
    return [target], (((frame, target), truth) for frame, truth in truths if frame > 0)


def _in_order(path: str) -> tuple[list[int], Iterator[Record]]:
    """Check a whole track file, and return its targets and its rows. Only rows that were shuffled are all held."""
    keys = [_key(record) for record in read_track(path)]
    ordered = sorted(keys)
    for (frame, target), following in itertools.pairwise(ordered):
        if (frame, target) == following:
            raise ValueError(f"{path} has two rows for target {target} in frame {frame}")
    records = read_track(path) if keys == ordered else iter(sorted(read_track(path), key=_key))
    return sorted({target for _, target in keys}), records


def _key(record: Record) -> Key:
    return record.frame, record.target_id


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
