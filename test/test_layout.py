import ast
import importlib.util
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "condensation_ros"
LAYERS = ["core", "media", "learned", "ros", "cli"]


def imports(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    used = {name.split(".")[1] for name in imports(layer) if name.startswith("condensation_ros.")}
    assert layer in used and not used & set(LAYERS[LAYERS.index(layer) + 1 :])


def test_the_core_needs_only_numpy_and_opencv_and_touches_no_file_or_clock():
    used = {name.partition(".")[0] for name in imports("core")}
    assert used - sys.stdlib_module_names == {"condensation_ros", "cv2", "numpy"}
    assert not used & {"datetime", "io", "os", "pathlib", "time"}
