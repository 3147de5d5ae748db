"""The benchmarks' own bookkeeping, on a clip whose right figures are known."""

import cv2
import numpy as np
import pytest
from recordings import scene, true_mask

from benchmarks import conditions
from benchmarks.accuracy import Clip, Seen
from benchmarks.timing import filmed
from condensation_ros.core import Status
from condensation_ros.core.shape.geometry import filled


@pytest.fixture
def clip(tmp_path):
    for name, make in (("frames", scene), ("masks", true_mask)):
        (tmp_path / name).mkdir()
        for index in range(8):
            cv2.imwrite(str(tmp_path / name / f"{index}.png"), make(index))
    return Clip(tmp_path)


@pytest.mark.parametrize("name", conditions.CHANGES)
def test_a_changed_clip_is_scored_in_its_own_pixels(clip, name):
    figures = conditions.changed(clip, name, seed=0)
    assert figures["frames"] == 7 and figures["error_px"] < 1


def test_each_tile_has_its_own_target(clip):
    tiled = filmed(clip, 2).tiled(3, 2)
    insides = [tiled.images[0][filled(each, tiled.images[0].shape[:2]) > 0] for each in tiled.outlines]
    assert len({tuple(each[0]) for each in tiled.outlines}) == 6
    assert all(np.array_equal(each, insides[0]) for each in insides)


def test_only_absent_frames_count_toward_false_lock(tmp_path):
    (tmp_path / "boxes.txt").write_text("0,0,10,10\n" * 3 + "nan,nan,nan,nan\n" * 4 + "0,0,0,0\n")
    square = np.array([[0, 0], [9, 0], [9, 9], [0, 9.0]])
    track = {at: Seen(square, Status.TRACKING if at in (1, 3, 7) else Status.COASTING, 1) for at in range(1, 8)}
    figures = Clip(tmp_path).judge(track)
    assert (figures["held"], figures["false_lock"]) == (0.5, 0.25)
