import struct

import cv2
import numpy as np
import pytest
from recordings import cut, scene

from condensation_ros.media.video import CODECS, VideoWriter, read_video


def flat(value, size=(48, 64)):
    return np.full((*size, 3), value, np.uint8)


@pytest.mark.parametrize("suffix", CODECS)
def test_a_written_video_reads_back_with_its_times_and_every_frame(tmp_path, suffix):
    with VideoWriter(tmp_path / f"12:30 é{suffix}", 25) as writer:
        for index in range(5):
            writer.write(flat(40 * index, (48, 64) if index < 3 else (96, 128)))
    video = read_video(tmp_path / f"12:30 é{suffix}")
    images, stamps = zip(*video)
    assert (video.rate, video.length) == (25, 5)
    assert stamps == pytest.approx(np.arange(5) / 25)
    assert np.mean(images, axis=(1, 2, 3)) == pytest.approx(40 * np.arange(5), abs=5)
    assert [stamp for _, stamp in read_video(video.files[0], rate=2)] == [0, 0.5, 1, 1.5, 2]


def test_a_folder_plays_in_numeric_order_and_ignores_other_files(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), flat(number))
    (tmp_path / "._frame1.png").write_text("left by macOS")
    (tmp_path / "notes.txt").write_text("")
    assert [(image[0, 0, 0], stamp) for image, stamp in read_video(tmp_path, 10)] == [(1, 0), (2, 0.1), (10, 0.2)]


def test_what_is_not_footage_is_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        read_video(tmp_path)
    with pytest.raises(ValueError, match="there is no video"):
        read_video(tmp_path / "clip.mp4")
    (tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(ValueError, match="not a video that OpenCV can read"):
        read_video(tmp_path / "clip.mp4")


def test_a_video_that_cannot_be_written_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        VideoWriter(tmp_path / "out.gif")
    with pytest.raises(OSError, match="cannot write"):
        VideoWriter(tmp_path / "missing" / "out.mp4").write(flat(0))


def filmed(path, count=30):
    with VideoWriter(path) as writer:
        for index in range(count):
            writer.write(scene(index))
    return path


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_phones_video_is_read_upright(tmp_path, quarters):
    data = bytearray(filmed(tmp_path / "clip.mp4", 2).read_bytes())
    cosine, sine = (round(2**16 * turn(quarters * np.pi / 2)) for turn in (np.cos, np.sin))
    # The track's matrix, which turns the picture clockwise.
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cosine, sine, 0, -sine, cosine)
    (tmp_path / "clip.mp4").write_bytes(data)
    for index, (image, _) in enumerate(read_video(tmp_path / "clip.mp4")):
        assert cv2.absdiff(image, np.ascontiguousarray(np.rot90(scene(index), -quarters))).mean() < 5
    assert index == 1


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
@pytest.mark.parametrize("share", [1, 0.93, 0.5])
def test_a_video_says_whether_it_was_cut_short(tmp_path, suffix, share):
    cut(filmed(tmp_path / f"clip{suffix}"), share)
    video = read_video(tmp_path / f"clip{suffix}")
    assert (len(list(video)) < 30) == ("cut short" in video.damage) == (share < 1)


def test_a_whole_video_with_fewer_frames_than_its_rate_implies_is_not_doubted(tmp_path):
    data = bytearray(filmed(tmp_path / "clip.mkv").read_bytes())
    # As a screen recorder does, state the shortest interval as the usual one.
    struct.pack_into(">I", data, data.index(b"\x23\xe3\x83\x84") + 4, 10**9 // 60)
    (tmp_path / "clip.mkv").write_bytes(data)
    video = read_video(tmp_path / "clip.mkv")
    assert [stamp for _, stamp in video] == pytest.approx(np.arange(30) / 30, abs=0.001)
    assert (video.length, video.damage, video.doubt) == (60, "", "")


def test_ten_bit_frames_are_scaled_and_a_broken_one_is_passed_over(tmp_path):
    for index in (0, 2):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.round(scene(index) * (1023 / 255)).astype(np.uint16))
    (tmp_path / "1.jpg").write_bytes(b"\xff\xd8 cut")
    with pytest.warns(UserWarning, match="1.jpg: the image is a broken JPEG"):
        images, stamps = zip(*read_video(tmp_path, 10))
    assert np.array_equal(images, [scene(0), scene(2)]) and stamps == (0, 0.2)
