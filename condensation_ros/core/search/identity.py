"""Is this the object that was taught? It is judged against stored views of the target and of other objects.

A look that adapts would vouch for whatever it has crept onto. So a view is stored only once the target has been
followed without doubt for a while longer, and the taught one always has a say.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..filter.modes import SUREST
from ..measure.learned import kind
from ..measure.region.model import Region
from ..measure.window import CELLS, Window
from ..picture import mapped
from ..scenery import ALIKE

VIEWS, OTHERS = 24, 48  # Kept of the target, and of other objects.
VIEW_PERIOD, PROBATION = 0.3, 1.0  # Seconds between two views, and for which there must then be no doubt.
BANDS, LEVELS = 5, 8  # Colours are counted in bands along the body, at this many levels of each channel.
FOREIGN = 0.2  # What a pixel counts for if it is not thought to be the object's.
SAME_KIND, SAME_COLOURS = 0.62, 0.96  # Any two of one kind have patterns this alike, or of one paint, colours.
USUAL_RATE = 0.1  # For each view.
RESOLVED = 3.5  # Radius in the background's pixels. A smaller object hardly changes them.
# Log odds, first fitted on labelled walkers and boxes. Pairs are for the pattern and for the colours, by likeness
TAUGHT, TAUGHT_USUAL = (5.3, 1.0), (0.35, 1.3)  # to the taught view, beyond what says nothing;
OTHER, CLEAR = (-2.5, -2.3), (0.15, 0.7)  # and to another object rather than the target, until that is clearly less.
STORED, STORED_USUAL = 3.0, 1.8  # For colours like the three nearest views', beyond what is usual; that at first.
ESTRANGED, KINDRED = -8.0, (0.25, 0.4)  # For having nothing in common with the taught view; with less than this.
STILL, USUALLY_STILL = -14.0, 0.4  # For being all background; the share of that, beyond the usual, that is free.
RIVALS = (-2.5, 0.0)  # Of an object that is no rival, and a full one.
RIVAL, RAREST = -0.9, -6.5  # Of the likest other object: as is usual, and at the least.
UNTWINNED = (30.0, 3.0)  # Log odds that a look can give for each unit by which that one's pattern and colours differ.
SURVEYED = 0.7  # By this, each part of the image that is looked over lowers what may be yet unmet.
CROWD = 0.5  # A look is judged from halfway between the target's odds and that object's.
ALONE = 0.45  # What an unlike look counts for where there is no rival: it is then mostly the light, or a turn.
ALIEN = -6.0  # Under this, an object is of another kind altogether.
_TWIN = np.array([SAME_KIND, -np.log(1.02 - SAME_COLOURS)])
_RANGE = np.arange(256)
# Dark clothes and near-grey surfaces are the commonest, so they get the most levels.
_QUANTISED = (np.dstack([np.sqrt(_RANGE / 256), *[(np.tanh((_RANGE - 128) / 22) + 1) / 2.001] * 2]) * LEVELS).astype(
    np.uint8
)
_SPREAD = np.exp(-0.5 * (np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)) / 0.55) ** 2).astype(np.float32)
_CHROMA_SPREAD = np.kron(_SPREAD, _SPREAD)


@dataclass(frozen=True, eq=False)
class Look:
    pattern: np.ndarray  # a unit vector of the body's features
    colours: np.ndarray  # likewise, of its bands' colours
    still: float  # the share of the body that is just as the background was
    kind: np.ndarray | None = None  # a network's description, if one had a say


class Identity:
    def __init__(self, window: Window, region: Region | None) -> None:
        inside, square = window.filled(window.shape.outline(window.state)), np.ones((3, 3), np.uint8)
        self._cells = np.flatnonzero(cv2.dilate(inside, square) >= 0.3 * inside.max())
        fine = cv2.resize(inside, None, fx=2, fy=2)
        depths = cv2.distanceTransform(cv2.dilate((fine >= 0.5 * fine.max()).view(np.uint8), square), cv2.DIST_L2, 3)
        rows, columns = np.nonzero(depths)
        self._points = mapped(window.layout, (np.column_stack([columns, rows]) - 0.5) / 2 - CELLS // 2)
        self._depths = np.minimum(depths[rows, columns], CELLS) ** 0.7
        along = self._points[:, np.argmax(self._points.std(axis=0) * (1, 1.1))]
        self._bands = along.argsort(kind="stable").argsort() * BANDS // len(along) * LEVELS**3
        self._views = [self.look(window, window.state, region)]  # The first is the taught one.
        self._others: deque[Look] = deque(maxlen=OTHERS)
        self._pending: deque[tuple[float, Look]] = deque()
        self._rival, self._unmet = RAREST, RIVAL  # log odds of the likest other object: as met, and as presumed
        self._likest: list[Look] = []  # that object's look, once there is one
        self.ceiling = np.inf  # the most log odds that a look can give, as that object has it too: for a twin, none
        self._time, self._noted, self._count = 0.0, 0.0, 0
        self._usual, self._usually_still = STORED_USUAL, 0.1
        self._stack()

    @property
    def rivalry(self) -> float:
        """How like the target the likest other object was, from 0 to 1."""
        return min(max((self._rival - RIVALS[0]) / (RIVALS[1] - RIVALS[0]), 0), 1)

    @property
    def due(self) -> bool:
        """Whether it is about time for another view."""
        return self._time - self._noted >= VIEW_PERIOD / 2

    def look(self, window: Window, state: np.ndarray, region: Region | None, plain: bool = False) -> Look:
        """Describe the object that is in a state (D,). A region that follows it tells its pixels from the rest.

        A `plain` look does without a network's description, which would cost a pass.
        """
        pattern = window.upright(window.features, state).reshape(CELLS**2, -1).take(self._cells, axis=0)
        places = mapped(window.shape.frame(state), self._points).astype(np.float32)[None]
        pixels = window.frame.sample(places)
        bins = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb), _QUANTISED)[0] @ [LEVELS**2, LEVELS, 1] + self._bands
        weights = self._depths * (FOREIGN + region.belonging(window.frame, pixels, places)[0] if region else 1)
        counts = np.bincount(bins, weights, BANDS * LEVELS**3).astype(np.float32).reshape(BANDS, LEVELS, -1)
        colours = np.sqrt(_SPREAD @ (counts / (counts.sum(axis=(1, 2), keepdims=True) + 1e-6)) @ _CHROMA_SPREAD)
        still = float(np.average(window.frame.surveyed().change(places)[0] < ALIKE, weights=weights))
        still *= min(window.shape.size(state) / (RESOLVED * window.frame.scenery.pitch), 1)
        described = None
        if region and region.learned and not plain:
            described = kind.described(region.learned.read(window, state, places[0]), self._bands, self._depths)
        return Look(_unit(pattern - pattern.mean(axis=0)), _unit(colours), still, described)

    def likeness(self, look: Look, own: bool = False) -> float:
        """Return the log-likelihood ratio for a look's being the target's. `own` is for one followed all along."""
        taught, stored, other = self._compare(look)
        crowding = CROWD * (max(self._rival, self._unmet) - RIVAL)
        if crowding < 0:  # Only what the taught look has is rare. Stored views may have crept onto the background.
            crowding *= min(max(2 * (taught / KINDRED).max() - 1, 0), 1)
        elif own:  # What has been followed all along has not been mixed up with an object elsewhere.
            crowding = 0.0
        odds = self._odds(taught, stored) - crowding
        odds += np.maximum(other - stored, np.negative(CLEAR)) @ OTHER
        odds *= 1 if odds > 0 or not own else ALONE + (1 - ALONE) * self.rivalry
        odds += ESTRANGED * np.prod(np.maximum(1 - taught / KINDRED, 0))
        odds = kind.revised(odds, look.kind, self._views[0].kind, [each.kind for each in self._others])
        return min(max(float(odds), -SUREST), SUREST)

    def akin(self, look: Look) -> bool:
        """Tell whether a look is near enough to the target's that the two could be mixed up."""
        return self._plain_odds(look) > ALIEN

    def background(self, look: Look) -> float:
        """Return the log-likelihood ratio by how much of a look was there already, while the target was elsewhere."""
        return STILL * max(look.still - self._usually_still - USUALLY_STILL, 0)

    def learn(self, interval: float, continuous: bool, look: Look | None, others: Sequence[Look]) -> None:
        """Go on by `interval` seconds. While the track is `continuous`, keep its `look`, and those of other objects."""
        self._time += interval
        if not continuous:
            self._pending.clear()
        elif look and self._time - self._noted >= VIEW_PERIOD:
            self._count += 1
            self._usual += max(USUAL_RATE, 1 / (self._count + 2)) * (self._compare(look)[1][1] - self._usual)
            self._usually_still += USUAL_RATE * (look.still - self._usually_still)
            self._noted = self._time
            self._pending.append((self._time, look))
            self._others.extend(others)
            if self._time - self._pending[0][0] >= PROBATION:
                if len(self._views) > VIEWS:  # The view that is most like a later one makes room.
                    patterns = self._patterns[1 : len(self._views)]
                    del self._views[1 + int(np.triu(patterns @ patterns.T, 1).max(axis=1).argmax())]
                self._views.append(self._pending.popleft()[1])
            self._stack()
            self._meet(*others)

    def surveyed(self, likest: Look | None) -> None:
        """Note that a part of the image has been looked over, and the look in it that was most like the target's."""
        self._unmet -= SURVEYED
        if likest:
            self._meet(likest)

    def together(self, looks: Sequence[Look]) -> None:
        """Note the looks of separate objects in one image. At most one of them is the target."""
        if len(looks) > 1:
            self._meet(sorted(looks, key=self._plain_odds)[-2])

    def _meet(self, *looks: Look) -> None:
        """Keep the likest of other objects. It is judged anew each time, as more becomes known of the target."""
        self._likest = sorted([*self._likest, *looks], key=self._plain_odds)[-1:]
        for look in self._likest:
            taught, stored, _ = self._compare(look)
            self._rival = max(RAREST, self._odds(taught, stored))
            self.ceiling = float(np.maximum(_TWIN - taught, 0) @ UNTWINNED)

    def _plain_odds(self, look: Look) -> float:
        """Return a look's log odds by the target's own views alone, whatever else has been seen."""
        return self._odds(*self._compare(look)[:2])

    def _odds(self, taught: np.ndarray, stored: np.ndarray) -> float:
        return float(
            (np.minimum(taught, (SAME_KIND, np.inf)) - TAUGHT_USUAL) @ TAUGHT + (stored[1] - self._usual) * STORED
        )

    def _compare(self, look: Look) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the likeness (2,) of pattern and colours to the taught view, the nearest views, and other objects."""
        likeness = np.array(
            [self._patterns @ look.pattern, -np.log(1.02 - np.minimum(self._colours @ look.colours, SAME_COLOURS))]
        )
        own, others = likeness[:, : len(self._views)], likeness[:, len(self._views) :]
        return own[:, 0], np.sort(own)[:, -3:].mean(axis=1), others.max(axis=1, initial=0)

    def _stack(self) -> None:
        looks = [*self._views, *self._others]
        self._patterns, self._colours = (
            np.array([each.pattern for each in looks]),
            np.array([each.colours for each in looks]),
        )


def _unit(values: np.ndarray) -> np.ndarray:
    return values.ravel() / (np.linalg.norm(values) + np.float32(1e-6))
