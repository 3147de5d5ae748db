"""Score the first outline that a box or a click gives, on folders of clips with masks.

The frames are each clip's first, and those a third and two thirds through it. The box is the mask's own, and the click
is its deepest pixel. A gesture that is refused scores 0.

python -m benchmarks.outlining clips/deforming clips/rigid --segmenter
"""

from __future__ import annotations

import argparse
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from condensation_ros.core import Segmenter, Status, outline_from_box, outline_from_point
from condensation_ros.learned import load_segmenter
from condensation_ros.media.scoring import MaskTruth
from condensation_ros.media.track_file import Record

from .accuracy import Clip, find_clips, markdown


def stills(clip: Clip) -> Iterator[tuple[np.ndarray, MaskTruth]]:
    chosen = {clip.length * third // 3 for third in range(3)}
    truths = {frame: truth for frame, truth in clip.truths() if frame in chosen}
    frames = itertools.islice(enumerate(clip.video()), max(truths) + 1)
    return ((image, truths[frame]) for frame, (image, _) in frames if frame in truths)


def attempts(image: np.ndarray, truth: MaskTruth, segmenter: Segmenter | None) -> Iterator[tuple[float, float]]:
    """Give the overlap and the seconds for a box, and then for a click."""
    depths = cv2.distanceTransform(np.pad(truth.mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    gestures = {outline_from_box: cv2.boundingRect(truth.mask), outline_from_point: cv2.minMaxLoc(depths)[3]}
    for outline_from, gesture in gestures.items():
        began = time.perf_counter()
        try:
            outline = outline_from(image, gesture, segmenter=segmenter)
        except ValueError:
            outline = None
        spent = time.perf_counter() - began
        yield 0 if outline is None else truth.compare(Record(0, 0, 0, Status.TRACKING, 1, outline))["overlap"], spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--segmenter", action="store_true", help="use SAM 2; the click reuses the box's pass")
    args, rows = parser.parse_args(), []
    cv2.setNumThreads(1)
    segmenter = load_segmenter() if args.segmenter else None
    for folder in args.folders:
        cases = (still for clip in find_clips(folder) if not clip.boxed for still in stills(clip))
        means = np.mean([list(attempts(*case, segmenter)) for case in cases], axis=0)
        rows.append([folder.name, *(f"{overlap:.2f} ({seconds:.2f} s)" for overlap, seconds in means)])
    print(markdown(["Clips", "Box: overlap", "Click: overlap"], rows))


if __name__ == "__main__":
    main()
