"""SAM 2 (Ravi et al., 2024) on still images, by PyTorch and transformers."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .store import SEGMENTER_FOLDER, models_folder, require, unusable

REPOSITORY, FILES = "facebook/sam2.1-hiera-tiny", ("config.json", "model.safetensors")
SIDE = 1024  # The encoder sees every image stretched to this square.
# Of RGB grey levels. Both networks were trained on images standardised with these.
IMAGENET_MEAN, IMAGENET_SPREAD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Sam2:
    """The core's Segmenter. It remembers its last image, so only the first gesture on an image takes seconds."""

    def __init__(self, model: Any, torch: Any) -> None:
        self._model, self._torch = model, torch
        self._image, self._embeddings = np.empty(0), None

    def __call__(
        self, image: np.ndarray, box: np.ndarray | None, points: np.ndarray, inside: np.ndarray
    ) -> list[tuple[np.ndarray, float]]:
        scale = SIDE / np.array(image.shape[1::-1])
        corners, places = (None if box is None else (box + 0.5) * scale - 0.5), (points + 0.5) * scale - 0.5
        with self._torch.inference_mode():
            if not np.array_equal(image, self._image):
                self._embeddings, self._image = self._encode(image), image.copy()
            # Each click corrects the mask of those before it. All at once, one click can change distant parts.
            masks: list[tuple[np.ndarray, float]] = []
            for count in range(box is None, len(points) + 1):
                before = max(masks, key=lambda mask: mask[1])[0] if masks else None
                masks = self._decode(corners, places[:count], inside[:count], before)
        return masks

    def _decode(
        self, box: np.ndarray | None, points: np.ndarray, inside: np.ndarray, before: np.ndarray | None
    ) -> list[tuple[np.ndarray, float]]:
        tensor, prompts = self._torch.tensor, {"image_embeddings": self._embeddings}
        if box is not None:
            prompts["input_boxes"] = tensor(box).float().reshape(1, 1, 4)
        if len(points):
            prompts["input_points"] = tensor(points).float()[None, None]
            prompts["input_labels"] = tensor(inside).long()[None, None]
        if before is not None:
            prompts["input_masks"] = tensor(before)[None, None]
        # A lone click may mean a part or the whole, and has three answers. Other gestures also have a decisive one.
        modes = [True] if box is None and len(points) == 1 else [False, True]
        return [
            (odds.numpy(), float(quality))
            for answer in (self._model(multimask_output=mode, **prompts) for mode in modes)
            for odds, quality in zip(answer.pred_masks[0, 0], answer.iou_scores[0, 0])
        ]

    def _encode(self, image: np.ndarray) -> Any:
        method = cv2.INTER_AREA if min(image.shape[:2]) > SIDE else cv2.INTER_LINEAR
        rgb = (cv2.resize(image, (SIDE, SIDE), interpolation=method)[..., ::-1] - IMAGENET_MEAN) / IMAGENET_SPREAD
        return self._model.get_image_embeddings(self._torch.tensor(rgb).permute(2, 0, 1)[None])


def load_segmenter(path: str | os.PathLike[str] | None = None) -> Sam2:
    """Load SAM 2 from a folder with its config.json and model.safetensors, by default the one that was got."""
    folder = Path(path or models_folder() / SEGMENTER_FOLDER).expanduser()
    for name in FILES:
        if not (folder / name).is_file():
            raise unusable("segmenter", folder / name, "is missing")
    torch, transformers = (require(package, "the segmenter") for package in ("torch", "transformers"))
    weights = require("safetensors.torch", "the segmenter")
    try:
        config = transformers.Sam2Config.from_json_file(folder / FILES[0])
        model = transformers.Sam2Model(config).eval()
        # The file also holds the parts for video, which are not used.
        missing, _ = model.load_state_dict(weights.load_file(folder / FILES[1]), strict=False)
    except Exception as error:  # JSON, safetensors and PyTorch each raise their own.
        raise unusable("segmenter", folder, f"is cut short, damaged or not SAM 2 ({error!s:.100})") from error
    if missing:
        raise unusable("segmenter", folder, "holds some other network than SAM 2")
    return Sam2(model, torch)
