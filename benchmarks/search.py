"""Search for saved targets: turned, scaled, in other light, and in scenes that do not hold them.

python -m benchmarks.search clips/rigid --absent clips/deforming
"""

from __future__ import annotations

import argparse
import itertools
from pathlib import Path

import cv2
import numpy as np

from condensation_ros.core import Status, Target, Tracker
from condensation_ros.core.shape.geometry import centroid, outline_error

from .accuracy import Clip, find_clips, markdown

FRAMES = 30
ON_TARGET = 5.0  # Pixels.
CHANGES = {  # Degrees, scale, and the gain of each channel.
    "As taught": (0, 1.0, (1, 1, 1)),
    "Upside down": (180, 1.0, (1, 1, 1)),
    "Turned 100°, half size": (100, 0.5, (1, 1, 1)),
    "Turned 235°, twice the size": (235, 2.0, (1, 1, 1)),
    "Turned 50°, in dim warm light": (50, 0.8, (0.5, 0.6, 0.75)),
}


def taught(clip: Clip) -> tuple[Target, list[np.ndarray]]:
    """Return a clip's target as it is saved, and the clip's first frames."""
    frames, tracker = [image for image, _ in itertools.islice(clip.video(), FRAMES)], Tracker()
    return tracker.target(tracker.add(frames[0], clip.first_outline(frames[0]))), frames


def searched(target: Target, frames: list[np.ndarray]) -> list:
    tracker = Tracker()
    tracker.add_target(target)
    return [tracker.update(image, index / 30)[0] for index, image in enumerate(frames)]


def found(target: Target, image: np.ndarray, degrees: float, scale: float, gains: tuple[float, ...]) -> bool:
    """Tell whether the target is TRACKING and on its outline within FRAMES frames. The view is centred on it."""
    size, centre = (np.array(image.shape[1::-1]) * max(scale, 1)).astype(int), centroid(target.outline)
    turn = cv2.getRotationMatrix2D(tuple(centre), degrees, scale)
    turn[:, 2] += 0.55 * size - centre
    view = cv2.multiply(cv2.warpAffine(image, turn, tuple(size), borderMode=cv2.BORDER_REPLICATE), (*gains, 0))
    truth = cv2.transform(target.outline[None], turn)[0]
    run = searched(target, [view] * FRAMES)
    return any(each.status is Status.TRACKING and outline_error(each.outline, truth) < ON_TARGET for each in run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="clips whose targets are sought")
    parser.add_argument("--absent", type=Path, help="clips that hold none of them")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    targets, rows = [taught(clip) for clip in find_clips(args.folder)], []
    for name, change in CHANGES.items():
        count = sum(found(target, frames[0], *change) for target, frames in targets)
        rows.append([name, f"{count} of {len(targets)}"])
    if args.absent:
        scenes = ([image for image, _ in itertools.islice(clip.video(), FRAMES)] for clip in find_clips(args.absent))
        runs = [searched(target, frames) for frames in scenes for target, _ in targets]
        false = sum(any(each.status is Status.TRACKING for each in run) for run in runs)
        rows.append(["Not there", f"{false} of {len(runs)}"])
    print(markdown(["The target is", f"Found within {FRAMES} frames"], rows))


if __name__ == "__main__":
    main()
