"""Small generated footage with exact truth, and real bags of it."""

import cv2
import numpy as np
from image_messages import TYPES, header
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)
SIZE = (320, 240)
EPOCH = 1_700_000_000  # seconds
KITE = np.array([[-34, 0], [-8, -26], [40, -4], [6, 28]], float)
COLOURS = [(40, 90, 235), (225, 200, 60)]
_BACKGROUND = cv2.resize(np.random.default_rng(0).integers(50, 130, (24, 32, 3), np.uint8), SIZE)


def true_outline(index, target=0):
    return KITE + np.array([70 + 2 * index, 70 + 110 * target + round(10 * np.sin(index / 6))])


def true_mask(index, target=0):
    return cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [true_outline(index, target).astype(np.int32)], 255)


def scene(index):
    """Two kites that drift over a mottled background."""
    image = _BACKGROUND.copy()
    for target, colour in enumerate(COLOURS):
        image[true_mask(index, target) > 0] = colour
    return cv2.GaussianBlur(image, (3, 3), 0.7)


def camera_info(stamp=0.0):
    k = np.array([300, 0, 160, 0, 300, 120, 0, 0, 1.0])
    p = np.insert(k, [3, 6, 9], 0)
    roi = TYPES["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    fields = (header(stamp), *SIZE[::-1], "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), p, 0, 0, roi)
    return TYPES["sensor_msgs/msg/CameraInfo"](*fields)


def log_time(index):
    return EPOCH * 10**9 + round(index * 1e9 / 30)


def write_bag(path, topics, storage="MCAP", compression="NONE", first=0):
    """Record {topic: messages} at 30 Hz. A path that ends in .bag gets a ROS 1 bag."""
    ros1 = path.suffix == ".bag"
    if ros1:
        writer = rosbag1.Writer(path)
        if compression != "NONE":
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        store = get_typestore(Stores.ROS1_NOETIC) if ros1 else STORE
        links = {
            name: writer.add_connection(name, sent[0].__msgtype__, typestore=store) for name, sent in topics.items()
        }
        for index, messages in enumerate(zip(*topics.values()), first):
            for link, message in zip(links.values(), messages):
                data = STORE.serialize_cdr(message, link.msgtype)
                writer.write(link, log_time(index), STORE.cdr_to_ros1(data, link.msgtype) if ros1 else data)
    return path


def cut(file, share):
    """Keep only the first part of a file, as a power cut does."""
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
