"""Where a target is in space."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Pose:
    """The target's frame in the camera's optical frame."""

    position: np.ndarray  # (3,) metres
    rotation: np.ndarray  # (3, 3)
    covariance: np.ndarray  # (6, 6): x, y, z, then rotation about the camera's x, y and z axes
    error: float  # pixels between the outline and the true shape at this pose
    ambiguous: bool  # The mirrored tilt fits about as well; the covariance then spans both.
    oriented: bool = True  # If not, only the position is known, and the covariance says so.

    @property
    def quaternion(self) -> np.ndarray:
        """The rotation as (x, y, z, w)."""
        turn = cv2.Rodrigues(self.rotation)[0].ravel()
        angle = np.linalg.norm(turn)
        return np.append(turn / 2 * np.sinc(angle / (2 * np.pi)), np.cos(angle / 2))
