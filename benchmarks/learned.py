"""Learn from the masks of a clip's first half, and track its second half with and without the model.

python -m benchmarks.learned clips/deforming/bear clips/deforming/flamingo clips/deforming/lucia
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from condensation_ros.core import Target, Tracker
from condensation_ros.core.teaching.learning import Recording, learn
from condensation_ros.media.masks import read_mask_outline
from condensation_ros.media.scoring import mask_files, score
from condensation_ros.media.track_file import Record

from .accuracy import Clip, markdown


def overlaps(clip: Clip) -> list[str]:
    frames = list(clip.video())
    half, masks = len(frames) // 2, mask_files(clip.folder / "masks")
    outlines = [read_mask_outline(masks[index]) for index in range(half + 1)]
    recording = Recording(np.array([stamp for _, stamp in frames[:half]]), outlines[:half])
    row = [clip.folder.name]
    for target in (Target(outlines[half]), learn([recording]).target):
        tracker, records = Tracker(), {}
        tracker.add_target(target, frames[half][0], outlines[half], frames[half][1])
        for index, (image, stamp) in enumerate(frames[half + 1 :], half + 1):
            (estimate,) = tracker.update(image, stamp)
            records[index] = Record(index, stamp, 0, estimate.status, estimate.confidence, estimate.outline)
        row.append(f"{score((records[at], truth) for at, truth in clip.truths() if at in records)['overlap']:.2f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    rows = [overlaps(Clip(folder)) for folder in parser.parse_args().clips]
    print(markdown(["Clip", "Overlap without the model", "With it"], rows))


if __name__ == "__main__":
    main()
