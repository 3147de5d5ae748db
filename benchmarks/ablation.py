"""Show what each cue, each proposal and the particles are worth, by taking them away.

python -m benchmarks.ablation clips/rigid clips/rigid:5 clips/deforming clips/boxes    # :5 takes every fifth frame
"""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2

from condensation_ros.core.config import CUES, PROPOSALS

from .accuracy import find_clips, markdown, mean_of

VARIANTS = {
    "Defaults": {},
    **{f"No {cue} cue": {"measure.cues": [each for each in CUES if each != cue]} for cue in CUES},
    **{f"No {name} proposal": {"proposals": [each for each in PROPOSALS if each != name]} for name in PROPOSALS},
    "No deformation": {"shape.deform": False},
    "One motion class": {"motion.jolts": False},
    "One mode": {"modes": 1},
    "N = 2": {"particles": 2},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", metavar="FOLDER[:STRIDE]")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    header, rows = ["Variant"], [[name] for name in VARIANTS]
    for folder, _, stride in (each.partition(":") for each in args.folders):
        clips = find_clips(Path(folder))
        figure = "held" if clips[0].boxed else "within_5px"
        header.append(f"{Path(folder).name}{f', stride {stride}' if stride else ''}: `{figure}`, `overlap`")
        for row, changes in zip(rows, VARIANTS.values()):
            runs = (
                clip.score("default", int(stride or 1), seed, changes) for clip in clips for seed in range(args.seeds)
            )
            mean = mean_of(runs)
            row.append(f"{mean[figure]:.2f}, {mean['overlap']:.2f}")
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
