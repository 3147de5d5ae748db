"""A calibrated camera: pixels to viewing rays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "")
FISHEYE_MODELS = ("equidistant", "fisheye")
# OpenCV's default of five steps leaves pixels of error in the corners of a wide lens.
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)
# OpenCV 5 merged the two functions.
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics for the image as it arrives. The optical frame has x right, y down and z forward."""

    matrix: np.ndarray  # (3, 3)
    distortion: np.ndarray  # OpenCV's coefficients
    size: tuple[int, int]  # width, height
    fisheye: bool = False

    @classmethod
    def from_calibration(
        cls,
        k: Sequence[float] | np.ndarray,
        d: Sequence[float] | np.ndarray,
        model: str,
        size: tuple[int, int],
        binning: tuple[int, int] = (0, 0),
        roi: tuple[int, int, int, int] = (0, 0, 0, 0),
    ) -> Camera:
        """Take the fields of a CameraInfo: `size` is the full sensor's, `roi` is (x, y, width, height) on it.

        For rectified images give the left 3x3 of P as `k`, and no `d`.
        """
        matrix, given = np.array(k, float).reshape(3, 3), np.array(d, float).ravel()
        if not (np.isfinite(matrix).all() and np.isfinite(given).all()):
            raise ValueError("camera_info holds numbers that are not finite")
        if min(matrix[0, 0], matrix[1, 1]) <= 0:
            raise ValueError("camera_info has no focal length: the camera is not calibrated")
        fisheye = model in FISHEYE_MODELS
        distortion = np.zeros(4 if fisheye else 14)
        if given.any():
            if not fisheye and model not in PINHOLE_MODELS:
                known = "plumb_bob, rational_polynomial and equidistant"
                raise ValueError(f"camera_info has the distortion model {model!r}; the known ones are {known}")
            given = np.trim_zeros(given, "b")
            if len(given) > len(distortion):
                raise ValueError(f"camera_info has {len(given)} distortion coefficients, too many for {model!r}")
            distortion[: len(given)] = given
        bins = np.maximum(binning, 1)
        # A binned pixel's centre is the middle of its block.
        matrix[:2, 2] -= np.array(roi[:2]) + (bins - 1) / 2
        matrix[:2] /= bins[:, None]
        width, height = np.array(roi[2:] if all(roi[2:]) else size) // bins
        if min(width, height) < 1:
            raise ValueError("camera_info gives no image size")
        return cls(matrix, distortion, (int(width), int(height)), fisheye)

    @property
    def focal(self) -> float:
        """Pixels to a radian, at the image's centre."""
        return float(np.sqrt(self.matrix[0, 0] * self.matrix[1, 1]))

    def check_size(self, size: tuple[int, int]) -> None:
        """Refuse an image that this calibration is not for: a crop and a rescaling cannot be told apart."""
        # Drivers round a binned size either way.
        if np.abs(np.subtract(size, self.size)).max() > 1:
            raise ValueError(
                f"camera_info is for {self.size[0]}x{self.size[1]} images, but these are {size[0]}x{size[1]}"
            )

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        """Return which of the pixels (K, 2) lie on the image."""
        return ((pixels >= 0) & (pixels <= np.array(self.size) - 1)).all(axis=1)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Return (x / z, y / z) of the ray through each pixel, as (K, 2)."""
        points = np.ascontiguousarray(pixels, np.float64).reshape(-1, 1, 2)
        if self.fisheye:
            return cv2.fisheye.undistortPoints(points, self.matrix, self.distortion).reshape(-1, 2)
        return _undistort(points, self.matrix, self.distortion, R=None, P=None, criteria=UNDISTORT_UNTIL).reshape(-1, 2)
