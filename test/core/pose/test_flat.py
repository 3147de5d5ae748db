from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from recordings import scene, true_mask

from benchmarks.docking import DISTORTION, MATRIX, SHAPES, SIZE, approach
from condensation_ros.core import Config, Status, Tracker, outline_from_mask
from condensation_ros.core.pose.camera import Camera
from condensation_ros.core.pose.flat import PoseSolver, metric_outline
from condensation_ros.core.shape.geometry import resample

TURN, POSITION = np.array([0.3, -0.5, 0.2]), np.array([0.1, 0.05, 0.8])


def camera(binning=(0, 0), roi=(0, 0, 0, 0), matrix=MATRIX):
    return Camera.from_calibration(tuple(matrix.ravel()), tuple(DISTORTION), "plumb_bob", SIZE, binning, roi)


def view(shape, corner=(0, 0), binning=1, status=Status.TRACKING):
    flat = resample(shape, 256)
    pixels = cv2.projectPoints(np.pad(flat, ((0, 0), (0, 1))), TURN, POSITION, MATRIX, DISTORTION)[0][:, 0]
    outline = (pixels - corner + 0.5) / binning - 0.5
    return SimpleNamespace(outline=outline, template=500 * flat, status=status, stamp=0.0, edges=None)


@pytest.mark.parametrize(("binning", "roi"), [(1, (0, 0, 0, 0)), (2, (0, 0, 0, 0)), (2, (200, 100, 400, 300))])
def test_the_pose_is_right_with_distortion_binning_and_a_region(binning, roi):
    # The true outline may start anywhere and wind either way.
    solver = PoseSolver(np.roll(SHAPES["arrow"][::-1], 3, axis=0))
    pose = solver.solve(view(SHAPES["arrow"], roi[:2], binning), camera((binning, binning), roi))
    assert pose.position == pytest.approx(POSITION, abs=0.002)
    assert cv2.Rodrigues(pose.rotation)[0].ravel() == pytest.approx(TURN, abs=0.02)
    assert np.linalg.eigvalsh(pose.covariance).min() > 0


def test_symmetry_is_told_and_a_circles_spin_is_unknown():
    circle = 0.1 * np.column_stack([f(np.linspace(0, 2 * np.pi, 200, endpoint=False)) for f in (np.cos, np.sin)])
    assert "180 degrees" in PoseSolver(SHAPES["rectangle"]).caveat and not PoseSolver(SHAPES["arrow"]).caveat
    pose = PoseSolver(circle).solve(view(circle), camera())
    assert pose.position == pytest.approx(POSITION, abs=0.02)
    assert pose.ambiguous and np.trace(pose.covariance[3:, 3:]) > 3


def test_there_is_no_pose_for_an_unseen_target_another_shape_or_no_calibration():
    with pytest.raises(ValueError, match="COASTING"):
        PoseSolver(SHAPES["arrow"]).solve(view(SHAPES["arrow"], status=Status.COASTING), camera())
    with pytest.raises(ValueError, match="no view of"):
        PoseSolver(SHAPES["rectangle"]).solve(view(SHAPES["arrow"]), camera())
    with pytest.raises(ValueError, match="calibrat"):
        camera(matrix=0 * MATRIX)


@pytest.mark.parametrize("coded", [False, True])
def test_a_shape_from_a_mask_gives_poses_though_it_has_stairs_and_the_chroma_is_halved(coded):
    def frame(index):
        return (
            cv2.cvtColor(cv2.cvtColor(scene(index), cv2.COLOR_BGR2YUV_I420), cv2.COLOR_YUV2BGR_I420)
            if coded
            else scene(index)
        )

    lens = Camera.from_calibration([300, 0, 160, 0, 300, 120, 0, 0, 1], (), "", (320, 240))
    outline, tracker = outline_from_mask(true_mask(0)), Tracker()
    tracker.add(frame(0), outline, flat=True)
    solver = PoseSolver(metric_outline(outline, 0.2, lens))
    ranges = [solver.solve(tracker.update(frame(at), at / 30)[0], lens).position[2] for at in range(10)]
    assert ranges == pytest.approx([300 * 0.2 / 74] * 10, rel=0.05)


def test_a_targets_own_pattern_gives_a_pose_where_no_edge_shows():
    estimate = view(SHAPES["arrow"])
    estimate.edges, estimate.patterned = np.zeros((100, 3)), False
    with pytest.raises(ValueError, match="too little"):
        PoseSolver(SHAPES["arrow"]).solve(estimate, camera())
    estimate.patterned = True
    assert PoseSolver(SHAPES["arrow"]).solve(estimate, camera()).position == pytest.approx(POSITION, abs=0.002)


def test_a_pattern_gives_the_range_that_the_edges_gave_though_its_outline_was_taught_too_large():
    solver, estimate = PoseSolver(SHAPES["rectangle"]), view(1.03 * SHAPES["rectangle"])
    edges = view(SHAPES["rectangle"]).outline + np.random.default_rng(0).normal(0, 0.04, (256, 2))
    estimate.patterned = True
    for index in range(91):
        estimate.stamp, estimate.edges = index / 30, np.column_stack([edges, np.full(256, index < 90)])
        pose = solver.solve(estimate, camera())
    assert pose.position == pytest.approx(POSITION, abs=0.008)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "seeds"), [("arrow", [0]), ("rectangle", [0, 1, 2])])
def test_rendered_approaches_give_range_and_bearing(shape, seeds):
    misses = np.concatenate([approach(shape, seed, Config(seed=seed)) for seed in seeds])
    assert (misses[:, :2] < [0.02, 0.3]).all(axis=1).mean() >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "cover", "seed"),
    [
        ("arrow", "disc", 1),
        ("rectangle", "board", 2),
        ("rectangle", "board", 15),
        ("arrow", "disc", 0),
        ("rectangle", "disc", 5),
        ("rectangle", "disc", 26),
    ],
)
def test_a_rendered_approach_keeps_its_pose_under_cover(shape, cover, seed):
    misses = approach(shape, seed, Config(seed=seed), true_shape=True, cover=cover)
    right = (misses[:, :2] < [0.02, 0.3]).all(axis=1)
    assert right.mean() >= 0.95 and np.isinf(misses[~right]).all()
