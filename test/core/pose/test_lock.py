import contextlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.docking import MATRIX, SHAPES, SIZE
from condensation_ros.core import Status
from condensation_ros.core.pose.camera import Camera
from condensation_ros.core.pose.flat import PoseSolver
from condensation_ros.core.shape.geometry import resample

CAMERA, WHOLE = Camera(MATRIX, np.zeros(5), SIZE), SHAPES["rectangle"]
TURN, POSITION = (0.3, 0.5, 0.0), np.array([0.05, 0.02, 0.8])


def cut(top, bottom):
    """What shows of the rectangle beside a board that hides so many metres of its top and bottom, from the left."""
    return WHOLE + np.array([[top, 0], [0, 0], [0, 0], [bottom, 0]])


def view(shape, index, turn=TURN, position=POSITION):
    """An outline that lies on all of a shape's sides, whether they are the target's or the board's."""

    def pixels(count):
        return cv2.projectPoints(np.pad(resample(shape, count), ((0, 0), (0, 1))), turn, position, MATRIX, None)[0][
            :, 0
        ]

    edges = np.column_stack([pixels(300) + np.random.default_rng(index).normal(0, 0.04, (300, 2)), np.ones(300)])
    template = 500 * resample(WHOLE, 256)
    return SimpleNamespace(
        outline=pixels(256), template=template, status=Status.TRACKING, stamp=index / 30, edges=edges, patterned=False
    )


def swept(turn, pace):
    """Return the error in each image's position, as a share of the range, or NaN, as a board comes over a side."""
    solver, misses = PoseSolver(WHOLE), np.full(30, np.nan)
    for index in range(30):
        position, hidden = POSITION + index * np.array([0.001, 0, -0.003]), min(index * pace, 0.06)
        with contextlib.suppress(ValueError):
            pose = solver.solve(view(cut(hidden, hidden), index, turn, position), CAMERA)
            misses[index] = np.linalg.norm(pose.position - position) / np.linalg.norm(position)
    return misses


def test_three_sides_keep_the_pose_when_a_board_hides_the_fourth():
    assert (swept(TURN, 0.02)[2:] < 0.005).all()


@pytest.mark.parametrize("turn", [TURN, (0.1, 0, 0), (-0.5, -0.3, 0), (0, 0.7, 0)])
@pytest.mark.parametrize("pace", [0.001, 0.002, 0.005])
def test_a_board_that_creeps_over_a_side_does_not_carry_the_pose_off(turn, pace):
    assert np.nanmax(swept(turn, pace)) < 0.025


def test_three_sides_give_no_pose_where_they_do_not_fix_it():
    solver, turn, position = PoseSolver(WHOLE), (0.5, 0, 0), np.array([-0.1, 0, 0.8])  # The far side is dead ahead.
    solver.solve(view(WHOLE, 0, turn, position), CAMERA)
    with pytest.raises(ValueError, match="does not fix"):
        solver.solve(view(cut(0.06, 0.06), 1, turn, position), CAMERA)


@pytest.mark.parametrize("hidden", [(0.06, 0.06), (0.05, 0.07), (0.1, 0.02)])
def test_a_boards_edge_is_not_taken_for_a_side_in_a_first_pose(hidden):
    with pytest.raises(ValueError, match=r"edges|sides|no view"):
        PoseSolver(WHOLE).solve(view(cut(*hidden), 0), CAMERA)


def test_a_target_that_has_leapt_has_its_new_pose_at_once():
    solver, elsewhere = PoseSolver(WHOLE), np.array([-0.2, 0.1, 0.6])
    solver.solve(view(WHOLE, 0), CAMERA)
    assert solver.solve(view(WHOLE, 1, position=elsewhere), CAMERA).position == pytest.approx(elsewhere, abs=0.002)


def test_few_first_poses_take_a_boards_edge_for_a_side_though_it_nearly_fits():
    rng, taken = np.random.default_rng(0), 0
    for index, top in enumerate(rng.uniform(0.03, 0.07, 60)):
        with contextlib.suppress(ValueError):
            PoseSolver(WHOLE).solve(view(cut(top, top + rng.uniform(-0.03, 0.03)), index), CAMERA)
            taken += 1
    assert taken <= 1


def test_a_pose_keeps_its_course_through_a_view_that_three_sides_do_not_fix():
    solver = PoseSolver(WHOLE)
    for index in range(40):
        # In image 20 the far side is dead ahead.
        turn, position = (0.3, 0.02 * (index - 20), 0), np.array([-0.1, 0, 0.8])
        hidden = 0.06 * (index > 5)
        pose = solver.solve(view(cut(hidden, hidden), index, turn, position), CAMERA)
        assert pose.position == pytest.approx(position, abs=0.012)
