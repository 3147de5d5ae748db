"""What tracking a frame gives, for the outputs to publish or write."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core import Estimate
from ..core.depth_map import DepthMap
from ..core.mask import label_image
from ..media.drawing import annotate
from .decoding import Frame


@dataclass(frozen=True, eq=False)
class Result:
    picture: Frame
    estimates: list[Estimate]
    labels: dict[int, str]  # by id, for the targets that have one
    hint: str = ""  # what to tell someone who looks at the image
    selected: int | None = None  # the id that ~/state follows
    renumbered: dict[int, int] | None = None  # if a bag has just looped, the targets' new ids by their old ones
    depth: DepthMap | None = None  # this image's own
    number: int = 0  # of the frames that were tracked, from 1

    def place_of(self, target_id: int | None) -> int | None:
        """Return a target's index in `estimates`."""
        return next((at for at, each in enumerate(self.estimates) if each.target_id == target_id), None)

    def mask(self) -> np.ndarray:
        return label_image(self.estimates, self.picture.size, self.depth)

    def annotated(self) -> np.ndarray:
        return annotate(self.picture.bgr(), self.estimates, self.hint, self.selected)
