"""A scene's target as a user would teach it: from other footage of the same kind."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from ...core import Target
from ...core.picture import ArrayPicture
from ...core.teaching.learning import Recording, learn
from ...core.teaching.views import capture
from . import make_scene

TRAINING_SEEDS = (1000, 1001)  # Demos and tests run on seeds from 0.
SEARCHED = ("people", "triplets")  # These start with no first outline.
LEARNED = ("leaf", "dancer", "hand", "people")


@cache
def taught_target(name: str) -> Target:
    """Return the target with its look, and for the paper's scenes with its learned shape and motion."""
    scenes = [make_scene(name, seed) for seed in TRAINING_SEEDS]
    outline, closed = scenes[0].outlines(0)[0], scenes[0].closed
    target = Target(outline, closed)
    if name in LEARNED:
        recordings = [Recording(np.arange(each.length) * each.period, list(each.paths[0])) for each in scenes]
        target = learn(recordings, closed).target
    return replace(target, views=(capture(ArrayPicture(scenes[0].frame(0)), outline),))
