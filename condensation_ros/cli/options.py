"""The options that say what to track and with which settings, shared by `track`, `replay` and `select`."""

from __future__ import annotations

import argparse
import dataclasses
import itertools
import math
import os
import sys
from typing import Any

from ..core import Segmenter
from ..core.parameters import updated
from ..media.numbers import parse_numbers, read_rows
from ..ros.settings import Settings, TargetSettings, load_settings

PLACE_FLAGS = "--mask FIRST.png, --box X,Y,W,H, --point X,Y or --outline X0,Y0,X1,Y1,..."


class _Place(argparse.Action):
    """Keeps places of all kinds in one list, so that ids follow the command line's order."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        args.places = [*args.places, (self.dest, value)]


def add_target_options(parser: argparse.ArgumentParser, title: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group(title)
    parser.set_defaults(places=[], target=[])
    for flag, value, text in [
        ("--mask", "IMAGE", "an image that marks the object; each label in it is a target"),
        ("--box", "X,Y,W,H", "a box around the object, which is then outlined"),
        ("--point", "X,Y", "a pixel near the middle of the object, which is then outlined"),
        ("--outline", "POINTS", "x0,y0,x1,y1,... or a text file with x,y on each line"),
    ]:
        group.add_argument(flag, action=_Place, metavar=value, help=text)
    text = "outline a box or a point with SAM 2, which takes seconds; see `condensation models --help`"
    group.add_argument("--segmenter", action="store_true", help=text)
    group.add_argument("--open", action="store_true", help="the outline is a curve whose ends do not join")
    size = group.add_mutually_exclusive_group()
    size.add_argument("--width", type=float, metavar="METRES", help="the real width of a flat target seen face-on")
    size.add_argument("--metric", metavar="POINTS", help="or its true outline in metres, written as for --outline")
    return group


def add_tracking_options(parser: argparse.ArgumentParser) -> None:
    group = add_target_options(parser, "targets, in pixels of the first frame; repeat an option for several")
    text = "a saved target, or a folder of them; it is searched for unless a place is given too"
    group.add_argument("--target", action="append", metavar="FILE", help=text)
    group = parser.add_argument_group("a reference track that is better than the live one")
    text = "true outlines in any frames, and absences: a keyframes file, or a folder of masks named by frame number"
    group.add_argument("--keyframes", action="append", default=[], metavar="PATH", help=text)
    group.add_argument("--numbered-from", type=int, metavar="N", help="the number in the first frame's mask's name")
    text = "use later frames too: track backward from each keyframe, resolve doubts, and fill in hidden stretches"
    group.add_argument("--smooth", action="store_true", help=text)
    group = parser.add_argument_group("settings")
    group.add_argument("--params", metavar="YAML", help="the node's parameter file")
    text = "the camera's calibration, as ROS's calibrator writes it; it replaces a bag's camera_info"
    group.add_argument("--calibration", "--camera-info", metavar="YAML", help=text)
    group.add_argument("--node", metavar="NAME", help="whose section to read, if the file serves several trackers")
    text = "measure with a pretrained network too, for people, animals and vehicles; see `condensation models --help`"
    group.add_argument("--features", action="store_true", help=text)
    group.add_argument("--seed", type=int, metavar="N", help="overrides the file's seed")
    group.add_argument("--start", type=seconds, default=0.0, metavar="SECONDS", help="skip what comes before this")
    group.add_argument("--end", type=seconds, metavar="SECONDS", help="stop before this")


def seconds(text: str) -> float:
    if not 0 <= float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"{text} is not a time from the recording's beginning")
    return float(text)


def read_options(args: argparse.Namespace) -> tuple[Settings, list[TargetSettings]]:
    """Return the settings and the first targets. Targets on the command line replace the parameter file's."""
    if args.start >= (math.inf if args.end is None else args.end):
        raise ValueError("--end must come after --start")
    settings = updated(load_settings(args.params, args.node), {} if args.seed is None else {"seed": args.seed})
    settings = dataclasses.replace(settings, features=settings.features or args.features)
    targets = given_targets(args, settings.target)
    if not (targets[0].places or targets[0].file or args.keyframes):
        raise ValueError(f"there is no target: give {PLACE_FLAGS}, or --target FILE from `condensation select`")
    return settings, targets


def given_targets(args: argparse.Namespace, base: TargetSettings) -> list[TargetSettings]:
    """Return `base` changed by the command line: once for each target named there, and at least once."""
    changes: dict[str, Any] = {"closed": False} if args.open else {}
    if args.width is not None or args.metric is not None:
        if args.width is not None and not args.width > 0:
            raise ValueError(f"--width must be over 0 metres, not {args.width:g}")
        changes |= {"width": args.width or 0.0, "metric": _points(args.metric) if args.metric else ()}
    if args.places and args.target and len(args.places) != len(args.target):
        raise ValueError("places go with saved targets in pairs: give one for each --target, or none")
    places = [{kind: _READERS[kind](text)} for kind, text in args.places]
    if empty := [kind for place in places for kind in place if not place[kind]]:
        raise ValueError(f"--{empty[0]} is empty")
    base = dataclasses.replace(base, **changes)
    named = itertools.zip_longest(places, args.target)
    return [dataclasses.replace(base.anonymous(), **(place or {}), file=file or "") for place, file in named] or [base]


def segmenter_for(args: argparse.Namespace) -> Segmenter | None:
    if not args.segmenter:
        return None
    from ..learned import load_segmenter

    print("Loading the segmenter. It then takes several seconds to outline on a frame.", file=sys.stderr)
    return load_segmenter()


def input_files(args: argparse.Namespace, targets: list[TargetSettings]) -> list[str]:
    """Return the files that the targets were read from, which no output may replace."""
    names = [name for target in targets for name in (target.mask, target.file)]
    names += [args.metric or "", *(text for _, text in args.places)]
    return [name for name in map(os.path.expanduser, names) if os.path.exists(name)]


def _points(text: str) -> tuple[float, ...]:
    if os.path.isfile(text):
        return tuple(read_rows(text, ("x", "y")).ravel())
    try:
        return tuple(parse_numbers(text))
    except ValueError as error:
        raise ValueError(f"{error}, nor a file") from None


_READERS: dict[str, Any] = {"mask": str, "box": parse_numbers, "point": parse_numbers, "outline": _points}
