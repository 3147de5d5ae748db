"""The backbone's feature maps, by onnxruntime."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

from .store import FEATURES_FILE, models_folder, require, unusable

STRIDES = (4, 8, 16)
INPUT, OUTPUTS = "bgr", [f"stride{stride}" for stride in STRIDES]


class Features:
    """Turns BGR uint8 (H, W, 3) into float32 maps (C, H / s, W / s), one for each of `strides`, on one thread.

    Both sides must be multiples of 16. A map's cell (i, j) is centred on the pixel (s * i, s * j).
    """

    strides = STRIDES

    def __init__(self, session: Any) -> None:
        self._session = session

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        if image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise ValueError(f"features need a BGR uint8 image, not {image.dtype} of shape {image.shape}")
        if not image.size or any(side % STRIDES[-1] for side in image.shape[:2]):
            raise ValueError(f"features need sides that are multiples of {STRIDES[-1]}, not {image.shape[1::-1]}")
        return [maps[0] for maps in self._session.run(OUTPUTS, {INPUT: np.ascontiguousarray(image)[None]})]


def load_features(path: str | os.PathLike[str] | None = None) -> Features:
    """Load the ONNX file that `condensation models get` wrote, from the models' folder unless a path is given."""
    runtime = require("onnxruntime", "tracking with features", "pip install onnxruntime")
    file = Path(path or models_folder()).expanduser()
    if not path or file.is_dir():
        file /= FEATURES_FILE
    if not file.is_file():
        raise unusable("features", file, "is missing")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = file.read_bytes()
    try:
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower class.
        raise unusable("features", file, "is cut short, damaged or not ONNX") from error
    if [each.name for each in (*session.get_inputs(), *session.get_outputs())] != [INPUT, *OUTPUTS]:
        raise unusable("features", file, "holds some other network than the tracker's backbone")
    return Features(session)
