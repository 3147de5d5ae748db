"""Depth as drivers and image_transport send it, written apart from the decoder, for the kites of `recordings`."""

import itertools
import struct

import cv2
import numpy as np
from image_messages import TYPES, header
from recordings import EPOCH, SIZE, true_mask

RANGE, WALL = 1.25, 3.0


def true_depth(index):
    return np.where(true_mask(index) | true_mask(index, 1), RANGE, WALL).astype(np.float32).reshape(SIZE[::-1])


def depth_message(metres, form="16UC1", stamp=0.0):
    """`form` is an encoding, alone or with png or rvl after it."""
    encoding, _, codec = form.partition(" ")
    known = np.nan_to_num(metres, posinf=0)
    values = metres if encoding == "32FC1" else np.round(1000 * known).astype(np.uint16)
    if not codec:
        data = values.view(np.uint8).ravel()
        return TYPES["sensor_msgs/msg/Image"](header(stamp), *values.shape, encoding, 0, values.strides[0], data)
    scale, offset = 10100, -1009
    if encoding == "32FC1":
        values = np.where(known > 0, scale / np.maximum(known, 0.2) + offset, 0).astype(np.uint16)
    body = cv2.imencode(".png", values)[1].tobytes() if codec == "png" else _rvl(values)
    data = np.frombuffer(struct.pack("<iff", 0, scale, offset) + body, np.uint8)
    return TYPES["sensor_msgs/msg/CompressedImage"](header(stamp), f"{encoding}; compressedDepth {codec}", data)


def depths(indices, form="16UC1"):
    return [depth_message(true_depth(index), form, EPOCH + index / 30) for index in indices]


def _rvl(values):
    numbers, last, pixels = [], 0, values.ravel().tolist()
    while pixels:
        zeros = len(list(itertools.takewhile(lambda each: not each, pixels)))
        run = list(itertools.takewhile(bool, pixels[zeros:]))
        numbers, pixels = [*numbers, zeros, len(run)], pixels[zeros + len(run) :]
        for each in run:
            numbers.append(2 * abs(each - last) - (each < last))
            last = each
    digits = ""
    for number in numbers:
        *low, high = (int(digit) for digit in f"{number:o}"[::-1])
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(high)
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)
