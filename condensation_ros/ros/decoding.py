"""Image messages as Pictures: any camera's encoding, converted only where the tracker looks.

A message's bytes are viewed in place. cv_bridge makes that view of an rclpy message if it knows the encoding. Its
builds differ over padded rows and byte order, and know nothing of planar YUV or of messages read from a bag, so those
are viewed by their strides. ENCODINGS then says how to get BGR from the view:

- Where a pixel holds its own colour, the view is sampled and only the samples are converted.
- Where colour is shared between neighbours (Bayer, YUV), or bytes need swapping, the window around the sampled
  points is converted, once.
"""

from __future__ import annotations

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..core.depth_map import DepthMap
from ..core.picture import lookup
from ..media.images import check_size, decode_image
from ..media.levels import Exposure, Levels


@dataclass(frozen=True)
class Encoding:
    channels: int  # values for each pixel of the first plane
    code: int | None = None  # cv2.cvtColor's way to BGR; None if it is BGR already, or has none
    bits: int = 8
    shared: bool = False  # a pixel's colour needs its neighbours
    even_width: bool = False
    chroma_step: int = 0  # pixels each way to one (U, V) pair of a second plane; 0 with no such plane


_PLAIN = {
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
}
# OpenCV names a Bayer pattern by the second row's second and third pixels; ROS by the top left four.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
ENCODINGS = {
    **{f"{name}{bits}": Encoding(*_PLAIN[name], bits) for name in _PLAIN for bits in (8, 16)},
    **{f"{bits}uc{_PLAIN[n][0]}": Encoding(*_PLAIN[n], bits) for n in ("mono", "bgr", "bgra") for bits in (8, 16)},
    **{
        f"bayer_{order}{bits}": Encoding(1, code, bits, shared=True)
        for order, code in _BAYER.items()
        for bits in (8, 16)
    },
    **dict.fromkeys(("uyvy", "yuv422"), Encoding(2, cv2.COLOR_YUV2BGR_UYVY, shared=True, even_width=True)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Encoding(2, cv2.COLOR_YUV2BGR_YUY2, shared=True, even_width=True)),
    "nv12": Encoding(1, cv2.COLOR_YUV2BGR_NV12, shared=True, even_width=True, chroma_step=2),
    "nv21": Encoding(1, cv2.COLOR_YUV2BGR_NV21, shared=True, even_width=True, chroma_step=2),
    "nv24": Encoding(1, shared=True, chroma_step=1),
}
# OpenCV has no code for NV24. This is the BT.601 video-range matrix of its other YUV codes: (Y, U, V, 1) to BGR.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ [16, 128, 128]])

IMAGE, COMPRESSED, CAMERA_INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))
CHECKED_ROWS = 480  # Of a larger image. All the rows of a 4K one would take a quarter of the time between frames.
WINDOW_MARGIN = 16  # pixels. A frame's later reads mostly fall this close to its first.


class Frame:
    """A Picture whose samples are converted to BGR after they are read."""

    depth: DepthMap | None = None  # what the tracker is given with it

    def __init__(self, pixels: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> None:
        self._pixels = pixels
        self._convert = convert
        self.size = (pixels.shape[1], pixels.shape[0])

    def sample(self, xy: np.ndarray) -> np.ndarray:
        return self._convert(lookup(self._pixels, xy))

    def bgr(self) -> np.ndarray:
        """Return the whole image. It may be a view of the message, so copy it before drawing on it."""
        return self._convert(self._pixels)

    def checksum(self) -> int:
        """Tell this image from any other, as its pixels arrived."""
        rows = self._pixels[:: -(-self.size[1] // CHECKED_ROWS)]
        return zlib.crc32(np.ascontiguousarray(rows).view(np.uint8).data)


class WindowedFrame(Frame):
    """A Picture that converts the windows in which it is read, and keeps them for the next read."""

    def __init__(self, pixels: np.ndarray, convert: Callable[..., np.ndarray], chroma: np.ndarray | None) -> None:
        super().__init__(pixels, convert)
        self._convert_planes = convert
        self._chroma = chroma
        self._windows: list[tuple[int, int, np.ndarray]] = []  # left, top, BGR

    def sample(self, xy: np.ndarray) -> np.ndarray:
        x, y, width, height = cv2.boundingRect(np.clip(xy, -1, max(self.size)).reshape(-1, 2))
        # One pixel more for interpolation, and one because demosaicing has no neighbours at a window's rim.
        left, top, window = self._window(x - 1, y - 1, x + width + 2, y + height + 2)
        return lookup(window, cv2.subtract(xy, (left, top, 0, 0)))

    def bgr(self) -> np.ndarray:
        return self._window(0, 0, *self.size)[2]

    def _window(self, *edges: int) -> tuple[int, int, np.ndarray]:
        left, top, right, bottom = self._clipped(*edges)
        for x, y, window in self._windows:
            if x <= left and y <= top and right <= x + window.shape[1] and bottom <= y + window.shape[0]:
                return x, y, window
        margin = WINDOW_MARGIN
        left, top, right, bottom = self._clipped(left - margin, top - margin, right + margin, bottom + margin)
        converted = sum(window.size // 3 for _, _, window in self._windows) + (right - left) * (bottom - top)
        if converted > self.size[0] * self.size[1]:
            left, top, right, bottom = 0, 0, *self.size
        planes = [self._pixels[top:bottom, left:right]]
        if self._chroma is not None:
            step = self.size[0] // self._chroma.shape[1]
            planes.append(self._chroma[top // step : bottom // step, left // step : right // step])
        self._windows.append((left, top, self._convert_planes(*planes)))
        return self._windows[-1]

    def _clipped(self, left: int, top: int, right: int, bottom: int) -> tuple[int, int, int, int]:
        """Keep a window in the image, not empty, and on even pixels so that its colour pattern is the image's."""
        width, height = self.size
        left, top = max(0, min(left, width - 2)) & ~1, max(0, min(top, height - 2)) & ~1
        return left, top, min(width, max(right + 1, 2) & ~1), min(height, max(bottom + 1, 2) & ~1)


class Decoder:
    """Decodes one camera's frames. It remembers which values of a 16-bit stream are black and white."""

    def __init__(self) -> None:
        self._exposure = Exposure()

    def decode(self, image: Any) -> Frame:
        """View an Image or a CompressedImage, from rclpy or from a bag, or an array that is BGR or grey.

        A ValueError names what is wrong with it.
        """
        view = _plain if isinstance(image, np.ndarray) else _unpack if hasattr(image, "encoding") else _decompress
        pixels, chroma, encoding = view(image)
        convert = functools.partial(_to_bgr, encoding, self._exposure.levels(pixels) if encoding.bits == 16 else None)
        if encoding.shared or not pixels.dtype.isnative:
            return WindowedFrame(pixels, convert, chroma)
        return Frame(pixels, convert)


def _to_bgr(
    encoding: Encoding, levels: Levels | None, pixels: np.ndarray, chroma: np.ndarray | None = None
) -> np.ndarray:
    if levels is not None:
        pixels = levels.apply(pixels)
    if encoding.code is None:
        return pixels if chroma is None else cv2.transform(cv2.merge([pixels, chroma]), _YUV_TO_BGR)
    if chroma is not None:
        # Older OpenCV reads both planes with the first one's stride.
        return cv2.cvtColorTwoPlane(np.ascontiguousarray(pixels), np.ascontiguousarray(chroma), encoding.code)
    return cv2.cvtColor(pixels, encoding.code)


def _unpack(message: Any) -> tuple[np.ndarray, np.ndarray | None, Encoding]:
    """View a raw image's planes in place."""
    name, width, height, step = message.encoding, message.width, message.height, message.step
    encoding = ENCODINGS.get(name.lower())
    if encoding is None:
        raise ValueError(f"unknown encoding {name!r}; colour, mono, Bayer and YUV images of 8 or 16 bits are read")
    check_size(width, height)
    if (encoding.even_width and width % 2) or (encoding.chroma_step == 2 and height % 2):
        raise ValueError(f"a {name} image cannot have an odd size, but this one is {width}x{height}")
    depth, length = encoding.bits // 8, len(message.data)
    row = width * encoding.channels * depth
    planes = 1 + 2 / encoding.chroma_step**2 if encoding.chroma_step else 1  # bytes for each one of the first plane
    if length == step * height and step >= row * planes:
        step = int(step / planes)  # Some drivers count the chroma plane in the step, as Image.msg's wording asks.
    if step < row:
        raise ValueError(f"step is {step}, but a row of {width} {name} pixels takes {row} bytes")
    if length < (needed := int(step * height * planes)):
        state = f"short ({length} bytes)" if length else "empty"
        raise ValueError(f"the image's data is {state}: {width}x{height} {name} with step {step} takes {needed} bytes")

    from_rclpy = type(message).__module__.startswith("sensor_msgs.")
    if from_rclpy and planes == 1 and step == row and not message.is_bigendian and (bridge := _bridge_for(name)):
        return bridge.imgmsg_to_cv2(message, "passthrough"), None, encoding
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}u{depth}")
    strides = (step, encoding.channels * depth, depth)
    pixels: np.ndarray = np.ndarray((height, width, encoding.channels), dtype, message.data, 0, strides)
    if step % depth:
        pixels = pixels.copy()  # OpenCV needs each row to start on a whole value.
    if not (share := encoding.chroma_step):
        return pixels, None, encoding
    shape, strides = (height // share, width // share, 2), (2 * step // share, 2, 1)
    return pixels, np.ndarray(shape, np.uint8, message.data, step * height, strides), encoding


def _plain(pixels: np.ndarray) -> tuple[np.ndarray, None, Encoding]:
    encoding = ENCODINGS.get(f"{8 * pixels.itemsize}uc{np.atleast_3d(pixels).shape[2]}")
    if encoding is None or pixels.dtype.kind != "u" or pixels.ndim not in (2, 3):
        raise ValueError(
            f"the image holds {pixels.dtype} of shape {pixels.shape}; colour and grey of 8 or 16 bits are read"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    return np.ascontiguousarray(pixels), None, encoding


def _decompress(message: Any) -> tuple[np.ndarray, None, Encoding]:
    """Decode by content, as `format` often names the wrong codec. It alone tells what the channels mean, though.

    image_transport writes it as "the camera's encoding; codec compressed the stored encoding".
    """
    try:
        pixels, _, encoding = _plain(decode_image(memoryview(message.data)))
    except ValueError as error:
        raise ValueError(f"{error} (its format says {message.format!r})") from None
    original, described, stored = message.format.partition(";")
    if encoding.channels == 1 and original.startswith("bayer_") and "compressed mono" not in stored:
        encoding = ENCODINGS.get(f"{original[:10]}{encoding.bits}", encoding)
    elif encoding.channels > 1 and described and original[:3] in ("rgb", "bgr") and "compressed bgr" not in stored:
        encoding = ENCODINGS[f"{'rgba'[: encoding.channels]}{encoding.bits}"]
    return pixels, None, encoding


@functools.cache
def _bridge_for(name: str) -> Any:
    """Return a CvBridge if it lays this encoding out rightly. One made for OpenCV 4 misreads 5's channel counts."""
    from cv_bridge import CvBridge, CvBridgeError  # Only a ROS installation has it.

    bridge, encoding = CvBridge(), ENCODINGS[name.lower()]
    try:
        layout = bridge.encoding_to_dtype_with_channels(name)
    except (CvBridgeError, KeyError):
        return None
    return bridge if layout == (f"uint{encoding.bits}", encoding.channels) else None
