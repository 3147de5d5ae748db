"""Fetch the pretrained models from the Hugging Face hub. Both have the Apache-2.0 licence.

features   MobileNetV3, for tracking. It becomes one ONNX file of 3 MB, which needs only onnxruntime.
segmenter  SAM 2, for outlining from a box or a click. It is 156 MB, and needs PyTorch.

  condensation models get
  condensation models get features --folder robot/models
"""

from __future__ import annotations

import argparse
from pathlib import Path

from ..learned.export import BACKBONES
from ..learned.getting import get_features, get_segmenter
from ..learned.store import models_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["get"], help="fetch what is missing, and export the backbone")
    parser.add_argument("model", nargs="?", choices=["features", "segmenter"], help="only this one")
    text = "where to put them (default: $CONDENSATION_MODELS, or ~/.local/share/condensation_ros/models)"
    parser.add_argument("--folder", type=Path, default=models_folder(), help=text)
    text = "small is faster and less accurate (default: large)"
    parser.add_argument("--backbone", choices=BACKBONES, default="large", help=text)


def run(args: argparse.Namespace) -> int:
    if args.model != "segmenter":
        print(f"The features are in {get_features(args.folder, BACKBONES[args.backbone])}", flush=True)
    if args.model != "features":
        print(f"The segmenter is in {get_segmenter(args.folder)}")
    return 0
