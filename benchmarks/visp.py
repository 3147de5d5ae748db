"""Poses on two sequences of Debian's visp-images-data: the real `mbt/cube`, and `Castle-simu` with its depth.

python -m benchmarks.visp /usr/share/visp-images-data/ViSP-images
"""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from condensation_ros.core.pose.pose import Pose
from condensation_ros.media.video import read_video
from condensation_ros.ros.pipeline import Pipeline
from condensation_ros.ros.settings import Settings, TargetSettings

from .accuracy import markdown
from .docking import errors

CUBE_CAMERA = np.array([[547.74, 0, 338.70], [0, 542.07, 234.51], [0, 0, 1]])
TOP = (314.6, 231.6, 388.4, 200, 445.8, 252.5, 368.1, 291.5)
SQUARE = (0, 0, 0.084, 0, 0.084, 0.084, 0, 0.084)
CORNERS = {  # The top face's, model-labelled on enlarged frames, to about half a pixel.
    0: (314.8, 234.8, 385.3, 203.4, 443.7, 254.2, 368.0, 292.4),
    20: (314.6, 234.8, 385.5, 203.4, 444.0, 254.2, 367.8, 292.4),
    40: (316.1, 231.8, 383.4, 198.4, 444.6, 246.3, 372.1, 286.6),
    60: (323.6, 204.5, 361.5, 161.8, 434.8, 186.0, 401.4, 231.9),
    80: (312.1, 184.5, 349.6, 145.5, 419.3, 168.0, 386.3, 211.5),
    100: (295.8, 156.1, 345.7, 127.1, 402.5, 155.7, 352.2, 188.7),
    120: (293.7, 136.9, 325.9, 104.3, 388.4, 120.0, 359.8, 155.1),
    140: (293.4, 136.0, 317.2, 101.3, 382.0, 112.6, 361.1, 149.7),
    160: (293.1, 137.4, 307.2, 100.4, 372.9, 106.0, 364.4, 144.3),
    180: (294.8, 137.0, 291.2, 101.5, 356.1, 97.5, 366.1, 133.8),
    200: (297.0, 136.8, 274.5, 104.2, 336.1, 92.1, 361.9, 124.3),
}
CASTLE_CAMERA = np.array([[700, 0, 320.0], [0, 700, 240], [0, 0, 1]])
TOWER = np.array(
    [[x, y, 0.039] for x, y in ((-0.03944, 0.17876), (0.04056, 0.17876), (0.04056, 0.08076), (-0.03944, 0.08076))]
)
DEPTH_UNIT, DEPTH_SHIFT = 1 / 32768, 0.05  # Metres: of a stored value; and along x, to the depth camera.


def poses(
    folder: Path, matrix: np.ndarray, settings: Settings, depth: Callable[[int], np.ndarray] | None = None
) -> Iterator[Pose | None]:
    """Give what the node would publish for each frame."""
    pipeline, whole = Pipeline(settings), SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    optics = {"k": matrix.ravel(), "d": (), "distortion_model": "", "p": np.zeros(12), "binning_x": 0, "binning_y": 0}
    pipeline.calibrate(SimpleNamespace(width=640, height=480, roi=whole, **optics))
    for index, shot in enumerate(read_video(folder).shots):
        result = pipeline.play(shot, functools.partial(depth, index) if depth else None)
        yield pipeline.locate(result)[0].pose if result else None


def cube(folder: Path, seed: int) -> str:
    found = list(poses(folder, CUBE_CAMERA, Settings(seed=seed, target=TargetSettings(outline=TOP, metric=SQUARE))))
    square, misses = np.pad(np.reshape(SQUARE, (4, 2)), ((0, 0), (0, 1))), []
    for index, corners in CORNERS.items():
        truth = cv2.solvePnP(square, np.reshape(corners, (4, 2)), CUBE_CAMERA, None)[2]
        if pose := found[index]:
            misses.append(abs(np.linalg.norm(pose.position) / np.linalg.norm(truth) - 1))
    share = np.mean([each is not None for each in found])
    within = f"range within {max(misses):.1%} in {len(misses)} labelled ones"
    return f"Cube, seed {seed}: a pose in {share:.1%} of frames; {within}."


def registered(folder: Path, index: int) -> np.ndarray:
    """Move a depth image into the colour camera, as a driver would."""
    metres = DEPTH_UNIT * np.fromfile(folder / f"Depth_{index + 1:04d}.bin", "<u2", offset=8).reshape(480, 640)
    rows, columns = np.nonzero(metres)
    depths, aligned = metres[rows, columns], np.full(metres.shape, np.inf, np.float32)
    columns = np.round(columns + CASTLE_CAMERA[0, 0] * DEPTH_SHIFT / depths).astype(int)
    np.minimum.at(aligned, (rows[columns < 640], columns[columns < 640]), depths[columns < 640])
    return np.where(np.isinf(aligned), np.float32(np.nan), aligned)


def castle(folder: Path) -> str:
    """Track the tower's front, of which nothing is measured beforehand."""
    truths, rows = [np.loadtxt(file) for file in sorted((folder / "CameraPose").iterdir())], []
    corners = (TOWER @ truths[0][:3, :3].T + truths[0][:3, 3]) @ CASTLE_CAMERA.T
    outline = tuple((corners[:, :2] / corners[:, 2:]).ravel())
    for flat in (False, True):
        depth, misses = functools.partial(registered, folder / "Depth"), []
        found = poses(
            folder / "Images", CASTLE_CAMERA, Settings(target=TargetSettings(outline=outline, flat=flat)), depth
        )
        for pose, truth in zip(found, truths):
            centre, turn = truth[:3] @ [*TOWER.mean(axis=0), 1], cv2.Rodrigues(truth[:3, :3] * (1, -1, -1))[0]
            if pose:
                tilt = errors(pose.position, pose.rotation, turn, centre)[2]
                misses.append((np.linalg.norm(pose.position - centre) / np.linalg.norm(centre), tilt))
        middle, worst = np.median(misses, axis=0), np.max(misses, axis=0)
        figures = f"{middle[0]:.2%}, {worst[0]:.2%}", f"{middle[1]:.2f}°, {worst[1]:.2f}°"
        rows.append(["as flat" if flat else "as any object", f"{len(misses)} of {len(truths)}", *figures])
    return markdown(["Castle's tower", "Frames with a pose", "Position: median, worst", "Tilt: median, worst"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="ViSP-images")
    parser.add_argument("--seeds", type=int, default=5, help="for the cube")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    for seed in range(args.seeds):
        print(cube(args.folder / "mbt" / "cube", seed))
    print("\n" + castle(args.folder / "mbt-depth" / "Castle-simu"))


if __name__ == "__main__":
    main()
