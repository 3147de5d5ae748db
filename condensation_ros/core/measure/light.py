"""How the light has changed while a target was away.

A Frame undoes sudden steps. A slow drift is left to the models, which cannot follow it while the target is hidden.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..frame import Frame, light_step
from ..picture import lookup, mapped
from ..shape.geometry import as_xy
from ..shape.place import Place
from .sighting import Sighting

WITHIN, AROUND = (0.3, 0.6, 0.8), (1.3, 1.6, 2.0)  # Sizes of the outline along which colours are compared.
DARK = 8.0  # Grey levels of noise, under which a colour's ratios mean nothing.


def light_since(sighting: Sighting, frame: Frame, place: Place) -> np.ndarray:
    """Return the log gain (3,) from a sighting to the object at a place, as far as its surroundings share that.

    So an object of another colour is not taken for the target in another light.
    """
    points = as_xy(np.outer((*WITHIN, *AROUND), sighting.place.shape.body[::8]))
    before = lookup(cv2.blur(sighting.pixels, (3, 3)), mapped(sighting.source, points).astype(np.float32))
    now = frame.sample(mapped(place.shape.frame(place.state), points).astype(np.float32))
    (own_before, around_before), (own_now, around_now) = before.reshape(2, -1, 3), now.reshape(2, -1, 3)
    own = _cast(light_step(own_before, own_now) + np.zeros(3))
    # The surroundings may be seen from another side, so only their usual colours can be compared.
    around = np.subtract(*(np.median(_cast(np.log(each + DARK)), axis=0) for each in (around_now, around_before)))
    shared = np.where(own * around > 0, np.clip(own, -2 * abs(around), 2 * abs(around)), 0)
    return shared[1] + shared * (1, 0, 1)


def _cast(logs: np.ndarray) -> np.ndarray:
    """Return log colours (..., 3) as blue against green, green, and red against green."""
    return logs - logs[..., 1:2] * (1, 0, 1)
