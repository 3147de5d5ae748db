"""What a target looks like: every cue's memory, and how much evidence the target usually gives."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from .belief import Belief, Sighting
from .config import Config
from .cues.contour import ContourCues, Reading, at_outline
from .cues.lines import Lines
from .cues.texture import Response, Texture
from .filter import Particles
from .likelihood import LONG_REACH, spacing
from .picture import Picture
from .refinement import REACH
from .region import Region
from .region_votes import Palette
from .reshaping import reshaped
from .shape.space import Shape
from .window import Window, layout

USUAL_RATE = 0.03  # In a frame. What is usual follows the light within a second, but not a passing hand.
AFTER_TAUGHT = 0.85  # Later images give about this share of the contour evidence of the one that was learned.
SETTLED = 10  # Lessons. The first frames are too like the taught one to say what is usual.
USUAL_TEXTURE = 0.6  # What the texture filter gives on a target at first; on the very image that it learned, 1.
FRAME = 1 / 30  # Seconds. Learning rates are given for frames this far apart.
FASTEST = 4.0  # However long since the last lesson, one counts for no more than this many frames.
CONTOUR_SHARE, REGION_SHARE = 0.7, 0.5  # Of the evidence; the rest is the texture's.
SURPLUS = 1.2  # Neither counts for more than this share of its usual, or one would stand in for the other.
LEAST_TEXTURE = 0.25  # The least that counts as usual for the texture. Clutter gives nearly as much.
CONTOUR_BAND, REGION_BAND = (0.2, 0.9), (0.1, 0.9)  # Evidence, as a share of the usual, at no and at full confidence.
FAINTEST, STRICT = 0.2, 0.45  # The least that counts as usual: in tracking, and for the search's candidates.
LEAST_VISIBLE = 0.4  # With less of the target on the image, its evidence counts for less.
CRISP = 0.42  # Usual contour evidence. With less a target is faint,
FAINT_SHARE, FAINT_BAND = 0.6, (0.05, 0.85)  # and its outline counts for less and is forgiven more.
MISPLACED, DISPLACED = 0.5, 0.3  # The cost of normals that score more off the outline than on it; by how much more.
FADING = 0.7  # The usual contour evidence never sinks below this share of its best, or a slow slide would pass.
FILLED = 0.8  # Of the usual contrast. An outline with one side too far out has less.
# Shares of the taught contrast. Another light makes the taught colours foreign too, but the new ones stay distinct.
DULLED, FOREIGN = 0.85, 0.1
SOFT_PACE = 1.8  # A soft target's texture changes faster.


@dataclass(frozen=True, eq=False)
class Evidence:
    """What an image shows at one outline."""

    outline: float  # the normals' mean score beyond that of clutter, or a region's contrast
    visible: float  # the share of the target that is on the image
    reading: Reading | None = None  # along the normals; None for a region
    offsets: np.ndarray | None = None  # (M,) samples: where the outline crosses those
    response: Response | None = None  # the texture's, unless this was only a glance
    texture: float = 0.0


class Appearance:
    def __init__(self, picture: Picture, shape: Shape, state: np.ndarray, config: Config) -> None:
        self._measure, self._layout = config.measure, layout(shape)
        self.cues = ContourCues(config.measure.cues, self.lines(picture, shape, state))
        window = self.window(picture, shape, state)
        value = np.concatenate([state, np.zeros(len(state))])
        self.taught = Sighting.of(window, Belief(Particles.at(value), value, shape))
        self.weighs_texture = "texture" in config.measure.cues
        self.texture = Texture(window) if self.weighs_texture or "texture" in config.proposals else None
        self.region = self.palette = None
        self.usual_contrast = self._taught_contrast = 0.0
        self._plastic = config.shape.deform and "colour" in config.measure.cues and not shape.space.is_learned
        if config.shape.deform and shape.space.closed and self.weighs_texture and "profile" in config.measure.cues:
            self.region = self.taught.belief.enclosed(picture)
            self.palette = Palette(self.region.patch.bins, self.region.belonging, self.region.patch.visible)
            self.usual_contrast = self._taught_contrast = self.region.contrast(self.palette.votes)
        reading = self.cues.read(self.lines(picture, shape, state))
        self.usual_contour = AFTER_TAUGHT * contour_evidence(reading, np.zeros(config.measure.normals)).outline
        self.usual_texture = self._last_texture = USUAL_TEXTURE
        self._lessons, self._best_contour = 0, 0.0

    @property
    def crisp(self) -> bool:
        """Whether the outline alone can hold this target. A head's, for one, cannot."""
        return self.usual_contour >= CRISP

    def window(self, picture: Picture, shape: Shape, state: np.ndarray) -> Window:
        return Window(picture, shape.frame(state) @ self._layout)

    def lines(self, picture: Picture, shape: Shape, state: np.ndarray, reach: int = REACH) -> Lines:
        return Lines(picture, *shape.normals(state[None]), spacing(shape.size(state), self._measure), reach)

    def level(self, evidence: Evidence, strict: bool = False) -> float:
        """Return the evidence as a share of what this target usually gives. If `strict`, a faint one gets no credit."""
        if evidence.reading:
            level, share = (
                evidence.outline / max(self.usual_contour, STRICT if strict else FAINTEST),
                CONTOUR_SHARE if self.crisp else FAINT_SHARE,
            )
        elif evidence.outline <= 0:  # A still background has a steady texture too.
            return 0.0
        else:
            level, share = evidence.outline / max(self.usual_contrast, FAINTEST), REGION_SHARE
        if self.weighs_texture:
            texture = evidence.texture if evidence.response else self._last_texture
            level = share * min(level, SURPLUS) + (1 - share) * min(texture / self.usual_texture, SURPLUS)
            if strict and not evidence.reading:  # A region will find some patch of the right colours anywhere.
                level = min(level, texture / max(self.usual_texture, STRICT))
        if strict and evidence.reading and evidence.offsets is not None:
            # An occluder hides a normal's edge. An object of another shape shows it, in the wrong place.
            scores = evidence.reading.combined[0]
            level -= MISPLACED * float(np.mean(scores.max(axis=1) > at_outline(scores, evidence.offsets) + DISPLACED))
        return level * min(evidence.visible / LEAST_VISIBLE, 1)

    def contrast(self, region: Region) -> float:
        """Return a region's contrast; none if it has crept onto its surroundings, and learned their colours."""
        assert self.palette
        now, usual = region.contrast(self.palette.votes), self._taught_contrast
        crept = now < DULLED * usual and region.contrast(self.palette.taught_votes) < FOREIGN * usual
        return 0.0 if crept else now

    def fills(self, picture: Picture, belief: Belief) -> bool:
        """Tell whether the target's colours fill an outline, and end there, about as usual. True if none are known."""
        return not self.palette or belief.enclosed(picture).contrast(self.palette.votes) >= FILLED * self.usual_contrast

    def confidence(self, evidence: Evidence) -> float:
        low, high = (CONTOUR_BAND if self.crisp else FAINT_BAND) if evidence.reading else REGION_BAND
        return min(max((self.level(evidence) - low) / (high - low), 0), 1)

    def learn_outline(self, picture: Picture, belief: Belief, evidence: Evidence, interval: float) -> Belief:
        """Adapt to a tracked outline, `interval` seconds after the last such lesson. Return it, reshaped."""
        pace = min(interval / FRAME, FASTEST)
        self._lessons += 1
        rate = max(USUAL_RATE * pace, 1 / (self._lessons + 3))
        if evidence.reading and evidence.offsets is not None:
            self.cues.learn(self.lines(picture, belief.shape, belief.state), evidence.reading, evidence.offsets, pace)
            self.usual_contour += rate * (max(evidence.outline, FADING * self._best_contour) - self.usual_contour)
            self._best_contour = max(self._best_contour, self.usual_contour * (self._lessons > SETTLED))
            if self._plastic:
                return replace(belief, shape=self._reshaped(picture, belief, evidence.reading, evidence.offsets, pace))
        elif belief.region and self.palette:
            self.palette.learn(belief.region.patch.bins, belief.region.belonging, belief.region.patch.visible, pace)
            self.usual_contrast += rate * (evidence.outline - self.usual_contrast)
        return belief

    def learn_texture(self, belief: Belief, evidence: Evidence, interval: float) -> None:
        if self.texture and evidence.response:
            pace = min(interval / FRAME, FASTEST)
            self.texture.learn(
                evidence.response, belief.state[:2], pace * (SOFT_PACE if belief.region or not self.crisp else 1)
            )
            rate = max(USUAL_RATE * pace, 1 / (self._lessons + 3))
            self.usual_texture = max(self.usual_texture + rate * (evidence.texture - self.usual_texture), LEAST_TEXTURE)
            self._last_texture = evidence.texture

    def _reshaped(self, picture: Picture, belief: Belief, reading: Reading, offsets: np.ndarray, pace: float) -> Shape:
        def read_far() -> Reading:
            return self.cues.read(self.lines(picture, belief.shape, belief.state, LONG_REACH))

        return reshaped(belief, self.taught.belief.shape, reading, offsets, pace, read_far)


def contour_evidence(reading: Reading, offsets: np.ndarray) -> Evidence:
    """Return the evidence for an outline that crosses the lines of a reading at `offsets` (M,)."""
    combined, seen = reading.combined[0], np.count_nonzero(reading.lines.visible)
    # Of longer lines, more is clutter and less is the outline's own peak.
    middle = combined[:, reading.lines.reach - REACH :][:, : 2 * REACH + 1]
    beyond = float(at_outline(combined, offsets).sum()) - cv2.mean(middle)[0] * len(offsets)
    return Evidence(beyond / max(seen, 1), seen / len(offsets), reading, offsets)
