"""Score clips with masks under worse conditions than they were filmed in.

python -m benchmarks.conditions clips/deforming                           # backward, grey, small, changing exposure
python -m benchmarks.conditions clips/rigid --cover clips/people/video.avi   # hidden by that video, and then moved
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from condensation_ros.core import Status
from condensation_ros.media.scoring import Figures, MaskTruth
from condensation_ros.media.track_file import Record
from condensation_ros.media.video import read_video

from .accuracy import Clip, find_clips, markdown, mean_of, start_ours

SMALL = 0.6
GAINS, EXPOSURE_FRAMES = [(1, 1, 1), (0.5, 0.55, 0.62), (0.9, 0.8, 0.7), (1.5, 1.5, 1.5)], 25  # BGR, each for so long.
CHANGES = {  # Of an image, by how many were played before it.
    "Backward": lambda image, _: image,
    "Grey": lambda image, _: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "Small and mirrored": lambda image, _: cv2.resize(image[:, ::-1], None, None, SMALL, SMALL, cv2.INTER_AREA),
    "Steps in exposure": lambda image, at: cv2.transform(image, np.diag(GAINS[at // EXPOSURE_FRAMES % len(GAINS)])),
}
TEACHABLE = 0.3  # Of its first area. Played backward, a clip starts once this much of the target shows.
CYCLE, HIDDEN, GRACE = 150, 45, 15  # Frames. The target is hidden at the end of each cycle, and must then be found.
MARGIN, LEAP = 25, 130  # Pixels by which the cover exceeds the target, and by which the image then moves.


def changed(clip: Clip, name: str, seed: int) -> Figures:
    """Outlines are taken back to the clip's own pixels, and scored there."""
    truths, frames = dict(clip.truths()), list(enumerate(image for image, _ in clip.video()))
    if name == "Backward":
        areas = {frame: cv2.countNonZero(truth.mask) for frame, truth in truths.items()}
        frames = frames[max(frame for frame in areas if areas[frame] > TEACHABLE * areas[0]) :: -1]
    zoom, shift = np.ones(2), np.zeros(2)
    if name == "Small and mirrored":
        zoom, shift = np.array([-SMALL, SMALL]), np.array([SMALL * frames[0][1].shape[1], 0])
    shift += (zoom - 1) / 2
    (start, first), change = frames[0], CHANGES[name]
    step = start_ours("default", change(first, 0), truths[start].outline * zoom + shift, {"seed": seed})
    track = {frame: step(change(image, at), at / clip.rate) for at, (frame, image) in enumerate(frames[1:], 1)}
    return clip.judge(
        {frame: seen._replace(outline=(seen.outline - shift) / zoom, covariance=None) for frame, seen in track.items()}
    )


def interrupted(clip: Clip, covers: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, MaskTruth | None]]:
    """Give each frame with its truth, as a camera would see it that loses the target and is knocked meanwhile."""
    truths, leap = dict(clip.truths()), 0
    for frame, (image, _) in enumerate(clip.video()):
        size, hidden_for = image.shape[1::-1], frame % CYCLE - (CYCLE - HIDDEN)
        if truth := truths.get(frame):
            left, top, width, height = cv2.boundingRect(truth.mask)
        if frame and frame % CYCLE == 0:
            leap = 0 if leap else LEAP if left + width / 2 < size[0] / 2 else -LEAP
        if hidden_for >= 0:
            window = np.s_[max(top - MARGIN, 0) : top + height + MARGIN, max(left - MARGIN, 0) : left + width + MARGIN]
            image[window] = cv2.resize(covers[hidden_for % len(covers)], size)[window]
        moving = np.array([[1.0, 0, leap], [0, 1, 0]])
        moved = truth and MaskTruth(cv2.warpAffine(truth.mask, moving, size))
        yield cv2.warpAffine(image, moving, size, borderMode=cv2.BORDER_REPLICATE), moved


def returns(clip: Clip, covers: Sequence[np.ndarray], seed: int) -> tuple[float, float]:
    """Return the share of hidden frames that are TRACKING, and that of returns which are found in time."""
    frames, claimed, found, close = interrupted(clip, covers), [], [], False
    first, truth = next(frames)
    step = start_ours("default", first, truth.outline, {"seed": seed})
    for frame, (image, truth) in enumerate(frames, 1):
        seen, phase = step(image, frame / clip.rate), frame % CYCLE
        if phase >= CYCLE - HIDDEN:
            claimed.append(seen.status is Status.TRACKING)
            close = False
        elif frame >= CYCLE and phase < GRACE:
            if truth and truth.mask.any() and seen.status is Status.TRACKING:
                close |= bool(truth.compare(Record(frame, 0, 0, seen.status, 1, seen.outline))["within_5px"])
            if phase == GRACE - 1:
                found.append(close)
    return np.mean(claimed or np.nan), np.mean(found or np.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cover", type=Path, metavar="VIDEO", help="hide the target behind this footage instead")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    runs = list(itertools.product((clip for clip in find_clips(args.folder) if not clip.boxed), range(args.seeds)))
    if not runs:
        parser.error(f"{args.folder} holds no clip with masks")
    if args.cover:
        covers = [image for image, _ in itertools.islice(read_video(args.cover), HIDDEN)]
        claimed, found = np.nanmean([returns(clip, covers, seed) for clip, seed in runs], axis=0)
        print(f"{claimed:.3f} of hidden frames are TRACKING, and {found:.2f} of returns are found in {GRACE} frames.")
        return
    means = {name: mean_of(changed(clip, name, seed) for clip, seed in runs) for name in CHANGES}
    means["All four"] = mean_of(means.values())
    columns = ("within_5px", "overlap", "wrong_lock")
    rows = ([name, *(f"{mean[column]:.3f}" for column in columns)] for name, mean in means.items())
    print(markdown(["Condition", *(f"`{column}`" for column in columns)], rows))


if __name__ == "__main__":
    main()
