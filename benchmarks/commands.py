"""Time `track` and `replay`, with a track file, against decoding the same footage and tracking it through the API.

python -m benchmarks.commands
"""

from __future__ import annotations

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

from condensation_ros.cli.main import main as command
from condensation_ros.core import Tracker
from condensation_ros.media.video import VideoWriter, read_video
from condensation_ros.ros.bags.reader import Bag
from condensation_ros.ros.decoding import Decoder
from condensation_ros.ros.messages import Messages

from .accuracy import markdown
from .timing import SIZES, generated, size_name, size_named, there_and_back


def record(folder: Path, images: Sequence[np.ndarray]) -> None:
    store = get_typestore(Stores.ROS2_HUMBLE)
    with VideoWriter(folder / "clip.mp4") as video, rosbag2.Writer(folder / "bag", version=8) as bag:
        link = bag.add_connection("/image/compressed", "sensor_msgs/msg/CompressedImage", typestore=store)
        for index, image in enumerate(images):
            video.write(image)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(index * 10**9 // 30, 10**9))
            message = Messages(store.types).compressed(store.types["std_msgs/msg/Header"](stamp, "camera"), image)
            bag.write(link, index * 10**9 // 30, store.serialize_cdr(message, link.msgtype))


def from_video(path: Path) -> Iterator[np.ndarray]:
    return (image for image, _ in read_video(path))


def from_bag(path: Path) -> Iterator[np.ndarray]:
    with Bag(path) as bag:
        yield from (Decoder().decode(message).bgr() for message, _ in bag.images())


def through_api(images: Iterator[np.ndarray], outline: np.ndarray) -> None:
    tracker = Tracker()
    tracker.add(next(images), outline)
    for index, image in enumerate(images, 1):
        tracker.update(image, index / 30)


def through_command(name: str, source: Path) -> None:
    options = ["--outline", source.with_name("outline.txt"), "--out", source.with_name("out.jsonl"), "--overwrite"]
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = command([name, *map(str, [source, *options])])
    if status:
        raise SystemExit(said.getvalue())


def seconds(work: Callable[..., None], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def row(size: tuple[int, int], folder: Path, rounds: int) -> list[str]:
    footage, cells = generated(size), [size_name(size)]
    (outline,), length = footage.outlines, len(footage.images)
    count = 5 * length if size[0] < 1000 else length  # Enough that starting up counts for little.
    record(folder, [footage.images[there_and_back(index, length)] for index in range(count)])
    np.savetxt(folder / "outline.txt", outline)
    for name, source, decode in (("track", folder / "clip.mp4", from_video), ("replay", folder / "bag", from_bag)):
        whole, bare = np.transpose(
            [
                (seconds(through_command, name, source), seconds(through_api, decode(source), outline))
                for _ in range(rounds)
            ]
        )
        cells.append(f"{np.median(whole / bare):.2f} ({1e3 * np.median(whole) / count:.1f} ms)")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=size_named, default=SIZES, metavar="WIDTHxHEIGHT")
    parser.add_argument("--rounds", type=int, default=3, help="take the median of this many runs")
    args, rows = parser.parse_args(), []
    cv2.setNumThreads(1)
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(row(size, Path(folder), args.rounds))
    print(markdown(["Against the API (a frame)", "`track`", "`replay`"], rows))


if __name__ == "__main__":
    main()
