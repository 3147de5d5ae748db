"""Run every frame of a bag through the node's own pipeline, as fast as it goes and without ROS.

The same bag, settings and seed give the same bytes. The exit status is 1 if the bag is damaged or has no frame
to track; what could be read is tracked and saved.

  condensation replay run.mcap --mask first.png --out track.jsonl
  condensation replay run/ --topic /front/image_raw --target dock.json --start 60 --end 90 --render run.mp4
  condensation replay run/ --target dock.json --keyframes keys.yaml --smooth --out good.jsonl
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..ros.calibration import Lens
from ..ros.pipeline import Pipeline
from .correcting import Corrector
from .options import add_tracking_options, input_files, read_options, segmenter_for
from .outputs import Outputs, add_output_options, calibration_of, check_files, pipeline_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", help="a bag's folder, or a .mcap, .db3, .zstd or ROS 1 .bag file")
    parser.add_argument("--topic", help="the image topic, if the bag has several")
    parser.add_argument("--depth", metavar="TOPIC", help="a depth topic that is aligned to the images")
    add_tracking_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    # Imported here so that --help works without rosbags.
    from ..ros.bags.reader import Bag, DamagedBag

    settings, targets = read_options(args)
    damage = ""
    with Bag(args.bag, args.topic, args.depth) as bag:
        inputs = [args.bag, *bag.files, *input_files(args, targets)]
        keyframes = check_files(args, inputs)
        pipeline = pipeline_for(settings, targets, segmenter_for(args))
        pipeline.depth.offered = bool(args.depth)
        pipeline.calibrate(calibration_of(args, bag.topic) or bag.camera_info())
        corrector = Corrector(pipeline, keyframes, targets[0])
        with Outputs(args, pipeline, corrector, f"{Path(args.bag).name} {bag.topic}", bag.rate) as outputs:
            messages = (bag.images if args.calibration else bag.messages)(args.start, args.end)
            images = _images(messages, bag.topic, pipeline)
            total = None if args.start or args.end else bag.count
            try:
                for frame, (message, time) in enumerate(outputs.watch(images, total)):
                    if result := pipeline.process(message):
                        outputs.write(frame, result, time, message.header)
            except DamagedBag as error:
                damage = str(error)
    return outputs.summarise(damage)


def _images(messages: Iterable[tuple[Any, int]], topic: str, pipeline: Pipeline) -> Iterator[tuple[Any, int]]:
    """Give the images, and hand each camera_info and depth between them to the pipeline."""
    from ..ros.bags.reader import Depth

    for message, time in messages:
        if isinstance(message, Depth):
            pipeline.depth.offer(message.message)
        elif hasattr(message, "distortion_model"):
            pipeline.calibrate(Lens(message, topic))
        else:
            yield message, time
