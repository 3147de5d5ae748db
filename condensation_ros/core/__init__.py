"""The tracker: NumPy and OpenCV only; no ROS, no files, no clock."""

from .backbone import Backbone
from .config import Config
from .estimate import Estimate, Mode
from .picture import Picture
from .shape.geometry import outline_from_mask
from .status import Status
from .target import MotionModel, ShapeModel, Target, View
from .teaching.gesture import Candidate, Gesture
from .teaching.outlining import candidates, outline_from_box, outline_from_point
from .teaching.segmenting import Segmenter
from .tracker import Tracker

__all__ = [
    "Backbone",
    "Candidate",
    "Config",
    "Estimate",
    "Gesture",
    "Mode",
    "MotionModel",
    "Picture",
    "Segmenter",
    "ShapeModel",
    "Status",
    "Target",
    "Tracker",
    "View",
    "candidates",
    "outline_from_box",
    "outline_from_mask",
    "outline_from_point",
]
