import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from depth_messages import RANGE, depths
from image_messages import compressed_message
from recordings import EPOCH, camera_info, scene, true_mask, true_outline, write_bag
from rig import frames, outline_of

from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.media.scenes import make_scene
from condensation_ros.media.scenes.teaching import taught_target
from condensation_ros.media.target_file import save_target
from condensation_ros.media.video import VideoWriter, read_video
from condensation_ros.ros.launching import plan
from condensation_ros.ros.process import dds_profile

ROOT = Path(__file__).parents[2]
DOCK = f"outline: {true_outline(0).ravel().tolist()}"
PARENT = """
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
from launch_ros.actions import PushRosNamespace

def generate_launch_description():
    push = PushRosNamespace("{}")
    tracker = IncludeLaunchDescription(Source("{}"), launch_arguments=[("params_file", "{}")])
    return LaunchDescription([GroupAction([push, tracker])])
"""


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
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, 2**30, "dds_local.xml"),
        ({"ROS_DISTRO": "humble", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, 2**30, "dds_network.xml"),
        ({"ROS_DISTRO": "kilted", "ROS_LOCALHOST_ONLY": "1"}, 2**30, "dds_network.xml"),
        ({"ROS_DISTRO": "rolling", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, 2**30, "dds_local.xml"),
        ({"ROS_DISTRO": "jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE": "localhost"}, 2**30, "dds_local.xml"),
        ({"ROS_DISTRO": "jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, 2**30, "dds_network.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, 2**30, None),
    ],
)
def test_the_dds_profile_neither_widens_nor_narrows_discovery(environment, room, profile):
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
@pytest.mark.parametrize(
    ("recorded", "image"), [("image_raw", "image_raw"), ("image_raw", "image_raw/compressed"), ("image_rect", None)]
)
def test_launch_plays_a_bag_with_its_camera_info(rig, launch, recorded, image):
    camera, info = f"{rig.namespace}/camera", camera_info()
    if recorded == "image_rect":
        info.d[0], info.k[[0, 4]] = -0.35, 360
    messages = [compressed_message(scene(index), stamp=EPOCH + index / 30) for index in range(20)]
    bag = write_bag(
        rig.folder / "run", {f"{camera}/camera_info": [info] * 20, f"{camera}/{recorded}/compressed": messages}
    )
    (file := rig.folder / "dock.yaml").write_text(f"/**:\n  ros__parameters:\n    target: {{{DOCK}, width: 0.148}}\n")
    poses = rig.listen("pose")
    launch(f"bag:={bag}", f"params_file:={file}", *[f"image:={camera}/{image}"] * bool(image))
    rig.until(lambda: poses)
    assert poses[-1].pose.position.z == pytest.approx(0.6, rel=0.03)


@pytest.mark.ros
def test_launch_plays_a_bag_with_its_depth_and_any_target_is_on_tf(rig, launch):
    pytest.importorskip("tf2_msgs")
    camera = f"{rig.namespace}/camera"
    topics = {"camera_info": [camera_info()] * 40, "image": frames(range(40)), "aligned": depths(range(40))}
    bag = write_bag(rig.folder / "run", {f"{camera}/{name}": messages for name, messages in topics.items()})
    (file := rig.folder / "any.yaml").write_text(
        f"/**:\n  ros__parameters:\n    target: {{{DOCK}}}\n    pose: {{tf: true, frame: any}}\n"
    )
    heard, markers = rig.listen("/tf", "tf2_msgs/msg/TFMessage"), rig.listen("markers")
    health = rig.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    launch(f"bag:={bag}", f"params_file:={file}", f"depth:={camera}/aligned")
    rig.until(
        lambda: heard and markers and "Depth is 320x240." in [one.message for each in health for one in each.status]
    )
    assert heard[-1].transforms[0].transform.translation.z == pytest.approx(RANGE)
    assert markers[-1].markers[-1].points[0].z == pytest.approx(RANGE)


@pytest.mark.ros
def test_a_pushed_namespace_chooses_the_files_section(rig, launch):
    section = "{}/{}/condensation_tracker:\n  ros__parameters:\n    target: {{{}, label: {}}}\n"
    file, parent = rig.folder / "both.yaml", rig.folder / "robot.launch.py"
    file.write_text("".join(section.format(rig.namespace, side, DOCK, side) for side in ("left", "right")))
    parent.write_text(PARENT.format(f"{rig.namespace}/left", ROOT / "launch" / "tracker.launch.py", file))
    states = rig.listen("state", node="left/condensation_tracker")
    rig.run("ros2", "launch", parent)
    rig.feed(rig.publisher("left/image"), frames([0]), states)
    assert states[0].label == "left"


@pytest.mark.ros
def test_the_launch_file_leaves_rviz_the_environment_that_it_found():
    pytest.importorskip("launch_ros")
    code = "import os, runpy, sys; was = dict(os.environ); runpy.run_path(sys.argv[1]); sys.exit(was != os.environ)"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("QT_")}
    assert (
        subprocess.run([sys.executable, "-c", code, ROOT / "launch" / "tracker.launch.py"], env=clean).returncode == 0
    )
    assert "<exec_depend>rviz2<" in (ROOT / "package.xml").read_text()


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


@pytest.mark.ros
def test_autostart_false_leaves_the_node_to_a_manager(rig, launch):
    process = launch("autostart:=false")
    rig.until(lambda: "autostart is false" in process.log)
    assert rig.transition("configure") == (True, "inactive")
    assert "Waiting for images" not in process.log and rig.transition("activate") == (True, "active")
    rig.until(lambda: "Waiting for images" in process.log)


@pytest.mark.ros
@pytest.mark.parametrize("example", ["follow.launch.py", "follow.launch.xml"])
def test_an_examples_second_include_inherits_no_target(rig, launch, example):
    save_target(dock := rig.folder / "dock.json", taught_target("plain"))
    rear, front = (rig.listen("states", node=f"/{side}/condensation_tracker") for side in ("rear", "front"))
    process = rig.run("ros2", "launch", ROOT / "examples" / example, f"dock:={dock}")
    for side, heard in (("rear", rear), ("front", front)):
        rig.feed(rig.publisher(f"/{side}/image_raw"), frames([0]), heard)
    assert (len(rear[0].states), len(front[0].states)) == (1, 0)
    rig.until(lambda: rig.node.count_subscribers("/front/condensation_tracker/offset"))
    assert process.stop() == 0
