import cv2
import numpy as np
import pytest

from benchmarks.docking import SHAPES
from condensation_ros.core.pose.fit import fit_both, on_plane, onto_edges, projected
from condensation_ros.core.shape.geometry import as_complex, resample

FOCAL, POINTS = 520, as_complex(resample(SHAPES["rectangle"], 300))
CURVE = np.append(POINTS, POINTS[0])
ROTATION, POSITION = cv2.Rodrigues(np.array([0.05, 0.7, 0]))[0], np.array([0, 0, 1.5])
IMAGE = projected(POINTS, ROTATION, POSITION)


def test_an_image_goes_back_onto_its_plane():
    assert on_plane(IMAGE, ROTATION, POSITION) == pytest.approx(POINTS)


def test_noise_does_not_draw_a_loose_pose_nearer(monkeypatch):
    monkeypatch.setattr("condensation_ros.core.pose.fit.EDGE_DAMPING", 0.01)  # Damping would only slow a drift.
    rng, shown, ranges = np.random.default_rng(0), POINTS.real > -0.04, []
    start, runs = fit_both(CURVE, POINTS, IMAGE, FOCAL)[0], np.gradient(IMAGE)
    for _ in range(20):
        edges = IMAGE + as_complex(rng.normal(0, 0.1 / FOCAL, (300, 2)))
        fit = onto_edges(start, CURVE, edges[shown], (runs / np.abs(runs))[shown], FOCAL, [0.2] * 10)
        ranges.append(fit.position[2])
    assert np.median(ranges) == pytest.approx(POSITION[2], rel=0.01)
