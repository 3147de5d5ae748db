"""Run the camera node and the tracker node over DDS, and record what the tracker publishes as a video.

scripts/demo                            a leaf blowing among similar leaves
scripts/demo dancer                     another generated scene
scripts/demo clip.mp4 --mask first.png  your own clip
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..core import Status
from ..media.files import check_outputs
from ..media.scenes import NAMES, make_scene
from ..media.video import VideoWriter, read_video
from ..ros import process
from ..ros.decoding import Decoder
from ..ros.endpoints import TYPES
from ..ros.launching import DEMO, plan
from ..ros.outputs import TOPICS
from ..ros.settings import NODE_NAME
from ..ros.stamps import SECOND, nanoseconds

START_UP, SILENCE = 60.0, 3.0  # Seconds to wait for the first frame, and for each later one.


class Recorder:
    """Records the tracker's pictures, until the images end or start again."""

    def __init__(self, node: Any, namespace: str, video: VideoWriter, rate: float, progress: tqdm) -> None:
        self.statuses: Counter[str] = Counter()
        self.deadline = time.monotonic() + START_UP
        self._video, self._rate, self._progress = video, rate, progress
        self._shown: int | None = None  # the stamp of the last picture
        self._decoder, self._stamp = Decoder(), -1
        for name, callback in (("states", self._count), ("image_annotated", self._record)):
            node.create_subscription(TYPES[TOPICS[name]], f"/{namespace}/{NODE_NAME}/{name}", callback, 30)

    def _count(self, message: Any) -> None:
        stamp = nanoseconds(message.header.stamp)
        if stamp < self._stamp or not message.states:
            self.deadline = 0
            return
        if stamp == self._stamp:  # No frame: the tracker says that the images have stopped.
            return
        self._stamp, self.deadline = stamp, time.monotonic() + SILENCE
        self.statuses[Status(message.states[0].status).name] += 1
        self._progress.update()

    def _record(self, message: Any) -> None:
        """Of large images, only some frames get a picture. Each is repeated, so that the video keeps its pace."""
        picture, stamp = self._decoder.decode(message).bgr(), nanoseconds(message.header.stamp)
        frames = round((stamp - (self._shown or stamp)) / SECOND * self._rate)
        self._shown = stamp
        for _ in range(max(frames, 1)):
            self._video.write(picture)


def _commands(arguments: dict[str, str]) -> list[list[str]]:
    nodes = plan(arguments).nodes
    if shutil.which("ros2") and importlib.util.find_spec("launch_ros"):
        words = [f"{name}:={value}" for name, value in arguments.items()]
        return [["ros2", "launch", "condensation_ros", "tracker.launch.py", *words]]
    where = ["--ros-args", "-r", f"__ns:=/{arguments['namespace']}", "--params-file"]
    return [[executable, *where, str(file)] for executable, file in nodes.items()]


def _run(args: argparse.Namespace, node: Any) -> None:
    import rclpy

    # A namespace of its own keeps the demo apart from any camera or tracker that is running.
    arguments = {"namespace": f"demo_{os.getpid()}"} | ({"target": args.target} if args.target else {})
    if args.source in NAMES:
        scene = make_scene(args.source)
        arguments["demo"], length, rate = args.source, scene.length, 1 / scene.period
    else:
        if not args.target:
            raise ValueError(f"give a scene ({', '.join(NAMES)}), or a video with --mask FIRST.png or --box X,Y,W,H")
        video = read_video(args.source)
        arguments["video"], length, rate = str(Path(args.source).absolute()), video.length, video.rate
    numbered = (Path(f"demo{number if number > 1 else ''}.mp4") for number in range(1, 10**6))
    out = args.out or next(path for path in numbered if not path.exists())
    check_outputs([out], [args.source, args.target], args.overwrite)
    with contextlib.ExitStack() as stack:
        writer = stack.enter_context(VideoWriter(out, rate))
        progress = stack.enter_context(tqdm(total=length or None, unit=" frames", mininterval=1))
        recorder = Recorder(node, arguments["namespace"], writer, rate, progress)
        children = [stack.enter_context(subprocess.Popen(each)) for each in _commands(arguments)]
        for child in children:
            stack.callback(child.send_signal, signal.SIGINT)
        while time.monotonic() < recorder.deadline and not process.stopping.is_set():
            rclpy.spin_once(node, timeout_sec=0.1)
            if any(child.poll() for child in children):
                raise ValueError("a node failed; its reason is above")
    if not recorder.statuses:
        raise ValueError("nothing was tracked; the tracker's reason is above")
    counts = ", ".join(f"{status} in {count}" for status, count in recorder.statuses.most_common())
    print(f"{counts} of {recorder.statuses.total()} frames. Watch {out}")


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("scripts/demo", description=__doc__, formatter_class=formatter)
    parser.add_argument("source", nargs="?", default=DEMO, help=f"a video, or one of {', '.join(NAMES)}")
    text = "a mask of the object in the first frame, a box X,Y,W,H, a point X,Y, or a target file"
    parser.add_argument("--mask", "--box", "--point", "--target", dest="target", metavar="TARGET", help=text)
    parser.add_argument("--out", type=Path, help="the video to write; by default demo.mp4, or demo2.mp4 and so on")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    args = parser.parse_args()
    process.prepare()
    return process.run("condensation_demo", lambda node: _run(args, node))


if __name__ == "__main__":
    sys.exit(main())
