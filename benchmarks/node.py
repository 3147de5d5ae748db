"""Time the live node at 30 Hz, from image sent to state received, against a node that only republishes the header.

scripts/exec python -m benchmarks.node                                   # a generated rigid target, at each size
scripts/exec python -m benchmarks.node 640x480 --clip clips/deforming/bear --features
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .accuracy import Clip, markdown
from .live import RELAY, SETTLE, VIEWER, Link, image_message, running, stamped, tracker
from .timing import SIZES, filmed, generated, size_name, size_named, there_and_back

PERIOD = 1 / 30
HELD, SENT = 61, 150  # Frames that are kept as messages, and that are sent in one run.
IDLE = 15.0  # Seconds for which an inactive node is watched.


class Run(NamedTuple):
    delays: np.ndarray  # ms, of the frames that got a state
    cpu: float  # ms for each frame that was sent
    megabytes: float


def play(link: Link, messages: Sequence[Any], count: int) -> dict[tuple[int, int], float]:
    """Send the frames after the first at 30 Hz, and return when each stamp went."""
    sent = {}
    for index in range(1, count + 1):
        message = stamped(messages[there_and_back(index, len(messages))], index)
        sent[message.header.stamp.sec, message.header.stamp.nanosec] = now = time.perf_counter()
        link.camera.publish(message)
        link.pause(now + PERIOD - time.perf_counter())
    return sent


def measure(messages: Sequence[Any], *commands: Sequence[str]) -> Run:
    with running(*commands) as link:
        while not link.wait(1, PERIOD):
            link.camera.publish(stamped(messages[0], 0))
        link.pause(SETTLE)
        link.arrivals.clear()
        cpu = link.cpu_seconds()
        sent = play(link, messages, SENT)
        link.wait(SENT, 0.5)
        # The first state of each frame: a last LOST repeats a header.
        heard = {(state.header.stamp.sec, state.header.stamp.nanosec): at for at, state in reversed(link.arrivals)}
        delays = [heard[stamp] - at for stamp, at in sent.items() if stamp in heard]
        return Run(1e3 * np.array(delays), 1e3 * (link.cpu_seconds() - cpu) / SENT, link.megabytes())


def inactive_share(messages: Sequence[Any]) -> float:
    """Return the share of a core that a node takes while it waits for its manager, beside a running camera."""
    with running(["tracker_node", "--ros-args", "-p", "autostart:=false", "--"]) as link:
        link.pause(2 * SETTLE)
        cpu, began = link.cpu_seconds(), time.perf_counter()
        play(link, messages, round(IDLE / PERIOD))
        return (link.cpu_seconds() - cpu) / (time.perf_counter() - began)


def cells(relay: Sequence[Run], alone: Sequence[Run], viewed: Sequence[Run]) -> list[str]:
    """Percentiles are of all rounds' frames together."""
    delays = [np.concatenate([run.delays for run in runs]) for runs in (relay, alone, viewed)]
    (idle, _), (ours, tail), (seen, seen_tail) = (np.percentile(each, [50, 99]) for each in delays)
    cpu, megabytes = (np.mean([run[part] for run in alone]) - np.mean([run[part] for run in relay]) for part in (1, 2))
    return [
        f"{idle:.1f}",
        f"{ours:.1f}, {tail:.1f}",
        f"{ours / idle:.2f}",
        f"{seen:.1f}, {seen_tail:.1f}",
        f"{seen / ours - 1:+.0%}",
        ", ".join(str(SENT * len(alone) - len(each)) for each in delays[1:]) + f" of {SENT * len(alone)}",
        f"{cpu:+.1f} ms, {megabytes:+.0f} MB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=size_named, default=SIZES, metavar="WIDTHxHEIGHT")
    parser.add_argument("--clip", type=Path, help="play this labelled clip, stretched to each size")
    parser.add_argument("--features", action="store_true", help="track with the pretrained network too")
    parser.add_argument("--rounds", type=int, default=3, help="how often the three set-ups take turns")
    parser.add_argument("--inactive", action="store_true", help="measure an inactive node too")
    args, rows = parser.parse_args(), []
    for size in args.sizes:
        footage = filmed(Clip(args.clip), HELD).resized(size) if args.clip else generated(size, HELD)
        messages, node = [image_message(each) for each in footage.images], tracker(footage.outlines[0], args.features)
        setups = [[[sys.executable, "-c", RELAY]], [node], [node, VIEWER]]
        rounds = [[measure(messages, *each) for each in setups] for _ in range(args.rounds)]
        rows.append([size_name(size), *cells(*zip(*rounds))])
    header = ["Image", "Relay, ms", "Node: median, p99", "Ratio", "With a viewer", "Growth", "Lost: alone, viewed"]
    print(markdown([*header, "CPU and memory over the relay's"], rows))
    if args.inactive:
        print(f"An inactive node takes {inactive_share(messages):.1%} of a core.")


if __name__ == "__main__":
    main()
