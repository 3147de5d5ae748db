import json
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_messages import compressed_message
from recordings import EPOCH, scene, true_mask, true_outline, write_bag
from rig import outline_of

from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.scenes import make_scene
from condensation_ros.media.video import VideoWriter, read_video
from condensation_ros.ros.launching import plan
from condensation_ros.ros.process import dds_profile

ROOT = Path(__file__).parents[2]


def values(arguments, executable="tracker_node"):
    return json.loads(plan(arguments).nodes[executable].read_text())["/**"]["ros__parameters"]


def test_with_no_arguments_only_the_tracker_starts():
    assert list(plan({}).nodes) == ["tracker_node"]


def test_a_target_replaces_the_files_and_mixed_lists_are_mended(tmp_path):
    (file := tmp_path / "mine.yaml").write_text("/**:\n  ros__parameters:\n    target: {point: [10, 20.5], label: '7'}")
    assert repr(values({"params_file": str(file)})["target.point"]) == "[10.0, 20.5]"
    given = values({"params_file": str(file), "target": "1,2,30,40"})
    assert given == {"target.box": [1, 2, 30, 40], "target.label": "7", "use_sim_time": False}
    assert values({"video": "0"}, "camera_node")["device"] == 0


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"params_file": "absent.yaml"}, "absent.yaml"),
        ({"demo": "true", "video": "0"}, "only one"),
        ({"demo": "leef"}, "choose from leaf"),
        ({"bag": "absent"}, "no bag absent"),
        ({"rviz": "maybe"}, "true or false"),
        ({"target": "1,2,0,0"}, "no area"),
    ],
)
def test_bad_arguments_are_refused(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        plan(arguments)


@pytest.mark.parametrize(
    ("environment", "room", "profile"),
    [
        ({}, 2**30, "dds_network.xml"),
        ({}, 2**26, None),
        ({"ROS_LOCALHOST_ONLY": "1"}, 2**30, "dds_local.xml"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, 2**30, "dds_local.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, 2**30, None),
    ],
)
def test_the_dds_profile_never_widens_discovery(environment, room, profile):
    assert dds_profile(environment, room) == profile


@pytest.fixture
def launch(rig):
    pytest.importorskip("launch_ros")
    if not shutil.which("ros2"):
        pytest.skip("needs the ros2 command")
    start = ("ros2", "launch", "condensation_ros", "tracker.launch.py", f"namespace:={rig.namespace}")
    return lambda *arguments: rig.run(*start, *arguments)


@pytest.mark.ros
def test_launch_tracks_the_demo(rig, launch):
    states, process = rig.listen("state"), launch("demo:=true")
    rig.until(lambda: len(states) >= 60)
    assert process.stop() == 0
    times, truth = [each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in states], make_scene("leaf")
    indices = np.round(30 * (np.array(times) - times[0])).astype(int)
    assert np.mean([outline_error(outline_of(each), truth.outlines(at)[0]) for each, at in zip(states, indices)]) < 2


@pytest.mark.ros
def test_launch_plays_a_bag_with_the_classic_settings(rig, launch):
    messages = [compressed_message(scene(index), stamp=EPOCH + index / 30) for index in range(20)]
    bag = write_bag(rig.folder / "a bag", {"/front/image/compressed": messages})
    cv2.imwrite(str(mask := rig.folder / "first.png"), true_mask(0))
    states = rig.listen("state")
    launch(f"bag:={bag}", f"target:={mask}", f"params_file:={ROOT / 'config' / 'classic.yaml'}")
    rig.until(lambda: states and states[-1].header.stamp.nanosec == messages[-1].header.stamp.nanosec)
    assert outline_error(outline_of(states[-1]), true_outline(19)) < 3


@pytest.mark.ros
def test_launch_fails_on_a_file_for_another_node(rig, launch):
    (file := rig.folder / "other.yaml").write_text("amcl:\n  ros__parameters:\n    alpha1: 0.2\n")
    process = launch(f"params_file:={file}")
    rig.until(process.popen.poll)
    assert "other.yaml has no section" in process.log


@pytest.mark.ros
def test_the_demo_script_leaves_a_video_of_a_users_clip(tmp_path):
    with VideoWriter(tmp_path / "clip.avi") as video:
        for index in range(30):
            video.write(scene(index))
    cv2.imwrite(str(tmp_path / "first.png"), true_mask(0))
    command = [ROOT / "scripts" / "demo", "clip.avi", "--mask", "first.png"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "TRACKING in" in done.stdout and "LOST" not in done.stdout
    assert next(read_video(tmp_path / "demo.mp4"))[0].shape == (240, 320, 3)
