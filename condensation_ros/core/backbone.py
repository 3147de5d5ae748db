"""What the core asks of a pretrained network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Backbone(Protocol):
    """Such as `condensation_ros.learned.load_features()` gives."""

    def __call__(self, image: np.ndarray) -> Sequence[np.ndarray]:
        """Return float32 maps (C, H / s, W / s) at strides s of 4, 8 and 16, for BGR uint8 pixels (H, W, 3).

        The sides are multiples of 16. A map's cell (i, j) is centred on the pixel (s * i, s * j).
        """
