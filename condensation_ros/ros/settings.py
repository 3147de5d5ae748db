"""Every parameter of the node and the commands: the tracker's own, and those of what surrounds it."""

from __future__ import annotations

import contextlib
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core import Backbone, Config
from ..core.detections import DetectionConfig
from ..core.parameters import Group, Parameter, describe, parameter, updated
from ..learned import load_features
from ..media.files import FilePath
from .parameter_file import LAYOUT, Entry, applies, read_entries

NODE_NAME = "condensation_tracker"
ROS_KEYS = ("use_sim_time", "start_type_description_service", "qos_overrides")
MISSPELT = 0.85  # difflib's ratio. One slip in a key scores higher; amcl's max_particles against ours scores 0.82.
COMMON_WORDS = ("speed",)  # Other nodes' keys that would pass for a slip in one of ours.
PLACES = ("outline", "box", "point", "mask")  # The parameters that say where a target is.
TRUTHS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(("false", "no", "n", "off"), False)


@dataclass(frozen=True)
class TargetSettings(Group):
    """How one target is given. A place is in pixels of the first image."""

    outline: tuple[float, ...] = parameter((), "The outline, as x0, y0, x1, y1, ...", "px", live=False)
    box: tuple[float, ...] = parameter((), "Or x, y, width, height: the object in it is outlined.", "px", live=False)
    point: tuple[float, ...] = parameter((), "Or x, y: the object under it is outlined.", "px", live=False)
    mask: str = parameter("", "Or an image file that marks the object; each label is a target.", live=False)
    file: str = parameter(
        "", "A target file, or a folder of them. With no place given, the whole image is searched.", live=False
    )
    closed: bool = parameter(True, "False if the outline's last point does not join its first.", live=False)
    width: float = parameter(
        0.0, "Real width of a flat target that is taught face-on; 0 if unknown.", "m", 0, 1000, live=False
    )
    metric: tuple[float, ...] = parameter((), "Or its true outline, as x0, y0, x1, y1, ...", "m", live=False)
    flat: bool = parameter(False, "True for a flat target of unknown size: depth then measures it.", live=False)
    label: str = parameter("", "A name, copied to its states.", live=False)

    @property
    def places(self) -> list[str]:
        """Those of PLACES that are given."""
        return [name for name in PLACES if getattr(self, name)]

    def anonymous(self) -> TargetSettings:
        """Return its label, size and so on, for another object: with no place and no file."""
        blank = TargetSettings()
        return replace(self, **{name: getattr(blank, name) for name in (*PLACES, "file")})


@dataclass(frozen=True)
class InputSettings(Group):
    transport: str = parameter(
        "auto", "Which images to take; auto prefers raw ones.", choices=("auto", "raw", "compressed")
    )
    reliability: str = parameter(
        "auto", "The subscription's QoS; auto matches the camera.", choices=("auto", "reliable", "best_effort")
    )
    rate: float = parameter(30.0, "The frame rate to assume where stamps are zero or repeat.", "Hz", 0.1, 1000)
    rectified: bool = parameter(
        False, "True if the images are undistorted, though their topic is not named image_rect."
    )
    own_frame: bool = parameter(False, "True if a stereo pair's second camera names its own frame, not the first's.")
    depth_slop: float = parameter(0.02, "The most by which the stamps of an image and its depth differ.", "s", 0, 1)
    depth_aligned: bool = parameter(False, "True if depth is aligned to the image, though it names another frame.")


@dataclass(frozen=True)
class OutputSettings(Group):
    compressed_rate: float = parameter(10.0, "Most compressed annotated images a second.", "Hz", 0.1, 1000)
    jpeg_quality: int = parameter(80, "Their JPEG quality.", "", 1, 100)


@dataclass(frozen=True)
class PoseSettings(Group):
    tf: bool = parameter(False, "Publish each target's pose on /tf.", live=False)
    frame: str = parameter("target", "TF frames are named this, an underscore and the target's id.")


@dataclass(frozen=True)
class DetectionSettings(DetectionConfig):
    subscribe: bool = parameter(False, "Take vision_msgs/Detection2DArray from the topic detections.", live=False)
    classes: tuple[str, ...] = parameter((), "The class ids to take; empty takes all.", item=str)
    min_score: float = parameter(0.0, "Detections that score less are passed over.", "", 0, 1)
    publish: bool = parameter(False, "Publish the tracks as a Detection2DArray on ~/tracks.", live=False)


@dataclass(frozen=True)
class Settings(Config):
    autostart: bool = parameter(True, "The node activates itself. If false, a lifecycle manager does.", live=False)
    features: bool = parameter(False, "Measure with the pretrained network too; see learned.md.", live=False)
    features_file: str = parameter("", "Or use the network in this file.", live=False)
    target: TargetSettings = TargetSettings()
    input: InputSettings = InputSettings()
    output: OutputSettings = OutputSettings()
    pose: PoseSettings = PoseSettings()
    detections: DetectionSettings = DetectionSettings()


PARAMETERS = describe(Settings)
GROUPS = {name.partition(".")[0] for name in PARAMETERS if "." in name}


def load_settings(path: FilePath | None, node: str | None = None) -> Settings:
    """Return the defaults, changed by a ROS 2 parameter file. `node` is the full name whose sections apply."""
    return Settings() if path is None else updated(Settings(), read_parameters(path, node))


def features_for(settings: Settings) -> Backbone | None:
    """Load the network that the settings ask for, if any."""
    return load_features(settings.features_file) if settings.features or settings.features_file else None


def read_parameters(path: FilePath, node: str | None = None) -> dict[str, Any]:
    """Return the checked values that a file gives this node, by dotted name."""
    entries = read_entries(path)
    sections = list(dict.fromkeys(entry.section for entry in entries))
    node = "/" + node.strip("/") if node else _only_tracker(path, entries)
    if not any(applies(section, node) for section in sections):
        found = f"it has {', '.join(sections)}" if sections else LAYOUT
        raise ValueError(f"{path} has no section for the node {node}: {found}")
    values: dict[str, Any] = {}
    for entry in entries:
        if not applies(entry.section, node) or not entry.name or (entry.value is None and entry.name in GROUPS):
            continue
        shared = entry.section.endswith("*")
        if is_ours(entry.name) or not (shared or entry.name.startswith(ROS_KEYS)):
            try:
                value = _typed(entry.value, PARAMETERS.get(entry.name))
                updated(Settings(), {entry.name: value})
            except ValueError as error:
                raise ValueError(f"{path}: line {entry.line}: {error}") from None
            values[entry.name] = PARAMETERS[entry.name].checked(entry.name, value)
    return values


def is_ours(name: str) -> bool:
    """Tell our keys, misspelt ones too, from those of other nodes that share a /** section."""
    if name in PARAMETERS or name.partition(".")[0] in GROUPS:
        return True
    return name not in COMMON_WORDS and bool(difflib.get_close_matches(name.lower(), PARAMETERS, 1, MISSPELT))


def _only_tracker(path: FilePath, entries: Sequence[Entry]) -> str:
    """The commands have no node name, so they take that of the one tracker that the file names."""
    # Another node may have a key such as seed too, but then it has keys that are none of ours.
    others = {
        each.section for each in entries if each.name and not (is_ours(each.name) or each.name.startswith(ROS_KEYS))
    }
    sections = dict.fromkeys(each.section for each in entries if each.name in PARAMETERS and each.section[-1] != "*")
    named = [section for section in sections if section.endswith(f"/{NODE_NAME}") or section not in others]
    default = f"/{NODE_NAME}"
    if not named or any(applies(section, default) for section in named):
        return default
    if len(named) > 1:
        raise ValueError(f"{path} has settings for {' and '.join(named)}; choose one with --node")
    return next(iter(named))


def _typed(text: str | list[str] | None, spec: Parameter | None) -> Any:
    """Read text as the parameter's type. What will not convert is left for the parameter to refuse."""
    if spec is None:
        return text
    if text is None:
        return spec.kind() if spec.kind in (str, tuple) else ""
    if isinstance(text, list):
        return [_scalar(each, spec.item) for each in text]
    return _scalar(text, spec.kind)


def _scalar(text: str, kind: type) -> Any:
    if kind is bool:
        return TRUTHS.get(text.lower(), text)
    if kind not in (int, float) or "_" in text or not text.isascii():
        return text
    # rcl reads whole numbers as C does: 0x10 is 16, and 010 is 8.
    base = 16 if re.match(r"[-+]?0[xX]", text) else 8 if re.match(r"[-+]?0[0-7]", text) else 10
    with contextlib.suppress(ValueError):
        return int(text, base)
    with contextlib.suppress(ValueError):
        return float(text)
    return text
