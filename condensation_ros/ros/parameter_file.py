"""ROS 2 parameter files, read without ROS. Values stay text, for only a parameter's definition knows their type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from ..media.files import FilePath

MARKER = "ros__parameters"
MAX_BYTES = 2**22
LAYOUT = f"a parameter file starts with the two lines '/**:' and '  {MARKER}:', and its keys are indented under them"


@dataclass(frozen=True)
class Entry:
    section: str  # the pattern of node names that it stands under, such as /** or /left/condensation_tracker
    name: str  # dotted
    value: str | list[str] | None  # None if it was left blank
    line: int


def read_entries(path: FilePath) -> list[Entry]:
    """Return every key in the order in which ROS applies them. A section with no keys gives one entry with no name.

    That is the file's order, except that a section which stands twice is all read where it first stands.
    """
    if not Path(path).is_file():
        raise ValueError(f"there is no parameter file {path}")
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path}: a parameter file holds at most {MAX_BYTES // 2**20} MB")
    try:
        # Composing keeps what loading drops: line numbers, and a section that stands twice, which ROS merges.
        documents = list(yaml.compose_all(Path(path).read_bytes(), yaml.SafeLoader))
        sections: dict[str, list[Entry]] = {}
        for spelling, entries in (each for document in documents for each in _sections(document, ())):
            sections.setdefault(spelling, []).extend(entries)
        return [entry for entries in sections.values() for entry in entries]
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def applies(section: str, node: str) -> bool:
    """Tell whether a section is for the node with this full name, by ROS's rules for * and **."""
    wildcards = {"**": "(/[^/]+)*", "*": "/[^/]+"}
    pattern = "".join(wildcards.get(part, "/" + re.escape(part)) for part in section.split("/") if part)
    return re.fullmatch(pattern, node) is not None


def _sections(node: yaml.Node, keys: tuple[str, ...]) -> Iterator[tuple[str, list[Entry]]]:
    """Give each section's name as it is spelt, and its entries."""
    section = "".join(f"/{key.strip('/')}" for key in keys)
    if not isinstance(node, yaml.MappingNode):
        if _is_blank(node):
            return
        raise ValueError(f"line {node.start_mark.line + 1} is outside any {MARKER}: {LAYOUT}")
    for key, inner in node.value:
        if key.value == MARKER:
            if not section:
                raise ValueError(f"line {key.start_mark.line + 1} names no node: {LAYOUT}")
            entries = [] if _is_blank(inner) else list(_entries(inner, section, ""))
            yield "/".join(keys), [Entry(section, "", None, key.start_mark.line + 1), *entries]
        else:
            yield from _sections(inner, (*keys, str(key.value)))


def _entries(node: yaml.Node, section: str, name: str) -> Iterator[Entry]:
    line = node.start_mark.line + 1
    if isinstance(node, yaml.MappingNode):
        for key, inner in node.value:
            yield from _entries(inner, section, name if key.value == "<<" else f"{name}.{key.value}".lstrip("."))
    elif not name:
        raise ValueError(f"line {line} must be 'key: value', with a space after the colon")
    elif isinstance(node, yaml.SequenceNode):
        # A list of [x, y] pairs is how people write an outline.
        rows = [each.value if isinstance(each, yaml.SequenceNode) else [each] for each in node.value]
        items = [item.value if isinstance(item, yaml.ScalarNode) else "{...}" for row in rows for item in row]
        yield Entry(section, name, items, line)
    else:
        yield Entry(section, name, None if _is_blank(node) else node.value, line)


def _is_blank(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"
