"""The particles carry the estimate, and are the posterior that is published."""

import cv2
import numpy as np
import pytest
from recordings import scene, true_outline

from benchmarks.scenes import painted
from condensation_ros.core import Status, Tracker, hypothesis
from condensation_ros.core.shape.geometry import centroid, outline_error
from condensation_ros.media.scenes.clutter import SQUARE
from condensation_ros.media.scenes.movement import ellipse

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)


def bending(index):
    radii = 40 + 12 * np.cos(3 * ANGLES + index / 2) * np.cos(index / 3) + 6 * np.cos(5 * ANGLES - index)
    outline = np.column_stack([80 + 3 * index + radii * np.cos(ANGLES), 120 + radii * np.sin(ANGLES)])
    return cv2.fillPoly(scene(200), [outline.round().astype(np.int32)], (60, 200, 240)), outline


KINDS = {"rigid": lambda index: (scene(index), true_outline(index)), "bending": bending}


def followed(frames, count=40, stride=1):
    tracker = Tracker()
    tracker.add(*frames(0))
    return [(tracker.update(frames(at)[0], at / 30)[0], frames(at)[1]) for at in range(stride, count, stride)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("blind", [False, True])
def test_with_weights_that_ignore_the_image_the_target_is_lost(monkeypatch, kind, blind):
    if blind:
        monkeypatch.setattr(hypothesis, "measure", lambda predicted, *_: predicted)
    held = [
        each.status is Status.TRACKING and outline_error(each.outline, truth) < 4
        for each, truth in followed(KINDS[kind])
    ]
    assert np.mean(held) < 0.5 if blind else np.mean(held) > 0.85


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stride", [1, 5])
def test_the_cloud_and_the_samples_spread_as_the_covariance_says(kind, stride):
    for estimate, _ in followed(KINDS[kind], stride=stride)[2::2]:
        (poses, weights), (outlines, shares) = estimate.cloud(), estimate.samples(300)
        own = np.linalg.norm(poses[:, :2] - estimate.pose[:2], axis=1) < 60  # The rest are of other modes.
        centres = np.array([centroid(each) for each in outlines])
        near = np.linalg.norm(centres - estimate.pose[:2], axis=1) < 60
        spreads = [np.cov(poses[own, :2].T, aweights=weights[own]), np.cov(centres[near].T)]
        assert all(0.5 < np.sqrt(np.trace(each) / np.trace(estimate.covariance[:2, :2])) < 2 for each in spreads)
        assert shares == pytest.approx(np.full(300, 1 / 300))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [ellipse(4.5, 4.5), SQUARE * (200, 3), ellipse(90, 300)], ids=["dot", "bar", "tall"])
def test_any_size_and_shape_stays_within_five_pixels(shape, seed):
    clip = painted(shape, seed)
    run = followed(lambda index: (clip.frame(index), clip.outlines(index)[0]), clip.length)
    errors = [outline_error(each.outline, truth) for each, truth in run if each.status is Status.TRACKING]
    assert len(errors) > 0.7 * len(run) and max(errors) < 5


def test_it_follows_through_steps_in_exposure():
    gains = [(1, 1, 1, 0), (0.5, 0.55, 0.62, 0), (1.5, 1.5, 1.5, 0)]
    run = followed(lambda index: (cv2.multiply(scene(index), gains[index // 10 % 3]), true_outline(index)))
    assert all(each.status is Status.TRACKING and outline_error(each.outline, truth) < 1.5 for each, truth in run)
