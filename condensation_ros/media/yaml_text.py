"""YAML with every value left as text, so that 040 is not octal and a file named `no` is not false."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from .files import FilePath


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of a key's values."""
        keys = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in keys[:at]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value} stands twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def parse_yaml(content: bytes, path: FilePath) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def read_yaml(path: FilePath) -> Any:
    return parse_yaml(Path(path).read_bytes(), path)
