"""From camera_info to the camera that took the images as they arrive."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.pose.camera import Camera
from .settings import InputSettings
from .topics import is_rectified

NO_CAMERA_INFO = "no camera_info has arrived"
SECOND_OF_PAIR = (
    "its camera_info is that of a stereo pair's second camera, and drivers differ over which camera's frame such "
    "images name; use the first camera, or set input.own_frame if frame_id is this camera's own"
)


@dataclass(frozen=True)
class Lens:
    """A CameraInfo describes the raw and the rectified image alike. Only the images' topic tells which they are."""

    info: Any
    image_topic: str = ""


class Calibration:
    """The newest camera_info. It may come at any rate, so it is read only when it is needed and has changed."""

    def __init__(self, inform: Callable[[str], None]) -> None:
        self.lens: Lens | None = None
        self.size: tuple[int, int] | None = None  # of the newest image
        self._inform = inform
        self._model = ""
        self._read: tuple[Any, ...] = ()
        self._camera: Camera | None = None

    @property
    def second_of_pair(self) -> bool:
        """Whether P's last column puts this camera away from the origin."""
        return self.lens is not None and bool(self.lens.info.p[3] or self.lens.info.p[7])

    def known_camera(self, settings: InputSettings) -> Camera | None:
        try:
            return self.camera(settings)
        except ValueError:
            return None

    def camera(self, settings: InputSettings) -> Camera:
        """Return the camera that took the newest image, or raise a ValueError that says why there is none."""
        if self.size is None:
            raise ValueError("no image has arrived")
        if self.lens is None:
            raise ValueError(NO_CAMERA_INFO)
        info = self.lens.info
        if settings.rectified or is_rectified(self.lens.image_topic):
            model = "rectified, so camera_info's P describes them"
            optics = (tuple(np.reshape(info.p, (3, 4))[:, :3].ravel()), (), "")
        else:
            model = "raw, so camera_info's K and D describe them (see input.rectified)"
            optics = (tuple(info.k), tuple(info.d), info.distortion_model)
        if model != self._model:
            self._model = model
            self._inform(f"The images are taken as {model}.")
        roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
        fields = (*optics, (info.width, info.height), (info.binning_x, info.binning_y), roi)
        if self._camera is None or fields != self._read:
            self._camera, self._read = Camera.from_calibration(*fields), fields
        self._camera.check_size(self.size)
        return self._camera
