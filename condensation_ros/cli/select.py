"""Mark a target on a frame of a video, a bag or a live camera. Save it, send it to the node, or make it a keyframe.

In the window, click the object, drag a box around it, or draw a polygon; correct the outline; press Enter.
With a place on the command line, no window opens.

  condensation select clip.mp4 --out cup.json
  condensation select clip.mp4 --segmenter --out dog.json
  condensation select run.mcap --start 12.5 --box 210,120,90,140 --width 0.30 --out dock.json
  condensation select --topic /camera/image_raw --send
  condensation select run/ --frame 240 --keyframes keys.yaml
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core import Segmenter
from ..media.files import check_outputs
from ..media.keyframes import append_keyframe, read_keyframes
from ..media.target_file import save_target
from ..ros.decoding import Decoder
from ..ros.settings import NODE_NAME, Settings, TargetSettings
from ..ros.targets import requests
from .editor.window import Editor
from .footage import Still, stills
from .options import PLACE_FLAGS, add_target_options, given_targets, input_files, seconds, segmenter_for
from .outputs import pipeline_for

WINDOW = "condensation select"
ESCAPE = 27

Frames = Iterator[Still]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", help="a video, an image, a folder of frames or a bag; none for a camera")
    parser.add_argument("--topic", help="the live camera's image topic, or the bag's if it has several")
    parser.add_argument("--start", type=seconds, default=0.0, metavar="SECONDS", help="take the frame at this time")
    parser.add_argument("--frame", type=_count, metavar="N", help="take the frame with this number in the track file")
    add_target_options(parser, "the target; with no place, it is marked in a window")
    group = parser.add_argument_group("outputs")
    group.add_argument("--out", metavar="TARGET", help="the target file to write")
    text = "start tracking it in the running node, or in the one with this name"
    group.add_argument("--send", nargs="?", const=NODE_NAME, metavar="NODE", help=text)
    group.add_argument("--keyframes", metavar="YAML", help="add the outline to this keyframes file, as that of --frame")
    group.add_argument("--target-id", type=_count, default=0, metavar="ID", help="whose keyframe it is (default 0)")
    group.add_argument("--absent", action="store_true", help="the keyframe says that the target is not in the frame")
    group.add_argument("--overwrite", action="store_true", help="replace a target file that exists")


def run(args: argparse.Namespace) -> int:
    given, *others = given_targets(args, TargetSettings())
    _check(args, given, others)
    segmenter = segmenter_for(args)
    with contextlib.ExitStack() as stack:
        if args.send or not args.source:
            from ..ros.remote import Remote  # It needs ROS, and says so.

            remote = stack.enter_context(Remote(None if args.source else args.topic))
        frames = stills(args.source, args.topic, args.start, args.frame or 0) if args.source else _live(remote)
        if (frame := next(frames, None)) is None:
            raise ValueError(f"{args.source} has no frame {args.frame or f'at or after {args.start:g} s'}")
        if args.frame not in (None, frame.frame):
            raise ValueError(f"frame {args.frame} cannot be read, or is before --start; the next is {frame.frame}")
        if args.absent:
            return _add_keyframe(args, frame, None)
        if not given.places:
            if (marked := _mark(frame, frames, given.closed, segmenter)) is None:
                print("Cancelled: nothing was saved.", file=sys.stderr)
                return 1
            frame, given = marked[0], dataclasses.replace(given, outline=tuple(marked[1].ravel()))
        pipeline = pipeline_for(Settings(), [given], segmenter)
        pipeline.calibrate(frame.camera_info)
        result = pipeline.track(frame.image, 0.0)
        if pipeline.refusal:
            raise ValueError(pipeline.refusal)
        target, (location,) = pipeline.target(0), pipeline.locate(result)
        if target.metric is not None and location.bearing is not None and location.problem:
            print(f"Warning: this frame gives no pose, as {location.problem}.", file=sys.stderr)
        if args.out:
            save_target(args.out, target)
            print(f"Saved {args.out}.")
        if args.keyframes:
            _add_keyframe(args, frame, target.outline)
        if args.send:
            sent = dataclasses.replace(given, outline=tuple(target.outline.ravel()))
            print(f"{args.send} is tracking it as target {remote.add_target(args.send, frame.image, sent)}.")
    return 0


def _add_keyframe(args: argparse.Namespace, still: Still, outline: np.ndarray | None) -> int:
    append_keyframe(args.keyframes, still.frame, args.target_id, outline)
    print(f"Added frame {still.frame} of target {args.target_id} to {args.keyframes}.")
    return 0


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0")
    return int(text)


def _check(args: argparse.Namespace, given: TargetSettings, others: list[TargetSettings]) -> None:
    """Refuse what cannot work, before the user spends time on an outline."""
    if not (args.source or args.topic):
        raise ValueError("give a video, a bag, or a live camera's --topic")
    if not (args.out or args.send or args.keyframes):
        raise ValueError("give --out TARGET to save the target, --send to start it in the running node, or --keyframes")
    if (args.keyframes and args.frame is None) or (args.frame is not None and not args.source):
        raise ValueError("a keyframe needs a video or a bag, and the number of its --frame")
    if args.absent and (args.out or args.send or given.places):
        raise ValueError("--absent goes with --keyframes alone, and takes no place")
    if args.keyframes and Path(args.keyframes).is_dir():
        raise ValueError(f"{args.keyframes} is a folder; name a .yaml file, and give `track` both as --keyframes")
    if args.keyframes and Path(args.keyframes).exists():
        read_keyframes(args.keyframes)
    if others:
        raise ValueError("a target file holds one target: give one place")
    if given.mask and (count := len(requests(given))) > 1:
        raise ValueError(f"{given.mask} has {count} labels, and a target file holds one target: keep only its label")
    check_outputs([args.keyframes], [args.out], overwrite=True)
    check_outputs([args.out], [args.source, *input_files(args, [given])], args.overwrite)
    # Without a display, OpenCV's window would abort the process.
    if (
        not (given.places or args.absent)
        and sys.platform == "linux"
        and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
    ):
        raise ValueError(f"there is no display to open a window on; give {PLACE_FLAGS}")


def _live(remote: Any) -> Frames:
    while True:
        message, info = remote.frame()
        yield Still(Decoder().decode(message).bgr(), info)


def _mark(frame: Still, later: Frames, closed: bool, segmenter: Segmenter | None) -> tuple[Still, np.ndarray] | None:
    """Return the frame that the user settled on and its outline, or None if they cancelled."""
    editor = Editor(frame.image, closed, segmenter)
    try:
        cv2.namedWindow(WINDOW, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    except cv2.error:
        raise ValueError(f"this build of OpenCV has no windows; install opencv-python, or give {PLACE_FLAGS}") from None
    cv2.setMouseCallback(WINDOW, lambda *event: editor.mouse(*event))
    try:
        while True:
            cv2.imshow(WINDOW, editor.picture())
            code = cv2.waitKey(20)
            # Qt tells of a closed window by its visibility, and GTK by having no properties left.
            if code == ESCAPE or not cv2.getWindowProperty(WINDOW, cv2.WND_PROP_VISIBLE) or _is_gone():
                return None
            key = chr(code).lower().replace("\r", "\n") if not editor.is_busy() and code > 0 else ""
            if key == "n":
                frame = next(later, frame)
                editor = Editor(frame.image, closed, segmenter)
            elif key and editor.key(key) and editor.outline is not None:
                return frame, editor.outline
    finally:
        cv2.destroyAllWindows()


def _is_gone() -> bool:
    return cv2.getWindowProperty(WINDOW, cv2.WND_PROP_AUTOSIZE) < 0
