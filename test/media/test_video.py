import cv2
import numpy as np
import pytest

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
