import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_messages import as_rclpy
from recordings import camera_info, scene, true_mask, true_outline, write_bag
from rig import frames, outline_of

from condensation_ros.cli.editor.window import Editor
from condensation_ros.cli.main import main
from condensation_ros.core.shape.geometry import distance_to_curve, outline_error
from condensation_ros.media.target_file import load_target


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f"{Path(__file__).parents[2]}:{os.environ.get('PYTHONPATH', '')}")
    cv2.imwrite("frame.png", scene(0))


def drag(editor, *points):
    places = editor.to_window(np.array(points, float)).round().astype(int).tolist()
    editor.mouse(cv2.EVENT_LBUTTONDOWN, *places[0])
    editor.mouse(cv2.EVENT_LBUTTONUP, *places[-1])


def test_a_true_shape_that_is_not_the_marked_one_is_told(capsys):
    write_bag(Path("bag"), {"/cam/image": frames(range(2)), "/cam/camera_info": [camera_info()] * 2})
    for metric, warned in [(true_outline(0) / 400, False), (np.array([[0, 0], [0.2, 0], [0, 0.1]]), True)]:
        given = ["--point", "70,70", "--metric", ",".join(map(str, metric.ravel()))]
        assert main(["select", "bag", *given, "--out", "dock.json", "--overwrite"]) == 0
        assert ("gives no pose" in capsys.readouterr().err) == warned


def test_a_mask_with_several_labels_is_refused(capsys):
    cv2.imwrite("labels.png", true_mask(0) // 255 + true_mask(0, 1) // 255 * 2)
    assert main(["select", "frame.png", "--mask", "labels.png", "--out", "kite.json"]) == 2
    assert "has 2 labels" in capsys.readouterr().err and not Path("kite.json").exists()


def test_a_click_a_box_and_a_rough_polygon_each_give_the_outline():
    editor = Editor(scene(0), closed=True)
    assert not editor.key("\n")
    for gesture in ([(70, 70)], [(30, 38), (116, 104)]):
        drag(editor, *gesture)
        assert outline_error(editor.outline, true_outline(0)) < 1.5
    editor.key("p")
    for corner in true_outline(0) + np.array([[2, 1], [-1, 2], [1, -2], [2, 1]]):
        drag(editor, corner)
    editor.key("\n")
    assert outline_error(editor.outline, true_outline(0)) < 0.8
    drag(editor, true_outline(0)[2], (130, 66))
    assert distance_to_curve(np.array([[130, 66]]), editor.outline) < 1
    editor.key("u")
    assert editor.key("\n") and outline_error(editor.outline, true_outline(0)) < 0.8


def test_with_a_segmenter_clicks_add_and_remove_parts_and_a_key_cycles():
    asked, go = [], threading.Event()

    def segmenter(image, box, points, inside):
        asked.append(inside.tolist())
        go.wait(30)
        masks = np.full((2, *image.shape[:2]), -8, np.float32)
        for mask, radius in zip(masks, (30, 20)):
            for point, is_in in zip(points.round().astype(int).tolist(), inside):
                cv2.circle(mask, point, radius, 8 if is_in else -8, cv2.FILLED)
        return [(masks[0], 0.95), (masks[1], 0.5)]

    def right_end():
        assert not editor.is_busy(30)
        return editor.outline[:, 0].max()

    editor = Editor(np.full((200, 300, 3), 90, np.uint8), True, segmenter)
    drag(editor, (100, 100))
    drag(editor, (250, 50))
    assert editor.is_busy() and editor.banner()[0].startswith("Outlining")
    go.set()
    assert right_end() == pytest.approx(130, abs=2) and "Check" not in editor.banner()[0]
    editor.key("c")
    assert right_end() == pytest.approx(120, abs=2) and "unsure" in editor.banner()[0]
    drag(editor, (140, 100))
    assert right_end() == pytest.approx(170, abs=2)
    for event in (cv2.EVENT_RBUTTONDOWN, cv2.EVENT_RBUTTONUP):
        editor.mouse(event, *editor.to_window(np.array([175, 100])).astype(int))
    assert right_end() < 162
    editor.key("u")
    assert right_end() == pytest.approx(170, abs=2)
    editor.key("x")
    drag(editor, (250, 50))
    assert right_end() == pytest.approx(280, abs=2)
    assert asked == [[True], [True, True], [True, True, False], [True]]


def test_a_doubtful_outline_is_told(capsys):
    for box, doubted in [("30,38,86,66", False), ("2,2,24,24", True)]:
        assert main(["select", "frame.png", "--box", box, "--out", "kite.json", "--overwrite"]) == 0
        assert ("Check the outline" in capsys.readouterr().err) == doubted


def test_a_bags_frame_gives_a_target_with_its_size():
    write_bag(Path("bag"), {"/cam/image": frames(range(20)), "/cam/camera_info": [camera_info()] * 20})
    command = ["select", "bag", "--start", "0.49", "--point", "100,76", "--width", "0.2", "--out", "kite.json"]
    assert main(command) == 0
    target = load_target("kite.json")
    assert outline_error(target.outline, true_outline(15)) < 1.5
    assert np.ptp(target.metric[:, 0]) == pytest.approx(0.2)
    assert main(command) == 2


def test_with_no_display_it_names_the_flags(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main(["select", "frame.png", "--out", "kite.json"]) == 2
    assert "--box X,Y,W,H" in capsys.readouterr().err


@pytest.mark.ros
def test_a_live_frame_is_outlined_and_sent_to_the_node(rig):
    from condensation_ros.srv import SaveTarget

    states = rig.listen("state")
    rig.start({})
    camera, (image,) = rig.publisher(), frames([0])
    rig.node.create_timer(0.1, lambda: camera.publish(as_rclpy(image)))
    topic, node = f"{rig.namespace}/image", f"{rig.namespace}/condensation_tracker"
    metric = ",".join(map(str, true_outline(0).ravel() / 400))
    command = rig.run(
        "condensation", "select", "--topic", topic, "--point", "70,70", "--metric", metric, "--send", node
    )
    rig.until(lambda: len(states) > 3 and command.popen.poll() == 0)
    assert outline_error(outline_of(states[-1]), true_outline(0)) < 1.5
    assert rig.call(SaveTarget, "save_target", file=str(rig.folder / "sent.json")).success
    assert load_target(rig.folder / "sent.json").metric == pytest.approx(true_outline(0) / 400, abs=1e-4)


def test_a_click_in_a_real_window_saves_a_target(monkeypatch, request):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")) or "QT5" not in cv2.getBuildInformation():
        pytest.skip("needs Xvfb, xdotool and an OpenCV with windows")
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24"], stdout=subprocess.PIPE, text=True
    )
    request.addfinalizer(screen.terminate)
    monkeypatch.setenv("DISPLAY", ":" + screen.stdout.readline().strip())
    child = subprocess.Popen(
        [sys.executable, "-m", "condensation_ros.cli.main", "select", "frame.png", "--out", "kite.json"]
    )
    request.addfinalizer(child.kill)
    x, y = Editor(scene(0), True).to_window(np.array([70, 70])).astype(int)
    gesture = "search --onlyvisible --name condensation windowfocus"
    gesture += f" mousemove --window %1 {x} {y} click 1 sleep 0.5 key Return"
    deadline = time.monotonic() + 40
    while child.poll() is None and time.monotonic() < deadline:
        subprocess.run(["xdotool", *gesture.split()], timeout=30)
        time.sleep(0.5)
    assert child.poll() == 0
    assert outline_error(load_target("kite.json").outline, true_outline(0)) < 1.5
