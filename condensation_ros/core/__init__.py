"""The tracker: NumPy and OpenCV only; no ROS, no files, no clock."""

from .config import Config
from .estimate import Estimate, Mode, Status
from .picture import Picture
from .shape.geometry import outline_from_mask
from .target import MotionModel, ShapeModel, Target, View
from .teaching.outlining import outline_from_box, outline_from_point
from .tracker import Tracker

__all__ = [
    "Config",
    "Estimate",
    "Mode",
    "MotionModel",
    "Picture",
    "ShapeModel",
    "Status",
    "Target",
    "Tracker",
    "View",
    "outline_from_box",
    "outline_from_mask",
    "outline_from_point",
]
