"""The paper's four demonstrations: the defaults, classic Condensation and a Kalman filter, on one learned model.

python -m benchmarks.paper                    # the table, 20 seeds
python -m benchmarks.paper --tune             # search for the Kalman tracker's best settings, on other seeds
python -m benchmarks.paper --pictures FOLDER  # the scenes, and the density through time
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from condensation_ros.core import Config, Tracker
from condensation_ros.core.parameters import updated
from condensation_ros.media.drawing import annotate
from condensation_ros.media.scenes import Scene, make_scene
from condensation_ros.media.scenes.teaching import LEARNED, SEARCHED, taught_target
from condensation_ros.ros.settings import load_settings

from .accuracy import CONFIG, markdown
from .kalman import KalmanTracker, Tuning
from .scenes import ON_TARGET, common_options, error, follow, held_modes, longest_run, runs

# N, M, sigma and mu. The paper gives only N for the hand.
PAPER = {"dancer": (100, 18, 7, 24), "leaf": (1200, 21, 3, 8), "hand": (1500, 64, 3, 8)}
# By --tune.
KALMAN = {"dancer": Tuning(3, 3, 0.5, 2.5), "leaf": Tuning(3, 3, 0.15, 1.5), "hand": Tuning(3, 2, 0.5, 1)}
TUNING_SEEDS = (2000, 2001)
NEAR = 15.0  # Pixels. Within this a tracker is still on the object, if not on its outline.
SLIP, HAND_ERROR = 5, 2.0  # Frames for which lock may be off; pixels.


def classic(name: str, seed: int) -> Config:
    names = ("particles", "measure.normals", "measure.sigma", "measure.mu")
    return updated(load_settings(CONFIG / "classic.yaml"), {"seed": seed, **dict(zip(names, PAPER[name]))})


def begun(name: str, scene: Scene, config: Config) -> Tracker:
    tracker = Tracker(config)
    tracker.add_target(taught_target(name), *(() if name in SEARCHED else (scene.frame(0), scene.outlines(0)[0])))
    return tracker


def errors(name: str, scene: Scene, frames: Sequence[np.ndarray], config: Config, tuning: Tuning | None) -> list[float]:
    """Return the outline's error in each frame after the first. With a `tuning`, it is the Kalman tracker's."""
    if tuning:
        kalman = KalmanTracker(config, taught_target(name), scene.outlines(0)[0], tuning)
        outlines = [kalman.update(frame, scene.period) for frame in frames]
    else:
        tracker = begun(name, scene, config)
        outlines = [tracker.update(frame, index * scene.period)[0].outline for index, frame in enumerate(frames, 1)]
    return [error(scene, index, outline) for index, outline in enumerate(outlines, 1)]


def held(misses: Sequence[float]) -> int:
    """Return the number of frames before lock is first lost."""
    off = np.array(misses) > ON_TARGET
    return next((at for at in range(len(off)) if longest_run(off[at : at + SLIP + 1]) > SLIP), len(off))


def cell(name: str, results: list[list[float]]) -> str:
    if name == "hand":
        means = [np.mean(each) for each in results]
        return f"{sum(mean < HAND_ERROR for mean in means)} of {len(results)} ({np.median(means):.1f} px)"
    lasted = [held(each) for each in results]
    kept = lasted.count(len(results[0]))
    on, near = (np.mean(np.less_equal(results, limit)) for limit in (ON_TARGET, NEAR))
    return f"{kept} of {len(results)} ({np.median(lasted) + 1:.0f} frames, {on:.0%}, {near:.0%})"


def footage(name: str, seed: int) -> tuple[Scene, list[np.ndarray]]:
    scene = make_scene(name, seed)
    return scene, [scene.frame(index) for index in range(1, scene.length)]


def tune(name: str) -> None:
    clips, config = [footage(name, seed) for seed in TUNING_SEEDS], classic(name, 0)

    def merit(tuning: Tuning) -> tuple[float, float]:
        results = [errors(name, *clip, config, tuning) for clip in clips]
        return np.mean([held(each) for each in results]), -np.mean(results)

    grid = itertools.product((1.5, 3, 6), (2, 3, 4), (0.15, 0.5), (1, 1.5, 2.5, 4))
    print(name, max((Tuning(*values) for values in grid), key=merit), flush=True)


def frame_cost(name: str, config: Config) -> float:
    scene, frames = footage(name, 0)
    tracker, began = begun(name, scene, config), time.perf_counter()
    for index, frame in enumerate(frames, 1):
        tracker.update(frame, index * scene.period)
    return (time.perf_counter() - began) / len(frames)


def pictures(folder: Path) -> None:
    from matplotlib.figure import Figure

    tiles = []
    for name in LEARNED:
        scene = make_scene(name)
        history = [estimates for _, estimates in follow(scene, begun(name, scene, Config()), 150)]
        tiles.append(annotate(scene.frame(150), history[-1]))
        if name == "people":
            clouds = [estimate.cloud() for (estimate,) in history]
            density = [np.histogram(poses[:, 0], 160, (0, 640), weights=weights)[0] for poses, weights in clouds]
    cv2.imwrite(str(folder / "demo.jpg"), tiles[0])
    cv2.imwrite(
        str(folder / "scenes.jpg"), cv2.resize(np.hstack(tiles), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    )
    figure = Figure((7, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="frame", ylabel="x (pixels)")
    shown = axes.imshow(
        np.transpose(density), "Blues", aspect="auto", origin="lower", extent=(1, 150, 0, 640), vmax=0.4
    )
    figure.colorbar(shown, label="posterior mass in 4 px")
    figure.savefig(folder / "density.png")


def main() -> None:
    parser = common_options(__doc__, LEARNED)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER")
    args, rows = parser.parse_args(), []
    if args.pictures:
        return pictures(args.pictures)
    for name in args.names:
        if args.tune:
            if name in PAPER:
                tune(name)
        elif name in SEARCHED:
            found = [held_modes(make_scene(name, seed), config, taught_target(name)) for seed, config in runs(args)]
            rows.append([name, f"{sum(each.passed for each in found)} of {len(found)}", "", ""])
        else:
            results = []
            for seed, config in runs(args):
                clip, old = footage(name, seed), classic(name, seed)
                results.append(
                    [errors(name, *clip, *each) for each in ((config, None), (old, None), (old, KALMAN[name]))]
                )
            rows.append([name, *(cell(name, list(column)) for column in zip(*results))])
    if rows:
        print(markdown(["Scene", "Defaults", "`classic.yaml`", "Kalman"], rows))
    if rows and "hand" in args.names:
        print(f"A hand's frame costs {frame_cost('hand', Config()) / frame_cost('plain', Config()):.1f} rigid frames.")


if __name__ == "__main__":
    main()
