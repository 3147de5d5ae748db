"""Track outlines through a video or a folder of frames.

The exit status is 1 if the video is cut short or has no frame to track; what could be read is tracked and saved.

condensation track clip.mp4 --mask first.png --out track.jsonl
condensation track clip.mp4 --box 210,120,90,140 --point 400,260 --render tracked.mp4
condensation track frames/ --target dock.json --calibration ost.yaml --out track.csv --plot track.png
condensation track clip.mp4 --keyframes masks/ --smooth --out good.jsonl --masks-out all/
"""

from __future__ import annotations

import argparse
import itertools
import math
from pathlib import Path

from ..media.depth_folder import DepthFolder
from ..media.video import read_video
from ..ros.stamps import SECOND
from .correcting import Corrector
from .options import add_tracking_options, input_files, read_options, segmenter_for
from .outputs import Outputs, add_output_options, calibration_of, check_files, pipeline_for, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", help="a video file, or a folder of numbered images")
    parser.add_argument("--rate", type=float, metavar="HZ", help="the frame rate; by default the video's own, or 30")
    text = "aligned depth images, one for each frame: 16-bit in millimetres, or float TIFF in metres"
    parser.add_argument("--depth", metavar="FOLDER", help=text)
    add_tracking_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    settings, targets = read_options(args)
    video = read_video(args.video, args.rate)
    depths = DepthFolder(args.depth, video) if args.depth else None
    inputs = [args.video, *video.files, *(depths.files if depths else ()), *input_files(args, targets)]
    keyframes = check_files(args, inputs)
    pipeline = pipeline_for(settings, targets, segmenter_for(args))
    pipeline.calibrate(calibration_of(args))
    end = math.inf if args.end is None else args.end
    total = video.length if args.end is None else min(video.length, math.ceil(args.end * video.rate))
    corrector = Corrector(pipeline, keyframes, targets[0])
    with Outputs(args, pipeline, corrector, Path(args.video).name, lambda: video.rate) as outputs:
        shots = itertools.takewhile(lambda shot: shot.stamp < end, video.shots)
        for frame, shot in enumerate(outputs.watch(shots, total or None)):
            if shot.stamp >= args.start and (result := pipeline.play(shot, depths.reader(frame) if depths else None)):
                outputs.write(frame, result, round(shot.stamp * SECOND))
    if video.doubt:
        say(f"Warning: {video.doubt}.")
    return outputs.summarise(video.damage)
