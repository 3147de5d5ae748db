"""Keyframes, smoothing and masks, through the commands."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from recordings import SIZE, camera_info, scene, true_mask, true_outline, write_bag
from rig import frames

from condensation_ros.cli import hindsight
from condensation_ros.cli.main import main
from condensation_ros.core.shape.geometry import outline_error


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("frames", "keys"):
        Path(name).mkdir()
    for index in range(24):
        cv2.imwrite(f"frames/{index}.bmp", scene(index))


def key(frame, target=0):
    cv2.imwrite(f"keys/{frame}.png", true_mask(frame, target))


def track(*more, command=("track", "frames")):
    assert main([*command, "--out", "track.jsonl", "--overwrite", *more]) == 0
    return [json.loads(line) for line in Path("track.jsonl").read_text().splitlines()]


def errors(rows, target=0):
    return np.array([outline_error(np.array(row["outline"]), true_outline(row["frame"], target)) for row in rows])


def test_a_keyframe_always_wins_and_a_blank_one_marks_an_absence(capsys):
    key(0)
    cv2.imwrite("keys/8.png", cv2.dilate(true_mask(8), np.ones((11, 11), np.uint8)))
    cv2.imwrite("keys/16.png", 0 * true_mask(16))
    key(99)
    rows = track("--keyframes", "keys")
    assert [(row["frame"], row["target_id"]) for row in rows] == [(frame, 0) for frame in range(24)]
    assert [row["frame"] for row in rows if row["keyframe"]] == [0, 8, 16]
    assert errors(rows)[7] < 1 and errors(rows)[8] > 4 and rows[16]["status"] == "LOST"
    assert rows[8]["scale"] == pytest.approx((rows[8]["area"] / rows[0]["area"]) ** 0.5, rel=0.01)
    assert "not tracked: 99" in capsys.readouterr().err


@pytest.mark.parametrize("more", [[], ["--smooth"]])
def test_theta_and_scale_go_on_through_keyframes_of_a_square_that_spins(more):
    for index in range(60):
        corners = np.exp(1j * (0.06 * index + np.pi / 2 * np.arange(4))) * (50 + index / 4) + (160 + 120j)
        points = np.int32(np.column_stack([corners.real, corners.imag]) * 16)
        mask = cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [points], 255, shift=4)
        cv2.imwrite(f"frames/{index}.bmp", cv2.GaussianBlur(mask // 2 + 40, (3, 3), 0))
        if index in (0, 25, 56):
            cv2.imwrite(f"keys/{index}.png", mask)
    rows = track("--keyframes", "keys", *more)
    assert [row["theta"] for row in rows] == pytest.approx(0.06 * np.arange(60), abs=0.04)
    assert [row["scale"] for row in rows] == pytest.approx(1 + np.arange(60) / 200, abs=0.03)
    assert np.abs(np.diff([row["outline"] for row in rows], axis=0)).max() < 8


def test_smoothing_tracks_back_from_a_late_keyframe_and_repeats_to_the_byte():
    key(20)
    assert [row["frame"] for row in track("--keyframes", "keys")] == [20, 21, 22, 23]
    rows = track("--keyframes", "keys", "--smooth", "--render", "a.mp4", "--mcap", "a.mcap", "--plot", "a.png")
    assert len(rows) == 24 and errors(rows).max() < 1.5 and {row["status"] for row in rows} == {"TRACKING"}
    assert track("--keyframes", "keys", "--smooth") == rows


def test_where_the_two_passes_disagree_is_listed_as_the_next_to_correct(capsys):
    key(0)
    key(23, target=1)
    track("--keyframes", "keys", "--smooth")
    assert "for frames 1 to 22" in capsys.readouterr().err


def test_no_more_than_two_blocks_of_frames_are_held(monkeypatch):
    monkeypatch.setattr(hindsight, "BLOCK_FRAMES", 5)
    held, add = [], hindsight.Hindsight.add

    def counted(self, take):
        add(self, take)
        held.append(max(sum(len(each.takes) for each in self._blocks), len(self._smoothers[0]._held)))

    monkeypatch.setattr(hindsight.Hindsight, "add", counted)
    key(0)
    key(17)
    rows = track("--keyframes", "keys", "--smooth")
    assert max(held) == 10 and [row["frame"] for row in rows] == list(range(24)) and errors(rows).max() < 1.5


def test_select_adds_keyframes_that_replay_takes_and_smoothed_rows_have_poses():
    write_bag(Path("bag"), {"/cam/image": frames(range(24)), "/cam/camera_info": [camera_info()] * 24})
    for frame, place in ((0, ["--box", "30,38,86,66"]), (12, ["--point", "94,79"]), (20, ["--absent"])):
        assert main(["select", "bag", "--frame", str(frame), "--keyframes", "keys.yaml", *place]) == 0
    assert main(["select", "bag", "--frame", "24", "--keyframes", "keys.yaml", "--absent"]) == 2
    rows = track("--keyframes", "keys.yaml", "--smooth", "--width", "0.148", command=("replay", "bag"))
    assert [row["frame"] for row in rows if row["keyframe"]] == [0, 12, 20] and rows[20]["status"] == "LOST"
    assert [row["position_z"] for row in rows[:20]] == pytest.approx([0.6] * 20, rel=0.06)


def test_masks_are_written_as_evaluate_and_learn_read_them(capsys):
    key(0)
    track("--keyframes", "keys", "--point", "70,180", "--point", "70,70", "--masks-out", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["target_0", "target_1"]
    track("--keyframes", "keys", "--masks-out", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == [f"{frame:05d}.png" for frame in range(24)]
    assert main(["evaluate", "track.jsonl", "--masks", "out", "--min", "overlap=0.99"]) == 0
    assert main(["learn", "out", "--out", "learned.json"]) == 0
    assert main(["track", "frames", "--keyframes", "keys", "--masks-out", "out"]) == 2
    for source in ("keys", "frames"):
        assert main(["track", "frames", "--keyframes", "keys", "--masks-out", source, "--overwrite"]) == 2
    assert capsys.readouterr().err.count("is an input") == 2
