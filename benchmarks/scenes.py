"""Check precision, modes, occlusion, crossing and the covariance on generated scenes with exact truth.

python -m benchmarks.scenes                       # every check, 20 seeds
python -m benchmarks.scenes --quick               # 3 seeds
python -m benchmarks.scenes occlusion --seeds 5 --verbose --set particles=400
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import yaml

from condensation_ros.core import Config, Estimate, Status, Target, Tracker
from condensation_ros.core.parameters import updated
from condensation_ros.core.shape.geometry import centroid, outline_error
from condensation_ros.media.scenes import Scene, make_scene
from condensation_ros.media.scenes.clutter import desk
from condensation_ros.media.scenes.movement import place, wander
from condensation_ros.media.scenes.painting import Body
from condensation_ros.media.scenes.teaching import taught_target
from condensation_ros.media.scenes.textures import cloth

ON_TARGET = 5.0  # Pixels of outline error.
MODE_FRAMES, SEARCH_FRAMES = 70, 30  # Modes must be held for the first; a broad prior has the second to settle.
MIN_MASS = 0.01  # A mode with less is as good as dead.
PICK_UP_FRAMES = 15
REGION_95 = 5.991  # Squared Mahalanobis distance that bounds 95% of a Gaussian in two dimensions.
COVERAGE_FRAMES = 150  # Of each scene, so that none outweighs the others.


@dataclass(frozen=True)
class Result:
    passed: bool
    value: float
    note: str = ""


def follow(scene: Scene, tracker: Tracker, frames: int | None = None) -> Iterator[tuple[int, Sequence[Estimate]]]:
    for index in range(1, scene.length)[:frames]:
        yield index, tracker.update(scene.frame(index), index * scene.period)


def started(scene: Scene, config: Config, count: int = 1) -> Tracker:
    tracker = Tracker(config)
    for outline in scene.outlines(0)[:count]:
        tracker.add(scene.frame(0), outline, closed=scene.closed)
    return tracker


def painted(shape: np.ndarray, seed: int, frames: int = 60) -> Scene:
    """Build a scene in which a plain shape (K, 2), centred on 0, wanders over a desk."""
    rng, size = np.random.default_rng(seed), np.ptp(shape, axis=0).astype(int) + 2
    x, y, theta = wander(rng, frames, 0.3, 3)
    path = place(shape, 320 + 150 * x, 240 + 60 * y, 0.3 * theta)
    body = Body(cloth(rng, tuple(size.tolist()), (190, 60, 220), 0.08), shape - shape.min(axis=0), path)
    return Scene(seed, lambda: desk(rng), [body], [path])


def error(scene: Scene, index: int, outline: np.ndarray, which: int = 0) -> float:
    return outline_error(np.clip(outline, -1e4, 1e4), scene.outlines(index)[which], scene.closed)


def longest_run(flags: Sequence[bool] | np.ndarray) -> int:
    return max((len(list(run)) for flag, run in itertools.groupby(flags) if flag), default=0)


def mode_masses(scene: Scene, index: int, estimate: Estimate, tolerance: float = ON_TARGET) -> list[float]:
    """Return the mass of the modes that lie on each of the scene's objects."""
    return [
        sum(mode.mass for mode in estimate.modes if error(scene, index, mode.outline, which) < tolerance)
        for which in range(len(scene.paths))
    ]


def held_modes(scene: Scene, config: Config, target: Target) -> Result:
    """Start with no idea where the target is, and count the frames running in which every object has a mode."""
    tracker = Tracker(config)
    tracker.add_target(target)
    run = follow(scene, tracker, SEARCH_FRAMES + MODE_FRAMES)
    counts = [sum(mass >= MIN_MASS for mass in mode_masses(scene, index, estimate)) for index, (estimate,) in run]
    held = longest_run([count == len(scene.paths) for count in counts])
    return Result(held >= MODE_FRAMES, held, "objects with a mode: " + "".join(map(str, counts)))


def precision(seed: int, config: Config) -> Result:
    scene = make_scene("plain", seed)
    errors = [error(scene, index, estimate.outline) for index, (estimate,) in follow(scene, started(scene, config))]
    return Result(bool(np.mean(errors) <= 0.25), float(np.mean(errors)), f"worst {max(errors):.2f} px")


def modes(seed: int, config: Config) -> Result:
    return held_modes(make_scene("triplets", seed), config, taught_target("triplets"))


def occlusion(seed: int, config: Config) -> Result:
    """The target must be TRACKING and on the outline soon after it is in full view again, and at the end."""
    scene = make_scene("occlusion", seed)
    estimates = [estimate for _, (estimate,) in follow(scene, started(scene, config))]
    held = [
        estimate.status is Status.TRACKING and error(scene, index, estimate.outline) < ON_TARGET
        for index, estimate in enumerate(estimates, 1)
    ]
    after = held[np.flatnonzero(scene.hidden)[-1] :]
    delay = after.index(True) if any(after) else len(after)
    return Result(delay < PICK_UP_FRAMES and after[-1], delay, "".join(each.status.name[0] for each in estimates))


def crossing(seed: int, config: Config) -> Result:
    """After the two have crossed, each track must be TRACKING its own object."""
    scene = make_scene("crossing", seed)
    history = [estimates for _, estimates in follow(scene, started(scene, config, 2))]
    worst = max(error(scene, scene.length - 1, estimate.outline, which) for which, estimate in enumerate(history[-1]))
    tracking = all(estimate.status is Status.TRACKING for estimate in history[-1])
    statuses = " ".join("".join(each.status.name[0] for each in track) for track in zip(*history))
    return Result(worst < ON_TARGET and tracking, worst, statuses)


def bounce(seed: int, config: Config) -> Result:
    """The ball must be TRACKING, and within half its radius, in nine frames of ten, and never TRACKING elsewhere."""
    scene = make_scene("ball", seed)
    run = [(each.status, error(scene, index, each.outline)) for index, (each,) in follow(scene, started(scene, config))]
    held = float(np.mean([status is Status.TRACKING and miss < 7.5 for status, miss in run]))
    astray = any(status is Status.TRACKING and miss > 30 for status, miss in run)
    return Result(
        held >= 0.9 and not astray,
        held,
        "".join(status.name[0] if miss < 7.5 else status.name[0].lower() for status, miss in run),
    )


def coverage(name: str, seed: int, config: Config) -> np.ndarray:
    """Return, for each frame, whether the 95% region holds the true centroid, and whether any of it is hidden."""
    scene = make_scene(name, seed)
    rows = []
    for index, (estimate,) in follow(scene, started(scene, config), COVERAGE_FRAMES):
        miss = centroid(scene.outlines(index)[0], scene.closed) - estimate.pose[:2]
        inside = miss @ np.linalg.solve(estimate.covariance[:2, :2], miss) <= REGION_95
        rows.append((inside, scene.hidden is not None and scene.hidden[index] > 0))
    return np.array(rows)


CHECKS = {
    "precision": (precision, "Mean outline error within 0.25 px", "error {:.3f} px"),
    "modes": (modes, "Three identical objects hold three modes for 70 frames", "{:.0f} frames running"),
    "occlusion": (occlusion, "Picked up after a second behind an occluder", "{:.1f} frames after full view"),
    "crossing": (crossing, "Two similar targets cross without swapping", "last error {:.2f} px"),
    "bounce": (bounce, "A ball that rests, falls and bounces at 50 px a frame is held", "{:.0%} of frames"),
}


def common_options(description: str | None, names: Sequence[str]) -> argparse.ArgumentParser:
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)

    def known(name: str) -> str:
        return name if name in names else parser.error(f"choose from {', '.join(names)}, not {name}")

    parser.add_argument("names", nargs="*", type=known, default=list(names), help=", ".join(names))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--quick", dest="seeds", action="store_const", const=3, help="3 seeds")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    parser.add_argument("--verbose", action="store_true", help="a line for each run")
    return parser


def runs(args: argparse.Namespace, base: Config | None = None) -> Iterator[tuple[int, Config]]:
    changes = {name: yaml.safe_load(value) for name, _, value in (each.partition("=") for each in args.set)}
    for seed in range(args.first, args.first + args.seeds):
        yield seed, updated(base or Config(), {"seed": seed, **changes})


def main() -> None:
    args = common_options(__doc__, [*CHECKS, "coverage"]).parse_args()
    print("| Check | Result | Mean |\n|---|---|---|")
    for name in (name for name in CHECKS if name in args.names):
        check, title, mean = CHECKS[name]
        results = []
        for seed, config in runs(args):
            results.append(check(seed, config))
            if args.verbose:
                print(f"{name} {seed}: {results[-1]}", flush=True)
        passed, value = sum(each.passed for each in results), np.mean([each.value for each in results])
        print(f"| {title} | {passed} of {len(results)} | {mean.format(value)} |", flush=True)
    if "coverage" in args.names:
        names = ("plain", "occlusion", "leaf", "dancer")
        rows = {name: np.vstack([coverage(name, *run) for run in runs(args)]) for name in names}
        inside, hidden = np.vstack(list(rows.values())).T
        parts = ", ".join(f"`{name}` {each[:, 0].mean():.1%}" for name, each in rows.items())
        title = "The 95% position region covers the truth"
        print(f"| {title} | {inside.mean():.1%} of frames | {parts}; occluded frames {inside[hidden].mean():.1%} |")


if __name__ == "__main__":
    main()
