import dataclasses

import numpy as np
import pytest
from estimates import estimate_at

from condensation_ros.core import Mode, Status
from condensation_ros.core.smoothing.smoother import Smoother


def smoothed(estimates, absent=()):
    smoother = Smoother()
    for frame, estimate in enumerate(estimates):
        smoother.add(frame / 30, estimate, frame in absent)
    return [finish(None)[0] for finish in smoother.release(len(estimates))]


def walk(hidden, length=90):
    """The target goes right at 4 px a frame. While it is hidden, the filter has it stand still."""
    lost = dataclasses.replace(estimate_at(4 * hidden[0], 50, Status.LOST), confidence=0.0)
    return [lost if frame in hidden else estimate_at(4 * frame, 50) for frame in range(length)]


def test_a_hidden_stretch_is_filled_in_and_stays_unseen():
    track = smoothed(walk(range(30, 60)))
    assert [each.pose[0] for each in track] == pytest.approx(4 * np.arange(90), abs=0.1)
    assert [each.status for each in track] == [Status.TRACKING] * 30 + [Status.COASTING] * 30 + [Status.TRACKING] * 30
    assert track[45].covariance[0, 0] > 4 * track[30].covariance[0, 0]
    assert track[45].outline.mean(axis=0) == pytest.approx([180, 50], abs=0.1)


def test_neither_an_absence_nor_a_long_gap_is_filled_in():
    assert smoothed(walk(range(30, 60)), absent=[40])[45].status is Status.LOST
    assert smoothed(walk(range(30, 230), 260))[100].status is Status.LOST


def test_a_rival_that_turns_out_to_be_the_target_was_it_all_along():
    def doubtful(frame):
        estimate = estimate_at(4 * frame, 50 + 12 * (frame - 29), Status.COASTING)
        true = estimate_at(4 * frame, 50).modes[0]
        modes = (dataclasses.replace(estimate.modes[0], mass=0.55), Mode(true.pose, true.outline, 0.45))
        return dataclasses.replace(estimate, confidence=0.5, modes=modes)

    track = smoothed([doubtful(frame) if 30 <= frame < 50 else estimate_at(4 * frame, 50) for frame in range(80)])
    assert [each.pose[1] for each in track[38:50]] == pytest.approx([50] * 12, abs=8)
