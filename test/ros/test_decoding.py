import dataclasses
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from image_messages import BAYER, ENCODINGS, GREY, YUV, as_rclpy, compressed_message, image_message

from condensation_ros.core.picture import ArrayPicture
from condensation_ros.media.levels import PATIENCE
from condensation_ros.ros.decoding import Decoder

quick = settings(max_examples=300, deadline=None, derandomize=True, database=None)


def colourful(width=410, height=120):
    coarse = np.random.default_rng(0).integers(0, 256, (6, 12, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def grey(bgr):
    return cv2.cvtColor(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def difference(a, b):
    assert a.shape == b.shape
    assert a.dtype == b.dtype == np.uint8
    return cv2.absdiff(a, b)


def decode(message):
    return Decoder().decode(message)


@pytest.mark.parametrize("padding", [0, 18, 7])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_scene_back_with_or_without_padding(encoding, padding):
    scene = colourful()
    frame = decode(image_message(scene, encoding, padding=padding))
    assert frame.size == (410, 120)
    loss = 2.5 if encoding in BAYER + YUV else 0
    assert difference(frame.bgr(), grey(scene) if encoding in GREY else scene).mean() <= loss


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_cv_bridge_and_the_strided_view_give_the_same_pixels(encoding):
    pytest.importorskip("cv_bridge")
    for options in ({}, {"padding": 18}, {"big_endian": True}):
        message = image_message(colourful(), encoding, **options)
        assert np.array_equal(decode(as_rclpy(message)).bgr(), decode(message).bgr())


@pytest.mark.parametrize("encoding", ["rgb8", "bgra8", "rgba8", "mono8", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8"])
def test_colours_are_those_that_cv_bridge_gives(encoding):
    # Its converter alone, as PyPI's build cannot lay out a colour image under OpenCV 5.
    convert = pytest.importorskip("cv_bridge.boost.cv_bridge_boost").cvtColor2
    message = as_rclpy(image_message(colourful(), encoding))
    pixels = np.reshape(message.data, (message.height, message.width, -1))
    assert np.array_equal(decode(message).bgr(), convert(pixels, encoding, "bgr8"))


def test_plain_bgr_is_read_in_place():
    message = image_message(colourful(), "bgr8", padding=18)
    assert message.step == 1248
    assert np.shares_memory(decode(message).bgr(), message.data)


@pytest.mark.parametrize("encoding", ["rgb8", "mono16", "bayer_grbg8", "yuyv", "nv12"])
def test_sampling_a_small_target_converts_only_a_small_part(encoding, monkeypatch):
    frame = decode(image_message(colourful(1920, 1080), encoding))
    converted = []
    for name in ("cvtColor", "cvtColorTwoPlane"):
        real = getattr(cv2, name)
        monkeypatch.setattr(cv2, name, lambda first, *rest, real=real: converted.append(first) or real(first, *rest))
    for shift in range(4):
        frame.sample(np.random.default_rng(0).uniform(500, 600, (30, 60, 2)).astype(np.float32) + shift)
    assert 0 < sum(part.shape[0] * part.shape[1] for part in converted) < 150 * 150


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("top", [255, 1023, 4095, 16383, 65535])
def test_sixteen_bit_images_are_scaled_by_the_bits_that_the_sensor_fills(top, big_endian):
    frame = decode(image_message(colourful(), "mono16", top=top, big_endian=big_endian))
    assert np.array_equal(frame.bgr(), grey(colourful()))


def test_sixteen_bit_scale_holds_while_the_scene_darkens():
    decoder = Decoder()
    for scene in [colourful(), *[colourful() // 6] * 50, *[colourful() * 0] * 300, colourful() // 6]:
        assert np.array_equal(decoder.decode(image_message(scene, "mono16", top=1023)).bgr(), grey(scene))


def test_hot_pixels_do_not_darken_a_ten_bit_image():
    message = image_message(colourful(), "mono16", top=1023)
    message.data[:2] = 255
    assert np.array_equal(decode(message).bgr()[1:], grey(colourful())[1:])


def test_one_saturated_frame_does_not_darken_a_ten_bit_stream_for_good():
    decoder = Decoder()
    decoder.decode(image_message(colourful(), "mono16"))
    frames = [decoder.decode(image_message(colourful(), "mono16", top=1023)) for _ in range(PATIENCE + 1)]
    assert np.array_equal(frames[-1].bgr(), grey(colourful()))


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_a_step_that_counts_the_chroma_plane_is_understood(encoding):
    message = image_message(colourful(), encoding)
    whole = dataclasses.replace(message, step=len(message.data) // message.height)
    assert np.array_equal(decode(whole).bgr(), decode(message).bgr())


@pytest.mark.parametrize("format", ["jpeg", "png", "rgb8; jpeg compressed bgr8", "mono8", "bayer_rggb8", ""])
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_compressed_images_are_read_whatever_their_format_says(suffix, format):
    frame = decode(compressed_message(colourful(), suffix, format=format))
    assert difference(frame.bgr(), colourful()).mean() <= (2.5 if suffix == ".jpg" else 0)


def test_compressed_grey_alpha_ten_bit_and_bayer_images_are_read():
    scene = colourful()
    ten_bit = np.round(grey(scene)[..., 0] * (1023 / 255)).astype(np.uint16)
    assert np.array_equal(decode(compressed_message(ten_bit)).bgr(), grey(scene))
    assert np.array_equal(decode(compressed_message(grey(scene)[..., 0])).bgr(), grey(scene))
    assert np.array_equal(decode(compressed_message(cv2.cvtColor(scene, cv2.COLOR_BGR2BGRA))).bgr(), scene)
    mosaic = image_message(scene, "bayer_gbrg8").data.reshape(scene.shape[:2])
    assert difference(decode(compressed_message(mosaic, format="bayer_gbrg8; png compressed ")).bgr(), scene).mean() < 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": np.zeros(0, np.uint8)}, "data is empty"),
        ({"data": np.zeros(100, np.uint8)}, "data is short"),
        ({"width": 0}, "zero size"),
        ({"encoding": "32FC1"}, "unknown encoding '32FC1'"),
        ({"width": 9000, "height": 8000}, "64 megapixels"),
        ({"step": 410}, "step is 410"),
        ({"encoding": "yuyv", "width": 409}, "odd size"),
    ],
)
def test_a_bad_raw_image_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        decode(dataclasses.replace(image_message(colourful()), **change))


def test_a_bad_compressed_image_is_refused_with_its_cause():
    jpeg, png = (compressed_message(colourful(), suffix).data.tobytes() for suffix in (".jpg", ".png"))
    frame_header = jpeg.index(b"\xff\xc0") + 5
    for data, cause in [
        (b"", "empty"),
        (jpeg[: len(jpeg) // 2], "broken JPEG"),
        (png[:200], "broken PNG"),
        (b"\0\0\0\1" + bytes(100), "not a JPEG or a PNG.*h264"),
        (png[:16] + struct.pack(">II", 20000, 20000) + png[24:], "64 megapixels"),
        (jpeg[:frame_header] + struct.pack(">HH", 20000, 20000) + jpeg[frame_header + 4 :], "64 megapixels"),
    ]:
        message = compressed_message(colourful(), format="h264")
        with pytest.raises(ValueError, match=cause):
            decode(dataclasses.replace(message, data=np.frombuffer(data, np.uint8)))


@quick
@given(st.sampled_from(ENCODINGS), st.integers(1, 60), st.integers(1, 60), st.integers(0, 9), st.booleans(), st.data())
def test_samples_are_those_of_the_whole_converted_image(encoding, width, height, padding, big_endian, data):
    odd = int(encoding not in YUV and data.draw(st.booleans()))
    random = np.random.default_rng(width)
    scene = random.integers(0, 256, (2 * height + odd, 2 * width + odd, 3), np.uint8)
    message = image_message(scene, encoding, padding=padding, big_endian=big_endian)
    frame, whole = decode(message), ArrayPicture(decode(message).bgr())
    places = st.tuples(st.integers(-40, 160), st.integers(-40, 160), st.sampled_from([0, 3, 20, 300]))
    for x, y, spread in data.draw(st.lists(places, min_size=1, max_size=5)):
        xy = (np.array([x, y]) + random.integers(0, 8 * spread + 1, (7, 5, 2)) / 8).astype(np.float32)
        assert difference(frame.sample(xy), whole.sample(xy)).max() <= 1


@quick
@given(
    st.sampled_from([*ENCODINGS, "", "16UC2"]),
    *[st.integers(0, 12) | st.just(2**32 - 1)] * 2,
    st.integers(0, 100),
    st.integers(0, 1500),
    st.booleans(),
)
def test_any_raw_message_is_read_or_refused(encoding, width, height, step, length, big_endian):
    data = np.random.default_rng(length).integers(0, 256, length, np.uint8)
    fields = {"encoding": encoding, "width": width, "height": height, "step": step, "is_bigendian": big_endian}
    try:
        frame = decode(dataclasses.replace(image_message(colourful(4, 4)), data=data, **fields))
    except ValueError:
        return
    assert frame.sample(np.float32([[[-1e6, 3], [2.5, 1e6], [1, 1]]])).shape == (1, 3, 3)
    assert frame.bgr().shape == (height, width, 3)


@quick
@given(st.sampled_from([".jpg", ".png"]), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), max_size=3))
def test_any_corrupted_compressed_message_is_read_or_refused(suffix, damage):
    message = compressed_message(colourful(32, 24), suffix)
    for at, value in damage:
        message.data[at] = value
    try:
        frame = decode(message)
    except ValueError:
        assert damage
        return
    assert frame.bgr().shape == (*frame.size[::-1], 3)


@pytest.mark.parametrize(
    ("format", "stored"),
    [
        ("rgb8; png compressed rgb8", np.s_[..., ::-1]),
        ("bgr8; png compressed rgb8", np.s_[..., ::-1]),
        ("rgb8; tiff compressed ", np.s_[..., ::-1]),
        ("rgb8; png compressed bgr8", np.s_[...]),
        ("rgb8", np.s_[...]),
    ],
)
def test_compressed_colours_are_in_the_order_that_image_transport_takes(format, stored):
    assert np.array_equal(decode(compressed_message(colourful()[stored], format=format)).bgr(), colourful())


def test_a_bayer_image_that_was_compressed_as_grey_is_not_demosaiced_again():
    noise = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    frame = decode(compressed_message(noise, format="bayer_rggb8; jpeg compressed mono8"))
    assert np.array_equal(frame.bgr(), np.dstack([noise] * 3))
