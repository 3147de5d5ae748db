"""A Kalman contour tracker on the particle filter's own shape space, dynamics and edge measurements.

It holds one Gaussian. Each normal is searched as far as that Gaussian allows, and gives at most one edge.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from condensation_ros.core import Config, Target
from condensation_ros.core.filter.dynamics import Step
from condensation_ros.core.filter.motion import SETTLING, Motion
from condensation_ros.core.measure.contour.edges import Edges
from condensation_ros.core.measure.contour.lines import Lines
from condensation_ros.core.picture import ArrayPicture
from condensation_ros.core.shape.geometry import as_xy
from condensation_ros.core.shape.registration import register
from condensation_ros.core.shape.space import ShapeSpace

REACH = 40  # Pixels either way: the widest gate.


@dataclass(frozen=True)
class Tuning:
    error: float  # pixels, of one edge
    gate: float  # standard deviations of the innovation
    threshold: float  # the least score that is an edge
    inflation: float  # of the dynamics' noise


class KalmanTracker:
    def __init__(self, config: Config, target: Target, outline: np.ndarray, tuning: Tuning) -> None:
        state, self._shape = register(ShapeSpace(target, config.shape.space, config.measure.normals).shape(), outline)
        self._value, self._covariance = np.r_[state, 0 * state], np.zeros((2 * len(state),) * 2)
        self._home, self._tuning = state[:4], tuning
        self._motion = Motion(config.motion, target.motion, self._shape, state)

    def update(self, image: np.ndarray, interval: float) -> np.ndarray:
        """Return the outline (M, 2) in an image that is `interval` seconds after the last."""
        shape, tuning, picture, size = self._shape, self._tuning, ArrayPicture(image), len(self._value) // 2
        self._home = self._home + interval / SETTLING * (self._value[:4] - self._home)
        mixed = self._motion.step(interval, shape.size(self._value), self._home)
        step = Step(mixed.transitions[0], mixed.offsets[0], mixed.noises[0])
        value, noise = shape.bounded(step.drift(self._value), picture.size), tuning.inflation * step.noise
        covariance = step.transition @ self._covariance @ step.transition.T + noise @ noise.T
        lines = Lines(picture, *shape.normals(value[None, :size]), 1.0, REACH)
        sensor = np.pad(shape.jacobian(value[:size], lines.normals[0]).T, ((0, 0), (0, size)))
        gates = tuning.gate * np.sqrt(((sensor @ covariance) * sensor).sum(axis=1) + tuning.error**2)
        scores, offsets = Edges().score(lines), np.arange(-REACH, REACH + 1)
        edges = (scores > tuning.threshold) & (scores >= np.roll(scores, 1, 1)) & (scores > np.roll(scores, -1, 1))
        # The likeliest edge within the gate: strong, and near the prediction.
        away = np.abs(offsets) / gates[:, None]
        merits = edges * (away < 1) * scores * np.exp(-0.5 * (away * tuning.gate) ** 2) * lines.visible[0, :, None]
        sensor, innovations = (each[merits.max(axis=1) > 0] for each in (sensor, offsets[merits.argmax(axis=1)]))
        spread = sensor @ covariance @ sensor.T + tuning.error**2 * np.eye(len(sensor))
        gain = np.linalg.solve(spread, sensor @ covariance).T
        self._value = shape.bounded(value + gain @ innovations, picture.size)
        self._covariance = covariance - gain @ spread @ gain.T
        return as_xy(shape.outline(self._value[:size]))
