"""Time the Python API on folders of labelled clips: beside OpenCV's trackers, by status, with 10 targets, with depth.

Each frame is timed once, by the wall clock, on one thread, so percentiles are those that a robot would meet.

python -m benchmarks.speed clips/rigid clips/deforming clips/boxes clips/people --depth clips/rgbd/bag
python -m benchmarks.speed clips/deforming --features
"""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from condensation_ros.core import Status, outline_from_box
from condensation_ros.core.backbone import Backbone
from condensation_ros.learned import load_features
from condensation_ros.media.depth_folder import DepthFolder
from condensation_ros.media.numbers import read_rows
from condensation_ros.media.video import read_video

from .accuracy import PEERS, Clip, find_clips, markdown
from .timing import SIZES, Footage, filmed, generated, ours, peer, race, size_name

TILES = (5, 2)
CROWD_FRAMES = 41  # A tiled frame is ten images, so few are held.


class Times(NamedTuple):
    """One clip's frames."""

    own: np.ndarray  # (frames,) ms
    peers: np.ndarray  # (len(PEERS), frames) ms
    statuses: np.ndarray  # (frames,)


def timed(footage: Footage, features: Backbone | None) -> Times:
    step, statuses = ours(footage, features=features), []
    steps = [lambda at: statuses.append(step(at)[0].status), *(peer(name, footage) for name in PEERS)]
    spent = race(steps, len(footage.images))
    return Times(spent[0], spent[1:], np.array(statuses))


def beside_peers(title: str, clips: Sequence[Times]) -> list[str]:
    """Every clip counts the same in the mean. The percentile is each clip's own, and then that of all frames."""
    mean = np.mean([each.own.mean() for each in clips])
    tail = np.mean([np.percentile(each.own, 99) for each in clips])
    frames = np.concatenate([each.own for each in clips])
    peers = np.mean([each.peers.mean(axis=1) for each in clips], axis=0)
    tails = f"{tail / mean:.1f}, {np.percentile(frames, 99) / frames.mean():.1f}"
    return [title, f"{mean:.1f}", tails, *(f"{each / mean:.1f}" for each in peers)]


def by_status(title: str, clips: Sequence[Times]) -> list[str]:
    own, statuses = np.concatenate([each.own for each in clips]), np.concatenate([each.statuses for each in clips])
    parts = (own[statuses == status] for status in (Status.TRACKING, Status.COASTING, Status.LOST))
    return [title, *(f"{ms.mean():.1f}, {np.percentile(ms, 99):.1f} ({len(ms)})" if len(ms) else "" for ms in parts)]


def crowd_cost(clips: Sequence[Clip], features: Backbone | None) -> float:
    """Return what ten copies of a clip's target cost, as a multiple of one of them in the same tiled image."""
    means = []
    for clip in clips:
        ten = filmed(clip, CROWD_FRAMES).tiled(*TILES)
        one = dataclasses.replace(ten, outlines=ten.outlines[:1])
        means.append(race([ours(each, features=features) for each in (ten, one)], len(ten.images)).mean(axis=1))
    return np.divide(*np.mean(means, axis=0))


def depth_cost(folder: Path, features: Backbone | None) -> str:
    video = read_video(next(folder.glob("video.*")))
    files, images = DepthFolder(folder / "depth", video), [image for image, _ in video]
    depths = [files.reader(index)() for index in range(len(images))]
    box = read_rows(folder / "init.txt", ("x", "y", "w", "h"))[0]
    footage = Footage(images, [outline_from_box(images[0], box)], video.rate)
    steps = [ours(footage, features=features, depths=each) for each in (depths, None)]
    deep, plain = race(steps, len(images)).mean(axis=1)
    return f"With depth, a frame of {folder.name} takes {deep:.1f} ms: {deep / plain:.2f} times as long as without.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="with none, a generated scene is timed at each size")
    parser.add_argument("--features", action="store_true", help="track with the pretrained network too")
    parser.add_argument("--frames", type=int, default=300, help="the most that are timed of each clip")
    parser.add_argument("--crowds", type=int, default=3, metavar="N", help="how many of a folder's clips are tiled")
    parser.add_argument(
        "--depth", type=Path, metavar="CLIP", help="a folder with video.*, depth/ and a box in init.txt"
    )
    args = parser.parse_args()
    cv2.setNumThreads(1)
    features = load_features() if args.features else None
    suites, crowds = {}, {}
    for folder in args.folders:
        clips = find_clips(folder)
        shown = tqdm(clips, folder.name, disable=None, leave=False)
        suites[folder.name] = [timed(filmed(clip, args.frames + 1), features) for clip in shown]
        if args.crowds:
            crowds[folder.name] = f"{crowd_cost(clips[:: -(-len(clips) // args.crowds)], features):.1f}"
    if not (args.folders or args.depth):
        suites = {size_name(size): [timed(generated(size), features)] for size in SIZES}
    if suites:
        header = ["Clips", "Mean, ms", "p99 / mean: by clip, pooled", *(f"Times as fast as {name}" for name in PEERS)]
        rows = [[*beside_peers(*suite), crowds.get(suite[0], "")] for suite in suites.items()]
        print(markdown([*header, "10 targets / 1"], rows))
        header = ["Mean, p99 in ms (frames)", "TRACKING", "COASTING", "LOST"]
        print(markdown(header, (by_status(*suite) for suite in suites.items())))
    if args.depth:
        print(depth_cost(args.depth, features))


if __name__ == "__main__":
    main()
