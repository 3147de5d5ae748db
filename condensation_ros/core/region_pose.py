"""The pose of a target whose outline is found pixel by pixel. Its texture and its colours hold it, not its edges."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from .appearance import Appearance, Evidence
from .belief import Belief
from .cues.texture import Response
from .picture import Picture, as_pairs, lookup
from .region_votes import palette_bins
from .shape.geometry import area, as_complex, as_xy, centroid
from .shape.space import Shape

TEXTURE_WEIGHT, COLOUR_WEIGHT = 20.0, 15.0  # In the log-likelihood, when each is as usual.
SIDES = 0.2  # Radii inside and outside the outline at which colours are compared.
SNAP = 1.5  # Cells. A mode this near to the texture's peak is that peak.
TEXTURE_TRUST = 0.7  # Against optical flow, which is exact from frame to frame but drifts.
CLEAR_PEAK = 0.4  # A lower peak of the texture is trusted less.
PROBE, PROBE_GAIN = 0.05, 5.0  # The texture is also tried this much larger and smaller; the gain is toward the better.
UNSHEAR = 0.05  # Share of its shear that the pose loses in a frame, as nothing here measures that.
PULL, GROWTH = 0.06, 0.02  # How much of the way the pose moves in a frame, to the region's centre and to its size.


class RegionLikelihood:
    def __init__(self, appearance: Appearance, shape: Shape, response: Response) -> None:
        assert appearance.palette
        self._shape, self._response, self._texture = shape, response, TEXTURE_WEIGHT / appearance.usual_texture
        odds = np.tanh(appearance.palette.votes / 2).take(palette_bins(response.window.pixels))
        self._odds = cv2.blur(odds, (5, 5))
        points = shape.body[::8]
        across = SIDES * shape.radius * shape.space.normals(shape.body[4::8] - np.roll(shape.body[4::8], 1))
        points = np.concatenate([points - across, points + across])
        self._basis = np.array([np.ones(len(points)), points])
        self._signs = np.repeat([1, -1], len(across)) * (COLOUR_WEIGHT / len(points))

    def __call__(self, states: np.ndarray) -> np.ndarray:
        places = as_pairs(self._shape.coefficients(states)[:, :2] @ self._basis)
        colours = lookup(self._odds, cv2.transform(places, self._response.window.inverse[:2])) @ self._signs
        return colours + self._texture * self._response.at(states[:, :2])


def follow_region(
    appearance: Appearance,
    belief: Belief,
    picture: Picture,
    mode: np.ndarray,
    flowed: np.ndarray | None,
    response: Response,
) -> tuple[np.ndarray, Belief, Evidence]:
    """Return the new state, the belief with its new region and shape, and their evidence. `mode` is a place (2,)."""
    assert belief.region and appearance.palette and appearance.texture
    shape, state = belief.shape, belief.state.copy()
    peak, height = response.peak()
    state[:2] = peak if np.abs(response.cells(peak) - response.cells(mode)).max() < SNAP else mode
    if flowed is not None:
        state[:2] += (1 - TEXTURE_TRUST * min(height / CLEAR_PEAK, 1)) * (flowed[:2] - state[:2])
        state[2:4] = flowed[2:4]
    state[4:] *= 1 - UNSHEAR
    nudge = PROBE * np.eye(len(state))[3]
    windows = (appearance.window(picture, shape, state + each) for each in (-nudge, nudge))
    smaller, larger = (appearance.texture.respond(window, state[:2]).peak()[1] for window in windows)
    state += nudge * np.clip(PROBE_GAIN * (larger - smaller) / (abs(larger + smaller) + 0.3), -1, 1)
    state = shape.bounded(state, picture.size)
    taught = as_xy(appearance.taught.belief.shape.outline(state))
    region = belief.region.followed(picture, shape.frame(state), taught, appearance.palette)
    state[:2] += PULL * (centroid(region.outline) - centroid(taught))
    state[3] += GROWTH * np.log((area(region.outline) + 1) / (area(taught) + 1)) / 2
    region = replace(region, frame=shape.frame(state))
    visible = float((region.belonging * region.patch.visible).sum() / (region.belonging.sum() + 1e-6))
    evidence = Evidence(appearance.contrast(region), visible)
    return (
        state,
        replace(belief, shape=shape.reaching(state, as_complex(region.outline)), precision=None, region=region),
        evidence,
    )
