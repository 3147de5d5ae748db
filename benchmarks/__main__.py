"""Run the benchmarks behind every figure in the docs, one after another, and print one Markdown report.

FOOTAGE holds the folders that docs/benchmarks.md describes. A benchmark that fails, as for want of a model or of clips,
is named at the end, and the rest still run. All of them take several hours.

  scripts/exec python -m benchmarks FOOTAGE > figures.md
  scripts/exec python -m benchmarks FOOTAGE --only speed node
"""

from __future__ import annotations

import argparse
import platform
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

SUITES = "{footage}/rigid {footage}/deforming {footage}/boxes {footage}/people"
BENDING = "{footage}/deforming/bear"
PAGES = {
    "benchmarks.md": [
        f"accuracy {SUITES} --seeds 3",
        "conditions {footage}/deforming",
        "conditions {footage}/rigid --cover {footage}/unlabelled/people/video.avi",
        "ablation {footage}/rigid:5 {footage}/deforming {footage}/people",
        "reliability {footage}/deforming {footage}/boxes {footage}/people --plot {pictures}/reliability.png",
        "search {footage}/rigid --absent {footage}/deforming",
        "scenes --seeds 10",
        "detections {footage}/boxes",
        f"speed {SUITES} --depth {{footage}}/rgbd/bag",
        "commands",
        "node --inactive",
        "node 640x480 --clip {footage}/rigid/mug",
        f"node 640x480 --clip {BENDING}",
        "endurance",
    ],
    "learned.md": [
        f"accuracy {SUITES} --seeds 3 --trackers features",
        f"speed {SUITES} --features",
        "node 640x480 --features",
        f"node 640x480 --clip {BENDING} --features",
        "outlining {footage}/deforming {footage}/rigid",
        "outlining {footage}/deforming {footage}/rigid --segmenter",
    ],
    "depth.md": [
        "depth twins",
        "depth --seeds 5",
        "depth --blind --seeds 5",
        "visp {visp}",
        "docking --seeds 2",
        "docking --seeds 2 --width",
        "docking --seeds 2 --cover disc",
        "docking --seeds 2 --cover board",
    ],
    "paper.md": [
        "paper --seeds 3",
        "paper --pictures {pictures}",
        f"learned {BENDING} {{footage}}/deforming/flamingo {{footage}}/deforming/lucia",
    ],
    "reference-tracks.md": [f"reference {SUITES}"],
}


def main() -> int:
    names = sorted({line.split()[0] for lines in PAGES.values() for line in lines})
    parser = argparse.ArgumentParser("benchmarks", None, __doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path, metavar="FOOTAGE")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--pictures", type=Path, default=Path("build/figures"), help="where plots go (%(default)s)")
    text = "the sequences of Debian's visp-images-data (%(default)s)"
    parser.add_argument("--visp", type=Path, default=Path("/usr/share/visp-images-data/ViSP-images"), help=text)
    args, failed = parser.parse_args(), []
    if not args.footage.is_dir():
        parser.error(f"there is no folder {args.footage}")
    args.pictures.mkdir(parents=True, exist_ok=True)
    print(f"{platform.machine()}, Python {platform.python_version()}, NumPy {np.__version__}, OpenCV {cv2.__version__}")
    for page, lines in PAGES.items():
        for name, *words in (line.split() for line in lines if line.split()[0] in args.only):
            command = ["-m", f"benchmarks.{name}", *(word.format(**vars(args)) for word in words)]
            print(f"\n## {page}: `python {shlex.join(command)}`\n", flush=True)
            if subprocess.run([sys.executable, *command]).returncode:
                failed.append(shlex.join(command[1:]))
    for command in failed:
        print(f"FAILED: {command}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
