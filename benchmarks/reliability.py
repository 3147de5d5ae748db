"""Show whether confidence is a probability: how often the outline is on the target, by the confidence given.

python -m benchmarks.reliability clips/boxes clips/people --plot reliability.png
"""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from .accuracy import find_clips, is_on, markdown

EDGES = (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97, 1.001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path, required=True)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    figure, rows = Figure((4.5, 4), layout="constrained"), []
    axes = figure.add_subplot(xlabel="confidence", ylabel="share of frames on the target")
    axes.plot((0, 1), (0, 1), ":", color="grey")
    for folder in args.folders:
        pairs = (pair for clip in find_clips(folder) for pair in clip.paired(clip.follow("default", 1, 0)))
        given, right = np.array([(record.confidence, is_on(record, truth)) for record, truth in pairs]).T
        bins = np.digitize(given, EDGES)
        means = [(given[bins == at].mean(), right[bins == at].mean(), np.sum(bins == at)) for at in np.unique(bins)]
        axes.plot(*np.transpose(means)[:2], "o-", label=folder.name)
        rows += [[folder.name, f"{mean:.2f}", f"{share:.2f}", str(count)] for mean, share, count in means]
    axes.legend()
    figure.savefig(args.plot)
    print(markdown(["Clips", "Confidence", "On the target", "Frames"], rows))


if __name__ == "__main__":
    main()
