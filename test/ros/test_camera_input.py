"""Transport, time and signals, against the node's process."""

import signal

import numpy as np
import pytest
from image_messages import as_rclpy, compressed_message, image_message
from recordings import EPOCH, scene, true_outline
from rig import FIRST, frames, outline_of

from condensation_ros.core.shape.geometry import outline_error

pytestmark = pytest.mark.ros


def on_target(state, index):
    return state.status == state.TRACKING and outline_error(outline_of(state), true_outline(index)) < 1.5


def diagnostics(rig):
    heard = rig.listen("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
    return lambda: " ".join(
        f"{status.message} " + " ".join(f"{each.key}={each.value};" for each in status.values)
        for array in heard[-1:]
        for status in array.status
    )


@pytest.mark.parametrize("reliable", [True, False])
def test_a_late_camera_is_matched(rig, reliable):
    from rclpy.qos import qos_profile_sensor_data

    states, node = rig.listen("state"), rig.start()
    rig.until(lambda: "Waiting for images" in node.log)
    camera = rig.publisher(qos=10 if reliable else qos_profile_sensor_data)
    rig.feed(camera, frames(range(5)), states)
    assert on_target(states[-1], 4)
    assert ("image, reliable" if reliable else "image, best effort") in node.log


def test_a_remapped_base_topic_finds_its_compressed_images(rig):
    states = rig.listen("state")
    rig.start(FIRST, "-r", "image:=front/image_raw")
    camera = rig.publisher("front/image_raw/compressed", "sensor_msgs/msg/CompressedImage")
    rig.feed(camera, [compressed_message(scene(i), ".jpg", EPOCH + i / 30, "png") for i in range(5)], states)
    assert on_target(states[-1], 4)


def test_silence_lists_the_image_topics(rig):
    from sensor_msgs.msg import Image

    rig.node.create_publisher(Image, "elsewhere", 1)
    report, node = diagnostics(rig), rig.start()
    rig.until(lambda: "No image" in report())
    assert f"{rig.namespace}/elsewhere" in node.log


def test_bad_frames_are_skipped_counted_and_reported_once(rig):
    states, report, node = rig.listen("state"), diagnostics(rig), rig.start()
    camera = rig.publisher()
    for index, message in enumerate(frames(range(6))):
        rig.feed(camera, [message], states)
        message.encoding = "h264"
        camera.publish(as_rclpy(message))
        rig.until(lambda index=index: index < 5 or "bad frames=6;" in report().lower())
        rig.pause(0.05)
    assert on_target(states[-1], 5)
    assert node.log.count("h264") == 1
    assert "TRACKING" in report()


@pytest.mark.parametrize("rate", [5, 120])
def test_velocity_uses_the_true_interval(rig, rate):
    states = rig.listen("state")
    rig.start()
    kept = [index for index in range(50) if index % 7 != 3]
    rig.feed(rig.publisher(), [image_message(scene(i), stamp=EPOCH + i / rate) for i in kept], states)
    assert on_target(states[-1], 49)
    assert np.mean([each.x_velocity for each in states[25:]]) == pytest.approx(2 * rate, rel=0.25)


@pytest.mark.parametrize("stamp", [0, EPOCH])
def test_constant_stamps_get_a_nominal_period_and_one_warning(rig, stamp):
    states, node = rig.listen("state"), rig.start()
    rig.feed(rig.publisher(), [image_message(scene(index), stamp=stamp) for index in range(20)], states)
    assert on_target(states[-1], 19)
    assert states[-1].x_velocity == pytest.approx(60, abs=15)
    assert node.log.count("zero or repeat") == 1


def test_a_glitch_keeps_the_track_and_a_loop_repeats_it(rig):
    states, lap = rig.listen("state"), frames(range(25))
    lap[12].header.stamp.sec -= 100
    rig.start()
    rig.feed(rig.publisher(), lap * 2, states)
    assert all(on_target(state, index % 25) for index, state in enumerate(states))
    assert states[:25] == states[25:]


def test_a_flood_is_thinned_to_the_newest_and_counted(rig):
    states, report = rig.listen("state"), diagnostics(rig)
    node = rig.start({**FIRST, "particles": 30_000})
    camera, sent = rig.publisher(), frames(range(30))
    rig.feed(camera, sent[:4], states)
    node.popen.send_signal(signal.SIGSTOP)
    for message in sent[4:]:
        camera.publish(as_rclpy(message))
    node.popen.send_signal(signal.SIGCONT)
    rig.until(lambda: states[-1].header.stamp.nanosec == sent[-1].header.stamp.nanosec)
    assert len(states) < 20
    rig.until(lambda: f"skipped frames={30 - len(states)};" in report().lower())


def test_a_frozen_viewer_holds_nothing_up(rig):
    states = rig.listen("state")
    rig.start()
    viewer = rig.start({}, "-r", "__node:=viewer", "-r", "image:=condensation_tracker/image_annotated")
    camera = rig.publisher()
    rig.until(lambda: "Taking raw images" in viewer.log)
    viewer.popen.send_signal(signal.SIGSTOP)
    rig.callback(viewer.popen.send_signal, signal.SIGCONT)
    rig.feed(camera, frames(range(60)), states)
    assert on_target(states[-1], 59)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_frame_ends_it_cleanly(rig, number):
    states, node = rig.listen("state"), rig.start({**FIRST, "particles": 30_000})
    camera = rig.publisher()
    for message in frames(range(10)):
        camera.publish(as_rclpy(message))
    rig.until(lambda: states)
    assert node.stop(number) == 0
    assert "Traceback" not in node.log
