"""Encodes BGR images as cameras do, written apart from the decoder so that the two check each other."""

import array

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY).types
BAYER = [f"bayer_{order}{bits}" for order in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
COLOUR = [f"{order}{bits}" for order in ("rgb", "bgr", "rgba", "bgra") for bits in (8, 16)] + ["8UC3"]
GREY = ["mono8", "mono16", "8UC1", "16UC1"]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24"]
ENCODINGS = COLOUR + GREY + BAYER + YUV


def header(stamp, types=TYPES):
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return types["std_msgs/msg/Header"](stamp=types["builtin_interfaces/msg/Time"](sec, nanosec), frame_id="camera")


def planes(bgr, encoding):
    """Return the encoding's planes, each as rows of 8-bit values."""
    height, width = bgr.shape[:2]
    channel = dict(zip("bgr", np.moveaxis(bgr, 2, 0)), a=np.full((height, width), 255, np.uint8))
    if encoding in GREY:
        return [cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)]
    if encoding in COLOUR:
        order = "bgr" if encoding == "8UC3" else encoding.rstrip("168")
        return [np.dstack([channel[name] for name in order]).reshape(height, -1)]
    if encoding in BAYER:
        mosaic = np.empty((height, width), np.uint8)
        for place, name in enumerate(encoding[6:10]):
            cells = np.s_[place // 2 :: 2, place % 2 :: 2]
            mosaic[cells] = channel[name][cells]
        return [mosaic]
    bt601 = np.array([[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]])
    y, u, v = np.moveaxis(np.round(bgr / 255 @ bt601.T + [16, 128, 128]).astype(np.uint8), 2, 0)
    if encoding == "nv24":
        return [y, np.dstack([u, v]).reshape(height, -1)]
    rows = height // 2 if encoding.startswith("nv") else height
    u, v = (cv2.resize(plane, (width // 2, rows), interpolation=cv2.INTER_AREA) for plane in (u, v))
    if encoding.startswith("nv"):
        return [y, np.dstack([u, v] if encoding == "nv12" else [v, u]).reshape(rows, -1)]
    order = [u, y[:, ::2], v, y[:, 1::2]] if encoding in ("yuv422", "uyvy") else [y[:, ::2], u, y[:, 1::2], v]
    return [np.dstack(order).reshape(height, -1)]


def image_message(bgr, encoding="bgr8", stamp=0.0, padding=0, big_endian=False, top=65535):
    """Return a rosbags Image. `top` is what white becomes in a 16-bit encoding."""
    rows = planes(bgr, encoding)
    if "16" in encoding:
        rows = [np.round(rows[0] * (top / 255)).astype(">u2" if big_endian else "<u2").view(np.uint8)]
    rows = [np.pad(p, ((0, 0), (0, padding * p.shape[1] // rows[0].shape[1])), constant_values=201) for p in rows]
    data = np.concatenate([plane.ravel() for plane in rows])
    size = bgr.shape[:2]
    return TYPES["sensor_msgs/msg/Image"](header(stamp), *size, encoding, int(big_endian), rows[0].shape[1], data)


def compressed_message(pixels, suffix=".png", stamp=0.0, format=None):
    data = cv2.imencode(suffix, pixels)[1].ravel()
    return TYPES["sensor_msgs/msg/CompressedImage"](header(stamp), suffix[1:] if format is None else format, data)


def as_rclpy(message):
    """Return the same message as rclpy would deliver it."""
    import sensor_msgs.msg

    raw = hasattr(message, "encoding")
    copy = sensor_msgs.msg.Image() if raw else sensor_msgs.msg.CompressedImage()
    for name in ("height", "width", "encoding", "is_bigendian", "step") if raw else ("format",):
        setattr(copy, name, getattr(message, name))
    copy.header.stamp.sec, copy.header.stamp.nanosec = message.header.stamp.sec, message.header.stamp.nanosec
    copy.header.frame_id = message.header.frame_id
    copy.data = array.array("B", message.data.tobytes())
    return copy
