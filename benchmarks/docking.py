"""Poses on rendered approaches to a flat target or an ArUco marker, from 2 m to 0.3 m, through a distorting lens.

python -m benchmarks.docking
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from matplotlib.path import Path

from condensation_ros.core import Config, Status, Tracker, outline_from_box
from condensation_ros.core.pose.camera import Camera
from condensation_ros.core.pose.flat import PoseSolver, metric_outline
from condensation_ros.core.shape.geometry import as_complex, as_xy, centroid

from .accuracy import markdown
from .scenes import common_options, runs

SIZE, FRAMES = (640, 480), 180
MATRIX, DISTORTION = np.array([[520, 0, 322.0], [0, 520, 236], [0, 0, 1]]), np.array([-0.22, 0.07, 0.001, -0.001, 0])
SHAPES = {
    "arrow": np.array([[-10, -3], [1, -3], [1, -8], [10, 0], [1, 8], [1, 3], [-10, 3]]) / 100,
    "rectangle": np.array([[-10, -7], [10, -7], [10, 7], [-10, 7]]) / 100,
}
WALL, PITCH = 3200, 0.001  # The wall's texture: pixels across, and metres for each.
COLOUR, MARKER, COVERED = (30, 190, 235), 0.2, 0.3  # The target's BGR; metres across the marker; the share hidden.
CLUTTER, CLUTTERED, CLEARANCE = 250, 1.2, 0.125  # Shapes; metres from the middle within which they lie, and do not.
NO_POSE = (np.inf,) * 3
SLACK = 8  # Pixels round the target, in the box that teaches it.
RANGE_ERROR, BEARING_ERROR = 0.02, 0.3  # A share, and degrees.


@cache
def rays() -> np.ndarray:
    """Return (x / z, y / z) for each pixel of an image of twice the size, which is then reduced."""
    grid = np.dstack(np.meshgrid(*((np.arange(2 * side) - 0.5) / 2 for side in SIZE))).reshape(-1, 1, 2)
    stop = (cv2.TERM_CRITERIA_COUNT, 20, 0)
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two.
    found = undistort(grid, MATRIX, DISTORTION, R=None, P=None, criteria=stop)
    return found.reshape(2 * SIZE[1], 2 * SIZE[0], 2).astype(np.float32)


def wall(rng: np.random.Generator) -> np.ndarray:
    """Tiles, strewn with shapes of the target's own colour. Some come close to it, but none lies under it."""
    tiles = rng.integers(70, 170, (WALL // 40, WALL // 40, 3), np.uint8)
    image = cv2.resize(tiles, (WALL, WALL), interpolation=cv2.INTER_NEAREST)
    for centre in rng.uniform(-CLUTTERED, CLUTTERED, (CLUTTER, 2)):
        corners = centre + rng.uniform(0.02, 0.09) * rng.uniform(-1, 1, (5, 2))
        if np.abs(centre).max() > CLEARANCE + np.abs(corners - centre).max():
            cv2.fillConvexPoly(image, cv2.convexHull((corners / PITCH + WALL / 2).astype(np.int32)), COLOUR)
    return image


def painted(texture: np.ndarray, shape: np.ndarray, colour: tuple[int, ...]) -> np.ndarray:
    """Paint a polygon (K, 2) in metres. Filling by OpenCV would make it a part in a thousand too large."""
    side, image = round(0.3 / PITCH), texture.copy()
    along = ((np.arange(4 * side) + 0.5) / 4 - 0.5 - side // 2) * PITCH
    inside = Path(shape).contains_points(np.dstack(np.meshgrid(along, along)).reshape(-1, 2))
    cover = inside.reshape(side, 4, side, 4).mean(axis=(1, 3))[..., None]
    part = image[(slice((WALL - side) // 2, (WALL + side) // 2),) * 2]
    part[:] = np.round(part + cover * (np.array(colour) - part))
    return image


def with_marker(texture: np.ndarray) -> np.ndarray:
    """Paint an ArUco marker as wide as the targets, within a white margin. It lies half a texel up and left."""
    side, image = round(MARKER / PITCH), texture.copy()
    code = cv2.resize(cv2.aruco.generateImageMarker(_codes(), 7, 8), (side, side), interpolation=cv2.INTER_NEAREST)
    code = np.pad(code, side // 8, constant_values=255)
    image[(slice((WALL - len(code)) // 2, (WALL + len(code)) // 2),) * 2] = 20 + code[..., None] // 255 * 215
    return image


def render(texture: np.ndarray, turn: np.ndarray, position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    to_camera = np.column_stack([cv2.Rodrigues(turn)[0][:, :2], position])
    to_texture = np.array([[1 / PITCH, 0, WALL / 2], [0, 1 / PITCH, WALL / 2], [0, 0, 1]]) @ np.linalg.inv(to_camera)
    places = cv2.perspectiveTransform(rays(), to_texture)
    image = cv2.remap(texture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    image = cv2.GaussianBlur(cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA), (3, 3), 0.6)
    return cv2.add(image, rng.integers(0, 7, image.shape, np.uint8))


def course(seed: int, frames: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Give the target's rotation vector and position in each frame."""
    axis, phase = np.random.default_rng([seed, 1]).uniform(0, 2 * np.pi, 2)
    for share in np.linspace(0, 1, frames):
        across = np.array([0.3 * (1 - share) * np.sin(phase + 4 * share), 0.1 * np.cos(phase + 3 * share), 1])
        turn = np.radians(45) * np.sin(phase + 5 * share) * np.array([np.cos(axis), np.sin(axis), 0])
        yield turn, 2 * 0.15**share * across


def errors(position: np.ndarray, rotation: np.ndarray, turn: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    """Return those in range, as a share, and in bearing and tilt, in degrees."""

    def angle(one: np.ndarray, other: np.ndarray) -> float:
        return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(one, other)), one @ other)))

    tilt = angle(rotation[:, 2], cv2.Rodrigues(turn)[0][:, 2])
    return abs(float(np.linalg.norm(position) / np.linalg.norm(truth)) - 1), angle(position, truth), tilt


def approach(
    name: str, seed: int, config: Config, frames: int = FRAMES, true_shape: bool = False, cover: str = ""
) -> np.ndarray:
    """Teach by a box, search at 2 m, and drive in. Return each frame's errors (frames, 3), or inf.

    It is given its width, or its `true_shape`. A `cover`, "disc" or "board", hides 30% from a sixth of the way on.
    """
    rng, shape = np.random.default_rng(seed), SHAPES[name] - centroid(1000 * SHAPES[name]) / 1000
    camera = Camera.from_calibration(tuple(MATRIX.ravel()), tuple(DISTORTION), "plumb_bob", SIZE, (0, 0), (0, 0, 0, 0))
    texture, near, teacher = painted(wall(rng), shape, COLOUR), np.array([0, 0, 0.7]), Tracker(config)
    corners = cv2.projectPoints(np.pad(shape, ((0, 0), (0, 1))), np.zeros(3), near, MATRIX, DISTORTION)[0][:, 0]
    image = render(texture, np.zeros(3), near, rng)
    box = (*corners.min(axis=0) - SLACK, *np.ptp(corners, axis=0) + 2 * SLACK)
    target = teacher.target(teacher.add(image, outline_from_box(image, box)))
    metric = shape if true_shape else metric_outline(target.outline, np.ptp(shape[:, 0]), camera)
    solver, tracker, stamp, misses = PoseSolver(metric), Tracker(config), 0.0, []
    tracker.add_target(replace(target, metric=metric))
    for index, (turn, position) in enumerate(course(seed, frames)):
        if cover and index == frames // 6:
            texture = painted(texture, _cover(cover, shape, rng), (90, 80, 70))
        while True:  # The robot stands until the target is found, or for ten seconds.
            stamp += 1 / 30
            (estimate,) = tracker.update(render(texture, turn, position, rng), stamp)
            if index or estimate.status is Status.TRACKING or stamp > 10:
                break
        misses.append(NO_POSE)
        with contextlib.suppress(ValueError):
            pose = solver.solve(estimate, camera)
            misses[-1] = errors(pose.position, pose.rotation, turn, position)
    return np.array(misses)


def aruco_approach(seed: int, frames: int = FRAMES, cover: str = "") -> np.ndarray:
    """Likewise for OpenCV's ArUco, with sub-pixel corners and IPPE."""
    rng, settings, misses = np.random.default_rng(seed), cv2.aruco.DetectorParameters(), []
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    texture, detector = with_marker(wall(rng)), cv2.aruco.ArucoDetector(_codes(), settings)
    square = MARKER / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) - PITCH / 2
    for index, (turn, position) in enumerate(course(seed, frames)):
        if cover and index == frames // 6:
            texture = painted(texture, _cover(cover, square, rng), (90, 80, 70))
        found = detector.detectMarkers(render(texture, turn, position, rng))[0]
        misses.append(NO_POSE)
        if found:
            points = np.pad(square, ((0, 0), (0, 1)))
            _, seen, shift = cv2.solvePnP(points, found[0][0], MATRIX, DISTORTION, flags=cv2.SOLVEPNP_IPPE)
            seen, shift = cv2.solvePnPRefineLM(points, found[0][0], MATRIX, DISTORTION, seen, shift)
            misses[-1] = errors(shift.ravel(), cv2.Rodrigues(seen)[0], turn, position)
    return np.array(misses)


def _codes() -> object:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_6X6_250)


def _cover(kind: str, shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a straight board, or a disc on the rim, that hides the share COVERED of a shape from a random side."""
    points, way = rng.uniform(-0.15, 0.15, (20_000, 2)), np.exp(1j * rng.uniform(0, 2 * np.pi))
    inside = as_complex(points[Path(shape).contains_points(points)])
    if kind == "disc":
        centre = inside[(inside / way).real.argmax()]
        return as_xy(centre + np.quantile(np.abs(inside - centre), COVERED) * np.exp(2j * np.pi * np.arange(40) / 40))
    edge = np.quantile((inside / way).real, 1 - COVERED)
    return as_xy(way * (edge + np.array([-0.3j, 0.3 - 0.3j, 0.3 + 0.3j, 0.3j])))


def main() -> None:
    parser = common_options(__doc__, [*SHAPES, "aruco"])
    parser.add_argument("--width", action="store_true", help="give the target's width, and not its true shape")
    parser.add_argument(
        "--cover", choices=("disc", "board"), default="", help="hide 30%% of it, from a sixth of the way on"
    )
    args, rows = parser.parse_args(), []
    for name in args.names:
        each = (
            aruco_approach(seed, cover=args.cover)
            if name == "aruco"
            else approach(name, seed, config, true_shape=not args.width, cover=args.cover)
            for seed, config in runs(args)
        )
        misses = np.vstack([one[FRAMES // 6 * bool(args.cover) :] for one in each])
        good, middle = (misses[:, :2] < [RANGE_ERROR, BEARING_ERROR]).all(axis=1).mean(), np.median(misses, axis=0)
        medians = f"{middle[0]:.3%}, {middle[1]:.3f}°, {middle[2]:.3f}°"
        none = np.isinf(misses[:, 0]).mean()
        rows.append([name, f"{good:.1%}", f"{none:.1%}", f"{abs(1 - good - none):.1%}", medians])
    print(markdown(["Target", "Within 2% and 0.3°", "No pose", "Wrong", "Median error: range, bearing, tilt"], rows))


if __name__ == "__main__":
    main()
