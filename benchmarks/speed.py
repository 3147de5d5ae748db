"""Time the Python API, `track` and `replay` on a generated scene. Each figure is set beside a peer from the same run.

python -m benchmarks.speed
"""

from __future__ import annotations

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
from condensation_ros.core import Config, Tracker
from condensation_ros.core.shape.geometry import centroid
from condensation_ros.media.scenes import make_scene
from condensation_ros.media.video import VideoWriter, read_video
from condensation_ros.ros.bag_reader import Bag
from condensation_ros.ros.decoding import Decoder
from condensation_ros.ros.messages import Messages
from condensation_ros.ros.settings import load_settings

from .accuracy import CONFIG, PEERS, markdown, start_peer

SIZES = [(320, 240), (640, 480), (1920, 1080), (3840, 2160)]
FRAMES, BLOCK, ROUNDS = 121, 10, 5

Footage = tuple[list[np.ndarray], list[np.ndarray]]  # frames, and the first one's outlines


def footage(size: tuple[int, int] = SIZES[1], zoom: float = 1, tiles: int = 1, frames: int = FRAMES) -> Footage:
    """The `plain` scene, scaled to an image's height and then by `zoom`, with `tiles` copies side by side."""
    scene, scale = make_scene("plain", 7), zoom * size[1] / 480
    middle = np.mean([centroid(scene.outlines(index)[0]) for index in range(FRAMES)], axis=0)
    placing = np.column_stack([scale * np.eye(2), np.array(size) / 2 - scale * middle])
    images = (
        cv2.warpAffine(scene.frame(index), placing, size, borderMode=cv2.BORDER_REPLICATE) for index in range(frames)
    )
    outline = cv2.transform(scene.outlines(0)[0][None], placing)[0]
    return [np.tile(each, (1, tiles, 1)) for each in images], [
        outline + np.array([size[0] * n, 0]) for n in range(tiles)
    ]


def ours(clip: Footage, config: Config | None = None) -> Callable[[int], object]:
    tracker = Tracker(config)
    for outline in clip[1]:
        tracker.add(clip[0][0], outline)
    return lambda index: tracker.update(clip[0][index], index / 30)


def peer(name: str, clip: Footage) -> Callable[[int], object]:
    step = start_peer(name, clip[0][0], clip[1][0])
    return lambda index: step(clip[0][index], index / 30)


def race(steps: Sequence[Callable[[int], object]]) -> np.ndarray:
    """Return each step's wall and CPU milliseconds (steps, 2, frames). They take turns, so that load hits all alike."""
    spent = np.zeros((len(steps), 2, FRAMES))
    for block in range(1, FRAMES, BLOCK):
        for step, times in zip(steps, spent):
            for index in range(block, block + BLOCK):
                began = time.perf_counter(), time.process_time()
                step(index)
                times[:, index] = time.perf_counter() - began[0], time.process_time() - began[1]
    return 1e3 * spent[..., 1:]


def frame_costs(clip: Footage, config: Config | None = None) -> np.ndarray:
    """Return each frame's least milliseconds over several runs. They do the same work, so this drops interruptions."""
    return np.min([race([ours(clip, config)])[0, 0] for _ in range(ROUNDS)], axis=0)


def row(title: str, clip: Footage, config: Config | None = None) -> list[str]:
    usual = footage()
    # Each of our two follows a peer, so that both start a turn with cold caches.
    first, *rest = (peer(name, clip) for name in PEERS)
    (wall, cpu), *others = race([ours(clip, config), first, ours(usual), *rest])[[0, 2, 1, 3, 4]]
    base, *peers = (times[0].mean() * (len(clip[1]) if index else 1) for index, times in enumerate(others))
    costs = frame_costs(clip, config)
    ratios = [wall.mean() / base, np.percentile(costs, 99) / np.median(costs), *(each / wall.mean() for each in peers)]
    return [title, f"{wall.mean():.1f}, {cpu.mean():.1f}", *(f"{each:.1f}" for each in ratios)]


def unseen_cost() -> np.ndarray:
    """Return the median and the 99th percentile of frames with the target gone, in mean tracking frames."""
    frames, outlines = clip = footage()
    seen, gone = frame_costs(clip), frame_costs((frames[:30] + [make_scene("dancer").frame(0)] * FRAMES, outlines))
    return np.percentile(gone[29:], [50, 99]) / seen.mean()


def api() -> str:
    rows = [row("{}x{}".format(*size), footage(size)) for size in SIZES]
    rows += [row("Small target", footage(zoom=0.25)), row("Large target", footage(zoom=2.5))]
    rows += [row("10 targets", footage(tiles=10))]
    rows += [row(f"N = {count}", footage(), Config(particles=count)) for count in (100, 1000, 10_000)]
    classic = load_settings(CONFIG / "classic.yaml")
    rows += [
        row(f"Classic, N = {n}", footage(), type(classic)(**vars(classic) | {"particles": n})) for n in (1200, 12_000)
    ]
    header = ["Case", "ms: wall, CPU", "Cost against 640x480", "p99 / median", *(f"Times {name}" for name in PEERS)]
    return markdown(
        header, rows
    ) + "\nA frame with the target unseen costs {:.1f} tracking frames; p99 {:.1f}.\n".format(*unseen_cost())


def seconds(*works: Callable[[], object]) -> np.ndarray:
    """Return each one's best time. They take turns, so that load hits all alike."""
    spent = np.zeros((ROUNDS, len(works)))
    for times in spent:
        for index, work in enumerate(works):
            began = time.perf_counter()
            with contextlib.redirect_stderr(io.StringIO()):
                work()
            times[index] = time.perf_counter() - began
    return spent.min(axis=0)


def record(folder: Path, images: Sequence[np.ndarray]) -> None:
    store = get_typestore(Stores.ROS2_HUMBLE)
    with VideoWriter(folder / "clip.mp4") as video, rosbag2.Writer(folder / "bag", version=8) as bag:
        link = bag.add_connection("/image/compressed", "sensor_msgs/msg/CompressedImage", typestore=store)
        for index, image in enumerate(images):
            video.write(image)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(index * 10**9 // 30, 10**9))
            message = Messages(store.types).compressed(store.types["std_msgs/msg/Header"](stamp, "camera"), image)
            bag.write(link, index * 10**9 // 30, store.serialize_cdr(message, link.msgtype))


def commands(size: tuple[int, int], folder: Path) -> list[str]:
    images, (outline,) = footage(size)
    images = (images + images[-2:0:-1]) * (3 if size[0] < 1000 else 1)
    record(folder, images)
    np.savetxt(folder / "outline.txt", outline)

    def track(frames: list[np.ndarray]) -> None:
        step = ours((frames, [outline]))
        for index in range(len(frames)):
            step(index)

    def from_video() -> Iterator[np.ndarray]:
        return (image for image, _ in read_video(folder / "clip.mp4"))

    def from_bag() -> Iterator[np.ndarray]:
        with Bag(folder / "bag") as bag:
            yield from (Decoder().decode(message).bgr() for message, _ in bag.images())

    def compared(name: str, source: str, decode: Callable[[], Iterator[np.ndarray]]) -> str:
        """Tracking alone is timed on the same decoded frames that the command gets."""
        frames = list(decode())
        options = ["--outline", str(folder / "outline.txt"), "--out", str(folder / "out.jsonl"), "--overwrite"]

        def run() -> None:
            if command([name, str(folder / source), *options]):
                raise SystemExit(f"`{name}` failed")

        whole, *parts = seconds(run, lambda: sum(1 for _ in decode()), lambda: track(frames))
        return f"{whole / sum(parts):.2f} ({1e3 * whole / len(frames):.1f} ms)"

    cells = [compared("track", "clip.mp4", from_video), compared("replay", "bag", from_bag)]
    return ["{}x{}".format(*size), *cells]


def main() -> None:
    cv2.setNumThreads(1)
    print(api(), flush=True)
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(commands(size, Path(folder)))
    print(markdown(["Against decoding plus tracking", "`track`", "`replay`"], rows))


if __name__ == "__main__":
    main()
