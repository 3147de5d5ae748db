"""What a target looks like: every cue's memory, and how much evidence the target usually gives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .config import Config
from .cues.contour import ContourCues, on_outline
from .cues.lines import Lines
from .cues.texture import Response, Texture
from .geometry import as_xy
from .likelihood import spacing
from .picture import Picture
from .refinement import REACH
from .region import Region
from .region_votes import Palette
from .shape import Shape
from .window import Window, layout

USUAL_RATE = 0.03
USUAL_TEXTURE = 0.6  # What the texture filter gives on a target at first; on the very image that it learned, 1.
FRAME = 1 / 30  # Seconds. Learning rates are given for frames this far apart.
FASTEST = 2.0  # At low frame rates, one frame still teaches no more than this many would.
RIGIDITY_MEMORY = 60  # Frames.


@dataclass(frozen=True, eq=False)
class Evidence:
    """What an image shows at one outline."""

    lines: Lines | None = None
    scores: np.ndarray | None = None  # (cues, 1, M, places)
    support: np.ndarray | None = None  # (M,) of each normal, 0..1
    contour: float = 0.0  # the mean support of the visible normals, beyond what lies beside the outline
    response: Response | None = None
    shift: np.ndarray | None = None  # (2,) pixels from where the response expected the target
    texture: float = 0.0
    region: Region | None = None
    visible: float = 1.0  # the share of the outline that is on the image


class Appearance:
    def __init__(self, picture: Picture, shape: Shape, state: np.ndarray, config: Config) -> None:
        self._measure, self._layout = config.measure, layout(shape)
        self.taught = shape
        lines = self._lines(picture, shape, state)
        self.cues = ContourCues(config.measure.cues, lines)
        self.first = self.window(picture, shape, state)
        self.texture = Texture(self.first) if "texture" in (*config.measure.cues, *config.proposals) else None
        self.weighs_texture = "texture" in config.measure.cues
        self.palette = None
        if config.shape.deform and shape.space.closed and self.weighs_texture:
            region = Region.within(picture, as_xy(shape.outline(state)))
            self.palette = Palette(region.patch.bins, region.belonging, region.patch.visible)
        self.usual_contour = self.first_contour = self.inspect(picture, shape, state, None, state).contour
        self.usual_texture, self.usual_contrast = USUAL_TEXTURE, 0.5
        self.rigidity, self._lessons = 1.0, 0

    def window(self, picture: Picture, shape: Shape, state: np.ndarray) -> Window:
        return Window(picture, shape.frame(state) @ self._layout)

    def inspect(
        self,
        picture: Picture,
        shape: Shape,
        state: np.ndarray,
        response: Response | None,
        expected: np.ndarray,
        region: Region | None = None,
    ) -> Evidence:
        """Return the evidence for an outline. `response` is that of the window at the `expected` state."""
        shift = state[:2] - expected[:2]
        texture = response.near(shift) if response else 0.0
        if region:
            visible = float((region.belonging * region.patch.visible).sum() / (region.belonging.sum() + 1e-6))
            return Evidence(response=response, shift=shift, texture=texture, region=region, visible=visible)
        lines = self._lines(picture, shape, state)
        scores = self.cues.scores(lines)
        combined = self.cues.combined(scores, lines)[0]
        support, seen = on_outline(combined), np.count_nonzero(lines.visible)
        contour = float(support.sum() - combined.sum() / combined.shape[1]) / max(seen, 1)
        return Evidence(lines, scores, support, contour, response, shift, texture, None, seen / len(support))

    def confidence(self, evidence: Evidence) -> float:
        """Return 0..1: how the evidence compares with what this target usually gives. Clutter gives under 0.3."""
        texture = evidence.texture / self.usual_texture
        if evidence.region:
            level = SOFT_T * texture + (1 - SOFT_T) * evidence.region.contrast / self.usual_contrast
        else:
            level = evidence.contour / max(self.usual_contour, 0.15)
            if self.weighs_texture:
                level = RIGID_C * level + (1 - RIGID_C) * min(texture, 1.2)
        low, high = (SOFT_BAND if evidence.region else RIGID_BAND)
        return min(max((level - low) / (high - low), 0), 1) * min(evidence.visible / 0.4, 1)

    def learn(self, evidence: Evidence, interval: float) -> None:
        pace = min(interval / FRAME, FASTEST)
        self._lessons += 1
        rate = max(USUAL_RATE * pace, 1 / (self._lessons + 3))
        if self.texture and evidence.response and evidence.shift is not None:
            self.texture.learn(evidence.response, evidence.shift, pace * (SOFT_PACE if evidence.region else 1))
            self.usual_texture = max(self.usual_texture + rate * (evidence.texture - self.usual_texture), 0.25)
        if evidence.region and self.palette:
            patch = evidence.region.patch
            self.palette.learn(patch.bins, evidence.region.belonging, patch.visible, pace)
            self.usual_contrast = max(self.usual_contrast + rate * (evidence.region.contrast - self.usual_contrast), 0.2)
        if evidence.lines and evidence.scores is not None and evidence.support is not None:
            self.cues.learn(evidence.lines, evidence.scores, evidence.support, pace)
            self.usual_contour += rate * (evidence.contour - self.usual_contour)

    def _lines(self, picture: Picture, shape: Shape, state: np.ndarray) -> Lines:
        return Lines(picture, *shape.normals(state[None]), spacing(shape.size(state), self._measure), REACH)

SOFT_T,RIGID_C,SOFT_PACE=.5,.65,1.5
SOFT_BAND,RIGID_BAND=(.1,.9),(.25,.95)
