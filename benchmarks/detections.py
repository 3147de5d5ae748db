"""Feed clips' true boxes to the tracker as a 2 Hz detector would, on time and late, and score the first track.

python -m benchmarks.detections clips/boxes
"""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2
import numpy as np

from condensation_ros.core import Config, Status, Tracker
from condensation_ros.core.detections import Detection, DetectionFeed
from condensation_ros.media.scoring import score
from condensation_ros.media.track_file import Record

from .accuracy import Clip, find_clips, markdown

RATE, EVERY, LATE = 30, 15, 15  # Hz, and frames.
FEEDS = {"First box only": (10**9, 0), "On time": (EVERY, 0), "500 ms late": (EVERY, LATE)}


def within_20px(clip: Clip, every: int, delay: int, seed: int) -> float:
    """Score from the frame in which the first late detection has arrived. With several tracks, the newest counts."""
    feed, truths, rows = DetectionFeed(Tracker(Config(seed=seed))), dict(clip.truths()), []
    key = 0
    for index, (image, _) in enumerate(clip.video()):
        if (seen := index - delay) % every == 0 and seen in truths:
            feed.offer([Detection(seen / RATE, box=tuple(truths[seen].box))])
        estimates = {each.target_id: each for each in feed.update(image, index / RATE)}
        key = next((each.target_id for each in feed.outcomes if each.target_id is not None), key)
        if index >= LATE and index in truths:
            status, outline = (
                (estimates[key].status, estimates[key].outline) if key in estimates else (Status.LOST, np.eye(3, 2))
            )
            rows.append((Record(index, index / RATE, key, status, 1.0, outline), truths[index]))
    return score(rows)["within_20px"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    scores = {
        clip.folder.name: [
            np.mean([within_20px(clip, *feed, seed) for seed in range(args.seeds)]) for feed in FEEDS.values()
        ]
        for clip in find_clips(args.folder)
    }
    scores["Mean"] = list(np.mean(list(scores.values()), axis=0))
    print(markdown(["Clip", *FEEDS], ([name, *(f"{each:.3f}" for each in row)] for name, row in scores.items())))


if __name__ == "__main__":
    main()
