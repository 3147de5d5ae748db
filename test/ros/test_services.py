"""Requests that must neither end the node nor cost the user a file."""

import signal

import pytest
from recordings import true_outline
from rig import TRACKER, frames

from condensation_ros.media.target_file import load_target

pytestmark = pytest.mark.ros


@pytest.fixture
def node(rig):
    states, process = rig.listen("state"), rig.start()
    rig.feed(rig.publisher(), frames(range(2)), states)
    return process


def test_no_path_ends_the_node(rig, node):
    from condensation_ros.srv import AddTarget, SaveTarget

    (loop := rig.folder / "loop").symlink_to(loop)
    for file in ("~cup.json", str(loop), str(rig.folder), str(rig.folder / ("x" * 300)), str(rig.folder / "no" / "x")):
        for kind, name in ((AddTarget, "add_target"), (SaveTarget, "save_target")):
            answer = rig.call(kind, name, file=file)
            assert not answer.success and answer.message
    assert "~/cup.json" in rig.call(AddTarget, "add_target", file="~cup.json").message
    assert node.stop() == 0


def test_only_target_files_are_replaced_and_no_folder_is_listed(rig, node):
    from condensation_ros.srv import AddTarget, SaveTarget

    (private := rig.folder / "private").mkdir()
    kept = {"notes.txt": "mine", "map.json": '{"format": "map"}', "list.json": "[1]", "empty": ""}
    for name, text in kept.items():
        (private / name).write_text(text)
    (private / "link.json").symlink_to(private / "notes.txt")
    for name in (*kept, "link.json"):
        assert (
            "not a target file" in rig.call(SaveTarget, "save_target", file=str(private / name), overwrite=True).message
        )
    assert {name: (private / name).read_text() for name in kept} == kept
    assert rig.call(AddTarget, "add_target", file=str(private)).message == "give one target file, not a folder"
    for _ in range(2):
        assert rig.call(SaveTarget, "save_target", file=str(private / "kite.json"), overwrite=True).success


def test_every_one_of_many_calls_at_once_is_answered(rig, node):
    from condensation_ros.srv import RemoveTarget
    from rclpy.qos import QoSProfile

    client = rig.node.create_client(RemoveTarget, f"{TRACKER}/remove_target", qos_profile=QoSProfile(depth=200))
    rig.until(client.service_is_ready)
    rig.until(client.call_async(RemoveTarget.Request(target_id=5)).done)
    node.popen.send_signal(signal.SIGSTOP)
    calls = [client.call_async(RemoveTarget.Request(target_id=number)) for number in range(1, 151)]
    node.popen.send_signal(signal.SIGCONT)
    rig.until(lambda: all(call.done() for call in calls))
    assert all(f"no target {number}:" in call.result().message for number, call in enumerate(calls, 1))


def test_the_node_starts_with_no_deprecation_warning(rig, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "always")
    process = rig.start()
    rig.until(lambda: "Waiting for images" in process.log)
    # ROS's interface parser imports an old lark, whose warnings are not ours to mend.
    assert [line for line in process.log.splitlines() if "deprecat" in line.lower() and "/lark/" not in line] == []


def test_a_target_is_added_with_its_true_outline(rig):
    from condensation_ros.srv import AddTarget, SaveTarget

    states = rig.listen("states")
    rig.start({})
    rig.feed(rig.publisher(), frames([0]), states)
    outline, metric = true_outline(0).ravel().tolist(), (true_outline(0) / 400).ravel().tolist()
    assert "not both" in rig.call(AddTarget, "add_target", outline=outline, metric=metric, width=0.2).message
    assert rig.call(AddTarget, "add_target", outline=outline, metric=metric).success
    assert rig.call(SaveTarget, "save_target", file=str(rig.folder / "flat.json")).success
    assert load_target(rig.folder / "flat.json").metric.ravel() == pytest.approx(metric, abs=1e-4)
