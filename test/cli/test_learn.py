from pathlib import Path

import cv2
import numpy as np
import pytest
from recordings import scene, true_mask, true_outline

from condensation_ros.cli.main import main
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.target_file import load_target
from condensation_ros.media.track_file import read_track


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, make in (("frames", scene), ("masks", true_mask)):
        Path(name).mkdir()
        for index in range(50):
            cv2.imwrite(f"{name}/{index}.png", make(index))


@pytest.mark.parametrize("source", ["masks", "first.jsonl"])
def test_a_learned_target_is_found_and_followed(source):
    assert main(["track", "frames", "--mask", "masks/0.png", "--out", "first.jsonl"]) == 0
    assert main(["learn", source, "--video", "frames", "--out", "kite.json"]) == 0
    assert load_target("kite.json").motion.period == pytest.approx(1 / 30)
    assert main(["track", "frames", "--target", "kite.json", "--out", "second.csv"]) == 0
    assert outline_error(list(read_track("second.csv"))[-1].outline, true_outline(49)) < 1


def test_key_frames_give_modes_and_a_picture_of_them(capsys):
    Path("poses").mkdir()
    for name, tip in (("short", -12), ("usual", 0), ("long", 15)):
        np.savetxt(f"poses/{name}.csv", true_outline(0) + np.outer([0, 0, 1, 0], [tip, 0]), delimiter=",")
    assert main(["learn", "poses", "--key-frames", "--out", "kite.json", "--plot", "modes.png"]) == 0
    target = load_target("kite.json")
    assert 1 <= len(target.shape.modes) <= 2 and target.motion is None
    assert "of the variance" in capsys.readouterr().out and cv2.imread("modes.png").std() > 5


def test_too_few_masks_are_refused_and_nothing_is_written(capsys):
    for index in range(5, 50):
        Path(f"masks/{index}.png").unlink()
    assert main(["learn", "masks", "--out", "kite.json"]) == 2
    assert "too little data" in capsys.readouterr().err and not Path("kite.json").exists()
