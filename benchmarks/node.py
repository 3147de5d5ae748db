"""Time the live node at 30 Hz, from image sent to state received, against a node that only republishes the header.

scripts/exec python -m benchmarks.node
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from condensation_ros.ros.endpoints import MESSAGES, TYPES

from .accuracy import markdown
from .live import ECHO, running, tracker
from .speed import SIZES, footage

PERIOD, SETTLE = 1 / 30, 2.5


def stamped(image: np.ndarray, index: int) -> Any:
    header = TYPES["std_msgs/msg/Header"]()
    header.stamp.sec, header.stamp.nanosec = divmod(10**9 + index * 10**9 // 30, 10**9)
    return MESSAGES.image(header, image)


def measure(messages: Sequence[Any], *commands: Sequence[str]) -> np.ndarray:
    """Return the median delay and the CPU time for a frame in ms, the frames lost, start-up in s, and MB."""
    began = time.perf_counter()
    with running(*commands) as link:
        while not link.wait(1, PERIOD):
            link.camera.publish(messages[0])
        start_up = link.arrivals[0][0] - began
        link.wait(10**9, SETTLE)
        link.arrivals.clear()
        sent, cpu = {}, link.cpu_seconds()
        for message in messages[1:]:
            sent[message.header.stamp.sec, message.header.stamp.nanosec] = now = time.perf_counter()
            link.camera.publish(message)
            link.wait(10**9, now + PERIOD - time.perf_counter())
        link.wait(len(sent), 1)
        delays = [at - sent[state.header.stamp.sec, state.header.stamp.nanosec] for at, state in link.arrivals]
        cpu = (link.cpu_seconds() - cpu) / len(sent)
        return np.array([1e3 * np.median(delays), 1e3 * cpu, len(sent) - len(delays), start_up, link.megabytes()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1, help="take the median of this many runs")
    count, rows = parser.parse_args().rounds, []
    for size in SIZES:
        images, (outline,) = footage(size)
        messages = [stamped(image, index) for index, image in enumerate(images)]
        setups = [
            [[sys.executable, "-c", ECHO]],
            [tracker(outline)],
            [tracker(outline), [sys.executable, "-m", "benchmarks.live"]],
        ]
        rounds = np.array([[measure(messages, *each) for each in setups] for _ in range(count)])
        idle, ours, viewed = np.median(rounds, axis=0)
        cells = [
            f"{ours[0]:.1f}, {idle[0]:.1f}",
            f"{ours[0] / idle[0]:.2f}",
            f"{viewed[0] / ours[0]:.2f}",
            f"{ours[1]:.1f}, {idle[1]:.1f}",
            f"{rounds[:, 1, 2].sum():.0f}",
            f"{np.diff(rounds[:, :2, 3].min(axis=0))[0]:+.1f} s, {ours[4] - idle[4]:+.0f} MB",
        ]
        rows.append(["{}x{}".format(*size), *cells])
    header = ["Image", "Delay, ms: ours, idle", "Ratio", "With viewers", "CPU, ms: ours, idle", "Frames lost"]
    print(markdown([*header, "Start-up, memory"], rows))


if __name__ == "__main__":
    main()
