"""The object as a pretrained network sees it: where the whole of it is, and which pixels are its own."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...config import Config
from ...filter.particles import Proposal
from ...picture import inverted
from ...shape.geometry import as_xy
from ...shape.place import Place
from ..model import Measurement
from ..region.segmentation import Patch
from ..template import Template
from ..window import CELLS, Window
from .crop import Crop
from .embedding import Embedding
from .parts import Parts

VOTE = 2.0  # Log odds that the network adds for a pixel, in locating the region: about as much as its colour.
CHANNELS = 32  # The strongest components, for the template: each costs a Fourier transform.


@dataclass(frozen=True, eq=False)
class _View(Window):
    """A window whose features are the network's."""

    embedding: Embedding = field(kw_only=True)

    @cached_property
    def crop(self) -> Crop:
        return Crop.of(self)

    @cached_property
    def points(self) -> np.ndarray:
        return self.embedding(self.crop)

    @cached_property
    def features(self) -> np.ndarray:
        found, visible = self.points[:, -CHANNELS:], self.crop.on_image
        found = found - visible[:, None] * (found.sum(axis=0) / np.float32(visible.sum() + 1))
        return self.crop.laid(found, self.matrix, (CELLS, CELLS))


class Learned:
    """A template on the network's features. It also gives the region its votes, and the identity its description."""

    def __init__(self, window: Window, config: Config) -> None:
        self._embedding = Embedding(Crop.of(window))
        self._view = self._viewed(window, window.state)
        self._template = Template(self._view, config)
        crop, outline = self._view.crop, as_xy(window.shape.outline(window.state))
        self._parts = Parts(self._view.points, crop.filled(outline), crop.on_image)
        self._window: Window | None = None

    def fork(self) -> Learned:
        fork = copy.copy(self)
        fork._template = copy.copy(self._template)
        return fork

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        self._look(window, hints)
        return self._template.locate(self._view, ())

    def fit(self, window: Window, state: np.ndarray) -> Measurement:
        return self._template.fit(self._view, state)

    def level(self, window: Window, state: np.ndarray) -> float:
        return self._template.level(self._view, state)

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        self._template.adapt(self._view, place, pace)

    def votes(self, patch: Patch) -> np.ndarray:
        """Say from -1 to 1 whether each pixel of a patch, in the window last measured, is the object's."""
        return self._view.crop.laid(self._votes, patch.frame, patch.size)

    def odds(self, window: Window, hints: Sequence[Proposal]) -> np.ndarray:
        """Return the log odds that each pixel of a window is the object's."""
        self._look(window, hints)
        return VOTE * self._view.crop.laid(self._votes, inverted(window.to_pixels), window.pixels.shape[:2])

    def read(self, window: Window, state: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the features (K, C) at places (K, 2) on an object that is in a state (D,)."""
        near = self._view.frame is window.frame and np.abs(self._view.cell(state) - CELLS // 2).max() < CELLS / 4
        view = self._view if near else self._viewed(window, state)
        return view.points[view.crop.nearest(places)]

    def _look(self, window: Window, hints: Sequence[Proposal]) -> None:
        """A wide window would cost four passes, so it is read only round the best of the `hints`."""
        if window is not self._window:
            state = hints[0].mean if hints and window.cells > CELLS else window.state
            self._window, self._view = window, self._viewed(window, state)
            self._votes = self._parts(self._view.points)

    def _viewed(self, window: Window, state: np.ndarray) -> _View:
        return _View(window.frame, window.shape, state, window.layout, embedding=self._embedding)
