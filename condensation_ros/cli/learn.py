"""Learn how a target's outline varies and moves, and write the models into a target file.

A source is a track file, a folder of masks, or a folder of outlines (.txt or .csv, with x,y on each line).
The last number in a file's name is its frame.

  condensation learn track.jsonl --target hand.json --out hand-learned.json --plot modes.png
  condensation learn clip/masks --video clip/video.mp4 --rate 24 --out horse.json
  condensation learn poses --key-frames --open --out hand.json
"""

from __future__ import annotations

import argparse
import dataclasses
import itertools
import re
from pathlib import Path

import cv2
import numpy as np

from ..core import ShapeModel, Status, Target, Tracker, outline_from_mask
from ..core.shape.geometry import checked_outline
from ..core.teaching.learning import MAX_MODES, MAX_OUTLINES, VARIANCE, Learned, Recording, learn
from ..media.files import check_outputs, in_numeric_order, write_atomically
from ..media.images import check_png_name, encode_png, list_images
from ..media.masks import read_mask
from ..media.numbers import read_rows
from ..media.target_file import load_target, save_target
from ..media.track_file import read_track
from ..media.video import read_video

TILE, TILES_ACROSS = 240, 4  # Pixels of each mode's picture.
SWING = 2  # Standard deviations drawn on either side of the mean.
MINUS, MEAN, PLUS = (178, 114, 0), (150, 150, 150), (0, 94, 213)  # BGR, told apart with any colour vision.


@dataclasses.dataclass(frozen=True)
class _Source:
    recording: Recording
    closed: bool
    first_frame: int  # Of the footage, from 0.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="recordings of one object, or of objects like it")
    add("--out", required=True, metavar="TARGET", help="the target file to write")
    looks = parser.add_mutually_exclusive_group()
    looks.add_argument("--target", metavar="FILE", help="a target file whose outline and appearance are kept")
    looks.add_argument("--video", help="the first source's footage, from which to take the appearance")
    add("--plot", metavar="PNG", help="draw the modes of variation")
    add("--key-frames", action="store_true", help="the outlines are chosen poses: span them all, and learn no motion")
    add("--open", action="store_true", help="a folder holds open curves; masks are cut at the image's border")
    add("--rate", type=float, default=30.0, metavar="HZ", help="a folder's frame rate (default 30)")
    add("--variance", type=float, metavar="SHARE", help=f"the share of shape variance to keep (default {VARIANCE})")
    add("--max-modes", type=int, default=MAX_MODES, metavar="N", help=f"the most modes to keep (default {MAX_MODES})")
    add("--target-id", type=int, metavar="ID", help="the target to learn, if a track file has several")
    add("--overwrite", action="store_true", help="replace outputs that exist")


def run(args: argparse.Namespace) -> int:
    check_outputs([args.out, args.plot], [*args.sources, args.target, args.video], args.overwrite)
    check_png_name("--plot", args.plot)
    if not 0 < args.rate < np.inf:
        raise ValueError(f"--rate must be a positive number of frames a second, not {args.rate}")
    base = load_target(args.target) if args.target else None
    sources = [(_folder if Path(path).is_dir() else _track)(Path(path), args) for path in args.sources]
    closed = sources[0].closed
    if any(each.closed != closed for each in sources) or (base and base.closed != closed):
        raise ValueError("some of these outlines are closed and some are open curves; for a folder, see --open")
    if args.video:
        base = _as_seen(args.video, sources[0])
    variance = args.variance if args.variance is not None else 1.0 if args.key_frames else VARIANCE
    learned = learn([each.recording for each in sources], closed, variance, args.max_modes, not args.key_frames)
    shape, motion = learned.target.shape, learned.target.motion
    save_target(args.out, dataclasses.replace(base or learned.target, shape=shape, motion=motion))
    if args.plot and shape:
        write_atomically(args.plot, encode_png(draw_modes(shape, learned.shares, closed)))
    print(_report(learned, sum(len(each.recording.outlines) for each in sources)))
    print(f"Wrote {args.out}")
    if not (base and base.views):
        print("It holds no appearance, so give a first outline with it, or learn again with --video or --target.")
    return 0


def _track(path: Path, args: argparse.Namespace) -> _Source:
    """Read the frames in which the target was seen. In the others its outline is only a prediction."""
    seen = (row for row in read_track(path) if row.status is Status.TRACKING)
    rows = list(itertools.islice((row for row in seen if args.target_id in (None, row.target_id)), MAX_OUTLINES + 1))
    if not rows:
        which = "" if args.target_id is None else f" of target {args.target_id}"
        raise ValueError(f"{path} has no TRACKING frame{which}")
    if len(ids := sorted({row.target_id for row in rows})) > 1:
        raise ValueError(f"{path} has targets {', '.join(map(str, ids))}: choose one with --target-id")
    recording = Recording(np.array([row.stamp for row in rows]), [row.outline for row in rows])
    return _Source(recording, rows[0].closed, rows[0].frame)


def _folder(folder: Path, args: argparse.Namespace) -> _Source:
    masks = list_images(folder)
    paths = masks or in_numeric_order(path for path in folder.iterdir() if path.suffix.lower() in (".txt", ".csv"))
    if len(paths) > MAX_OUTLINES:
        raise ValueError(f"{folder} has {len(paths)} files; learning takes at most {MAX_OUTLINES}")
    read = _mask_outline if masks else _typed_outline
    found = [(frame, read(path, not args.open)) for frame, path in zip(_frames(paths, args.key_frames), paths)]
    outlines = {frame: outline for frame, outline in found if outline is not None}
    if not outlines:
        raise ValueError(f"{folder} holds no outline: it needs masks that are not blank, or .txt or .csv files")
    frames = sorted(outlines)
    recording = Recording(np.array(frames) / args.rate, [outlines[frame] for frame in frames])
    # Files may be numbered from 0 or from 1, so the first is taken to be the footage's first.
    return _Source(recording, not args.open, frames[0] - min(frame for frame, _ in found))


def _frames(paths: list[Path], key_frames: bool) -> list[int]:
    numbers = [re.findall(r"\d+", path.stem) for path in paths]
    frames = [int(each[-1]) for each in numbers if each]
    if len(set(frames)) == len(paths):
        return frames
    if key_frames:
        return list(range(len(paths)))
    raise ValueError(f"each name in {paths[0].parent} must end in its own frame number; or give --key-frames")


def _typed_outline(path: Path, closed: bool) -> np.ndarray:
    points = read_rows(path, ("x", "y"))
    try:
        return checked_outline(points, closed)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _mask_outline(path: Path, closed: bool) -> np.ndarray | None:
    mask = read_mask(path)
    try:
        outline = outline_from_mask(mask)
    except ValueError:  # The object is hidden in this frame, or all but scraps of it.
        return None
    if closed:
        return outline
    cuts = np.flatnonzero(((outline == 0) | (outline == np.array(mask.shape[::-1]) - 1)).any(axis=1))
    if not len(cuts):
        raise ValueError(f"{path}: --open cuts a mask where it meets the image's border, and this one does not")
    lengths = np.diff(cuts, append=cuts[0] + len(outline))
    return np.roll(outline, -cuts[lengths.argmax()], axis=0)[: lengths.max() + 1]


def _as_seen(video: str, source: _Source) -> Target:
    """Return the target as the tracker would be taught it, on the first outline's frame."""
    for image, _ in itertools.islice(read_video(video), source.first_frame, None):
        tracker = Tracker()
        return tracker.target(tracker.add(image, source.recording.outlines[0], closed=source.closed))
    raise ValueError(f"{video} ends before frame {source.first_frame}, which has the first outline")


def _report(learned: Learned, count: int) -> str:
    shares, motion = learned.shares, learned.target.motion
    lines = [f"Shape: the {count} outlines differ only in pose"]
    if len(shares) or learned.residual > 1:
        lines = [f"Shape: {len(shares)} modes keep {shares.sum():.1%} of the variance of {count} outlines"]
        lines += ["  each: " + " ".join(f"{share:.1%}" for share in shares)] if len(shares) else []
    lines.append(f"  left unexplained: {learned.residual:.2f} px RMS")
    if motion:
        lines.append(f"Motion: second order in {len(motion.mean)} dimensions, learned at {1 / motion.period:.4g} Hz")
        lines.append(f"  position is predicted to {np.linalg.norm(motion.b[:2]):.2f} px RMS, one frame ahead")
    return "\n".join(lines)


def draw_modes(shape: ShapeModel, shares: np.ndarray, closed: bool) -> np.ndarray:
    """Return a BGR sheet with a tile for each mode: the mean in grey, and the mode's swing in blue and orange."""
    modes = shape.modes if len(shape.modes) else np.zeros((1, *shape.mean.shape))
    curves = shape.mean + SWING * np.array([0, -1, 1])[:, None, None] * modes[:, None]
    low, high = curves.min(axis=(0, 1, 2)), curves.max(axis=(0, 1, 2))
    curves = (curves - (low + high) / 2) * 0.8 * TILE / (high - low).max() + (0.5 * TILE, 0.55 * TILE)
    across = min(len(modes), TILES_ACROSS)
    sheet = np.full((TILE * -(-len(modes) // across), TILE * across, 3), 255, np.uint8)
    for index, trio in enumerate(curves):
        row, column = divmod(index, across)
        tile = sheet[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]
        for curve, colour in zip(trio, (MEAN, MINUS, PLUS)):
            cv2.polylines(tile, [np.round(curve * 16).astype(np.int32)], closed, colour, 1, cv2.LINE_AA, shift=4)
        title = f"mode {index + 1}: {shares[index]:.1%}" if len(shares) else "mean shape"
        cv2.putText(tile, title, (10, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (40, 40, 40), 1, cv2.LINE_AA)
    return sheet
