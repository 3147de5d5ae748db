"""Fetches the models from the Hugging Face hub. Nothing else in the package uses the internet."""

from __future__ import annotations

from pathlib import Path

from ..media.files import write_atomically
from . import segmenter
from .export import Backbone, exported
from .store import FEATURES_FILE, SEGMENTER_FOLDER, ModelError, require


def get_features(folder: Path, backbone: Backbone) -> Path:
    """Write the backbone's ONNX file into a folder, and return its path."""
    safetensors = require("safetensors", "exporting the backbone")
    source = _download(backbone.repository, "model.safetensors")
    try:
        weights = require("safetensors.numpy", "exporting the backbone").load_file(source)
    except safetensors.SafetensorError as error:
        raise ModelError(f"{Path(source).resolve()} is damaged ({error}); delete it and try again") from error
    model = exported(backbone, weights)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / FEATURES_FILE, model)
    return folder / FEATURES_FILE


def get_segmenter(folder: Path) -> Path:
    """Put SAM 2's files into a folder of their own within `folder`, and return its path."""
    for name in segmenter.FILES:
        _download(segmenter.REPOSITORY, name, folder / SEGMENTER_FOLDER)
    return folder / SEGMENTER_FOLDER


def _download(repository: str, name: str, folder: Path | None = None) -> str:
    """Return the path of one of a repository's files, in `folder` or else in the hub's cache."""
    hub = require("huggingface_hub", "getting the models")
    try:
        return hub.hf_hub_download(repository, name, local_dir=folder)
    except Exception as error:  # The hub's client passes on its HTTP library's errors, and has changed library.
        if isinstance(error, OSError) and error.filename:
            raise
        raise ModelError(
            f"cannot get {repository} from the Hugging Face hub ({str(error).partition(chr(10))[0]:.150}); check the "
            "connection, or run this on another computer and copy its models' folder here"
        ) from error
