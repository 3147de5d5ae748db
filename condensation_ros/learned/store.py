"""Where the models are kept, and what to say when one cannot be used."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

FEATURES_FILE, SEGMENTER_FOLDER = "features.onnx", "segmenter"
EXTRA = 'pip install ".[learned]" in a clone of condensation_ros'


class ModelError(ValueError):
    """A model cannot be got or loaded. The message says what to do."""


def models_folder() -> Path:
    return Path(os.getenv("CONDENSATION_MODELS") or "~/.local/share/condensation_ros/models").expanduser()


def require(package: str, purpose: str, remedy: str = EXTRA) -> Any:
    """Import one of the extra's packages."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ModelError(f"{purpose} needs {package} ({error}); run {remedy}") from error


def unusable(model: str, path: Path, problem: str) -> ModelError:
    return ModelError(
        f"{path} {problem}; run `condensation models get {model}`, or copy it from a computer where that was run"
    )
