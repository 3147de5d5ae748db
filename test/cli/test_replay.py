"""`replay`, and what it shares with `track`."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_messages import ENCODINGS, compressed_message, image_message
from recordings import EPOCH, camera_info, cut, scene, true_mask, true_outline, write_bag
from rig import frames, outline_of
from rosbags.highlevel import AnyReader

from condensation_ros.cli.main import main
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.video import VideoWriter, read_video


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("first.png", true_mask(0))
    write_bag(Path("bag"), {"/cam/image": frames(range(30)), "/cam/camera_info": [camera_info()] * 30})


def replay(*more, bag="bag", out="track.jsonl"):
    return main(["replay", bag, "--mask", "first.png", "--out", out, *more])


def rows(path="track.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_every_output_is_written_and_repeats_to_the_byte():
    for name in "ab":
        more = ["--render", f"{name}.mp4", "--plot", f"{name}.png", "--mcap", f"{name}.mcap", "--width", "0.2"]
        assert replay(*more, out=f"{name}.jsonl") == 0
    for suffix in ("jsonl", "mcap", "png"):
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()
    assert [row["frame"] for row in rows("a.jsonl")] == list(range(30))
    assert outline_error(np.array(rows("a.jsonl")[-1]["outline"]), true_outline(29)) < 1
    assert len(list(read_video("a.mp4"))) == 30
    assert main(["evaluate", "a.jsonl", "--reference", "b.jsonl", "--max", "worst_px=0.01"]) == 0
    with AnyReader([Path("a.mcap")]) as reader:  # It knows our types only from the file.
        last = {link.topic: reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()}
    assert outline_error(outline_of(last["/condensation_tracker/state"]), true_outline(29)) < 1
    assert last["/condensation_tracker/pose"].pose.position.z == pytest.approx(300 * 0.2 / 74, rel=0.05)


@pytest.mark.ros
def test_replay_gives_the_live_nodes_outlines(rig):
    states = rig.listen("state")
    rig.start({"target.mask": str(Path("first.png").absolute()), "seed": 3})
    rig.feed(rig.publisher(), frames(range(30)), states)
    assert replay("--seed", "3") == 0
    assert np.array([row["outline"] for row in rows()]) == pytest.approx(np.array([*map(outline_of, states)]), abs=0.01)


def test_a_time_range_starts_on_its_own_first_frame():
    cv2.imwrite("first.png", true_mask(15))
    assert replay("--start", "0.49", "--end", "0.79") == 0
    assert len(rows()) == 9
    assert outline_error(np.array(rows()[-1]["outline"]), true_outline(23)) < 1
    assert replay("--start", "5", out="none.jsonl") == 1


def test_a_bag_cut_short_is_tracked_as_far_as_it_goes(capsys):
    cut(next(Path("bag").glob("*.mcap")), 0.7)
    assert replay() == 1
    assert 10 < len(rows()) < 30
    assert "cut short" in capsys.readouterr().err


def test_outputs_never_destroy_files():
    Path("track.jsonl").write_text("mine")
    assert replay() == 2
    assert Path("track.jsonl").read_text() == "mine"
    assert replay("--overwrite", "--mcap", "bag/bag.mcap") == 2
    assert replay("--overwrite") == 0


@pytest.mark.parametrize("encoding", [*ENCODINGS, "jpeg"])
def test_any_encoding_gives_the_same_track(encoding):
    def encoded(index):
        if encoding == "jpeg":
            return compressed_message(scene(index), ".jpg", EPOCH + index / 30)
        return image_message(scene(index), encoding, EPOCH + index / 30, padding=16, top=1023)

    write_bag(Path("other"), {"/image": [encoded(index) for index in range(20)]})
    assert replay(bag="other") == 0
    assert {row["status"] for row in rows()} == {"TRACKING"}
    assert outline_error(np.array(rows()[-1]["outline"]), true_outline(19)) < 1.2


def test_track_follows_two_targets_through_a_video():
    with VideoWriter("clip.avi") as video:
        for index in range(20):
            video.write(scene(index))
    assert main(["track", "clip.avi", "--box", "30,38,86,66", "--point", "70,180", "--out", "track.jsonl"]) == 0
    for which, row in enumerate(rows()[-2:]):
        assert (row["frame"], row["target_id"]) == (19, which)
        assert outline_error(np.array(row["outline"]), true_outline(19, which)) < 2
    assert main(["track", "clip.avi", "--box", "900,900,20,20", "--out", "none.jsonl"]) == 2
    assert not Path("none.jsonl").exists()


def test_an_interrupted_run_leaves_a_whole_track():
    os.mkfifo("track.jsonl")  # A pipe holds the run in the middle until it is read.
    command = [sys.executable, "-m", "condensation_ros.cli.main", "replay", "bag", "--mask", "first.png"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([*command, "--out", "track.jsonl", "--overwrite"], env=environment) as child:
        with open("track.jsonl") as pipe:
            child.send_signal(signal.SIGTERM)
            written = [json.loads(line) for line in pipe]
        assert child.wait() == 128 + signal.SIGTERM
    assert 0 < len(written) < 30


def test_a_folder_of_frames_gives_the_track_of_the_same_frames_in_a_bag(capsys):
    Path("frames").mkdir()
    deep = [np.round(scene(index) * (1023 / 255)).astype(np.uint16) for index in range(20)]
    messages = [compressed_message(pixels) for pixels in deep]
    messages[7].data = compressed_message(scene(7), ".jpg").data[:900]
    for index, message in enumerate(messages):
        Path("frames", f"{index}.{'jpg' if index == 7 else 'png'}").write_bytes(message.data.tobytes())
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(EPOCH * 10**9 + index * 10**8, 10**9)
    assert replay(bag=str(write_bag(Path("deep"), {"/image/compressed": messages})), out="bag.jsonl") == 0
    assert main(["track", "frames", "--rate", "10", "--mask", "first.png", "--out", "track.jsonl"]) == 0
    assert capsys.readouterr().err.count("skipped 1 that could not be read") == 2
    assert [row | {"stamp": 0} for row in rows()] == [row | {"stamp": 0} for row in rows("bag.jsonl")]
    assert outline_error(np.array(rows()[-1]["outline"]), true_outline(19)) < 1


def test_a_video_cut_short_is_tracked_as_far_as_it_goes_and_fails(capsys):
    with VideoWriter("clip.avi") as video:
        for index in range(30):
            video.write(scene(index))
    cut(Path("clip.avi"), 0.93)
    assert main(["track", "clip.avi", "--mask", "first.png", "--out", "track.jsonl"]) == 1
    assert "cut short" in capsys.readouterr().err and len(rows()) > 25


@pytest.mark.parametrize("flag", ["--target", "--mask", "--render"])
def test_a_path_in_nobodys_home_is_refused(flag, capsys):
    assert replay(flag, "~cup.json") == 2
    assert "~/cup.json" in capsys.readouterr().err


def test_a_rectified_topic_is_not_undistorted_again(capsys):
    info = camera_info()
    info.d[0], info.k[[0, 4]] = -0.35, 360
    write_bag(Path("rect"), {"/cam/image_rect": frames(range(10)), "/cam/camera_info": [info] * 10})
    assert replay("--width", "0.148", "--mcap", "out.mcap", bag="rect") == 0
    with AnyReader([Path("out.mcap")]) as bag:
        poses = [
            bag.deserialize(data, link.msgtype) for link, _, data in bag.messages() if link.topic.endswith("/pose")
        ]
    assert poses[-1].pose.position.z == pytest.approx(0.6, rel=0.03)
    assert "rectified" in capsys.readouterr().err


def test_the_how_tos_two_lines_catch_a_dock_that_is_declared_too_large(capsys):
    page = (Path(__file__).parents[2] / "docs" / "how-to.md").read_text().replace("\\\n", " ")
    lines = [line.split()[1:] for line in page.splitlines() if line.startswith("condensation ") and "now.jsonl" in line]
    os.rename("bag", "run")
    for width, status in (("0.2", 0), ("2", 1)):
        assert (
            main(["select", "run", "--mask", "first.png", "--width", width, "--out", "dock.json", "--overwrite"]) == 0
        )
        if not status:
            assert main(["replay", "run", "--target", "dock.json", "--out", "good.jsonl", "--overwrite"]) == 0
        assert [main(line) for line in lines] == [0, status]
    assert "worst_m" in capsys.readouterr().err and Path("failed.png").exists()


def test_a_calibration_file_gives_a_video_the_poses_of_the_bag(capsys):
    Path("frames").mkdir()
    for index in range(8):
        cv2.imwrite(f"frames/{index}.png", scene(index))
    track = ["track", "frames", "--mask", "first.png", "--width", "0.2", "--out", "video.jsonl", "--overwrite"]
    assert main(track) == 0 and "give --calibration" in capsys.readouterr().err
    text = (Path(__file__).parents[1] / "media" / "stored" / "camera.yaml").read_text()
    for old, new, cause in [("320", "640", "for 640x240"), ("camera_matrix", "k", "no camera_matrix")]:
        Path("ost.yaml").write_text(text.replace(old, new))
        assert main([*track, "--calibration", "ost.yaml"]) == 2 and cause in capsys.readouterr().err
    Path("ost.yaml").write_text(text)
    assert main([*track, "--calibration", "ost.yaml", "--mcap", "out.mcap"]) == 0
    assert replay("--width", "0.2", "--end", "0.25") == 0
    assert main(["evaluate", "video.jsonl", "--reference", "track.jsonl", "--max", "worst_m=0.005"]) == 0
    with AnyReader([Path("out.mcap")]) as bag:
        last = {link.topic: bag.deserialize(data, link.msgtype) for link, _, data in bag.messages()}
    published, row = last["/condensation_tracker/pose_covariance"].pose, rows("video.jsonl")[-1]
    assert row["position_z"] == pytest.approx(published.pose.position.z) == pytest.approx(60 / 74, rel=0.05)
    assert np.ravel(row["pose_covariance"]) == pytest.approx(published.covariance, rel=1e-4)
