"""What several measurement models make of one image, together."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np

from ..filter.particles import Proposal
from .model import Measurement, Model
from .window import Window

TAIL = 3.0  # The power at which a peak's chance falls with its squared distance from the prediction.
PEAKS, LESSER = 2, 6.0  # Proposed to the filter, and the log odds by which the second may trail the first.
DISTINCT = 1.0  # Cells. Nearer peaks, of different models, are one.
HOLD = (300.0, 300.0, 600.0)  # Precisions that hold angle, log size and shape to their last values, unless measured,
REST = (10.0, 0.0, 30.0)  # and to those taught.
IMPOSSIBLE = -30.0  # The log-likelihood of showing where another object does.


@dataclass(frozen=True, eq=False)
class Observation:
    window: Window
    measurements: Mapping[Model, Measurement]
    proposals: Sequence[Proposal] = ()
    peaks: Sequence[tuple[np.ndarray, float]] = ()  # states (D,) and their log-likelihoods, the likeliest first
    form: Proposal | None = None  # a factor on angle, size and shape that holds whether or not the object shows
    jump: np.ndarray | float = field(default=0.0)  # (D,) by which it corrects an old error, which is no motion
    doubt: float = 0.0  # log-likelihood that is lost to a model that should have found the object, and did not

    @classmethod
    def located(cls, window: Window, models: Sequence[Model]) -> Observation:
        """Let each model measure a window, coarse to fine, and rank their peaks by all of them and by the prior."""
        assert window.prior
        measurements: dict[Model, Measurement] = {}
        proposals: list[Proposal] = []
        for model in models:
            measurements[model] = model.locate(window, proposals[:1])
            proposals += measurements[model].proposals
        found = cls(window, measurements)
        if not proposals:
            return found
        states = np.array([each.mean for each in proposals])
        heights, away = found.log_likelihood(states), (states - window.prior.state) / window.prior.spread
        merits = heights - TAIL * np.log1p((away * away).sum(axis=1) / 3)
        order = (-merits).argsort().tolist()
        # A peak in every coordinate is only a start for a fit. One in position alone is proposed as it is.
        placed, cells = [at for at in order if not proposals[at].precision[2, 2]], window.cell(states).tolist()
        others = (at for at in placed if math.dist(cells[at], cells[placed[0]]) > DISTINCT)
        chosen = [proposals[at] for at in (*placed[:1], *others)[:PEAKS] if merits[at] > merits[placed[0]] - LESSER]
        return cls(window, measurements, chosen, [(states[at], float(heights[at])) for at in order])

    @property
    def best(self) -> tuple[np.ndarray, float]:
        return self.peaks[0] if self.peaks else (self.window.state, IMPOSSIBLE)

    def log_likelihood(self, states: np.ndarray) -> np.ndarray:
        """That the object shows in each state (N, D), against its being hidden."""
        total = sum((each.log_likelihood(states) for each in self.measurements.values()), np.zeros(len(states)))
        for place in self.window.taken:
            total[place.covers(states)] = IMPOSSIBLE
        return total - self.doubt

    def formed(self, fits: Mapping[Model, Measurement], last: np.ndarray, taught: np.ndarray) -> Observation:
        """Take in some models' fits. What none of them measures is held near the `last` state, and the `taught` one."""
        factors = [each.form for each in fits.values() if each.form]
        for mean, (angle, size, shape) in ((last, HOLD), (taught, REST)):
            factors.append(Proposal(mean, _diagonal((0, 0, angle, size, *[shape] * (len(mean) - 4)))))
        form = product(factors)
        proposals = [product([each, form]) for each in self.proposals]
        return replace(self, measurements={**self.measurements, **fits}, proposals=proposals, form=form)


def product(factors: Sequence[Proposal]) -> Proposal:
    """Multiply Gaussians. A coordinate that none of them constrains is as the first has it."""
    start = factors[0].mean
    precision, pull = factors[0].precision, np.zeros(len(start))
    for each in factors[1:]:
        precision, pull = precision + each.precision, pull + each.precision @ (each.mean - start)
    change = cv2.solve(precision + _diagonal((1e-9,) * len(start)), pull[:, None], flags=cv2.DECOMP_CHOLESKY)[1]
    return Proposal(start + change.ravel(), precision)


@cache
def _diagonal(values: tuple[float, ...]) -> np.ndarray:
    return np.diag(values)
