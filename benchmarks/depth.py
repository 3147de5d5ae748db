"""Position, masks and identity on rendered RGB-D scenes, with and without depth for the tracker.

python -m benchmarks.depth
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np

from condensation_ros.core import Config, Status, Tracker
from condensation_ros.core.depth_map import DepthMap
from condensation_ros.core.mask import label_image
from condensation_ros.core.pose.ranging import Ranger
from condensation_ros.core.shape.geometry import centroid
from condensation_ros.media.scenes.rgbd import CAMERA, FRAMES, NAMES, SIZE, make_depth_scene

from .accuracy import markdown
from .scenes import common_options, runs

WITHIN = 0.01  # Of the range.
IN_SIGHT = 0.6  # Share of a target that must show for a frame to count.
HELD = 10.0  # Pixels between centroids, in the last frame: a third of a target's radius.


@dataclass(frozen=True)
class Run:
    errors: np.ndarray  # of the first target's position as a share of its range, or inf, in each frame that counts
    overlaps: np.ndarray  # of its mask with its visible pixels
    held: bool  # Every target ends TRACKING on its own object.


def run(name: str, seed: int, config: Config, use_depth: bool = True, targets: int = 1) -> Run:
    scene, tracker, ranger = make_depth_scene(name, seed), Tracker(config), Ranger()
    solid, errors, overlaps = scene.solids[0], [], []
    for index in range(FRAMES):
        image, depth, labels = scene.frame(index)
        given = depth if use_depth else None
        for each in scene.solids[: 0 if index else targets]:
            tracker.add(image, each.pixels(0), depth=given)
        estimates = tracker.update(image, index * scene.period, depth=given)
        if np.count_nonzero(labels == 1) < IN_SIGHT * np.count_nonzero(solid.cover(index)):
            continue
        mask = label_image(estimates, SIZE, DepthMap(depth, SIZE) if use_depth else None) == 1
        overlaps.append(np.count_nonzero(mask & (labels == 1)) / np.count_nonzero(mask | (labels == 1)))
        errors.append(np.inf)
        with contextlib.suppress(ValueError):
            miss = ranger.read(estimates[0], depth, CAMERA).pose.position - solid.path[index]
            errors[-1] = np.linalg.norm(miss) / np.linalg.norm(solid.path[index])
    held = all(
        each.status is Status.TRACKING and np.linalg.norm(each.pose[:2] - centroid(own.pixels(FRAMES - 1))) < HELD
        for each, own in zip(estimates, scene.solids)
    )
    return Run(np.array(errors), np.array(overlaps), held)


def main() -> None:
    parser = common_options(__doc__, list(NAMES))
    parser.add_argument("--blind", action="store_true", help="give the tracker no depth; positions still use it")
    args, rows = parser.parse_args(), []
    for name in args.names:
        for targets in (1, 2) if name == "twins" else (1,):
            done = [run(name, seed, config, not args.blind, targets) for seed, config in runs(args)]
            errors, overlaps = np.hstack([each.errors for each in done]), np.hstack([each.overlaps for each in done])
            figures = f"{np.mean(errors < WITHIN):.1%}", f"{np.median(errors):.2%}", f"{overlaps.mean():.2f}"
            held = f"{sum(each.held for each in done)} of {len(done)}"
            rows.append([name + ", both tracked" * (targets > 1), *figures, held])
    print(markdown(["Scene", "Position within 1%", "Median error", "Mask overlap", "Held"], rows))


if __name__ == "__main__":
    main()
