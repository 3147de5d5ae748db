import contextlib
import shutil
import sqlite3

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from image_messages import compressed_message, image_message
from mcap.writer import CompressionType, Writer
from recordings import STORE, camera_info, cut, log_time, write_bag

from condensation_ros.ros.bags.reader import Bag, DamagedBag

COUNT = 20
PIXELS = np.random.default_rng(0).integers(0, 256, (COUNT, 120, 160, 3), np.uint8)
IMAGES = [image_message(pixels, stamp=5 + index) for index, pixels in enumerate(PIXELS)]
TOPICS = {
    "/cam/image": IMAGES,
    "/cam/camera_info": [camera_info()] * COUNT,
    "/other/camera_info": [camera_info()] * COUNT,
}
FEEDBACK = ("/dock/_action/feedback", "nav2_msgs/action/DockRobot_FeedbackMessage")
KINDS = [
    *[("bag", "MCAP", compression) for compression in ("NONE", "STORAGE", "FILE", "MESSAGE")],
    *[("bag", "SQLITE3", compression) for compression in ("NONE", "FILE", "MESSAGE")],
    *[("old.bag", "ROS1", compression) for compression in ("NONE", "BZ2", "LZ4")],
]


def storage_file(path):
    return path if path.is_file() else next(path.glob("bag.*"))


def read(path, **times):
    """Return the numbers of the frames, each checked to be whole, and the complaint about damage if there was one."""
    frames = []
    try:
        with Bag(path) as bag:
            for message, time in bag.images(**times):
                frames.append(message.header.stamp.sec - 5)
                assert time == log_time(frames[-1])
                assert np.array_equal(message.data, PIXELS[frames[-1]].ravel())
    except DamagedBag as error:
        return frames, str(error)
    return frames, None


@pytest.mark.parametrize(("name", "storage", "compression"), KINDS)
def test_every_kind_of_bag_is_read_from_its_folder_or_its_file(tmp_path, name, storage, compression):
    path = write_bag(tmp_path / name, TOPICS, storage, compression)
    alone = shutil.copy(storage_file(path), tmp_path / f"moved {storage_file(path).name}")
    for given_path in (path, storage_file(path), alone):
        assert read(given_path) == (list(range(COUNT)), None)
    with Bag(path) as bag:
        assert (bag.topic, bag.count, bag.compressed) == ("/cam/image", COUNT, False)
        assert [message.k[0] for message, _ in bag.messages() if hasattr(message, "k")] == [300] * COUNT


@pytest.mark.parametrize(("name", "storage", "compression"), KINDS)
def test_a_bag_cut_short_gives_its_whole_frames_and_then_says_so(tmp_path, name, storage, compression):
    path = write_bag(tmp_path / name, TOPICS, storage, compression)
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    cut(storage_file(path), 0.9 if compression == "BZ2" else 0.6)  # bzip2 unpacks only whole blocks of 900 kB.
    frames, complaint = read(path)
    assert frames == list(range(len(frames)))
    assert 9 <= len(frames) < COUNT
    assert "cut short" in complaint


@pytest.mark.parametrize("options", [{"compression": CompressionType.LZ4}, {"use_chunking": False}], ids=str)
def test_an_mcap_whose_recorder_never_finished_is_read(tmp_path, options):
    with open(tmp_path / "run.mcap", "wb") as file:
        writer = Writer(file, chunk_size=1, **options)
        writer.start("ros2")
        channel = writer.register_channel(
            "/image", "cdr", writer.register_schema(IMAGES[0].__msgtype__, "ros2msg", b"")
        )
        for index, image in enumerate(IMAGES):
            writer.add_message(channel, log_time(index), bytes(STORE.serialize_cdr(image, image.__msgtype__)), 0)
        file.write(bytes(4096))
    frames, complaint = read(tmp_path / "run.mcap")
    assert frames == list(range(COUNT))
    assert "run.mcap is cut short" in complaint


def test_messages_still_in_sqlites_log_are_read_and_the_bag_is_left_as_it_was(tmp_path):
    path = write_bag(tmp_path / "bag", {"/image": IMAGES[:5]}, "SQLITE3")
    with contextlib.closing(sqlite3.connect(path / "bag.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        data = bytes(STORE.serialize_cdr(IMAGES[5], IMAGES[5].__msgtype__))
        database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", (log_time(5), data))
        database.commit()
        crashed = shutil.copytree(path, tmp_path / "crashed", ignore=shutil.ignore_patterns("*.yaml"))
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    frames, complaint = read(crashed)
    assert frames == list(range(6))
    assert "never written" in complaint
    assert {file: file.read_bytes() for file in crashed.iterdir()} == before


def test_a_humble_db3_without_definitions_is_read(tmp_path):
    file = storage_file(write_bag(tmp_path / "bag", TOPICS, "SQLITE3"))
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript(
            "DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash;"
            "UPDATE schema SET schema_version = 3, ros_distro = 'humble';"
        )
    assert read(file) == read(file.parent) == (list(range(COUNT)), None)


@pytest.fixture
def split(tmp_path):
    """Twelve files, so that their names do not sort as text."""
    folder = tmp_path / "split"
    folder.mkdir()
    for index in range(12):
        part = write_bag(tmp_path / f"split_{index}", {"/image": [IMAGES[index]]}, first=index)
        shutil.move(part / f"split_{index}.mcap", folder)
    metadata = yaml.safe_load((part / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = [f"split_{index}.mcap" for index in range(12)]
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return folder


def test_a_split_bag_plays_in_order_from_the_file_given(split):
    assert read(split) == read(split / "metadata.yaml") == read(split / "split_0.mcap") == (list(range(12)), None)
    assert read(split / "split_9.mcap") == ([9, 10, 11], None)
    (split / "metadata.yaml").unlink()
    assert read(split) == (list(range(12)), None)


def test_a_split_bag_goes_on_past_a_missing_or_empty_file(split):
    (split / "split_3.mcap").unlink()
    cut(split / "split_5.mcap", 0)
    frames, complaint = read(split)
    assert frames == [0, 1, 2, 4, *range(6, 12)]
    assert "split_3.mcap is missing; split_5.mcap is cut short" in complaint


def test_a_time_range_counts_from_the_bags_start(split):
    assert read(split, start=0.1, end=0.2) == ([3, 4, 5], None)


def test_a_choice_of_topics_or_none_is_refused_with_what_the_bag_holds(tmp_path):
    two = write_bag(
        tmp_path / "two", {"/left/image": IMAGES[:2], "/right/image/compressed": [compressed_message(PIXELS[0])] * 2}
    )
    with pytest.raises(ValueError, match=r"(?s)several.*--topic.*/left/image.*2 messages.*/right/image/compressed"):
        Bag(two)
    with pytest.raises(ValueError, match=r"(?s)no images on /front.*/left/image"):
        Bag(two, "/front")
    with Bag(two, "right/image") as bag:
        assert (bag.topic, bag.compressed) == ("/right/image/compressed", True)
    with pytest.raises(ValueError, match=r"(?s)no image topic.*/camera_info  sensor_msgs/msg/CameraInfo"):
        Bag(write_bag(tmp_path / "none", {"/camera_info": [camera_info()]}))


def test_what_is_not_a_bag_is_refused(tmp_path):
    (tmp_path / "clip.mp4").touch()
    for path, cause in [(tmp_path, "not a bag"), (tmp_path / "clip.mp4", "not a bag"), (tmp_path / "x", "no bag")]:
        with pytest.raises(ValueError, match=cause):
            Bag(path)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(KINDS), st.floats(0, 0.99))
def test_a_bag_cut_anywhere_never_passes_for_whole_with_frames_missing(tmp_path_factory, kind, share):
    path = write_bag(tmp_path_factory.mktemp("cut") / kind[0], {"/image": IMAGES[:4]}, *kind[1:])
    cut(storage_file(path), share)
    try:
        frames, complaint = read(path)
    except ValueError as error:
        frames, complaint = [], str(error)
    assert frames == list(range(len(frames)))
    assert len(frames) == 4 or "cut short" in complaint


@pytest.mark.parametrize("encoding", ["unknown", ""])
@pytest.mark.parametrize("options", [{}, {"use_chunking": False}, {"use_statistics": False}], ids=str)
def test_an_mcap_that_also_holds_an_actions_feedback_is_whole(tmp_path, encoding, options):
    with open(tmp_path / "run#2.mcap", "wb") as file:
        writer = Writer(file, **options)
        writer.start("ros2")
        kinds = {"/image": (IMAGES[0].__msgtype__, "ros2msg"), FEEDBACK[0]: (FEEDBACK[1], encoding)}
        images, feedback = (writer.register_channel(t, "cdr", writer.register_schema(*kinds[t], b"")) for t in kinds)
        for index, image in enumerate(IMAGES):
            writer.add_message(images, log_time(index), bytes(STORE.serialize_cdr(image, image.__msgtype__)), 0)
            writer.add_message(feedback, log_time(index), bytes(24), 0)
        writer.finish()
    assert read(tmp_path / "run#2.mcap") == (list(range(COUNT)), None)
    assert read(tmp_path / "run#2.mcap", start=0.1, end=0.2) == ([3, 4, 5], None)


@pytest.mark.parametrize("name", ["run#2.db3", "50%25 done?.db3"])
def test_a_db3_of_any_name_that_also_holds_an_actions_feedback_is_whole(tmp_path, name):
    file = storage_file(write_bag(tmp_path / "bag", TOPICS, "SQLITE3")).rename(tmp_path / name)
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute("INSERT INTO topics VALUES (9, ?, ?, 'cdr', '', '')", FEEDBACK)
        database.execute("INSERT INTO message_definitions VALUES (9, ?, 'unknown', '', '')", FEEDBACK[1:])
        database.execute("INSERT INTO messages VALUES (999, 9, ?, x'00010000')", (log_time(3),))
        database.commit()
    assert read(file) == (list(range(COUNT)), None)
