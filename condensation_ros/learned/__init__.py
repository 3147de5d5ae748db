"""Pretrained networks, for the pip extra `learned`. Their packages are imported only when a model is loaded."""

from .features import Features, load_features
from .segmenter import Sam2, load_segmenter
from .store import ModelError

__all__ = ["Features", "ModelError", "Sam2", "load_features", "load_segmenter"]
