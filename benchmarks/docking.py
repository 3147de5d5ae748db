"""Range and bearing on rendered approaches to a flat target, from 2 m to 0.3 m, through a distorting lens.

python -m benchmarks.docking
"""

from __future__ import annotations

import contextlib
from functools import cache

import cv2
import numpy as np

from condensation_ros.core import Config, Status, Tracker, outline_from_box
from condensation_ros.core.pose.camera import Camera
from condensation_ros.core.pose.flat import PoseSolver, metric_outline
from condensation_ros.core.shape.geometry import centroid

from .accuracy import markdown
from .scenes import common_options, runs

SIZE, FRAMES = (640, 480), 180
MATRIX, DISTORTION = np.array([[520, 0, 322.0], [0, 520, 236], [0, 0, 1]]), np.array([-0.22, 0.07, 0.001, -0.001, 0])
SHAPES = {
    "arrow": np.array([[-10, -3], [1, -3], [1, -8], [10, 0], [1, 8], [1, 3], [-10, 3]]) / 100,
    "rectangle": np.array([[-10, -7], [10, -7], [10, 7], [-10, 7]]) / 100,
}
WALL, PITCH = 1200, 0.001  # The wall's texture: pixels across, and metres for each.
SLACK = 8  # Pixels round the target, in the box that teaches it.
RANGE_ERROR, BEARING_ERROR = 0.02, 0.3  # A share, and degrees.


@cache
def rays() -> np.ndarray:
    """Return (x / z, y / z) for each pixel of an image of twice the size, which is then reduced."""
    grid = np.dstack(np.meshgrid(*((np.arange(2 * side) - 0.5) / 2 for side in SIZE))).reshape(-1, 1, 2)
    stop = (cv2.TERM_CRITERIA_COUNT, 20, 0)
    found = cv2.undistortPointsIter(grid, MATRIX, DISTORTION, None, None, stop)
    return found.reshape(2 * SIZE[1], 2 * SIZE[0], 2).astype(np.float32)


def wall(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    image = cv2.resize(rng.integers(70, 170, (30, 30, 3), np.uint8), (WALL, WALL), interpolation=cv2.INTER_NEAREST)
    fine = np.round((shape / PITCH + WALL / 2 + 0.5) * 4 - 0.5).astype(np.int32)
    cover = cv2.fillPoly(np.zeros((4 * WALL, 4 * WALL), np.uint8), [fine], 255)
    cover = cv2.resize(cover, (WALL, WALL), interpolation=cv2.INTER_AREA)[..., None] / 255
    return np.round(image + cover * (np.array([30, 190, 235]) - image)).astype(np.uint8)


def render(texture: np.ndarray, turn: np.ndarray, position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    to_camera = np.column_stack([cv2.Rodrigues(turn)[0][:, :2], position])
    to_texture = np.array([[1 / PITCH, 0, WALL / 2], [0, 1 / PITCH, WALL / 2], [0, 0, 1]]) @ np.linalg.inv(to_camera)
    places = cv2.perspectiveTransform(rays(), to_texture)
    # Beyond the texture, its outer part repeats.
    places = np.where(cv2.inRange(places, (0, 0), (WALL, WALL))[..., None], places, places % (WALL / 3))
    image = cv2.remap(texture, places, None, cv2.INTER_LINEAR)
    image = cv2.GaussianBlur(cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA), (3, 3), 0.6)
    return cv2.add(image, rng.integers(0, 7, image.shape, np.uint8))


def approach(name: str, seed: int, config: Config, frames: int = FRAMES) -> np.ndarray:
    """Teach by a box, search at 2 m, and drive in. Return each frame's errors in range and bearing, or inf."""
    rng, shape = np.random.default_rng(seed), SHAPES[name] - centroid(SHAPES[name])
    camera = Camera.from_calibration(tuple(MATRIX.ravel()), tuple(DISTORTION), "plumb_bob", SIZE, (0, 0), (0, 0, 0, 0))
    texture, near, teacher = wall(shape, rng), np.array([0, 0, 0.7]), Tracker(config)
    corners = cv2.projectPoints(np.pad(shape, ((0, 0), (0, 1))), np.zeros(3), near, MATRIX, DISTORTION)[0][:, 0]
    image = render(texture, np.zeros(3), near, rng)
    box = (*corners.min(axis=0) - SLACK, *np.ptp(corners, axis=0) + 2 * SLACK)
    target = teacher.target(teacher.add(image, outline_from_box(image, box)))
    solver, tracker = PoseSolver(metric_outline(target.outline, np.ptp(shape[:, 0]), camera)), Tracker(config)
    tracker.add_target(target)
    axis, phase, misses = rng.uniform(0, 2 * np.pi), rng.uniform(0, 2 * np.pi), []
    # The robot stands until the target is found, or for ten seconds.
    share, stamp = 0.0, 0.0
    while share <= 1:
        distance = 2 * 0.15**share
        position = distance * np.array(
            [0.3 * (1 - share) * np.sin(phase + 4 * share), 0.1 * np.cos(phase + 3 * share), 1]
        )
        turn = np.radians(45) * np.sin(phase + 5 * share) * np.array([np.cos(axis), np.sin(axis), 0])
        stamp += 1 / 30
        (estimate,) = tracker.update(render(texture, turn, position, rng), stamp)
        if not (share or estimate.status is Status.TRACKING) and stamp < 10:
            continue
        share += 1 / frames
        misses.append((np.inf, np.inf))
        with contextlib.suppress(ValueError):
            found = solver.solve(estimate, camera).position
            lengths = np.linalg.norm([found, position], axis=1)
            misses[-1] = (
                abs(lengths[0] / lengths[1] - 1),
                np.degrees(np.arccos(min(found @ position / lengths.prod(), 1))),
            )
    return np.array(misses)


def main() -> None:
    args, rows = common_options(__doc__, list(SHAPES)).parse_args(), []
    for name in args.names:
        misses = np.vstack([approach(name, *run) for run in runs(args)])
        good, middle = (misses < [RANGE_ERROR, BEARING_ERROR]).all(axis=1).mean(), np.median(misses, axis=0)
        rows.append([name, f"{good:.1%}", f"{np.isinf(misses[:, 0]).mean():.1%}", f"{middle[0]:.2%}, {middle[1]:.3f}°"])
    print(markdown(["Shape", "Frames within 2% and 0.3°", "With no pose", "Median error: range, bearing"], rows))


if __name__ == "__main__":
    main()
