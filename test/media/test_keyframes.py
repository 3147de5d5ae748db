from pathlib import Path

import numpy as np
import pytest

from condensation_ros.media.keyframes import Keyframe, append_keyframe, read_keyframes

STORED = (Path(__file__).parent / "stored" / "keyframes_v1.yaml").read_text()


def test_a_version_1_file_opens_whole_and_takes_another_keyframe_as_it_was_typed(tmp_path):
    typed = ("\ufeff# mine\n" + STORED.replace("frame: 12", "frame: 012").rstrip()).replace("\n", "\r\n").encode()
    (path := tmp_path / "keys.yaml").write_bytes(typed)
    append_keyframe(path, 30, 1, np.array([[0, 0], [9, 0], [9, 9]]))
    assert path.read_bytes().startswith(typed)
    assert read_keyframes(path) == [
        Keyframe(0, 0, box=(30, 38, 86, 66)),
        Keyframe(12, 12, outline=(60, 79, 86, 53, 134, 75, 100, 107.5)),
        Keyframe(15, 15, 1, point=(100, 186)),
        Keyframe(20, 22),
        Keyframe(30, 30, 1, outline=(0, 0, 9, 0, 9, 9)),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2", "version 2"),
        ("box:", "bbox:", "keyframe 1.*'bbox'"),
        ("86, 66", "86,5, 66", "keyframe 1.*4 numbers"),
        ("frame: 12", "frame: 1.5", "keyframe 2.*whole number"),
        ("point: [100, 186]", "mask: none.png", "keyframe 3.*no mask"),
        ("absent: true", "absent: false", "keyframe 4.*one of"),
        ("until: 22", "frame: 22", "frame stands twice"),
    ],
)
def test_a_bad_keyframe_is_named(tmp_path, old, new, cause):
    (tmp_path / "keys.yaml").write_text(STORED.replace(old, new))
    with pytest.raises(ValueError, match=cause):
        read_keyframes(tmp_path / "keys.yaml")
