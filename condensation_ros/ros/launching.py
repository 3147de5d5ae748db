"""From the launch arguments to each node's parameters. Everything is checked before any node starts."""

from __future__ import annotations

import atexit
import json
import posixpath
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.parameters import updated
from ..media.files import expanded
from ..media.images import IMAGE_SUFFIXES
from ..media.numbers import parse_numbers
from ..media.scenes import NAMES, make_scene
from ..media.scenes.teaching import SEARCHED, taught_target
from ..media.target_file import save_target
from .settings import NODE_NAME, PLACES, TRUTHS, Settings, features_for, read_parameters
from .targets import requests
from .topics import base_topic, is_rectified

ARGUMENTS = {
    "image": ("image", "The camera's image topic."),
    "depth": ("", "A depth topic that is aligned to the image. With bag, it is played too."),
    "params_file": ("", "A parameter file, such as a copy of config/tracker.yaml."),
    "namespace": ("", "The nodes' namespace."),
    "target": ("", "A target file or a folder of them, a mask image, or pixels: X,Y or X,Y,W,H or an outline."),
    "video": ("", "Play a video file, a folder of frames, or the camera with this number."),
    "bag": ("", "Play a bag. If it has several image topics, name one with image."),
    "demo": ("false", f"Play a generated scene again and again: true, or one of {', '.join(NAMES)}."),
    "features": ("", "true, or a features.onnx file: measure with the pretrained network too."),
    "rviz": ("false", "Open RViz on the tracker's outputs."),
    "autostart": ("", "false leaves the tracker to a lifecycle manager. By default it activates itself."),
    "use_sim_time": ("false", "Passed on to the nodes. They work from image stamps, and need no /clock."),
}
DEMO = "leaf"
_REPLACED = {f"target.{name}" for name in (*PLACES, "file")}  # in the parameter file, by the argument `target`


@dataclass(frozen=True)
class Plan:
    nodes: dict[str, Path]  # each executable, and a parameter file for it that lasts until this process ends
    rviz: bool
    image: str  # what the nodes' `image` is remapped to
    depth: str = ""  # likewise for `depth`, if it is


def plan(arguments: Mapping[str, str], pushed: str = "") -> Plan:
    """Arguments that are left out take their defaults. A bad one raises a ValueError.

    `pushed` is the namespace that an including launch file has put the nodes under.
    """
    given = {name: arguments.get(name, default).strip() for name, (default, _) in ARGUMENTS.items()}
    folder = Path(tempfile.mkdtemp(prefix="condensation_"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    tracker, camera = {}, _camera(given)
    if given["params_file"]:
        tracker = read_parameters(
            expanded(given["params_file"]), posixpath.join("/", pushed, given["namespace"], NODE_NAME)
        )
    if given["target"] or "scene" in camera:
        place = _target(given["target"]) if given["target"] else _demo_target(camera["scene"], folder)
        tracker = {name: value for name, value in tracker.items() if name not in _REPLACED} | place
    if given["autostart"]:
        tracker["autostart"] = _truth(given, "autostart")
    if given["features"]:
        tracker |= _features(given["features"], tracker.get("features_file", ""))
    settings = updated(Settings(), tracker)
    requests(settings.target)
    features_for(settings)
    nodes = {"tracker_node": tracker} | ({"camera_node": camera | {"wait_for": NODE_NAME}} if camera else {})
    for name, values in nodes.items():
        # As JSON, text stays text and no list mixes types, which ROS's own parser would refuse.
        content = {"/**": {"ros__parameters": values | {"use_sim_time": _truth(given, "use_sim_time")}}}
        (folder / f"{name}.yaml").write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    return Plan(
        {name: folder / f"{name}.yaml" for name in nodes}, _truth(given, "rviz"), _image(given, camera), given["depth"]
    )


def _image(given: Mapping[str, str], camera: Mapping[str, Any]) -> str:
    """What is played goes out on the base topic, or below it if it is compressed. The tracker finds either."""
    if "bag" in camera and not camera["topic"]:
        from .bags.reader import Bag  # It needs rosbags, and says so.

        with Bag(expanded(camera["bag"]), depth=camera.get("depth")) as bag:
            if is_rectified(bag.topic):  # Only the name tells the tracker so.
                return "image_rect"
    return base_topic(given["image"]) if camera else given["image"]


def _truth(given: Mapping[str, str], name: str) -> bool:
    if given[name].lower() not in TRUTHS:
        raise ValueError(f"{name} must be true or false, not '{given[name]}'")
    return TRUTHS[given[name].lower()]


def _features(text: str, file: str) -> dict[str, Any]:
    """`true` keeps the parameter file's own `file`."""
    wanted = TRUTHS.get(text.lower())
    return {"features": wanted is not False, "features_file": {True: file, False: "", None: text}[wanted]}


def _camera(given: Mapping[str, str]) -> dict[str, Any]:
    scene = {True: DEMO, False: "", None: given["demo"]}[TRUTHS.get(given["demo"].lower())]
    if sum(map(bool, (scene, given["video"], given["bag"]))) > 1:
        raise ValueError("give only one of demo, video and bag")
    if scene:
        return {"scene": scene, "loop": True}
    if given["video"].isdecimal():
        return {"device": int(given["video"])}
    for name in ("video", "bag"):
        if given[name] and not expanded(given[name]).exists():
            raise ValueError(f"there is no {name} {given[name]}")
    if given["bag"]:
        depth = {"depth": given["depth"]} if given["depth"] else {}
        return {"bag": given["bag"], "topic": "" if given["image"] == "image" else given["image"], **depth}
    return {"video": given["video"]} if given["video"] else {}


def _target(text: str) -> dict[str, Any]:
    if re.fullmatch(r"[-\d.\s\[\]()]+(,[-\d.\s\[\]()]+)+", text):
        numbers = [float(each) for each in parse_numbers(text)]
        return {"target." + {2: "point", 4: "box"}.get(len(numbers), "outline"): numbers}
    return {"target.mask" if Path(text).suffix.lower() in IMAGE_SUFFIXES else "target.file": text}


def _demo_target(name: str, folder: Path) -> dict[str, Any]:
    outline = make_scene(name).outlines(0)[0]
    save_target(folder / "demo.json", taught_target(name))
    place = {} if name in SEARCHED else {"target.outline": outline.ravel().tolist()}
    return {"target.file": str(folder / "demo.json"), **place}
