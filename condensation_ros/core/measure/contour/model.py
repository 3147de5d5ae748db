"""The outline as a stiff curve on the image's edges: exact to a fraction of a pixel, for as long as the body is rigid.

How rigid it is follows the evidence. Each fit adds to that if the better half of its normals are exact, or if its
edges are crisp. An occluder spoils some normals and leaves the rest exact; a body that bends spoils them all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...config import Config
from ...filter.particles import Proposal
from ...picture import Picture
from ...shape.place import Place
from ...shape.space import TILTS
from ..depth import Depth
from ..interior import Interior
from ..model import Measurement, Usual
from ..window import Window
from .cues import ContourCues, Crossing, Reading
from .density import LONG_REACH, Density, spacing
from .edges import Edges
from .ends import Ends, free_way
from .fit import REACH, refine
from .lines import MARGIN, Lines
from .reshaping import reshaped

INDEPENDENT = 0.5  # Share of the normals that count as independent: neighbours err together.
BROAD = 50.0  # Pixels of radius. A smaller outline's normals read the same few pixels, and count for less.
WEIGHT, HIDDEN = 110.0, 0.3  # Log-likelihood for perfect evidence; the share of the usual that is as likely as hidden.
CLIMBERS = 16  # The best particles, which climb: enough to reach each peak that the cloud has touched.
USUAL = (0.85, 0.2)  # The usual evidence at first, as a share of that in the very image learned; and the least.
FADING = 0.8  # It never sinks below this share of its best, or a slow slide would pass.
WHOLLY_IN_VIEW = 0.8  # With less of the outline in view, a poor fit is no sign that the body bends.
LEAST_IN_VIEW = 0.4  # With less of the outline in view, its evidence counts for less.
ERROR = (0.003, 0.1)  # Radii by which the outline's centre errs: at the usual evidence, and further at none.
STIFF = 0.1  # Of its usual freedom of form, which an outline keeps while another object's edges are near.
VEILED = np.array([[-MARGIN], [0]])  # Samples along a normal at which an occluder spoils it.
HELD = 0.004  # Log size and shear by which a partly hidden body may differ from the whole one.
RIGID = (1.23, 0.85)  # Exactness and evidence that speak neither for nor against a shape: if taught, and if learned.
CRISP, PRESUMED = 0.58, 0.35  # With this evidence in the taught image, so much rigidity is presumed.
LOSS, GAIN = 0.15, 0.15  # The most rigidity that a frame takes away, and adds.
RIGIDITY = (-0.3, 0.3, 2.0, 12.0)  # The least; that from which it is trusted, and trusted wholly; the most.
LIKENESS = (12.0, 0.42, 0.45)  # Log odds of being the target for the usual evidence; at what share 0; the least usual.
MISPLACED, MISPLACED_COST = 0.3, 0.5  # A normal that scores this much more off the outline than on it, and its cost.


class Contour:
    veil: Depth | None = None  # It tells what is hidden, in images with depth.

    def __init__(self, window: Window, config: Config, indispensable: bool) -> None:
        """It is `indispensable` if the other models could not follow the object without it."""
        self._config, self._taught, self.shape = config, window.shape, window.shape
        lines = self._lines(window, window.state, REACH)
        self._cues = ContourCues(config.measure.cues, lines)
        self._note(self._cues.read(lines), np.zeros(config.measure.normals))
        self._usual, self._best = Usual(USUAL[0] * self.evidence, USUAL[1]), 0.0
        space, self.patterned = window.shape.space, 0.0
        self._ends = Ends.of(window, self._crossing, config.measure.cues)
        patterned = space.closed and (space.flat or (self._ends and not self._ends.taught.any()))
        self._interior = Interior(window.frame, window.shape, window.state) if patterned else None
        self._adrift: np.ndarray | None = None  # the last fit's state, if it was of a thin body's sides alone
        self._plastic = config.shape.deform and not window.shape.space.is_learned and "colour" in config.measure.cues
        tested = (
            config.shape.deform and config.measure.refine and "profile" in config.measure.cues and not indispensable
        )
        self.rigidity = (PRESUMED if self.evidence > CRISP else 0.01) if tested else math.inf

    @property
    def rigid(self) -> bool:
        return self.rigidity > 0

    @property
    def trusted(self) -> bool:
        """Whether it has a say in where the object is, and does not only refine that."""
        return self.rigidity > RIGIDITY[1]

    @property
    def proven(self) -> bool:
        """Whether it has fitted for so long that a poor fit means blur or an occluder, and not a bend."""
        return self.rigidity > RIGIDITY[2]

    @property
    def lessons(self) -> int:
        """How often it has adapted since it was taught."""
        return self._usual.lessons

    @property
    def breadth(self) -> float:
        return min(self._radius / BROAD, 1)

    @property
    def trust(self) -> float:
        """How far it alone can say whether the object is there, from 0 to 1."""
        return min(max(self.rigidity, 0) / RIGIDITY[2], 1) * self.breadth

    @property
    def fitted(self) -> float:
        """The last fit's evidence, as a share of the usual; or how much of a flat target's pattern it explains."""
        return max(self.evidence / self._usual.value, self.patterned**2) * min(self.in_view / LEAST_IN_VIEW, 1)

    @property
    def slides(self) -> bool:
        """Whether the last fit is free to slide one way, with nothing of its own to stop that."""
        return self._ends is None and free_way(self._crossing) is not None

    @property
    def likeness(self) -> float:
        """The log odds that the last fit is on the target. An occluder hides an edge; another shape moves it."""
        scores, support = self._crossing.reading.combined[0], self._crossing.support
        best = scores.take(scores.argmax(axis=1) + np.arange(0, scores.size, scores.shape[1]))
        misplaced = np.count_nonzero(best > support + MISPLACED) / len(support)
        level = self.fitted * min(self._usual.value / LIKENESS[2], 1) - MISPLACED_COST * misplaced
        return LIKENESS[0] * (level - LIKENESS[1])

    def locate(self, window: Window, hints: Sequence[Proposal]) -> Measurement:
        assert window.prior
        measure, self.shape, states = self._config.measure, window.shape, window.prior.sample(hints).states
        seeds = [window.prior.state, *(each.mean for each in hints)]
        density = Density(window.frame, window.shape, self._cues, measure, seeds, states)
        if not measure.refine:
            return Measurement(density)
        share, precision = INDEPENDENT * self.breadth, np.diag(0.5 / window.prior.spread**2)
        peaks = density.climb(states[np.argsort(-density(states))[:CLIMBERS]], precision)
        return Measurement(lambda states: share * density(states), [Proposal(each, precision) for each in peaks])

    def fit(self, window: Window, state: np.ndarray, free: bool = False) -> Measurement:
        """Round its peak the paper's likelihood is the fit's Gaussian. A `free` fit is not drawn to the prediction."""
        assert window.prior
        self.shape, spread = window.shape, window.prior.spread
        lines = self._lines(window, state, REACH + 2)
        for other in window.passing:
            lines.visible &= ~other.contains(lines.points[0], MARGIN * lines.spacing)
            spread = np.where(np.arange(len(spread)) < 2, 1, STIFF) * window.prior.spread
        bends = self._config.shape.deform and not window.shape.space.flat
        solved = 0 if window.passing else len(window.shape.solved) if bends else TILTS
        prior = state if free else window.prior.state
        if self._adrift is not None and math.dist(self._adrift[:2], prior[:2]) < self._radius:
            prior = self._adrift  # Nothing would check a velocity along its length, so it is taken to have none.
        self.patterned = 0.0
        if self.veil:
            hidden = self.veil.hides(window, lines.points + lines.normals * lines.spacing * VEILED).any(axis=0)
            lines.visible &= ~hidden
            if self.veil.covered and not window.shape.space.flat:  # A part of an outline does not fix its form.
                prior, spread, solved = self.veil.held(prior), np.r_[spread[:3], np.minimum(spread[3:], HELD)], 0
        reading = self._cues.read(lines)
        fit = refine(reading, window.shape, state, prior, spread, solved)
        if self._interior and solved:
            self.patterned, fit = self._interior.aligned(window.frame, fit, window.shape, state, lines.spacing)
        if self._ends:
            fit, ended = self._ends.placed(window.frame, fit)
            self._adrift = None if ended else fit.state
        self._note(reading, fit.offsets)
        peak, self.shape = Proposal(fit.state, INDEPENDENT * fit.precision), fit.shape
        height = WEIGHT * self.breadth * self._usual.value * (self.fitted - HIDDEN)
        error = ERROR[0] + ERROR[1] * max(1 - self.fitted, 0)
        return Measurement(lambda states: height + peak.log_density(states), [peak], shape=fit.shape, error=error)

    def released(self, fit: Measurement) -> Measurement:
        """Return a fit that slides, with no say in the position along that way."""
        (peak,), across = fit.proposals, -1j * (free_way(self._crossing) or 1)
        pull = peak.precision[:, :2] @ (-across.imag, across.real)
        loose = Proposal(
            peak.mean, peak.precision - np.outer(pull, pull) / (pull[:2] @ (-across.imag, across.real) + 1e-9)
        )
        height = fit.log_likelihood(peak.mean[None])[0]
        return replace(fit, log_likelihood=lambda states: height + loose.log_density(states), proposals=[loose])

    def level(self, window: Window, state: np.ndarray) -> float:
        if not self._config.measure.refine:  # Then there was no fit.
            self._note(self._cues.read(self._lines(window, state, REACH)), 0 * self._crossing.offsets)
        return self.fitted

    def review(self, own: bool) -> None:
        """Add what the last fit says of the body's rigidity. A poor fit counts only on the target's `own` body."""
        if self.shape.space.flat:
            self.rigidity = math.inf
        elif math.isfinite(self.rigidity):
            crossing = self._crossing
            matches = crossing.scores[crossing.reading.names.index("profile")][crossing.lines.visible[0]]
            matches.sort()
            better = matches[len(matches) // 2 :]
            gain = max(
                float(better.sum()) / max(len(better), 1) + self.evidence - RIGID[self.shape.space.is_learned],
                -LOSS * (own and self.in_view > WHOLLY_IN_VIEW),
            )
            self.rigidity = min(max(self.rigidity + min(gain, GAIN), RIGIDITY[0]), RIGIDITY[3])

    def adapt(self, window: Window, place: Place, pace: float) -> None:
        crossing, state = self._crossing, place.state
        self._cues = self._cues.after(self._lines(window, state, REACH), crossing, pace)
        self._usual = self._usual.after(max(self.evidence, FADING * self._best) / self._usual.value, pace)
        self._best = max(self._best, self._usual.value * self._usual.settled)
        self.reshape(window, state, pace)

    def reshape(self, window: Window, state: np.ndarray, pace: float) -> None:
        """Draw the body to the steps in colour beside the last fit."""

        def read_far() -> Reading:
            return self._cues.read(self._lines(window, state, LONG_REACH))

        if self._plastic and not self.shape.space.flat:
            self.shape = reshaped(self.shape, state, self._taught, self._crossing, pace, read_far)

    def _lines(self, window: Window, state: np.ndarray, reach: int) -> Lines:
        self._radius = self.shape.size(state)
        return Lines(window.frame, *self.shape.normals(state[None]), spacing(self._radius, self._config.measure), reach)

    def _note(self, reading: Reading, offsets: np.ndarray) -> None:
        """The evidence is the normals' mean score on the outline, beyond that of clutter."""
        self._crossing, scores = Crossing(reading, offsets), reading.combined[0]
        seen, total = np.count_nonzero(reading.lines.visible), float(self._crossing.support.sum())
        self.evidence = (total - float(scores.sum()) / scores.shape[1]) / max(seen, 1)
        self.in_view = seen / len(offsets)


def edge_evidence(picture: Picture, place: Place) -> float:
    """Return how well an outline lies on edges, from 0 to 1. Nothing that was learned has a say in it."""
    lines = Lines(picture, *place.shape.normals(place.state[None]), 1.0, 1)
    return float(Edges().score(lines).max(axis=1).mean())
