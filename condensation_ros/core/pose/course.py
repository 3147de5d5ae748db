"""How a pose moves: a Kalman filter with constant velocity in position and rotation.

Three sides of a rectangle fix its pose from most places, but from some they leave it free to turn, and beyond those
two poses fit alike. Its course carries it through, and says how well.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

# By how much a velocity changes in a second, as on a robot that docks.
SURGE, SPIN = 0.2, 0.2  # Metres a second; and radians a second, of the target about itself.
SWERVE = 0.5  # Radians a second, of the camera about itself.


@dataclass(frozen=True, eq=False)
class Course:
    stamp: float  # seconds
    rotation: np.ndarray  # (3, 3)
    position: np.ndarray  # (3,) metres
    velocity: np.ndarray  # (6,) metres, then radians about the camera's axes, a second
    covariance: np.ndarray  # (12, 12) of position and rotation, then of their velocity

    @classmethod
    def unknown(cls, stamp: float, rotation: np.ndarray, position: np.ndarray) -> Course:
        """Start near a pose, to within a metre and a radian, and as much a second."""
        return cls(stamp, rotation, position, np.zeros(6), np.eye(12))

    @property
    def precision(self) -> np.ndarray:
        """(6, 6) of position and rotation."""
        return np.linalg.inv(self.covariance[:6, :6])

    def offset(self, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
        """Return the move (6,) from its pose to another."""
        return np.append(position - self.position, cv2.Rodrigues(rotation @ self.rotation.T)[0])

    def at(self, stamp: float) -> Course:
        """Predict it for a later stamp."""
        time, swerves = stamp - self.stamp, np.hstack([np.cross(np.eye(3), self.position), np.eye(3)])
        jolts = np.diag(np.repeat([SURGE, SPIN], 3) ** 2) + SWERVE**2 * swerves.T @ swerves
        onward = np.eye(12) + time * np.eye(12, k=6)
        noise = np.kron([[time**3 / 3, time**2 / 2], [time**2 / 2, time]], jolts)
        return self._moved(
            stamp, np.append(time * self.velocity, np.zeros(6)), onward @ self.covariance @ onward.T + noise
        )

    def corrected(self, rotation: np.ndarray, position: np.ndarray, precision: np.ndarray, fused: bool) -> Course:
        """Take in a pose that an image gave with a precision (6, 6). One that is `fused` has weighed the course too."""
        covariance = np.linalg.inv(np.linalg.inv(self.covariance) + np.pad(precision, (0, 6)))
        gain = self.covariance[:, :6] @ self.precision if fused else covariance[:, :6] @ precision
        return self._moved(self.stamp, gain @ self.offset(rotation, position), covariance)

    def _moved(self, stamp: float, move: np.ndarray, covariance: np.ndarray) -> Course:
        rotation = cv2.Rodrigues(move[3:6])[0] @ self.rotation
        return Course(stamp, rotation, self.position + move[:3], self.velocity + move[6:], covariance)
