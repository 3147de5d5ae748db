"""Send the node 50,000 frames, with bad ones, losses and loops mixed in. It fails if memory grows by over 10%.

scripts/exec python -m benchmarks.endurance
"""

from __future__ import annotations

import argparse
from collections import Counter

import numpy as np
from tqdm import trange

from condensation_ros.core import Status
from condensation_ros.media.scenes import make_scene

from .live import SETTLE, image_message, running, stamped, tracker
from .timing import generated, there_and_back

BASELINE, GROWTH = 1000, 0.1  # The frame at which memory is first read, and the share by which it may grow.
HIDDEN, CYCLE = 60, 300  # Frames for which the target is gone, in each so many.
LAPS = (700, 20_000, 4000)  # Frames between loops, in turn. A long lap shows what a restart would hide.
BAD_SHARE = 0.01


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=50_000)
    count, rng = max(parser.parse_args().frames, BASELINE), np.random.default_rng(0)
    footage, cover = generated(), make_scene("dancer").frame(0)
    statuses, memory, lap, index = Counter(), [], 0, 0
    with running(tracker(footage.outlines[0])) as link:
        while not link.camera.get_subscription_count():
            link.wait(1, 0.1)
        link.pause(SETTLE)
        for sent in trange(1, count + 1, disable=None):
            image = footage.images[there_and_back(index, len(footage.images))]
            message = stamped(image_message(cover if index % CYCLE >= CYCLE - HIDDEN else image), index)
            if index and rng.random() < BAD_SHARE:
                message.encoding, message.step = [("h264", 1), ("bgr8", 5), ("bgr16", 9999)][rng.integers(3)]
                link.camera.publish(message)
                statuses["bad"] += 1
            else:
                link.camera.publish(message)
                if not link.wait(1, 10):
                    raise SystemExit(f"frame {sent} got no state")
                statuses[Status(link.arrivals.pop()[1].status).name] += 1
            lap, index = (lap + 1, 0) if index + 1 == LAPS[lap % len(LAPS)] else (lap, index + 1)
            if sent % BASELINE == 0:
                memory.append(link.megabytes())
    print(f"{count} frames in {lap + 1} laps: {dict(statuses)}")
    print(f"Memory: {memory[0]:.1f} MB at frame {BASELINE}; at most {max(memory):.1f} MB after it")
    return int(max(memory) > (1 + GROWTH) * memory[0])


if __name__ == "__main__":
    raise SystemExit(main())
