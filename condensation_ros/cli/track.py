"""Track outlines through a video or a folder of frames.

condensation track clip.mp4 --mask first.png --out track.jsonl
condensation track clip.mp4 --box 210,120,90,140 --point 400,260 --render tracked.mp4
condensation track frames/ --target dock.json --params tracker.yaml --out track.csv --plot track.png
"""

from __future__ import annotations

import argparse
import itertools
import math
from pathlib import Path

from ..media.files import check_outputs
from ..media.video import read_video
from .options import add_tracking_options, input_files, read_options
from .outputs import Outputs, add_output_options, pipeline_for, say

WHOLE = 0.9  # Some containers only estimate their length, but a video with a smaller share of it is cut short.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", help="a video file, or a folder of numbered images")
    parser.add_argument("--rate", type=float, metavar="HZ", help="the frame rate; by default the video's own, or 30")
    add_tracking_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    settings, targets = read_options(args)
    video = read_video(args.video, args.rate)
    inputs = [args.video, *video.files, args.params, *input_files(args, targets)]
    check_outputs([args.out, args.render, args.plot], inputs, args.overwrite)
    pipeline = pipeline_for(settings, targets)
    end = math.inf if args.end is None else args.end
    total = video.length if args.end is None else min(video.length, math.ceil(args.end * video.rate))
    count = 0
    with Outputs(args, pipeline, Path(args.video).name, lambda: video.rate) as outputs:
        frames = itertools.takewhile(lambda frame: frame[1] < end, video)
        for count, (image, stamp) in enumerate(outputs.watch(frames, total or None), 1):
            if stamp >= args.start:
                outputs.write(count - 1, pipeline.track(image, stamp))
    status = outputs.summarise()
    if not status and args.end is None and count < WHOLE * video.length - 1:
        say(f"Warning: {args.video} claims {video.length} frames, but only {count} could be read.")
    return status
