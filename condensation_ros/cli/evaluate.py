"""Score a track file against masks, boxes or a stored track.

The exit status is 1 if a threshold is missed, no frame was scored, or the track lacks a frame that has truth.
Against a stored track it is also 1 for an extra target, a missing pose, or a changed id, label or selection.
Those are counts of frames, and --max allows some.

  condensation evaluate track.jsonl --masks clip/masks --min within_5px=0.95
  condensation evaluate now.jsonl --reference good.jsonl --max worst_px=3 --max worst_m=0.02 --max worst_deg=5
  condensation evaluate now.jsonl --reference good.jsonl --max worst_px=3 --render failed.png --video run/
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..core import Status
from ..media.comparison import Moment, draw_comparison
from ..media.files import check_outputs, write_atomically
from ..media.images import check_png_name, encode_png
from ..media.scoring import FAULTS, FIGURES, Figures, StoredTruth, Truth, read_box_truths, read_mask_truths
from ..media.track_file import Record, read_track
from ..media.verdict import Failure, Verdict
from .footage import images_of
from .options import seconds

MAX_MOMENTS = 8  # Rows of the rendered sheet.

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
    group = parser.add_argument_group("a picture of each failure's first and worst frame, beside the reference")
    group.add_argument("--render", metavar="PNG", help="where to write it; a track that passes gives none")
    group.add_argument("--video", metavar="FOOTAGE", help="the video or bag to draw on")
    group.add_argument("--topic", help="the bag's image topic, if it has several")
    group.add_argument("--start", type=seconds, default=0.0, metavar="SECONDS", help="as it was given to `replay`")
    group.add_argument("--overwrite", action="store_true", help="replace a picture that exists")


def run(args: argparse.Namespace) -> int:
    check_outputs([args.render], [args.track, args.reference, args.boxes, args.video], args.overwrite)
    check_png_name("--render", args.render)
    verdict = _judge(args)
    results, failures = verdict.figures(), verdict.failures()
    report = {"passed": not failures, "failures": list(map(str, failures)), "targets": results}
    print(json.dumps(report) if args.json else _table(results))
    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    if args.render and (moments := _moments(args, failures)):
        write_atomically(args.render, encode_png(draw_comparison(moments)))
        print(f"Drew those frames in {args.render}.", file=sys.stderr)
    return 1 if failures else 0


def _judge(args: argparse.Namespace) -> Verdict:
    """Walk through the track and its truth together, so that neither is held in memory."""
    targets, records = _in_order(args.track)
    chosen, frames = _truths(args, targets)
    verdict = Verdict(chosen, dict(args.min), dict(args.max))
    watched = set(targets if args.target_id is None else chosen) if args.reference else set()
    for frame, rows, truths in _together(_by_frame(records), frames):
        for target in chosen:
            if target in truths:
                verdict.add(frame, target, rows.get(target), truths[target])
        # A reference may leave out whole frames, but not a target that is in them, and not a whole target.
        for target in sorted(watched & rows.keys() - truths.keys()):
            if truths or target not in chosen:
                verdict.add(frame, target, rows[target], None)
    return verdict


def _by_frame(records: Iterable[Record]) -> Iterator[tuple[int, dict[int, Record]]]:
    for frame, rows in itertools.groupby(records, lambda record: record.frame):
        yield frame, {row.target_id: row for row in rows}


def _together(
    tracked: Iterator[tuple[int, dict[int, Record]]], true: Iterator[tuple[int, dict[int, Truth]]]
) -> Iterator[tuple[int, dict[int, Record], dict[int, Truth]]]:
    """Give each frame that either has, with its rows and its truths by target."""
    rows, truths = next(tracked, None), next(true, None)
    while rows or truths:
        frame = min(each[0] for each in (rows, truths) if each)
        yield frame, rows[1] if rows and rows[0] == frame else {}, truths[1] if truths and truths[0] == frame else {}
        rows = next(tracked, None) if rows and rows[0] == frame else rows
        truths = next(true, None) if truths and truths[0] == frame else truths


def _truths(args: argparse.Namespace, targets: list[int]) -> tuple[list[int], Iterator[tuple[int, dict[int, Truth]]]]:
    """Return the targets to score, and each frame's truths in order."""
    if args.reference:
        stored, records = _in_order(args.reference)
        chosen = (stored or [0]) if args.target_id is None else [args.target_id]
        return chosen, ((frame, _stored_truths(rows)) for frame, rows in _by_frame(records))
    if args.target_id is None and len(targets) > 1:
        raise ValueError(f"{args.track} has targets {', '.join(map(str, targets))}: choose one with --target-id")
    truths = read_mask_truths(args.masks, args.numbered_from) if args.masks else read_box_truths(args.boxes)
    target = min(targets, default=0) if args.target_id is None else args.target_id
    # The first frame's truth is what the tracker was given.
    return [target], ((frame, {target: truth}) for frame, truth in truths if frame > 0)


def _stored_truths(rows: dict[int, Record]) -> dict[int, Truth]:
    return {key: StoredTruth(row, [each for each in rows.values() if each is not row]) for key, row in rows.items()}


def _moments(args: argparse.Namespace, failures: list[Failure]) -> list[Moment]:
    reasons: dict[int, list[str]] = defaultdict(list)
    for failure in failures:
        for word, frame in failure.frames.items():
            reasons[frame].append(f"{word} for {failure.figure} of #{failure.target}")
    if not (frames := sorted(list(reasons)[:MAX_MOMENTS])):
        return []
    images = images_of(args.video, args.topic, args.start, frames) if args.video else {}
    targets, records = _in_order(args.track)
    return [
        Moment(frame, ", ".join(reasons[frame]), images.get(frame), list(rows.values()), _drawn(frame, truths))
        for frame, rows, truths in _together(_by_frame(records), _truths(args, targets)[1])
        if frame in frames
    ]


def _drawn(frame: int, truths: dict[int, Truth]) -> list[Record]:
    return [
        truth.stored if isinstance(truth, StoredTruth) else Record(frame, 0, key, Status.TRACKING, 1, truth.outline)
        for key, truth in truths.items()
    ]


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


def _table(results: dict[int, Figures]) -> str:
    names = [name for name in FIGURES if any(name in figures for figures in results.values())]
    names = [name for name in names if name not in FAULTS[1:] or any(each.get(name) for each in results.values())]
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
