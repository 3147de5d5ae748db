import dataclasses
import importlib.util
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from estimates import estimate_at

from condensation_ros.cli.main import main
from condensation_ros.core import Status
from condensation_ros.core.pose.flat import Pose
from condensation_ros.media.track_file import TrackWriter, read_track
from condensation_ros.media.track_rows import Details

SQUARE = np.array([[20, 20], [59, 20], [59, 59], [20, 59]], float)
YARDSTICK = Path(__file__).parents[3] / "shared" / "score.py"


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    """Five frames of a 40 px square that stands still."""
    monkeypatch.chdir(tmp_path)
    Path("masks").mkdir()
    for frame in range(5):
        cv2.imwrite(f"masks/{frame:05d}.png", cv2.fillPoly(np.zeros((100, 200), np.uint8), [np.int32(SQUARE)], 255))
    Path("boxes.txt").write_text("20,20,40,40\n" * 5)


def write_track(name, shifts, lost=(), targets=(0,), outline=SQUARE):
    with TrackWriter(name) as writer:
        for frame, shift in enumerate(shifts):
            estimate = estimate_at(0, 0, Status.LOST if frame in lost else Status.TRACKING)
            moved = outline + np.array([shift, 0])
            writer.write(frame, [dataclasses.replace(estimate, target_id=id, outline=moved) for id in targets])


def evaluate(capsys, *arguments):
    status = main(["evaluate", *arguments, "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_masks_give_the_figures_worked_out_by_hand(capsys):
    write_track("track.jsonl", [0, 0, 2, 0, 100], lost=[3])
    status, report = evaluate(capsys, "track.jsonl", "--masks", "masks")
    figures = report["targets"]["0"]
    assert (status, figures["frames"], figures["within_5px"], figures["wrong_lock"]) == (0, 4, 0.5, 0.25)
    assert figures["overlap"] == pytest.approx((1 + 38 / 42) / 4)
    assert figures["false_loss"] == pytest.approx(1 / 3)
    assert figures["worst_px"] == pytest.approx(80.5, abs=0.1)
    assert figures["error_px"] == pytest.approx((1 + 80.5) / 4, abs=0.1)


@pytest.mark.parametrize(
    "text",
    ["20,20,40,40\n" * 5, "\ufeffx;y;width;height\r\n" + "20;20;40;40\r\n" * 5 + "\r\n", "20\t20 40.0 40 # a\n" * 5],
)
def test_boxes_give_the_figures_worked_out_by_hand_however_typed(capsys, text):
    Path("boxes.txt").write_bytes(text.encode())
    write_track("track.csv", [0, 0, 10, 20, 100])
    figures = evaluate(capsys, "track.csv", "--boxes", "boxes.txt")[1]["targets"]["0"]
    assert figures["within_20px"] == 0.5
    assert figures["overlap"] == pytest.approx((1 + 30 / 50 + 20 / 60) / 4)


@pytest.mark.parametrize("line", ["20,5;20,5;40;40", "w,h,x,y", "20,20,40"])
def test_a_box_that_could_be_misread_is_refused_by_its_line(capsys, line):
    Path("boxes.txt").write_text(f"# boxes\n{line}\n")
    write_track("track.csv", [0])
    assert main(["evaluate", "track.csv", "--boxes", "boxes.txt"]) == 2
    assert "line 2 must be 4 numbers" in capsys.readouterr().err


def test_thresholds_set_the_exit_status(capsys):
    write_track("track.jsonl", [0, 0, 2, 0, 100])
    command = ["evaluate", "track.jsonl", "--masks", "masks"]
    assert main([*command, "--min", "within_5px=0.75", "--max", "error_px=30"]) == 0
    assert capsys.readouterr().out.split()[:4] == ["target", "frames", "missing", "error_px"]
    assert main([*command, "--min", "within_5px=0.76"]) == 1
    assert "within_5px is 0.75, under 0.76" in capsys.readouterr().err
    assert main([*command, "--max", "worst_px=3"]) == 1
    assert main([*command, "--min", "within_20px=0"]) == 1


@pytest.mark.parametrize("threshold", ["eror_px=1", "error_px", "error_px=nan"])
def test_a_threshold_that_could_never_fail_is_refused(threshold):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", "track.jsonl", "--masks", "masks", "--max", threshold])


@pytest.mark.parametrize("truth_option", [("--masks", "masks"), ("--boxes", "boxes.txt"), ("--reference", "good.csv")])
def test_an_empty_or_short_track_fails(capsys, truth_option):
    write_track("good.csv", [0] * 5)
    for length, failure in [(0, "no frame was scored"), (3, "missing is 2")]:
        write_track("track.jsonl", [0] * length)
        status, report = evaluate(capsys, "track.jsonl", *truth_option)
        assert (status, report["passed"]) == (1, False)
        assert failure in report["failures"][0]


def test_an_empty_reference_fails(capsys):
    write_track("good.jsonl", [])
    write_track("track.jsonl", [0, 0])
    assert evaluate(capsys, "track.jsonl", "--reference", "good.jsonl")[0] == 1


def test_a_stored_track_is_compared_target_by_target(capsys):
    write_track("good.jsonl", [0, 0, 0, 0], lost=[3], targets=[0, 1])
    write_track("track.jsonl", [0, 0, 30, 150], targets=[0, 1])
    same = evaluate(capsys, "good.jsonl", "--reference", "good.jsonl")[1]["targets"]["1"]
    assert [same[name] for name in ("within_5px", "overlap", "same_status")] == [1, 1, 1]
    assert same["worst_px"] < 1e-4
    other = evaluate(capsys, "track.jsonl", "--reference", "good.jsonl")[1]["targets"]["1"]
    assert [other[name] for name in ("within_5px", "same_status")] == pytest.approx([2 / 3, 3 / 4])
    assert other["worst_px"] < 30


def test_several_targets_need_a_choice(capsys):
    write_track("track.jsonl", [0] * 5, targets=[0, 1])
    assert main(["evaluate", "track.jsonl", "--masks", "masks"]) == 2
    assert "--target-id" in capsys.readouterr().err
    assert list(evaluate(capsys, "track.jsonl", "--masks", "masks", "--target-id", "1")[1]["targets"]) == ["1"]


def test_masks_numbered_from_one_are_not_guessed_at(capsys):
    Path("masks/00000.png").rename("masks/00005.png")
    write_track("track.jsonl", [0] * 5)
    assert main(["evaluate", "track.jsonl", "--masks", "masks"]) == 2
    assert evaluate(capsys, "track.jsonl", "--masks", "masks", "--numbered-from", "1")[0] == 0


@pytest.mark.skipif(not YARDSTICK.exists(), reason="needs ../shared/score.py")
def test_figures_agree_with_the_independent_scorer(capsys):
    spec = importlib.util.spec_from_file_location("yardstick", YARDSTICK)
    yardstick = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(yardstick)
    random = np.random.default_rng(0)
    write_track("track.jsonl", random.uniform(-12, 30, 5), outline=SQUARE + random.normal(0, 3, (4, 2)))
    outlines = [record.outline for record in read_track("track.jsonl")][1:]
    for option, judge, true in [
        (("--masks", "masks"), yardstick.judge_outline, cv2.imread("masks/00000.png", cv2.IMREAD_GRAYSCALE)),
        (("--boxes", "boxes.txt"), yardstick.judge_box, np.array([20, 20, 40, 40])),
    ]:
        expected = yardstick.mean_of([judge(outline, true) for outline in outlines])
        figures = evaluate(capsys, "track.jsonl", *option)[1]["targets"]["0"]
        assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=0.001)


def write_poses(name, poses, label="dock", selected=0):
    """Each pose is metres ahead and degrees of spin, or None. Target 1 lies apart, and has no size."""
    with TrackWriter(name) as writer:
        for frame, given in enumerate(poses):
            spin = cv2.Rodrigues(np.radians([0, 0, given[1]]))[0] if given else None
            pose = given and Pose(np.array([0, 0, given[0]]), spin, np.eye(6), 0, False)
            estimates = [estimate_at(50, 50), estimate_at(150, 50, target_id=1)]
            writer.write(frame, estimates, [Details(label, selected == 0, pose=pose), Details(selected=selected == 1)])


def test_poses_are_compared_in_metres_and_degrees_and_a_failure_names_its_frames(capsys):
    write_poses("good.csv", [(1, 179)] * 5)
    write_poses("now.jsonl", [(1, 179), (1.01, 179), (1.05, -178), (1.3, 179), (1.04, 179)])
    bounds = ["--max", "worst_m=0.02", "--max", "worst_deg=4"]
    status, report = evaluate(capsys, "now.jsonl", "--reference", "good.csv", *bounds)
    figures = report["targets"]["0"]
    assert [figures[name] for name in ("error_m", "worst_m", "worst_deg")] == pytest.approx([0.08, 0.3, 3], abs=1e-4)
    assert status == 1
    assert report["failures"] == ["target 0: worst_m is 0.3, over 0.02; first in frame 2, worst in frame 3"]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"poses": [(1, 0), None]}, "missing_pose"),
        ({"label": "cup"}, "changed_label"),
        ({"selected": 1}, "changed_selection"),
    ],
)
def test_a_change_in_what_the_robot_gets_fails_unless_it_is_allowed(capsys, change, fault):
    write_poses("good.jsonl", [(1, 0)] * 2)
    write_poses("now.jsonl", **{"poses": [(1, 0)] * 2} | change)
    status, report = evaluate(capsys, "now.jsonl", "--reference", "good.jsonl")
    assert status == 1 and fault in report["failures"][0]
    assert evaluate(capsys, "now.jsonl", "--reference", "good.jsonl", "--max", f"{fault}=2")[0] == 0


@pytest.mark.parametrize(("targets", "fault"), [([0, 1, 2], "target 2: extra is 3"), ([0], "target 1: no frame")])
def test_an_extra_or_a_missing_target_fails(capsys, targets, fault):
    write_track("good.jsonl", [0] * 3, targets=[0, 1])
    write_track("now.jsonl", [0] * 3, targets=targets)
    (failure,) = evaluate(capsys, "now.jsonl", "--reference", "good.jsonl")[1]["failures"]
    assert fault in failure and "first in frame 0" in failure


def test_two_targets_that_swap_ids_fail_and_are_drawn_beside_the_reference(capsys):
    for name, swap in (("good.jsonl", 9), ("now.jsonl", 2)):
        with TrackWriter(name) as writer:
            for frame in range(4):
                places = [50, 150] if frame < swap else [150, 50]
                writer.write(frame, [estimate_at(x, 50, target_id=key) for key, x in enumerate(places)])
    status, report = evaluate(capsys, "now.jsonl", "--reference", "good.jsonl", "--render", "a.png", "--video", "masks")
    assert status == 1 and all("changed_id is 2" in each and "first in frame 2" in each for each in report["failures"])
    assert (cv2.imread("a.png")[120, [120, 760]] == 255).all()  # The footage's white square, in both halves.
    assert main(["evaluate", "good.jsonl", "--reference", "good.jsonl", "--render", "b.png"]) == 0
    assert not Path("b.png").exists()


def test_a_version_1_track_still_serves_as_a_reference(capsys):
    stored = Path(__file__).parents[1] / "media" / "stored"
    now, good = str(stored / "track_v2.csv"), str(stored / "track_v1.jsonl")
    assert evaluate(capsys, now, "--reference", good, "--max", "worst_px=0.01")[0] == 0
