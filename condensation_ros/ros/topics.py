"""What a camera's topic names say, by the conventions of image_transport and image_proc."""

from __future__ import annotations

import posixpath
import re
from typing import Any


def base_topic(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed")


def info_topic(image_topic: str) -> str:
    return posixpath.join(posixpath.dirname(base_topic(image_topic)), "camera_info")


def camera_info_topic(node: Any) -> str:
    """Return where a node's camera_info is: beside its `image`, unless it is remapped itself."""
    remapped = node.resolve_topic_name("camera_info")
    moved = remapped != node.resolve_topic_name("camera_info", only_expand=True)
    return remapped if moved else info_topic(node.resolve_topic_name("image"))


def is_rectified(image_topic: str) -> bool:
    """True for image_rect and image_rect_color, and for drivers' forms such as image_rect_raw and rect/image."""
    return re.search(r"((^|[/_])rect(ified)?(_\w+)?|(^|/)rect/image)$", base_topic(image_topic)) is not None
